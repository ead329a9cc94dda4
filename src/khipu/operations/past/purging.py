"""Takes a purged memory's words out of what is kept of sessions, and keeps them from coming back.

A digest may be the last copy of its session, so only the passages that repeat the memory go.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from khipu.errors import KhipuError
from khipu.files import guarded, lines
from khipu.lessons import ledger
from khipu.lessons.project_commands import COUNTED
from khipu.memory import Memory, one_line
from khipu.operations.workspace import Workspace
from khipu.past import digests
from khipu.past.archive import Archive
from khipu.past.digests import Head
from khipu.past.entries import TALK, Entry
from khipu.past.index import PastIndex
from khipu.past.repeats import PURGED, Repeats
from khipu.scope.location import locate
from khipu.sessions import log

_TALK = ("text", "pasted")
_OTHER_TEXT = ("subject", "output", "arguments", "source", "sent", "waiting")
#: A listing shows at least this much of a long text.
_LISTED_CHARS = 50
#: A log keeps this much of a command's long argument.
_WORD_CHARS = 200


@dataclass(frozen=True)
class Extent:
    """How much repeats the memory."""

    digests: int = 0
    logs: int = 0
    passages: int = 0
    #: Among those that are known to build, test or lint a project.
    commands: int = 0


class Traces:
    def __init__(self, workspace: Workspace, texts: Sequence[Memory]) -> None:
        """`texts` are all the versions of what is purged."""
        self._root = workspace.root
        homes = {text.project for text in texts}
        keys = [] if "" in homes else [k for f in homes for k in workspace.projects.get(f).keys]
        bodies = [body for text in texts for body in (text.body, text.receipt.get("paraphrase"))]
        quotes = filter(None, (text.quote for text in texts))
        titles = (text.title for text in texts if not text.title_from)
        self.repeats = Repeats.of(filter(None, bodies), quotes, titles, tuple(sorted(keys)))
        self._texts, self._ids = texts, {text.id for text in texts}

    def extent(self) -> Extent:
        """Nothing changes."""
        in_digests = [count for _, count in self._digests().values()]
        in_logs = [n for file in log.files(self._root) if (n := self._log(guarded.read(file))[1])]
        books = (ledger.read(self._root, project) for project in ledger.projects(self._root))
        commands = sum(len(self._commands(book)) for book in books)
        return Extent(len(in_digests), len(in_logs), sum(in_digests) + sum(in_logs), commands)

    def clear(self) -> int:
        """Return how many digests have changed."""
        with Archive(self._root) as archive:

            def work(index: PastIndex) -> int:
                archive.left_out.add_wordings(self.repeats.wordings)
                changed = {head: entries for head, (entries, _) in self._digests().items()}
                archive.rewrite(index, changed)
                return len(changed)

            changed = archive.change(work)
        for project in ledger.projects(self._root):
            if self._commands(ledger.read(self._root, project)):
                with ledger.changing(self._root, project, guarded.LOCK_SECONDS) as book:
                    for key in self._commands(book):
                        book.clear(COUNTED, key)
        self.clear_logs()
        return changed

    def clear_logs(self) -> None:
        for file in log.files(self._root):
            guarded.update(file, self._cleared_log)

    def _cleared_log(self, data: bytes) -> bytes:
        records, passages = self._log(data)
        return lines.encode(records) if passages else data

    def _commands(self, book: ledger.Ledger) -> list[str]:
        return [key for key in book.keys(COUNTED) if self.repeats.are_in(key.partition(": ")[2])]

    def _digests(self) -> dict[Head, tuple[list[Entry], int]]:
        """Those that change, each as it is to be and with its number of passages."""
        found = {}
        for file in digests.all_files(self._root):
            if self._may_be_in(guarded.read(file)) and (head := digests.head(file)):
                entries, passages = [], 0
                for entry in digests.entries(file):
                    text, more = self._blanked(
                        entry.text, head.place if entry.kind in TALK else None
                    )
                    entries.append(replace(entry, text=text))
                    passages += more
                if passages:
                    found[head] = entries, passages
        return found

    def _log(self, data: bytes | None) -> tuple[list[lines.Record], int]:
        if not data or not self._may_be_in(data):
            return [], 0
        records = lines.decode(data)
        blank = partial(self._blank_record, project=_project_of(records))
        passages = sum(map(blank, records))
        # A line that a crash has torn is no record, and goes with the rewrite.
        torn = (line for line in data.split(b"\n") if not lines.decode(line))
        return records, passages + sum(self.repeats.are_in(_text(line)) for line in torn)

    def _blank_record(self, record: Any, project: str) -> int:
        """In place. The names of events, tools and folders stay, and so do ids and times."""
        if isinstance(record, list):
            return sum(self._blank_record(item, project) for item in record)
        passages = 0
        for key, value in record.items() if isinstance(record, dict) else ():
            if key in (*_TALK, *_OTHER_TEXT) and isinstance(value, str):
                record[key], found = self._blanked(value, project if key in _TALK else None)
            elif key in ("words", "prefix") and lines.fits(record, {key: [str]}):
                joined, found = self._blanked("\0".join(value), None)
                record[key] = joined.split("\0") if found else value
            else:
                found = self._blank_record(value, project)
            passages += found
        return passages

    def _may_be_in(self, data: bytes | None) -> bool:
        text = _text(data)
        return any(name in text for name in (*self._ids, "khipu ")) or self.repeats.may_be_in(text)

    def _blanked(self, text: str, talk_in: str | None) -> tuple[str, int]:
        shown = 0
        for pattern in dict.fromkeys(p for memory in self._texts for p in _as_shown(memory, text)):
            text, found = re.subn(pattern, rf"\1{PURGED}", text)
            shown += found
        text, passages = self.repeats.blanked(text, talk_in)
        return text, shown + passages


def _as_shown(memory: Memory, text: str) -> Iterator[str]:
    """Where Khipu itself has shown a memory, the id marks it, however short or cut it is.

    The patterns fit a block's entry, a listed line, `khipu show` and the `khipu add` that saved it.
    Their first group stays.
    """
    if len(memory.body) > _WORD_CHARS and memory.body not in text:
        yield f"(){re.escape(memory.body[:_WORD_CHARS])}"
    if memory.id not in text and "khipu" not in text:
        return
    name, title, body, file = map(
        re.escape, (memory.id, memory.title, memory.body, memory.path.name)
    )
    if memory.body in text:
        yield rf"""(\bkhipu\b[^\n;&|]*?['"\0]){body}(?=['"\0]|$)"""
    yield rf"(?ms)^(§ {name} \| )(?!\[purged\]$).*?(?=\n§|\n</khipu-memory>|\Z)"
    yield rf"(?m)(^(?:[A-Z][\w ]* )?{name}(?:\t.*?| \(.*?\): )){title}[^\r\n]*"
    if memory.id in text and len(line := one_line(memory.body)) > _LISTED_CHARS:
        yield rf"(?m)(^ *|\t){re.escape(line[:_LISTED_CHARS])}[^\r\n]*"
    if re.search(rf"(?m)^ +id  {name}\r?$", text):
        yield rf"(?m)^()(?:{body}|{title})(?=\r?$)"
        yield rf"([/\\]){file}"


def _project_of(records: list[lines.Record]) -> str:
    """The key of the project in which a log begins; empty if it names no folder."""
    for record in records:
        values = record["call"] if isinstance(record.get("call"), dict) else record
        if isinstance(folder := values.get("directory"), str):
            with suppress(KhipuError):
                return locate(folder).key
    return ""


def _text(data: bytes | None) -> str:
    return (data or b"").decode("utf-8", "replace")
