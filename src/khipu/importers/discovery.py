"""Recognises what lies at a path."""

from pathlib import Path

from khipu.config import SETTINGS_FILE
from khipu.errors import InvalidInput, NotFound, disk_errors
from khipu.importers import jsonl, layered, notes, vault
from khipu.importers.source import Source
from khipu.journal import names as journal

_HOME_SIGNS = ("cordis.patch.yml", "profiles")


def discover(path: Path) -> list[Source]:
    """`path` is a DSH home, a store's folder or a file. Nothing there is changed."""
    if not path.exists():
        raise NotFound(f"There is no {path}. Name a DSH home, a store's folder or a file.")
    with disk_errors("read", path):
        sources = _in_folder(path) if path.is_dir() else _in_file(path)
    if not sources:
        raise InvalidInput(
            f"{path} holds nothing that Khipu can import. It takes the stores of DSH's memory "
            "plugins and of Claude Code, Markdown notes and JSON Lines (.jsonl). A journal "
            "archive is not imported but adopted: `khipu journal adopt DIR`."
        )
    return sources


def plugin_folder(folder: Path) -> list[Source]:
    """The folder that the layered plugin, dsh-memory and a journal may all share."""
    return _notes_and_plugins(folder, is_plugins=True) if folder.is_dir() else []


def _in_file(path: Path) -> list[Source]:
    suffix = path.suffix.lower()
    if path in layered.own_paths(path.parent):
        return layered.read(path.parent)
    if suffix == ".md":
        read = notes.read_dsh_memory if _is_dsh_memory(path) else notes.read_folder
        return [read(path.parent, [path])]
    if suffix not in (".json", ".jsonl", ".ndjson"):
        return []
    if jsonl.is_list(path):
        return [jsonl.read_list(path)]
    return [vault.read(path) if suffix == ".json" else jsonl.read(path)]


def _in_folder(folder: Path) -> list[Source]:
    if (folder / SETTINGS_FILE).is_file():
        return [notes.read_store(folder)]
    claude = [
        folder,
        folder / "memory",
        *sorted(folder.glob("*/memory")),
        *sorted(folder.glob("projects/*/memory")),
    ]
    if found := [notes.read_claude(path) for path in claude if _is_claude(path)]:
        return found
    vaults = [
        vault.read(p)
        for p in (folder / vault.FILE, folder / "storages" / vault.FILE)
        if p.is_file()
    ]
    if _has_plugin_data(folder) or any((folder / sign).exists() for sign in _HOME_SIGNS):
        return [*plugin_folder(folder / "memory"), *vaults]
    return [*_notes_and_plugins(folder, is_plugins=False), *vaults]


def _notes_and_plugins(folder: Path, *, is_plugins: bool) -> list[Source]:
    skip = layered.own_paths(folder)
    if not journal.missing_markers(folder):
        skip += [folder / name for name in (*journal.FILES, *journal.FOLDERS)]
    inner = [path for path in sorted(folder.glob("[!.]*")) if path.is_dir() and path not in skip]
    homes = [path for path in inner if _has_plugin_data(path)]
    files = notes.markdown_files(folder, skip=[*skip, *homes])
    archives = {
        p.parent for p in files if p.name == journal.DIARY and not journal.missing_markers(p.parent)
    }
    files = [path for path in files if archives.isdisjoint(path.parents)]
    top = [path for path in files if path.parent == folder]
    is_plugins = is_plugins or bool(skip) or any(map(_is_dsh_memory, top))
    entries = {path for path in top if is_plugins and notes.header_keys(path)}
    others = [path for path in files if path not in entries]
    return [
        *layered.read(folder),
        *([notes.read_dsh_memory(folder, sorted(entries))] if entries else []),
        *([notes.read_folder(folder, others)] if others else []),
        *(source for home in homes for source in _in_folder(home)),
    ]


def _has_plugin_data(home: Path) -> bool:
    inner = home / "memory"
    in_folder = inner.is_dir() and (
        layered.namespaces(inner) or any(map(_is_dsh_memory, inner.glob("*.md")))
    )
    return bool(in_folder) or (home / "storages" / vault.FILE).is_file()


def _is_dsh_memory(path: Path) -> bool:
    return {"id", "importance", "created"} <= notes.header_keys(path)


def _is_claude(folder: Path) -> bool:
    """By the exact name: on a case-blind disk, dsh-memory's `memory.md` would answer to it too."""
    if not folder.is_dir():
        return False
    in_place = (
        folder.name == "memory"
        and folder.parent.parent.name == "projects"
        and folder.parent.name[:3].count("-")
    )
    return bool(in_place) or notes.CLAUDE_INDEX in (path.name for path in folder.iterdir())
