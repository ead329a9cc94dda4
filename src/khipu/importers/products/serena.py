"""Serena's memories: Markdown that its agent writes, with topics as folders."""

import os
from pathlib import Path

from khipu.importers import notes
from khipu.importers.source import GLOBAL, Source, is_one_of

FOLDER = (".serena", "memories")


def root_of(folder: Path) -> Path | None:
    return notes.inside(folder, FOLDER)


def read(folder: Path, files: list[Path]) -> Source:
    source = Source("Serena", folder)
    is_in_home = is_one_of(folder.parent, (os.environ.get("SERENA_HOME"), "~/.serena"))
    for file in notes.read_files(source, files):
        with source.reading(file.path):
            topics = list(file.path.relative_to(folder).parts[:-1])
            is_global = is_in_home and topics[:1] == ["global"]
            file.values.setdefault("tags", topics[1:] if is_global else topics)
            entry = notes.entry_of(source, file, "claimed")
            entry.project = GLOBAL if is_global else None
            source.entries.append(entry)
    return source
