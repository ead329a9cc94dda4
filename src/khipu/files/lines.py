"""Append-only logs of JSON objects, which outlive a torn last line."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from khipu.errors import disk_errors
from khipu.files import guarded

Record = dict[str, Any]


def encode(records: Iterable[Record]) -> bytes:
    lines = (json.dumps(record, ensure_ascii=False, separators=(",", ":")) for record in records)
    return "".join(line + "\n" for line in lines).encode("utf-8", "replace")


def append(path: Path, records: Iterable[Record]) -> int:
    """Return the log's new size."""
    with disk_errors("write", path):
        guarded.make_folder(path.parent)
        with open(path, "a+b", buffering=0, opener=guarded.owner_only) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - 1))
            torn = file.read(1) not in (b"", b"\n")
            return size + file.write(b"\n" * torn + encode(records))


def decode(data: bytes) -> list[Record]:
    """The lines that are whole objects. Others are what a crash left, and are skipped."""
    records = []
    for line in data.split(b"\n"):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(record, dict):
            records.append(record)
    return records
