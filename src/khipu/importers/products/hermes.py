"""Hermes's built-in memory: two files of entries, which belong to no project."""

import re
from contextlib import suppress
from pathlib import Path

from khipu.errors import KhipuError
from khipu.importers.source import GLOBAL, Entry, Source, modified, read_text
from khipu.memory import derived_id

_FOLDER = "memories"
_FILES = ("MEMORY.md", "USER.md")
_HOME_SIGNS = ("SOUL.md", "config.yaml")
_SEPARATOR = re.compile(r"^[ \t]*§[ \t]*$", re.MULTILINE)


def in_home(home: Path) -> list[Source]:
    """The rest of a Hermes home is skills and logs."""
    if home.name != ".hermes" and not any((home / sign).is_file() for sign in _HOME_SIGNS):
        return []
    folders = (home / _FOLDER, *sorted(home.glob(f"profiles/*/{_FOLDER}")))
    found = ((f, [f / name for name in _FILES if (f / name).is_file()]) for f in folders)
    return [read(folder, files) for folder, files in found if files]


def is_memory(path: Path) -> bool:
    """A file with one entry has no separator, so its folder or its sibling has to tell."""
    if path.name.upper() not in map(str.upper, _FILES):
        return False
    files = (path, *(path.with_name(name) for name in _FILES))
    return path.parent.name == _FOLDER or any(map(_has_entries, files))


def _has_entries(path: Path) -> bool:
    with suppress(KhipuError):
        return bool(_SEPARATOR.search(read_text(path)))
    return False


def read(folder: Path, files: list[Path]) -> Source:
    source = Source("Hermes", folder)
    for path in files:
        with source.reading(path):
            texts = (text.strip() for text in _SEPARATOR.split(read_text(path)))
            for number, text in enumerate(dict.fromkeys(filter(None, texts)), 1):
                with source.reading(where := f"{path}, entry {number}"):
                    memory = source.memory(
                        where, text, {}, id=derived_id(text), updated=modified(path)
                    )
                    source.entries.append(Entry(memory, GLOBAL, named=True))
    return source
