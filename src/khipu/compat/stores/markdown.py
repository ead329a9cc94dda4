"""The folder of dsh-memory: one Markdown file an entry."""

from pathlib import Path

from khipu.files import note
from khipu.importers import notes
from khipu.importers.source import GLOBAL, Entry, Source, modified


def is_entry(path: Path) -> bool:
    return path.suffix.lower() == ".md" and {"id", "importance", "created"} <= notes.header_keys(
        path
    )


def read(folder: Path, files: list[Path]) -> Source:
    source = Source("dsh-memory", folder)
    for file in notes.read_files(source, files):
        with source.reading(file.path):
            values = file.pick("id", "title", "tags", "importance", "created", "updated")
            name = values["id"] or file.path.stem
            defaults = {
                "id": name,
                "title": note.heading(file.body) or name,
                "updated": modified(file.path),
            }
            values["updated"] = values["updated"] or values["created"]
            source.entries.append(
                Entry(source.memory(file.path, file.body, values, **defaults), GLOBAL)
            )
    return source
