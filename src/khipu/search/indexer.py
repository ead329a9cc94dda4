"""Brings the index into line with the files."""

import json
import os
import time
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path

from khipu.errors import KhipuError, disk_errors
from khipu.files import layout, note, team_folder, usage
from khipu.memory import digest
from khipu.search.index import Index

Progress = Callable[[str, int, int], None]

_BATCH = 500
_BATCH_SECONDS = 1.0
_TAIL_BYTES = 256


def changed_paths(index: Index, root: Path) -> list[str]:
    known = dict(index.run("SELECT path, signature FROM files WHERE NOT is_teams"))
    changed = [path for path, mark in layout.scan(root) if known.pop(path, None) != mark]
    return sorted(filter(layout.can_be_listed, [*changed, *known]))


def is_current(index: Index, root: Path, path: str) -> bool:
    known = index.run("SELECT signature, digest FROM files WHERE path = ?", path)
    try:
        if known and known[0][0] == layout.signature(os.stat(root / path)):
            return True
        return bool(known) and known[0][1] == digest(_read(root, path)[0])
    except (OSError, KhipuError):
        return False


def index_paths(index: Index, root: Path, paths: list[str]) -> None:
    """In steps, so that a process that is ended early keeps most of what it has done."""
    waiting = deque(paths)
    while waiting:
        # Files are read inside the transaction, so a slower process cannot index an older text.
        with index.changing():
            until = time.monotonic() + _BATCH_SECONDS
            for _ in range(min(_BATCH, len(waiting))):
                _index_path(index, root, waiting.popleft())
                if time.monotonic() > until:
                    break


def forget_paths(index: Index, paths: list[str]) -> None:
    if paths:
        with index.changing():
            for path in paths:
                _forget(index, path)


def _forget(index: Index, path: str) -> None:
    index.drop(path)
    index.run("DELETE FROM files WHERE path = ?", path)


def _index_path(index: Index, root: Path, path: str) -> None:
    if not os.path.isfile(root / path):
        _forget(index, path)
        return
    is_teams = team_folder.is_note(path)
    mark = fingerprint = ""
    try:
        data, stat = _read(root, path)
        mark, fingerprint = layout.signature(stat) if layout.settled(stat) else "", digest(data)
        if index.run("SELECT 1 FROM files WHERE path = ? AND digest = ?", path, fingerprint):
            index.run("UPDATE files SET signature = ? WHERE path = ?", mark, path)
            return
        if is_teams:
            parsed = team_folder.parse(data, path, stat.st_mtime)
        else:
            parsed = note.parse(data, root, path, stat.st_mtime)
        problems = [f"{root / path}: {problem}." for problem in parsed.problems]
        index.drop(path)
        if data.strip():
            index.put(path, parsed.memory, max(min(stat.st_mtime, time.time()), stat.st_ctime))
    except KhipuError as error:
        index.drop(path)
        problems = [str(error)]
    listed = json.dumps(problems) if problems else None
    index.run(
        "REPLACE INTO files VALUES (?, ?, ?, ?, ?)", path, mark, fingerprint, listed, is_teams
    )


def _read(root: Path, path: str) -> tuple[bytes, os.stat_result]:
    if team_folder.is_note(path):
        return team_folder.read(path)
    with disk_errors("read", root / path), open(root / path, "rb") as opened:
        stat = os.fstat(opened.fileno())
        return opened.read(min(stat.st_size + 4096, note.MAX_FILE_BYTES + 1)), stat


def fold_usage(index: Index, log: usage.UsageLog) -> None:
    """Read what was appended to the usage logs, or all of them if one was rewritten."""
    files = log.files()
    if all(_unread(index, file) == b"" for file in files) and _log_count(index) == len(files):
        return
    with index.changing():
        known = {name for (name,) in index.run("SELECT name FROM logs")}
        gone = known - {file.name for file in files}
        if gone or any(_unread(index, file) is None for file in files):
            index.run("DELETE FROM logs")
            index.run("DELETE FROM usage")
        for file in files:
            data = _unread(index, file) or b""
            _apply(index, usage.decode(data), own=log.is_own(file))
            size = _position(index, file)[0] + len(data)
            tail = digest(_from(file, max(0, size - _TAIL_BYTES))[: min(size, _TAIL_BYTES)])
            index.run("REPLACE INTO logs VALUES (?, ?, ?)", file.name, size, tail)


def _log_count(index: Index) -> int:
    return int(index.run("SELECT count(*) FROM logs")[0][0])


def _position(index: Index, file: Path) -> tuple[int, str]:
    known = index.run("SELECT size, tail FROM logs WHERE name = ?", file.name)
    return (known[0][0], known[0][1]) if known else (0, digest(b""))


def _unread(index: Index, file: Path) -> bytes | None:
    """The whole lines not yet folded in; None if those that were have changed."""
    size, tail = _position(index, file)
    overlap = min(size, _TAIL_BYTES)
    data = _from(file, size - overlap)
    return data[overlap : data.rfind(b"\n") + 1] if digest(data[:overlap]) == tail else None


def _from(file: Path, offset: int) -> bytes:
    try:
        with open(file, "rb") as opened:
            opened.seek(offset)
            return opened.read()
    except OSError:  # usage only tunes the ranking, so an unreadable log counts as empty
        return b""


def _apply(index: Index, events: Iterable[usage.Event], *, own: bool) -> None:
    for event in events:
        known = index.run("SELECT * FROM usage WHERE id = ?", event.id)
        _, uses, warmth, last, doubt, doubt_body = known[0] if known else ("", 0, 0.0, 0, "", "")
        if event.event != "doubt":
            warmth = usage.add_warmth(warmth, usage.warmth(event.at, event.weight))
            uses, last = uses + event.count, max(last, event.at)
        # Another machine may lack a tool that this one has, so only our own doubts count.
        if own and event.event in ("doubt", "confirm"):
            doubt, doubt_body = event.reason, event.body
        sql = "REPLACE INTO usage VALUES (?, ?, ?, ?, ?, ?)"
        index.run(sql, event.id, uses, warmth, last, doubt, doubt_body)
