"""The one JSON file of dsh-memory-vault."""

import re
from pathlib import Path

from khipu.errors import InvalidInput
from khipu.importers.source import GLOBAL, Entry, Source, json_object, read_bytes, read_text, table

FILE = "dsh_memory.json"
_KEYS = re.compile(rb'"tables"\s*:\s*\{\s*(?:"entries"|\})')


def is_vault(path: Path) -> bool:
    """By its name or, for a copy under another, by its keys."""
    if path.name == FILE:
        return True
    return path.suffix.lower() == ".json" and bool(_KEYS.search(read_bytes(path), 0, 1000))


def read(path: Path) -> Source:
    source = Source("dsh-memory-vault", path)
    with source.reading(path):
        document = json_object(read_text(path), path)
        if "tables" not in document:
            raise InvalidInput(
                f"{path} is not a vault's file. Give other records as JSON Lines (.jsonl)."
            )
        for key, entry in table(document, "tables", "entries").items():
            with source.reading(where := f"{path}, entry {key}"):
                entry = table(entry)  # noqa: PLW2901
                values = {
                    "id": key,
                    "tags": entry.get("tags"),
                    "created": entry.get("createdAt"),
                    "updated": entry.get("updatedAt"),
                    "trust": "stated" if entry.get("source") == "ui" else "claimed",
                }
                source.entries.append(
                    Entry(source.memory(where, entry.get("content", ""), values), GLOBAL)
                )
    return source
