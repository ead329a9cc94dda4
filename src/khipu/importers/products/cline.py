"""Cline's memory bank: six Markdown files that the model keeps, and any that it adds."""

from pathlib import Path

from khipu.importers import notes
from khipu.importers.source import Source

_FOLDERS = ("memory-bank", "memory_bank", ".memory-bank")
#: Of the six, those whose names nothing else uses.
_SIGNS = ("productContext.md", "activeContext.md", "systemPatterns.md", "techContext.md")


def root_of(folder: Path) -> Path | None:
    """A repository may be called `memory-bank` too, and a bank may be called something else."""
    for each in (folder, *folder.parents):
        if each.name.lower() in _FOLDERS and not (each / ".git").exists():
            return each
    return folder if sum((folder / name).exists() for name in _SIGNS) > 1 else None


def read(folder: Path, files: list[Path]) -> Source:
    source = Source("Cline", folder)
    for file in notes.read_files(source, files):
        with source.reading(file.path):
            source.entries.append(notes.entry_of(source, file, "claimed"))
    return source
