"""Hermes's built-in memory: two files of entries, which in its home belong to no project."""

import os
import re
from contextlib import suppress
from pathlib import Path

from khipu.errors import KhipuError
from khipu.importers.source import GLOBAL, Entry, Source, is_one_of, modified, read_text
from khipu.memory import derived_id
from khipu.scope.location import locate

_FOLDER = "memories"
_FILES = ("MEMORY.md", "USER.md")
_SEPARATOR = re.compile(r"^[ \t]*§[ \t]*$", re.MULTILINE)


def in_home(home: Path) -> list[Source]:
    """The rest of a Hermes home is skills and logs."""
    folders = (home / _FOLDER, *sorted(home.glob(f"profiles/*/{_FOLDER}")))
    found = ((f, [f / name for name in _FILES if (f / name).is_file()]) for f in folders)
    return [read(folder, files) for folder, files in found if files and _is_in_home(folder)]


def is_memory(path: Path) -> bool:
    """A file with one entry has no separator, so its place or its sibling has to tell."""
    if path.name.upper() not in map(str.upper, _FILES):
        return False
    return _is_in_home(path.parent) or _has_entries(path) or _holds_entries(path.parent)


def _is_in_home(folder: Path) -> bool:
    """In the one that Hermes uses, or in a whole copy that is no part of a repository."""
    home, local = folder.parent, os.environ.get("LOCALAPPDATA")
    top = home.parent.parent if home.parent.name == "profiles" else home
    used = (os.environ.get("HERMES_HOME"), "~/.hermes", local and os.path.join(local, "hermes"))
    if folder.name != _FOLDER:
        return False
    if is_one_of(home, used) or is_one_of(top, used):
        return True
    is_whole = (top / "SOUL.md").is_file() and any(map(_holds_entries, (folder, top / _FOLDER)))
    return is_whole and not locate(top).repository


def _holds_entries(folder: Path) -> bool:
    return any(_has_entries(folder / name) for name in _FILES)


def _has_entries(path: Path) -> bool:
    with suppress(KhipuError):
        return bool(_SEPARATOR.search(read_text(path)))
    return False


def read(folder: Path, files: list[Path]) -> Source:
    source, project = Source("Hermes", folder), GLOBAL if _is_in_home(folder) else None
    for path in files:
        with source.reading(path):
            texts = (text.strip() for text in _SEPARATOR.split(read_text(path)))
            for number, text in enumerate(dict.fromkeys(filter(None, texts)), 1):
                with source.reading(where := f"{path}, entry {number}"):
                    memory = source.memory(
                        where, text, {}, id=derived_id(text), updated=modified(path)
                    )
                    source.entries.append(Entry(memory, project, named=True))
    return source
