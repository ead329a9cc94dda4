"""Append-only logs of JSON objects, which outlive a torn last line."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from khipu.errors import EditConflict, disk_errors
from khipu.files import guarded

Record = dict[str, Any]

_MAX_VALUES = 5_000_000


def encode(records: Iterable[Record]) -> bytes:
    lines = (json.dumps(record, ensure_ascii=False, separators=(",", ":")) for record in records)
    return "".join(line + "\n" for line in lines).encode("utf-8", "replace")


def append(path: Path, records: Iterable[Record]) -> int:
    """Return the log's new size."""
    with disk_errors("write", path):
        guarded.make_folder(path.parent)
        with guarded.appending(path) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - 1))
            torn = file.read(1) not in (b"", b"\n")
            data, done = b"\n" * torn + encode(records), 0
            while done < len(data):  # a disk that fills up takes a part, and refuses only the rest
                done += file.write(data[done:])
            return size + done


def append_within(
    path: Path, records: Iterable[Record], limit: int, shorten: Callable[[bytes], bytes]
) -> None:
    """Append, and `shorten` the log if that takes it past `limit` bytes."""
    if append(path, records) > limit:
        with suppress(EditConflict):  # others keep appending, and the last of them shortens it
            guarded.update(path, lambda data: shorten(data) if len(data) > limit else data)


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


def edited(data: bytes, key: str, change: Callable[[str], str]) -> bytes:
    """The log with the text under `key` changed. Every other line keeps its bytes."""

    def line_edited(line: bytes) -> bytes:
        for record in decode(line) if key.encode() in line else ():
            if isinstance(old := record.get(key), str) and (new := change(old)) != old:
                return encode([record | {key: new}]).rstrip()
        return line

    return b"\n".join(map(line_edited, data.split(b"\n")))


def fits(record: object, types: Mapping[str, Any]) -> bool:
    """Whether each of these keys that it has is of its type. `[str]` is a list of texts."""
    if not isinstance(record, dict):
        return False
    for key, value in record.items():
        if (wanted := types.get(key)) is None or type(value) is wanted:
            continue
        is_list = type(wanted) is type(value) is list
        if not (is_list and all(type(item) is wanted[0] for item in value)):
            return False
    return True


def is_crowded(text: str) -> bool:
    """Whether it may hold over five million JSON values, which take far more memory than text."""
    return len(text) > _MAX_VALUES and sum(map(text.count, ",[{")) > _MAX_VALUES
