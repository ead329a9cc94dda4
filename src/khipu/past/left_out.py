"""What no later `learn` may bring back. The record holds hashes and times, and no text."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from khipu.files import guarded, lines
from khipu.memory import digest
from khipu.past import digests
from khipu.sessions.log import Span

_TYPES = {"forgotten": str, "entries": [int], "log": str, "start": str, "end": str}


class LeftOut:
    def __init__(self, root: Path) -> None:
        self._root, self._file = root, root / digests.FOLDER / "left-out.jsonl"
        self._signature = ""
        self._sessions: set[str] = set()
        self._entries: set[int] = set()
        self._spans: dict[str, list[tuple[str, str]]] = defaultdict(list)

    def refresh(self) -> None:
        if (signature := digests.signature(self._file)) == self._signature:
            return
        self._signature = signature
        self._spans.clear()
        for record in lines.decode(guarded.read(self._file) or b""):
            if not lines.fits(record, _TYPES):
                continue
            if "forgotten" in record:
                self._sessions.add(record["forgotten"])
                self._entries.update(record.get("entries", ()))
            elif {"log", "start", "end"} <= record.keys():
                self._spans[record["log"]].append((record["start"], record["end"]))

    def has_session(self, session: str) -> bool:
        return digest(session) in self._sessions

    def has_entry(self, entry_id: int) -> bool:
        """A transcript that resumed a forgotten session repeats its records."""
        return entry_id in self._entries

    def spans(self, session: str) -> list[tuple[str, str]]:
        """The times at which that session spoke of something that was purged since."""
        return self._spans.get(digest(session), [])

    def add_sessions(self, entry_ids: dict[str, list[int]]) -> None:
        self._add({"forgotten": digest(name), "entries": ids} for name, ids in entry_ids.items())

    def add_spans(self, spans: Iterable[Span]) -> None:
        self._add(span._asdict() for span in spans)

    def _add(self, records: Iterable[lines.Record]) -> None:
        """Durably, since the text is deleted next."""
        digests.prepare(self._root)
        old = guarded.read(self._file)
        kept = old.rstrip(b"\n") + b"\n" if old else b""
        guarded.write(self._file, kept + lines.encode(records), expected=old)
