"""The copies that are kept inside an archive before a file is changed, and of deleted text."""

import itertools
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from khipu import clock
from khipu.files import guarded
from khipu.journal import names

WARN_BYTES = 200 * 1024 * 1024

_NAME = re.compile(r"(.+)\.(\d{14})(?:-(\d+))?\.\.bak")
_FILES = {Path(name).stem: name for name in (names.DIARY, names.STATE, names.GROWTH, names.EVENTS)}


@dataclass(frozen=True)
class Backup:
    path: Path
    #: The archive's file that it is a copy of.
    of: str
    bytes: int


def keep(root: Path, name: str, data: bytes) -> Path:
    return _write(root / names.BACKUPS, Path(name).stem, "..bak", data)


def keep_deleted(root: Path, label: str, lines: list[bytes]) -> Path:
    data = b"".join(line.removesuffix(b"\n").removesuffix(b"\r") + b"\r\n" for line in lines)
    safe = (
        re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", label)[:80].encode()[:220].decode("utf-8", "ignore")
    )
    return _write(root / names.DELETED, safe, ".txt", data)


def listed(root: Path) -> list[Backup]:
    """Newest first."""
    named = [
        (found, path)
        for path in (root / names.BACKUPS).glob("*.bak")
        if (found := _NAME.fullmatch(path.name))
    ]
    named.sort(key=lambda pair: (pair[0][2], int(pair[0][3] or 0)), reverse=True)
    return [
        Backup(path, _FILES[found[1]], path.stat().st_size)
        for found, path in named
        if found[1] in _FILES
    ]


def summary(root: Path) -> dict[str, Any]:
    sizes = [backup.bytes for backup in listed(root)]
    return {
        "bytes": sum(sizes),
        "files": len(sizes),
        "warn": sum(sizes) > WARN_BYTES,
        "limit": WARN_BYTES,
    }


def local_now() -> datetime:
    return datetime.fromtimestamp(clock.seconds())


def _write(folder: Path, stem: str, suffix: str, data: bytes) -> Path:
    stamp = local_now().strftime("%Y%m%d%H%M%S")
    paths = (
        folder / f"{stem}.{stamp}{f'-{n}' if n > 1 else ''}{suffix}" for n in itertools.count(1)
    )
    path = next(path for path in paths if not path.exists())
    guarded.write(path, data, expected=None)
    return path
