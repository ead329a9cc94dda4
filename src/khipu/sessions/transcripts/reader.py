"""What all transcripts share: a stream of JSON lines, of which a bad one costs only itself."""

import json
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Self

from khipu import clock
from khipu.config import MAX_REQUEST_BYTES
from khipu.errors import InvalidInput, StorageError, disk_errors
from khipu.files.lines import Record
from khipu.memory import digest
from khipu.sessions.calls import as_name
from khipu.sessions.dialect import Dialect, RawCall
from khipu.sessions.events import UNIQUE_ID_CHARS, Event, Started

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_MAX_OPEN_CALLS = 1000
#: Of the calls that wait for their results, those on lines past this size share the next bound.
_LARGE_CALL_BYTES, _MAX_OPEN_BYTES = 16 * 1024, 16 * 1024 * 1024
#: A compressed file is read up to so many times its size, or up to the second number.
_MAX_EXPANSION, _ALWAYS_READ_BYTES = 200, 16 * 1024 * 1024
_MAX_IDLE_LINES = 100_000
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
        #: The session that it was forked or resumed from. It is set by the time of `Started`.
        self.origin = ""
        #: The names of the records so far that the host marks as copies from there.
        self.copied: set[str] = set()
        #: It opens with such a copy, and nothing says where that ends.
        self.has_unmarked_copy = False
        #: When it was forked, for a host whose copies keep their times.
        self.forked = ""
        #: What the host calls the session, if a record has said so.
        self.title = ""
        #: Lines that were torn, too long, malformed or of an unknown type.
        self.skipped = 0
        #: Reading has stopped with an error that trying again would not mend.
        self.is_past_a_limit = False
        #: It is shown each record as the host wrote it.
        self.on_record: Callable[[Record], object] | None = None
        self._open_calls: dict[str, RawCall] = {}
        self._large_calls: dict[str, int] = {}
        self._line_bytes = 0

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
                    events = self._checked_events(record)
                    at, name = self._checked_stamp(record) if events else ("", "")
                    if name and self.origin and self._is_copy(record, at):
                        self.copied.add(name)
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
                    for event in self._checked_events(record):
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
        """The record's time, in ISO 8601, and its name, which is the same in a fork's copy."""
        return str(record.get("timestamp", "")), str(record.get("uuid", ""))

    def _is_copy(self, record: Record, at: str) -> bool:
        return bool(at) and at < self.forked

    def _checked_events(self, record: Record) -> list[Event]:
        """Whatever a record has where a name belongs, the names are text."""
        if self.on_record:
            self.on_record(record)
        try:
            events = list(self._events(record))
        finally:
            self.session, self.parent, self.origin, self.title = map(
                as_name, (self.session, self.parent, self.origin, self.title)
            )
        return [Started(as_name(e.directory)) if isinstance(e, Started) else e for e in events]

    def _checked_stamp(self, record: Record) -> tuple[str, str]:
        """The time is spelled as Khipu spells it, so that times sort. One that is none is empty."""
        at, name = map(as_name, self._stamp(record))
        try:
            return at and clock.parse(at), name
        except InvalidInput:
            return "", name

    def _last_events(self) -> Iterator[Event]:
        return iter(())

    def _requested(self, raw: RawCall) -> Event:
        """The call waits in `_open_calls` for its result."""
        self._open_calls[raw.id] = raw
        if len(self._open_calls) > _MAX_OPEN_CALLS:
            del self._open_calls[next(iter(self._open_calls))]
        if self._line_bytes > _LARGE_CALL_BYTES:
            large = {name: n for name, n in self._large_calls.items() if name in self._open_calls}
            self._large_calls = large = large | {raw.id: self._line_bytes}
            while sum(large.values()) > _MAX_OPEN_BYTES:
                del large[oldest := next(iter(large))], self._open_calls[oldest]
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
        is_packed = isinstance(file, zstd.ZstdFile)
        most = max(self.extent()[0] * _MAX_EXPANSION, _ALWAYS_READ_BYTES)
        blank, is_too_long = 0, False
        while line := file.readline(MAX_REQUEST_BYTES + 1):
            if is_packed and file.tell() > most:
                raise self._past_a_limit(f"{self.path} unpacks to over 200 times its size.")
            if self.skipped + blank > _MAX_IDLE_LINES:
                raise self._past_a_limit(f"{self.path} has over 100,000 lines that are no records.")
            self._line_bytes = len(line)
            if is_too_long or len(line) > MAX_REQUEST_BYTES:
                self.skipped += not is_too_long
                is_too_long = not line.endswith(b"\n")
            elif line.isspace():
                blank += 1
            else:
                yield line

    def _past_a_limit(self, cause: str) -> StorageError:
        self.is_past_a_limit = True
        return StorageError(f"{cause} The rest of it is not read.")


def lasting_name(turn: str, call_id: object, said: object) -> str:
    """For a host whose forks give a message a new time and no id. A short id may be a count."""
    name = str(call_id or "")
    return name if len(name) >= UNIQUE_ID_CHARS else f"{turn} {name or digest(repr(said))}"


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
