"""Cline's memory bank: six Markdown files that the model keeps, and any that it adds."""

from pathlib import Path

from khipu.importers import notes
from khipu.importers.source import Source

_FOLDERS = ("memory-bank", "memory_bank", ".memory-bank")
#: Of the six, those whose names nothing else uses.
_SIGNS = ("productContext.md", "activeContext.md", "systemPatterns.md", "techContext.md")


def root_of(path: Path) -> Path | None:
    """A repository may be called `memory-bank` too."""
    for folder in path.parents:
        if folder.name.lower() in _FOLDERS and not (folder / ".git").exists():
            return folder
    is_renamed = sum((path.parent / name).exists() for name in _SIGNS) > 1
    return path.parent if is_renamed else None


def read(folder: Path, files: list[Path]) -> Source:
    source = Source("Cline", folder)
    for file in notes.read_files(source, files):
        with source.reading(file.path):
            source.entries.append(notes.entry_of(source, file, "claimed"))
    return source
