"""The files in `.off/`: what a person has switched off, and which sessions that has touched.

They lie outside `.local/`, which may be deleted, and stay on this device. Each carries a hash of
its content, and one that does not match it reads as off.
"""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, field
from pathlib import Path
from typing import Any

from khipu import clock
from khipu.errors import KhipuError
from khipu.files import guarded, locks, side_files
from khipu.frozen import frozen
from khipu.memory import digest

#: The key of the switch for every project.
EVERYWHERE = "everywhere"

_FOLDER = ".off"
#: Only the upgrade reads it. Until that has run, Khipu is off everywhere.
UNCONVERTED = f"{_FOLDER}/spans.json"
_NAME = re.compile(r"[0-9a-f]{16}-[0-9a-f]{8}")


@frozen
class Switch:
    """One `khipu off`."""

    #: It starts with the hash of its first key, so a damaged file still tells whose it was.
    name: str
    keys: list[str] = field(default_factory=list)
    #: The checkout in which it was switched.
    folder: str = ""
    #: Some files of that checkout, each with what stays the same when the folder moves.
    landmarks: dict[str, str] = field(default_factory=dict)
    since: str = ""
    #: Empty while it lasts.
    until: str = ""
    #: The hashes of the sessions whose transcripts grew while it lasted.
    written: list[str] = field(default_factory=list)
    is_damaged: bool = False

    def is_named_for(self, key: str) -> bool:
        return self.name.startswith(digest(key))


@frozen
class Mark:
    """What is known of one conversation."""

    #: The person has switched it off.
    is_off: bool = False
    #: The names of the switches in whose places it has been.
    visited: list[str] = field(default_factory=list)
    #: Something happened in it while Khipu was off.
    was_off: bool = False
    #: It is a fork, and its host has yet to show of which conversation.
    awaits_origin: bool = False


_DAMAGED_MARK = Mark(is_off=True, was_off=True)


def new_name(key: str) -> str:
    return f"{digest(key)}-{os.urandom(4).hex()}"


def locked(root: Path) -> AbstractContextManager[None]:
    return locks.locked(root / _FOLDER / "lock")


def lasting(root: Path) -> list[Switch]:
    if os.path.exists(root / UNCONVERTED):
        return [Switch(new_name(EVERYWHERE), is_damaged=True)]
    return list(_switches(root / _FOLDER / "places"))


def ended(root: Path) -> list[Switch]:
    return list(_switches(root / _FOLDER / "ended"))


def save(root: Path, switch: Switch) -> None:
    """The caller holds the lock. One that ends is kept as ended before it stops to hold."""
    _write(root / _FOLDER / ("ended" if switch.until else "places") / switch.name, asdict(switch))
    if switch.until:
        for folder in ("places", "sizes"):
            guarded.overwrite(root / _FOLDER / folder / switch.name, None)


def save_sizes(root: Path, name: str, sizes: Mapping[str, int]) -> None:
    """Of the hosts' transcripts as that switch began, by the hash of each one's address."""
    _write(root / _FOLDER / "sizes" / name, sizes)


def sizes(root: Path, name: str) -> dict[str, int] | None:
    """None where none were taken. A damaged list is empty, so every transcript has grown."""
    return _read(root / _FOLDER / "sizes" / name)


def mark(root: Path, session: str) -> Mark | None:
    """A subagent's session, `parent/own`, has its parent's."""
    values = _read(_mark_file(root, session)) if session else None
    return None if values is None else Mark(**values) if values else _DAMAGED_MARK


def change_mark(root: Path, session: str, changed: Callable[[Mark], Mark]) -> None:
    """Most events change nothing, and those take no lock."""
    if session and (known := mark(root, session)) != changed(known or Mark()):
        with locked(root):
            save_mark(_mark_file(root, session), changed(mark(root, session) or Mark()))


def save_mark(file: Path, mark: Mark) -> None:
    _write(file, asdict(mark))


def mark_files(root: Path) -> list[Path]:
    return list((root / _FOLDER / "sessions").glob("[!.]*"))


def has_marks(root: Path) -> bool:
    return os.path.lexists(root / _FOLDER / "sessions")


def _switches(folder: Path) -> Iterator[Switch]:
    try:
        names = sorted(filter(_NAME.fullmatch, os.listdir(folder)))
    except FileNotFoundError:
        return
    except OSError:
        yield Switch(new_name(EVERYWHERE), is_damaged=True)
        return
    for name in names:
        if values := _read(folder / name):
            yield Switch(**values)
        elif values is not None:
            yield Switch(name, until=_last_written(folder / name), is_damaged=True)


def _last_written(file: Path) -> str:
    """For a switch that has ended, that is when it did."""
    with suppress(OSError):
        return clock.stamp(file.stat().st_mtime) if file.parent.name == "ended" else ""
    return ""


def _mark_file(root: Path, session: str) -> Path:
    return root / _FOLDER / "sessions" / digest(session.partition("/")[0])


def _write(file: Path, values: Mapping[str, Any]) -> None:
    side_files.write(file, {"values": values, "hash": _hash(values)})


def _read(file: Path) -> dict[str, Any] | None:
    """None where there is no file, and empty where it is damaged."""
    with suppress(KhipuError, ValueError, LookupError, TypeError, RecursionError):
        if (data := guarded.read(file)) is None:
            return None
        if (found := json.loads(data))["hash"] == _hash(found["values"]):
            return dict(found["values"])
    return {}


def _hash(values: Mapping[str, Any]) -> str:
    return digest(json.dumps(values, sort_keys=True))
