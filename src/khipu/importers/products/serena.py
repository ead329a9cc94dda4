"""Serena's memories: Markdown that its agent writes, with topics as folders."""

from pathlib import Path

from khipu.importers import notes
from khipu.importers.source import GLOBAL, Source

FOLDER = (".serena", "memories")


def root_of(folder: Path) -> Path | None:
    return notes.inside(folder, FOLDER)


def read(folder: Path, files: list[Path]) -> Source:
    source = Source("Serena", folder)
    for file in notes.read_files(source, files):
        with source.reading(file.path):
            topics = list(file.path.relative_to(folder).parts[:-1])
            is_global = topics[:1] == ["global"]
            file.values.setdefault("tags", topics[1:] if is_global else topics)
            entry = notes.entry_of(source, file, "claimed")
            entry.project = GLOBAL if is_global else None
            source.entries.append(entry)
    return source
