"""Recognises the stores of the replaced plugins, which may share one folder."""

import os
from pathlib import Path

from khipu import homes
from khipu.compat.stores import layered, markdown, vault
from khipu.importers import discovery, notes
from khipu.importers.source import GLOBAL, Found, Source, is_one_of
from khipu.journal import names as journal
from khipu.scope.location import Location

_HOME_SIGNS = ("cordis.patch.yml", "profiles")


def discover(path: Path, here: Location | None = None) -> list[Source]:
    """All that can be imported from a path, for the faces: these stores, and every other kind.

    What looks like a plugin's store, but lies in the checkout `here`, is that project's.
    """
    real = Path(os.path.realpath(path))
    is_inside = here and here.repository and real.is_relative_to(here.root)

    def recognise(path: Path) -> Found:
        found = _recognise(path)
        for source in found.sources if is_inside else ():
            if not any(map(_is_used_home, source.path.parents)):
                for entry in source.entries:
                    entry.project = None if entry.project is GLOBAL else entry.project
        return found

    return discovery.discover(path, recognise)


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
    if _is_home(path) or _is_used_home(path) or all((path / sign).exists() for sign in _HOME_SIGNS):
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
    taken = layered.own_paths(folder, is_plugins=is_plugins)
    found = Found(layered.read(folder, is_plugins=is_plugins), taken)
    if not journal.missing_markers(folder):
        found.taken += [folder / name for name in (*journal.FILES, *journal.FOLDERS)]
    inner = [path for path in sorted(folder.glob("[!.]*")) if path not in found.taken]
    top = [path for path in inner if path.suffix.lower() == ".md" and path.is_file()]
    if is_plugins or found.sources or any(map(markdown.is_entry, top)):
        entries = [path for path in top if notes.header_keys(path)]
        found.sources += [markdown.read(folder, entries)] if entries else []
        found.taken += entries
    for home in filter(_is_home, inner):
        found.sources += _recognise(home).sources
        found.taken.append(home)
    return found


def _is_used_home(folder: Path) -> bool:
    return is_one_of(folder, [homes.dsh_home()])


def _is_home(folder: Path) -> bool:
    inner = folder / "memory"
    has_notes = inner.is_dir() and (
        layered.namespaces(inner) or any(map(markdown.is_entry, inner.glob("*.md")))
    )
    return bool(has_notes) or (folder / "storages" / vault.FILE).is_file()
