"""What all transcripts share: a stream of JSON lines, of which a bad one costs only itself."""

import json
import os
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Self

from khipu import clock
from khipu.config import MAX_REQUEST_BYTES
from khipu.errors import InvalidInput, disk_errors
from khipu.files.lines import Record
from khipu.sessions.dialect import Dialect, RawCall
from khipu.sessions.events import Event, Started

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_MAX_OPEN_CALLS = 1000
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")
#: A file that has not begun a session after so many unreadable records is not this host's.
_MAX_STRANGE_RECORDS = 200


class UnknownRecord(Exception):
    pass


_UNREADABLE = (
    UnknownRecord,
    InvalidInput,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    RecursionError,
)


class Transcript(ABC):
    """One session on disk. Iterating reads it, once, as events, of which `Started` is the first."""

    def __init__(self, path: Path, dialect: Dialect) -> None:
        self.path, self.dialect = path, dialect
        #: The id that the session has while it is live. It is set by the time of `Started`.
        self.session = ""
        #: For a subagent, the session that it worked for.
        self.parent = ""
        #: What the host calls the session, if a record has said so.
        self.title = ""
        #: Lines that were torn, too long, malformed or of an unknown type.
        self.skipped = 0
        self._open_calls: dict[str, RawCall] = {}

    @classmethod
    def within(cls, path: Path, dialect: Dialect) -> Iterator[Self]:
        """The sessions in a file. A host that keeps several in one overrides this, and with it
        `address`, `extent` and `_records`."""
        yield cls(path, dialect)

    @property
    def address(self) -> str:
        """Tells it from every other transcript, without reading it."""
        return str(self.path)

    def extent(self) -> tuple[int, float]:
        """Its size in bytes and when it last changed. While both stay, it is not read again."""
        stat = os.stat(self.path)
        return stat.st_size, stat.st_mtime

    def __iter__(self) -> Iterator[Event]:
        with disk_errors("read", self.path):
            for record in self._records():
                try:
                    events = list(self._events(record))
                    at, name = self._checked_stamp(record) if events else ("", "")
                except _UNREADABLE:
                    self.skipped += 1
                    continue
                for event in events:  # nobody else has seen it yet, and a copy is slow
                    vars(event).update(at=at, record=name)
                    yield event
        yield from self._last_events()

    def beginning(self) -> Started | None:
        """Reads no further than that. None if this is no session of this host."""
        with disk_errors("read", self.path):
            for record in self._records():
                try:
                    for event in self._events(record):
                        if isinstance(event, Started):
                            return replace(event, at=self._checked_stamp(record)[0])
                except _UNREADABLE:
                    self.skipped += 1
                if self.skipped > _MAX_STRANGE_RECORDS:
                    break
        return None

    @abstractmethod
    def _events(self, record: Record) -> Iterator[Event]:
        """Raises `UnknownRecord`, or whatever a record of the wrong shape leads to."""

    def _stamp(self, record: Record) -> tuple[str, str]:
        """The record's time, in ISO 8601, and its id."""
        return str(record.get("timestamp", "")), str(record.get("uuid", ""))

    def _checked_stamp(self, record: Record) -> tuple[str, str]:
        """The time is spelled as Khipu spells it, so that times sort. One that is none is empty."""
        at, name = self._stamp(record)
        try:
            return at if not at or _TIMESTAMP.fullmatch(at) else clock.parse(at), name
        except InvalidInput:
            return "", name

    def _last_events(self) -> Iterator[Event]:
        return iter(())

    def _requested(self, raw: RawCall) -> Event:
        """The call waits in `_open_calls` for its result."""
        self._open_calls[raw.id] = raw
        if len(self._open_calls) > _MAX_OPEN_CALLS:
            del self._open_calls[next(iter(self._open_calls))]
        return self.dialect.requested(raw)

    def _records(self) -> Iterator[Record]:
        with self._open() as file:
            try:
                for line in self._lines(file):
                    try:
                        yield json.loads(line)
                    except (ValueError, RecursionError):
                        self.skipped += 1
            except (EOFError, zstd.ZstdError):  # the last frame is torn, or still being written
                self.skipped += 1

    def _open(self) -> IO[bytes]:
        if self.path.suffix in (".zst", ".zstd"):
            return zstd.open(self.path)  # type: ignore[return-value]
        return open(self.path, "rb")

    def _lines(self, file: IO[bytes]) -> Iterator[bytes]:
        while line := file.readline(MAX_REQUEST_BYTES + 1):
            if len(line) > MAX_REQUEST_BYTES:
                self.skipped += 1
                while line and not line.endswith(b"\n"):
                    line = file.readline(65536)
            elif not line.isspace():
                yield line


def arguments_of(given: object) -> object:
    """A call's arguments, which some hosts keep as the JSON text that the model wrote."""
    try:
        return json.loads(given) if isinstance(given, str) else given
    except ValueError:
        return given


def text_of(content: str | list[Record]) -> str:
    """A message's text, without its images and its reasoning."""
    if isinstance(content, str):
        return content
    kinds = ("text", "input_text", "output_text")
    return "\n".join(block["text"] for block in content if block["type"] in kinds)
