"""What stays the same when a folder moves, and differs for a new one at its path."""

import os
import sys
from contextlib import suppress
from itertools import islice
from pathlib import Path

_LANDMARKS = 6
_MOST_LOOKED_AT = 500
_FS_IOC_GETVERSION = 0x80087601


def of(top: Path) -> dict[str, str]:
    """The oldest entries in it and in its `.git`, which are the least likely to change."""
    ages = {}
    for folder in (top, top / ".git"):
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in islice(entries, _MOST_LOOKED_AT):
                name = Path(entry.path).relative_to(top).as_posix()
                ages[name] = entry.stat(follow_symlinks=False).st_mtime
    oldest = sorted(ages, key=ages.__getitem__)[:_LANDMARKS]
    return {name: seen for name in oldest if (seen := _landmark(top, name))}


def are_in(top: Path, landmarks: dict[str, str]) -> bool:
    return any(_landmark(top, name) == seen for name, seen in landmarks.items())


def generation(folder: Path) -> str:
    """Linux gives a new folder the inode of one that was just deleted, and this tells the two."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            try:
                return fcntl.ioctl(descriptor, _FS_IOC_GETVERSION, bytes(8))[:4].hex()
            finally:
                os.close(descriptor)
    return ""


def _landmark(folder: Path, name: str) -> str:
    """A disk gives a deleted folder's number to the next new one, so that alone says too little."""
    with suppress(OSError, ValueError):
        entry = os.lstat(folder / name)
        return f"{os.stat(folder).st_ino}:{entry.st_ino}:{entry.st_mtime_ns}"
    return ""
