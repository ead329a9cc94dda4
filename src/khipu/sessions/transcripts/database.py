"""For hosts that keep all their sessions in one SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import ClassVar, Self

from khipu.config import MAX_REQUEST_BYTES
from khipu.files.lines import Record
from khipu.sessions.dialect import Dialect
from khipu.sessions.transcripts.chat import ChatTranscript


class DatabaseTranscript(ChatTranscript):
    """Its first record is the session's row, and the others are those of `RECORDS`."""

    #: Gives each session's `id`, `size`, and when it `changed`, in seconds.
    SESSIONS: ClassVar[str]
    #: Gives one session's records in order, by its id.
    RECORDS: ClassVar[str]

    def __init__(self, path: Path, dialect: Dialect, row: Record) -> None:
        super().__init__(path, dialect)
        self._row = row

    @classmethod
    def within(cls, path: Path, dialect: Dialect) -> Iterator[Self]:
        with suppress(sqlite3.Error):  # it is another program's file, or none of SQLite's
            yield from [cls(path, dialect, row) for row in _rows(path, cls.SESSIONS)]

    @property
    def address(self) -> str:
        return f"{self.path}#{self._row['id']}"

    def extent(self) -> tuple[int, float]:
        changed = self._row["changed"]  # SQLite keeps any value in any column
        is_time = isinstance(changed, int | float) and 0 < changed < 1e11
        return int(self._row["size"] or 0), float(changed) if is_time else 0.0

    def _records(self) -> Iterator[Record]:
        yield self._row
        try:
            for row in _rows(self.path, self.RECORDS, self._row["id"]):
                self._line_bytes = sum(len(v) for v in row.values() if isinstance(v, str | bytes))
                if self._line_bytes > MAX_REQUEST_BYTES:
                    self.skipped += 1
                else:
                    yield row
        except sqlite3.Error:
            self.skipped += 1


def _rows(path: Path, query: str, *values: object) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        yield from map(dict, database.execute(query, values))
