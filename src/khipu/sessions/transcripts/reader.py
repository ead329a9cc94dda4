"""What all transcripts share: a stream of JSON lines, of which a bad one costs only itself."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from khipu.config import MAX_REQUEST_BYTES
from khipu.errors import InvalidInput, disk_errors
from khipu.files.lines import Record
from khipu.sessions.dialect import Dialect
from khipu.sessions.events import Event


class UnknownRecord(Exception):
    pass


class Transcript(ABC):
    """One session's file. Iterating reads it as a stream of events."""

    def __init__(self, path: Path, dialect: Dialect) -> None:
        self.path, self.dialect = path, dialect
        #: The host's own id, once a record has given it.
        self.session = ""
        #: Lines that were torn, too long, malformed or of an unknown type.
        self.skipped = 0

    def __iter__(self) -> Iterator[Event]:
        with disk_errors("read", self.path), self._open() as file:
            for line in self._lines(file):
                try:
                    record = json.loads(line)
                    events, (at, name) = list(self._events(record)), self._stamp(record)
                except (
                    UnknownRecord,
                    InvalidInput,
                    ValueError,
                    LookupError,
                    TypeError,
                    AttributeError,
                    RecursionError,
                ):
                    self.skipped += 1
                    continue
                yield from (replace(event, at=at, record=name) for event in events)
        yield from self._last_events()

    @abstractmethod
    def _events(self, record: Record) -> Iterator[Event]:
        """Raises `UnknownRecord`, or whatever a record of the wrong shape leads to."""

    def _stamp(self, record: Record) -> tuple[str, str]:
        """The record's time and id."""
        return str(record.get("timestamp", "")), str(record.get("uuid", ""))

    def _last_events(self) -> Iterator[Event]:
        return iter(())

    def _open(self) -> BinaryIO:
        return open(self.path, "rb")

    def _lines(self, file: BinaryIO) -> Iterator[bytes]:
        while line := file.readline(MAX_REQUEST_BYTES + 1):
            if len(line) > MAX_REQUEST_BYTES:
                self.skipped += 1
                while line and not line.endswith(b"\n"):
                    line = file.readline(65536)
            elif line.strip():
                yield line
