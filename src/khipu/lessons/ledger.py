"""What one project's sessions on this device have shown so far. It only tunes what is served."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from khipu.files import layout, locks, side_files

_FOLDER = "lessons"
_MAX_SESSIONS, _MAX_KEYS = 1000, 500
_RECENT = 12


@dataclass
class Ledger:
    """Sessions are named by a digest, and numbered in the order in which they were first seen."""

    sessions: dict[str, int] = field(default_factory=dict)
    #: By what is counted, such as `met`, and then by its key: how many sessions, and the last few.
    counts: dict[str, dict[str, list[Any]]] = field(default_factory=dict)

    def enter(self, session: str) -> None:
        self.sessions.setdefault(session, self._latest + 1)
        if len(self.sessions) > _MAX_SESSIONS:
            del self.sessions[next(iter(self.sessions))]

    def add(self, what: str, key: str, session: str) -> int:
        """Count a session once, and return how many there have been."""
        table = self.counts.setdefault(what, {})
        count, recent = table.get(key, (0, []))
        if session not in recent:
            table.pop(key, None)
            table[key] = [count + 1, [*recent, session][-_RECENT:]]
        if len(table) > _MAX_KEYS:
            del table[next(iter(table))]
        return self.count(what, key)

    def clear(self, what: str, key: str) -> None:
        self.counts.get(what, {}).pop(key, None)

    def count(self, what: str, key: str) -> int:
        return int(self.counts.get(what, {}).get(key, (0,))[0])

    def keys(self, what: str) -> list[str]:
        return list(self.counts.get(what, ()))

    def sessions_since(self, what: str, key: str) -> int | None:
        _, recent = self.counts.get(what, {}).get(key, (0, []))
        return self._latest - max(self.sessions.get(name, 0) for name in recent) if recent else None

    @property
    def _latest(self) -> int:
        return next(reversed(self.sessions.values()), 0)


def read(root: Path, project: str) -> Ledger:
    """A damaged one says nothing."""
    stored = side_files.read(_file(root, project))
    with suppress(AttributeError, KeyError, OverflowError, TypeError, ValueError):
        sessions = {name: int(number) for name, number in stored["sessions"].items()}
        return Ledger(sessions, {what: _table(rows) for what, rows in stored["counts"].items()})
    return Ledger()


def _table(rows: dict[str, Any]) -> dict[str, list[Any]]:
    return {key: [int(count), list(map(str, recent))] for key, (count, recent) in rows.items()}


@contextmanager
def changing(root: Path, project: str, lock_timeout: float) -> Iterator[Ledger]:
    file = _file(root, project)
    with locks.locked(file.with_suffix(".lock"), lock_timeout):
        ledger = read(root, project)
        yield ledger
        side_files.write(file, vars(ledger))


def projects(root: Path) -> list[str]:
    return [file.stem for file in (root / layout.LOCAL / _FOLDER).glob("*.json")]


def _file(root: Path, project: str) -> Path:
    return root / layout.LOCAL / _FOLDER / f"{project or layout.GLOBAL}.json"
