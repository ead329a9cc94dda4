"""Recognises what lies at a path."""

import os
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path

from khipu.config import SETTINGS_FILE
from khipu.errors import InvalidInput, NotFound, disk_errors
from khipu.importers import json_files, notes
from khipu.importers.products import claude, cline, cursor, hermes, serena
from khipu.importers.source import Found, Source
from khipu.journal import names as journal

Recogniser = Callable[[Path], Found]
_Reader = Callable[[Path, list[Path]], Source]

#: The first that finds its own folder, at or above another, reads the notes in that.
_PRODUCTS: tuple[tuple[Callable[[Path], Path | None], _Reader], ...] = (
    (cursor.root_of, cursor.read),
    (serena.root_of, serena.read),
    (cline.root_of, cline.read),
    (claude.root_of, claude.read),
)
#: The hidden folders that are entered, each with the one folder in it that holds memories.
_HIDDEN = dict([cursor.FOLDER, serena.FOLDER])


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
            "plugins, Markdown notes, Cursor's rules and JSON records (.json, .jsonl). A journal "
            "archive is not imported but adopted: `khipu journal adopt DIR`."
        )
    return sources


def besides(found: Found, folder: Path) -> list[Source]:
    """What was found in a folder, and the notes that lie beside it."""
    if folder in found.taken:
        return found.sources
    files = _files(folder, skip=set(found.taken))
    archives = sorted(
        p.parent for p in files if p.name == journal.DIARY and not journal.missing_markers(p.parent)
    )
    files = [path for path in files if not any(map(path.is_relative_to, archives))]
    sources = _read_notes(folder, list(filter(_is_note, files)))
    for first in sources[:1]:
        first.problems += [
            f"Skipped: {archive} is a journal archive. Use `khipu journal adopt`."
            for archive in archives
        ]
        first.problems += _left_out(folder, [path for path in files if not _is_note(path)])
    return [*found.sources, *sources]


def _whole_store(folder: Path) -> list[Source]:
    if (folder / SETTINGS_FILE).is_file():
        return [notes.read_store(folder)]
    return hermes.in_home(folder) or claude.in_home(folder)


def _in_file(path: Path) -> list[Source]:
    if _is_note(path):
        return _read_notes(path.parent, [path])
    return [json_files.read(path)] if path.suffix.lower() in json_files.SUFFIXES else []


def _read_notes(folder: Path, files: list[Path]) -> list[Source]:
    """A file is read as its product's, whether it was named itself or a folder above it."""
    indexed = {path.parent for path in files if path.name == claude.INDEX}

    @cache
    def owner_of(inner: Path) -> tuple[_Reader, Path]:
        for root_of, read in _PRODUCTS:
            if root := root_of(inner):
                return read, root
        copied = next((each for each in (inner, *inner.parents) if each in indexed), None)
        return (claude.read, copied) if copied else (notes.read_folder, folder)

    groups: dict[tuple[_Reader, Path], list[Path]] = defaultdict(list)
    for path in files:
        if cursor.is_rule(path):
            groups[cursor.read, cursor.root_of(path.parent) or path.parent].append(path)
        elif hermes.is_memory(path) and not serena.root_of(path.parent):
            groups[hermes.read, path.parent].append(path)
        else:
            groups[owner_of(path.parent)].append(path)
    return [read(root, paths) for (read, root), paths in groups.items()]


def _is_note(path: Path) -> bool:
    return path.suffix.lower() in (".md", ".markdown") or cursor.is_rule(path)


def _files(folder: Path, skip: set[Path]) -> list[Path]:
    """Without what is hidden or installed, unless a product keeps its memories there."""
    found = []
    for parent, folders, names in os.walk(folder):
        if inner := _HIDDEN.get(Path(parent).name):
            folders[:] = [name for name in folders if name == inner]
            continue
        entered = (n for n in folders if n in _HIDDEN or (n[0] != "." and n != "node_modules"))
        folders[:] = [name for name in entered if Path(parent, name) not in skip]
        found += [Path(parent, n) for n in names if n[0] != "." or n == cursor.SINGLE_FILE]
    return sorted(path for path in found if path not in skip and path.is_file())


def _left_out(folder: Path, files: list[Path]) -> list[str]:
    if not files:
        return []
    named = ", ".join(path.relative_to(folder).as_posix() for path in files[:3])
    more = f" and {len(files) - 3:,} more" if len(files) > 3 else ""
    return [f"Skipped, since not Markdown: {named}{more}. A JSON file is imported by its own path."]
