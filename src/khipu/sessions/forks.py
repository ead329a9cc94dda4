"""Which session a transcript was forked from, where its host has left a trace of that."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from khipu.config import MAX_REQUEST_BYTES
from khipu.files import lines, side_files
from khipu.files.lines import Record
from khipu.sessions.dialect import pick

#: Where a transcript's first records name the session before it.
_ORIGINS = (
    "parentSession",  # DSH; in pi it is a file, whose name ends in the id
    "payload.forked_from_id",  # Codex
    "forkedFrom.sessionId",  # Claude Code and Qwen Code
    "sessionId",  # Claude Code, in the records that a resumed session has copied
    "parent_session_id",  # Hermes
)
_FIRST_RECORDS = 40


def trace_in(record: Record) -> Record:
    """As much of a record as is read here. A first record may be large, and there are many."""
    values = {path: pick(record, path) for path in (*_ORIGINS, "uuid")}
    return {path: value for path, value in values.items() if value and isinstance(value, str)}


def named(file: Path, first_records: Iterable[Record]) -> set[str]:
    """The sessions that its first records name, which may include its own."""
    found = [record.get(path) for record in first_records for path in _ORIGINS]
    if file.name == "wire.jsonl":  # Kimi Code
        found.append(side_files.read(file.parent.parent.parent / "state.json").get("forkedFrom"))
    names = {name for name in found if name and isinstance(name, str)}
    return {Path(n).stem.rpartition("_")[2] if n.endswith(".jsonl") else n for n in names}


def in_folder(folder: Path, is_wanted: Callable[[str], bool]) -> dict[str, str]:
    """The wanted sessions in the folder, each with the id of its first message.

    Claude Code's `--fork-session` names no origin, but copies the messages with their ids.
    """
    others = (other for other in folder.glob("*.jsonl") if is_wanted(other.stem))
    return {other.stem: first for other in others if (first := first_message(head(other)))}


def first_message(first_records: Iterable[Record]) -> str:
    return next((str(record["uuid"]) for record in first_records if "uuid" in record), "")


def head(file: Path) -> list[Record]:
    """The traces in its records, up to the first message. A file that is not there yet has none."""
    found: list[Record] = []
    if os.path.isfile(file):
        with suppress(OSError), open(file, "rb") as opened:
            for _ in range(_FIRST_RECORDS):
                found += map(trace_in, lines.decode(opened.readline(MAX_REQUEST_BYTES)))
                if first_message(found):
                    break
    return found
