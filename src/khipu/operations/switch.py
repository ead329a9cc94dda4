"""Whether Khipu is off, and when it was: what happens then is not learned later either.

The record lies in `.off/`, since `.local/` may be deleted. It stays on this device.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from enum import Enum
from pathlib import Path

from khipu import clock
from khipu.errors import KhipuError, Refused
from khipu.files import guarded, lines, locks, side_files
from khipu.files.projects import Projects
from khipu.frozen import frozen
from khipu.memory import digest
from khipu.scope.location import Location

_FOLDER = ".off"
_EVERYWHERE = "everywhere"
_STILL_OFF = b"off\n"
_TYPES = {"keys": [str], "since": str, "until": str}


class Off(Enum):
    """Why it is off, and what ends that."""

    PROCESS = "Khipu is off for this process. Unset the variable KHIPU to bring it back."
    EVERYWHERE = "Khipu is off everywhere. `khipu on --everywhere` brings it back."
    PROJECT = "Khipu is off for this project. `khipu on` brings it back."
    CONVERSATION = "Khipu is off for this conversation. `/memory on` brings it back."


@frozen
class _Span:
    #: A project's keys, or the one word `everywhere`.
    keys: list[str]
    since: str
    #: Empty while it lasts.
    until: str = ""


def process_is_off() -> bool:
    return os.environ.get("KHIPU", "").strip().lower() in ("off", "0", "false", "no")


def state(root: Path, location: Location, session: str = "") -> Off | None:
    """None while it is on. A subagent's session, `parent/own`, is off when its parent's is."""
    if process_is_off():
        return Off.PROCESS
    if lasting := {key for span in _spans(root) if not span.until for key in span.keys}:
        if _EVERYWHERE in lasting:
            return Off.EVERYWHERE
        if lasting & _covering(root, location):
            return Off.PROJECT
    if session and guarded.read(_mark(root, session)) == _STILL_OFF:
        return Off.CONVERSATION
    return None


def require_on(root: Path, location: Location, session: str = "") -> None:
    """For what a model asks."""
    if off := state(root, location, session):
        raise refusal(off)


def refusal(off: Off) -> Refused:
    where = off.value.partition(". ")[0]
    return Refused(f"{where}, by the person's choice. Go on without memory.")


def turn_off(root: Path, location: Location | None) -> None:
    """For that project, or with None everywhere."""
    keys = _keys(root, location) if location else {_EVERYWHERE}
    with locks.locked(root / _FOLDER / "lock"):
        spans = _spans(root)
        if not any(keys <= set(span.keys) for span in spans if not span.until):
            _save(root, [*spans, _Span(sorted(keys), clock.now())])


def turn_on(root: Path, location: Location | None) -> None:
    """A project that was switched off by itself stays off when all come back."""
    keys = _covering(root, location) if location else {_EVERYWHERE}

    def ended(span: _Span) -> _Span:
        ends = not span.until and not keys.isdisjoint(span.keys)
        return replace(span, until=clock.now()) if ends else span

    if _spans(root):
        with locks.locked(root / _FOLDER / "lock"):
            _save(root, map(ended, _spans(root)))


def set_conversation(root: Path, session: str, *, off: bool) -> None:
    if off or _mark(root, session).exists():
        guarded.overwrite(_mark(root, session), _STILL_OFF if off else b"")


def pass_over(root: Path, session: str) -> None:
    """Note that something happened in the session while off: an empty file, named by a hash."""
    with suppress(KhipuError):  # the turn goes on when the disk is full or read-only
        if session and not (mark := _mark(root, session)).exists():
            guarded.write(mark, b"", expected=None)


def was_off(root: Path, location: Location, session: str, first: str, last: str) -> bool:
    """Whether Khipu was off at any time in a session whose events have those timestamps.

    Then none of it may be learned, since its later turns can repeat the earlier ones.
    """
    if _mark(root, session).exists():
        return True
    during = [
        span
        for span in _spans(root)
        if not span.until or (first and span.since <= last and first <= span.until)
    ]
    keys = {key for span in during for key in span.keys}
    return bool(keys) and (_EVERYWHERE in keys or bool(keys & _covering(root, location)))


def _keys(root: Path, location: Location) -> set[str]:
    linked = (project.keys for project in Projects(root).all() if project.is_at(location))
    remotes = {key for keys in linked for key in keys if key.startswith("remote:")}
    return {location.key, location.path_key, *remotes}


def _covering(root: Path, location: Location) -> set[str]:
    """Without git each folder is a project, yet whoever switches one off means its subfolders."""
    return _keys(root, location) | set(location.enclosing_keys())


def _spans(root: Path) -> list[_Span]:
    listed = side_files.read(root / _FOLDER / "spans.json").get("spans", [])
    with suppress(TypeError):
        return [_Span(**values) for values in listed if lines.fits(values, _TYPES)]
    return []


def _save(root: Path, spans: Iterable[_Span]) -> None:
    side_files.write(root / _FOLDER / "spans.json", {"spans": list(map(asdict, spans))})


def _mark(root: Path, session: str) -> Path:
    return root / _FOLDER / "sessions" / digest(session.partition("/")[0])
