"""An event counts once, even if a server dies or stalls over it and the hook begins again.

What a server logs is marked with its attempt. A hook that gives up on the attempt says so, and
from then on those records are passed over, also any that the server writes later.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from khipu.files import guarded, layout, lines

_KEY = "attempt"
_FILE = f"{layout.LOCAL}/abandoned-attempts.jsonl"
_MAX_BYTES = 64 * 1024

_current = ContextVar("attempt", default="")


@contextmanager
def making(attempt: str) -> Iterator[None]:
    token = _current.set(attempt)
    try:
        yield
    finally:
        _current.reset(token)


def marked(record: lines.Record) -> lines.Record:
    return record | {_KEY: attempt} if (attempt := _current.get()) else record


def abandon(root: Path, attempt: str) -> None:
    lines.append_within(root / _FILE, [{_KEY: attempt}], _MAX_BYTES, _newer_half)


def _newer_half(data: bytes) -> bytes:
    return data[len(data) // 2 :].partition(b"\n")[2]


def standing(root: Path, records: list[lines.Record]) -> list[lines.Record]:
    """Those of no abandoned attempt, without their marks."""
    marks = [record.pop(_KEY, None) for record in records]
    if not any(marks) or not (data := guarded.read(root / _FILE)):
        return records
    abandoned = {str(record.get(_KEY)) for record in lines.decode(data)}
    return [r for r, mark in zip(records, marks, strict=True) if str(mark) not in abandoned]
