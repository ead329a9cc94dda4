"""An SQLite file that only holds what can be built again."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Database:
    def __init__(
        self, connection: sqlite3.Connection, schema: str, version: int, *pragmas: str
    ) -> None:
        """The connection is in autocommit mode. The schema runs unless the file has its version."""
        self._db = connection
        try:
            # Not WAL: SQLite before 3.51.3 can corrupt one that several processes write.
            for pragma in ("journal_mode = TRUNCATE", "secure_delete = ON", *pragmas):
                self.run(f"PRAGMA {pragma}")
            if self.run("PRAGMA user_version") != [(version,)]:
                self._db.executescript(f"BEGIN IMMEDIATE; {schema} COMMIT;")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def run(self, sql: str, *parameters: object) -> list[Any]:
        """A list or tuple parameter arrives as JSON, for `IN (SELECT value FROM json_each(?))`."""
        values = [json.dumps(p) if isinstance(p, list | tuple) else p for p in parameters]
        return self._db.execute(sql, values).fetchall()

    @contextmanager
    def changing(self) -> Iterator[None]:
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        except BaseException:
            self._db.rollback()
            raise
