"""What no later `learn` may bring back. The record holds hashes and times, and no text."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from khipu.files import guarded, lines
from khipu.memory import digest
from khipu.past import digests
from khipu.past.digests import Head
from khipu.past.repeats import Repeats, Wording

_TYPES = {
    **dict.fromkeys(("forgotten", "origin", "started", "purged", "log", "start", "end"), str),
    **dict.fromkeys(("places", "projects"), [str]),  # noqa: RUF024
    **dict.fromkeys(("length", "begins"), int),
    "entries": [int],
}


class LeftOut:
    def __init__(self, root: Path) -> None:
        self._root, self._file = root, root / digests.FOLDER / "left-out.jsonl"
        self._signature = ""
        #: The wordings of all purged memories.
        self.repeats = Repeats()
        #: The records of forgotten sessions, by the hash of their ids and by their entries.
        self._sessions: dict[str, list[lines.Record]] = defaultdict(list)
        self._entries: dict[int, list[lines.Record]] = defaultdict(list)
        self._spans: dict[str, list[tuple[str, str]]] = defaultdict(list)

    def refresh(self) -> None:
        if (signature := digests.signature(self._file)) == self._signature:
            return
        self._signature, wordings = signature, []
        for table in (self._sessions, self._entries, self._spans):
            table.clear()
        for record in lines.decode(guarded.read(self._file) or b""):
            if not lines.fits(record, _TYPES):
                continue
            if "forgotten" in record:
                self._sessions[record["forgotten"]].append(record)
                for entry_id in record.get("entries", ()):
                    self._entries[entry_id].append(record)
            elif "purged" in record:
                sought = record.get("length", 0), record.get("begins", 0)
                projects = tuple(record.get("projects", ()))
                wordings.append(Wording(record["purged"], *sought, projects))
            elif {"log", "start", "end"} <= record.keys():
                self._spans[record["log"]].append((record["start"], record["end"]))
        self.repeats = Repeats(wordings)

    def has_session(self, session: str, *places: str) -> bool:
        """By its folder and its project's key, a namesake elsewhere is not taken for it."""
        wanted = set(map(digest, places))
        return any(
            not (places and record.get("places")) or wanted.intersection(record["places"])
            for record in self._sessions.get(digest(session), ())
        )

    def has_entry(self, entry_id: int, head: Head) -> bool:
        """What a forgotten fork had only copied is still the session's that it came from."""
        return any(
            record.get("origin") != digest(head.session)
            and not head.started < record.get("started", "")
            for record in self._entries.get(entry_id, ())
        )

    def spans(self, session: str) -> list[tuple[str, str]]:
        """The turns that a purge withheld in format 1, which knew them only by their times."""
        return self._spans.get(digest(session), [])

    def add_sessions(self, entry_ids: dict[Head, list[int]]) -> None:
        self._add(
            {
                "forgotten": digest(head.session),
                "places": [digest(place) for place in (head.directory, head.place) if place],
                "origin": head.origin and digest(head.origin),
                "started": head.started,
                "entries": ids,
            }
            for head, ids in entry_ids.items()
        )

    def add_wordings(self, wordings: Iterable[Wording]) -> None:
        self.refresh()
        self._add(
            {"purged": w.hash, "length": w.length, "begins": w.start, "projects": w.projects}
            for w in wordings
            if w not in self.repeats.wordings
        )

    def _add(self, records: Iterable[lines.Record]) -> None:
        """Durably, since the text is deleted next."""
        digests.prepare(self._root)
        old = guarded.read(self._file)
        kept = old.rstrip(b"\n") + b"\n" if old else b""
        guarded.write(self._file, kept + lines.encode(records), expected=old)
