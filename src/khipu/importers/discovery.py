"""Recognises what lies at a path."""

from collections.abc import Callable
from pathlib import Path

from khipu.config import SETTINGS_FILE
from khipu.errors import InvalidInput, NotFound, disk_errors
from khipu.importers import jsonl, notes
from khipu.importers.source import Found, Source
from khipu.journal import names as journal

Recogniser = Callable[[Path], Found]


def discover(path: Path, recognise: Recogniser = lambda _: Found()) -> list[Source]:
    """Nothing at `path` is changed. `recognise` knows further kinds of store."""
    if not path.exists():
        raise NotFound(f"There is no {path}. Name a DSH home, a store's folder or a file.")
    with disk_errors("read", path):
        if path.is_dir():
            sources = _whole_store(path) or besides(recognise(path), path)
        else:
            sources = recognise(path).sources or _in_file(path)
    if not sources:
        raise InvalidInput(
            f"{path} holds nothing that Khipu can import. It takes the stores of DSH's memory "
            "plugins and of Claude Code, Markdown notes and JSON Lines (.jsonl). A journal "
            "archive is not imported but adopted: `khipu journal adopt DIR`."
        )
    return sources


def besides(found: Found, folder: Path) -> list[Source]:
    """What was found in a folder, and the notes that lie beside it."""
    if folder in found.taken:
        return found.sources
    files = notes.markdown_files(folder, skip=found.taken)
    archives = {
        p.parent for p in files if p.name == journal.DIARY and not journal.missing_markers(p.parent)
    }
    files = [path for path in files if archives.isdisjoint(path.parents)]
    return [*found.sources, *([notes.read_folder(folder, files)] if files else [])]


def _in_file(path: Path) -> list[Source]:
    suffix = path.suffix.lower()
    if suffix == ".md":
        return [notes.read_folder(path.parent, [path])]
    if suffix not in (".json", ".jsonl", ".ndjson"):
        return []
    return [jsonl.read_list(path) if jsonl.is_list(path) else jsonl.read(path)]


def _whole_store(folder: Path) -> list[Source]:
    if (folder / SETTINGS_FILE).is_file():
        return [notes.read_store(folder)]
    claude = [
        folder,
        folder / "memory",
        *sorted(folder.glob("*/memory")),
        *sorted(folder.glob("projects/*/memory")),
    ]
    return [notes.read_claude(path) for path in claude if _is_claude(path)]


def _is_claude(folder: Path) -> bool:
    """By the exact name: on a case-blind disk, any `memory.md` would answer to it too."""
    if not folder.is_dir():
        return False
    in_place = (
        folder.name == "memory"
        and folder.parent.parent.name == "projects"
        and folder.parent.name[:3].count("-")
    )
    return bool(in_place) or notes.CLAUDE_INDEX in (path.name for path in folder.iterdir())
