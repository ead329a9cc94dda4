"""The two files of one record a line: the growth log and the event stream."""

import json
import re
from dataclasses import dataclass
from typing import Any

from khipu.journal.document import Document
from khipu.journal.errors import JournalError
from khipu.memory import checked_body, one_line


def growth_records(document: Document) -> list[str]:
    return [line.strip() for line in document.lines if re.match(r"\s*\d{4}-\d\d-\d\d", line)]


def with_growth_line(document: Document, text: str) -> Document:
    if not text.strip():
        raise JournalError("empty-line", "The line is blank. Give its text.")
    line = one_line(checked_body(text))
    return document if line in map(one_line, document.lines) else document.appended([line])


@dataclass(frozen=True)
class Event:
    line: int
    #: None: the line is torn, or is no object.
    values: dict[str, Any] | None

    def get(self, key: str) -> str:
        if self.values is None:
            return {"id": "(坏行)", "kind": "?"}.get(key, "")
        value = self.values.get(key)
        return (
            " ".join(map(str, value))
            if isinstance(value, list)
            else ""
            if value is None
            else str(value)
        )

    @property
    def text(self) -> str:
        """Its values, so that a search does not match the names of keys."""
        return " ".join(map(self.get, ("topic", "content", "kw", "id", "ts")))

    def brief(self, chars: int) -> dict[str, str]:
        named = {key: self.get(key) for key in ("id", "ts", "kind", "source", "topic", "ref")}
        return named | {"excerpt": one_line(self.get("content")[: 10 * chars], chars)}


def events(document: Document) -> list[Event]:
    found = []
    for number, line in enumerate((document.data or b"").split(b"\n"), 1):
        if line.strip(b"\xef\xbb\xbf \t\r"):
            try:
                values = json.loads(line)
            except (ValueError, RecursionError):
                values = None
            found.append(Event(number, values if isinstance(values, dict) else None))
    return found
