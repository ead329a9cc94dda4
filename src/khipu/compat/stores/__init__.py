"""Recognises the stores of the replaced plugins, which may share one folder."""

from pathlib import Path

from khipu.compat.stores import layered, markdown, vault
from khipu.importers import discovery, notes
from khipu.importers.source import Found, Source
from khipu.journal import names as journal

_HOME_SIGNS = ("cordis.patch.yml", "profiles")


def discover(path: Path) -> list[Source]:
    """All that can be imported from a path, for the faces: these stores, and every other kind."""
    return discovery.discover(path, _recognise)


def plugin_folder(folder: Path) -> list[Source]:
    """All in a folder that is known to be a plugin's."""
    if not folder.is_dir():
        return []
    return discovery.besides(_in_folder(folder, is_plugins=True), folder)


def _recognise(path: Path) -> Found:
    if not path.is_dir():
        return _in_file(path)
    files = (path / vault.FILE, path / "storages" / vault.FILE)
    vaults = [vault.read(file) for file in files if file.is_file()]
    if _is_home(path) or any((path / sign).exists() for sign in _HOME_SIGNS):
        return Found([*plugin_folder(path / "memory"), *vaults], [path])
    found = _in_folder(path, is_plugins=False)
    return Found([*found.sources, *vaults], found.taken)


def _in_file(path: Path) -> Found:
    if path in layered.own_paths(path.parent):
        return Found(layered.read(path.parent), [path])
    if markdown.is_entry(path):
        return Found([markdown.read(path.parent, [path])], [path])
    return Found([vault.read(path)], [path]) if vault.is_vault(path) else Found()


def _in_folder(folder: Path, *, is_plugins: bool) -> Found:
    found = Found(layered.read(folder), layered.own_paths(folder))
    if not journal.missing_markers(folder):
        found.taken += [folder / name for name in (*journal.FILES, *journal.FOLDERS)]
    inner = [path for path in sorted(folder.glob("[!.]*")) if path not in found.taken]
    top = [path for path in inner if path.suffix.lower() == ".md" and path.is_file()]
    if is_plugins or found.taken or any(map(markdown.is_entry, top)):
        entries = [path for path in top if notes.header_keys(path)]
        found.sources += [markdown.read(folder, entries)] if entries else []
        found.taken += entries
    for home in filter(_is_home, inner):
        found.sources += _recognise(home).sources
        found.taken.append(home)
    return found


def _is_home(folder: Path) -> bool:
    inner = folder / "memory"
    has_notes = inner.is_dir() and (
        layered.namespaces(inner) or any(map(markdown.is_entry, inner.glob("*.md")))
    )
    return bool(has_notes) or (folder / "storages" / vault.FILE).is_file()
