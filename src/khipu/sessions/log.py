"""The logs of live sessions: append-only, and bounded in size, number and age."""

import os
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from khipu import clock
from khipu.errors import EditConflict
from khipu.files import guarded, layout, lines, note
from khipu.memory import digest
from khipu.secrets.repeats import MAX_VALUES, Mark, mask, new_marks, recognised
from khipu.sessions import attempts, records, repeats
from khipu.sessions.calls import flatten
from khipu.sessions.events import Event
from khipu.sessions.session import Session, unqualified

_FOLDER = "sessions"
_MAX_LOG_BYTES = 2 * 1024 * 1024
_MAX_FOLDER_BYTES = 64 * 1024 * 1024
_MAX_LOGS = 300
_KEPT_DAYS = 30
_RECENT_BYTES = 128 * 1024
#: More than a memory can hold.
_SEARCHED_CHARS = 400_000


class Logged(NamedTuple):
    #: As the log has it.
    event: Event
    #: The values that it has shown to be secrets, and that earlier events had held in clear.
    late: set[str]


class BoundedLog:
    def __init__(self, root: Path, name: str) -> None:
        self._root = root
        self.file = root / layout.LOCAL / _FOLDER / f"{digest(name)}.jsonl"

    def append(self, record: lines.Record) -> None:
        if not self.file.exists():
            _prune(self.file.parent)
        lines.append_within(self.file, [attempts.marked(record)], _MAX_LOG_BYTES, _newest)

    def records(self) -> list[lines.Record]:
        return self._standing(guarded.read(self.file) or b"")

    def latest_with(self, text: str) -> list[lines.Record]:
        """The recent records whose line holds the text. It costs the same in a log of any size."""
        try:
            with open(self.file, "rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - _RECENT_BYTES))
                wanted = text.encode("utf-8", "replace")
                return self._standing(b"".join(line for line in file if wanted in line))
        except OSError:  # nothing has been logged
            return []

    def _standing(self, data: bytes) -> list[lines.Record]:
        return attempts.standing(self._root, lines.decode(data))


class SessionLog:
    def __init__(self, root: Path, session: str, parent: str = "") -> None:
        """A subagent shares its secrets with the session that started it."""
        top = (parent or session).partition("/")[0]
        self._session, self._log = session, BoundedLog(root, session)
        self._marks = BoundedLog(root, _marks_of(top))
        self._root, self._sharing = root, {*_logs_of(session), *_logs_of(top)}

    def add(self, event: Event) -> Logged:
        """A value that the session has masked once is masked in this event, and in earlier ones."""
        marks, own = self._read_marks(), repeats.values_in([event])
        new = dict(new_marks(own, marks))
        for mark in new.values():
            self._marks.append(mark._asdict())
        known = recognised(_contents(records.encode(event)), marks) if marks else set()
        event = repeats.masked(event, own | known)
        self._log.append(records.encode(replace(event, at=event.at or clock.now())))
        files = [BoundedLog(self._root, name).file for name in self._sharing] if new else []
        return Logged(event, {value for file in files for value in _mask_earlier(file, new)})

    def without_secrets(self, value: object) -> object:
        """A JSON value, without what the session has masked before."""
        marks = self._read_marks()
        known = recognised(flatten(value)[:_SEARCHED_CHARS], marks) if marks else ()
        return note.masked(value, lambda text: mask(text, known)) if known else value

    def _read_marks(self) -> list[Mark]:
        if not (found := self._marks.records()):
            return []
        with suppress(OSError):  # they are pruned by their age, and must last as the log does
            os.utime(self._marks.file)
        return list(filter(None, map(Mark.read, found[-MAX_VALUES:])))

    def exists(self) -> bool:
        return self._log.file.exists()

    def read(self) -> Session:
        return Session(unqualified(self._session), _events(self._log.records()))

    def latest_with(self, text: str) -> list[Event]:
        return _events(self._log.latest_with(text))


def recent(root: Path, folder: str) -> list[Event]:
    """The events of all logged sessions that name the folder, as each call there does."""
    spelled = _as_logged(folder)
    logs = (guarded.read(file) or b"" for file in files(root))
    naming = (line for data in logs for line in data.split(b"\n") if spelled in line)
    return _events(attempts.standing(root, lines.decode(b"\n".join(naming))))


def files(root: Path) -> list[Path]:
    return sorted((root / layout.LOCAL / _FOLDER).glob("*.jsonl"))


def delete(root: Path, sessions: Iterable[str] | None) -> None:
    """Their logs, what they were told, and the records that list them. None means every session."""
    doomed = set(sessions or ())
    names = [name for session in doomed for name in (*_logs_of(session), _marks_of(session))]
    own = {BoundedLog(root, name).file for name in names}
    for file in (root / layout.LOCAL / _FOLDER).glob("*"):
        if sessions is None or file in own:
            guarded.overwrite(file, None)
        elif b'"session":' in (guarded.read(file) or b""):
            _rewrite(file, lambda found: [r for r in found if str(r.get("session")) not in doomed])


def _logs_of(session: str) -> tuple[str, str]:
    """The names of its events, and of what it was told."""
    return session, f"{session}/shown"


def _marks_of(session: str) -> str:
    return f"{session}/secrets"


def _mask_earlier(file: Path, values: Collection[str]) -> set[str]:
    """Return those of the values that the log held."""
    data = guarded.read(file) or b""
    held = {value for value in values if _as_logged(value) in data}
    if held:
        with suppress(EditConflict):
            _rewrite(file, lambda found: [repeats.masked_record(each, held) for each in found])
    return held


def _as_logged(text: str) -> bytes:
    return lines.encode([{"": text}])[len('{"":"') : -len('"}\n')]


def _events(found: list[lines.Record]) -> list[Event]:
    return [event for record in found if (event := records.decode(record))]


def _contents(record: lines.Record) -> str:
    """Its free text, without the names of its tool and its event."""
    values = record["call"] if isinstance(record.get("call"), dict) else record
    keys = ("text", "pasted", "subject", "output", "arguments")
    commands = values.get("commands", [])
    return flatten([*map(values.get, keys), [command.get("words") for command in commands]])


def _rewrite(file: Path, choose: Callable[[list[lines.Record]], list[lines.Record]]) -> None:
    guarded.update(file, lambda data: lines.encode(choose(lines.decode(data))))


def _newest(data: bytes) -> bytes:
    """Half of the bound. Messages have a share of their own, so that calls cannot push them out."""
    room = {True: _MAX_LOG_BYTES * 3 // 8, False: _MAX_LOG_BYTES // 8}
    kept = []
    for record in reversed(lines.decode(data)):
        room["call" in record] -= len(lines.encode([record]))
        if room["call" in record] > 0:
            kept.append(record)
    return lines.encode(reversed(kept))


def _prune(folder: Path) -> None:
    with suppress(OSError):  # another process is pruning too
        logs = [(file.stat(), file) for file in folder.glob("*.jsonl")]
        logs.sort(key=lambda log: -log[0].st_mtime)
        total = 0
        for rank, (stat, file) in enumerate(logs):
            total += stat.st_size
            too_old = clock.seconds() - stat.st_mtime > _KEPT_DAYS * clock.DAY
            if too_old or rank >= _MAX_LOGS or total > _MAX_FOLDER_BYTES:
                file.unlink()
