"""The one way in which Khipu replaces a file that it must not damage or lose.

Callers hold `locked` around reading, deciding and writing. Editors take no lock, so `write`
also compares the file with what the caller read, once more just before it replaces it.
"""

import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from khipu.errors import EditConflict, StorageError, disk_errors

T = TypeVar("T")

LOCK_SECONDS = 30.0
SCRATCH_SUFFIX = ".khipu-tmp"

_PAUSES = (0.01, 0.05, 0.2, 0.5) if sys.platform == "win32" else ()
_syncs_later = ContextVar("syncs_later", default=False)


@contextmanager
def locked(lock_file: Path, timeout: float = LOCK_SECONDS) -> Iterator[None]:
    """Hold a lock that the system frees when the process dies. It is not re-entrant."""
    from filelock import FileLock, Timeout  # slow to import, and readers never need it

    lock = FileLock(lock_file)
    with disk_errors("write to", lock_file.parent):
        make_folder(lock_file.parent)
        try:
            lock.acquire(timeout=timeout, poll_interval=0.005)
        except Timeout:
            message = f"Another Khipu process has held {lock_file} for {timeout:g} s. Try again."
            raise StorageError(message) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def in_bulk() -> Iterator[None]:
    """New files become durable together at the end, not one by one, which is ten times as fast.

    Only Linux promises that `sync` waits for the disk, so elsewhere this changes nothing.
    """
    token = _syncs_later.set(sys.platform == "linux")
    try:
        yield
    finally:
        if _syncs_later.get():
            os.sync()
        _syncs_later.reset(token)


def read(path: Path) -> bytes | None:
    """The file's bytes, or None where there is no file."""
    with disk_errors("read", path):
        try:
            return _with_retries(path.read_bytes)
        except (FileNotFoundError, NotADirectoryError):
            return None


def write(
    path: Path,
    data: bytes,
    *,
    expected: bytes | None,
    keep: Callable[[bytes], object] | None = None,
) -> bool:
    """Replace the file if it still holds `expected` (None: no file). Say whether it changed.

    `keep` gets the old bytes before they go. On return the new bytes are durable; after an error
    or a crash the file is whole, old or new. A symbolic link stays a link, and the mode stays.
    """
    _require(path, expected)
    if data == expected:
        return False
    if keep and expected is not None:
        keep(expected)
    target = Path(os.path.realpath(path)) if path.is_symlink() else path
    scratch = target.with_name(f".{os.urandom(8).hex()}{SCRATCH_SUFFIX}")
    with disk_errors("write", path):
        make_folder(target.parent)
        try:
            with open(scratch, "xb", opener=owner_only) as file:
                file.write(data)
                file.flush()
                if expected is not None or not _syncs_later.get():
                    os.fsync(file.fileno())
            if expected is not None:
                scratch.chmod(stat.S_IMODE(target.stat().st_mode))
            _require(path, expected)
            _with_retries(lambda: os.replace(scratch, target))
        except BaseException:
            with suppress(OSError):
                scratch.unlink()
            raise
        _sync_folder(target.parent)
    if read(path) != data:
        raise EditConflict(f"Another program replaced {path} as it was written. Check the file.")
    return True


def overwrite(path: Path, data: bytes | None) -> None:
    """For bytes that do not depend on the old ones. None deletes the file."""
    old = read(path)
    if data is not None:
        write(path, data, expected=old)
    elif old is not None:
        remove(path, expected=old)


def remove(path: Path, *, expected: bytes | None) -> None:
    """Delete the file if it still holds `expected`."""
    _require(path, expected)
    with disk_errors("delete", path):
        _with_retries(lambda: path.unlink(missing_ok=True))
        _sync_folder(path.parent)


def move(source: Path, target: Path) -> None:
    """Rename a file to a free name, so that a crash leaves it in exactly one place."""
    _require(target, None)
    with disk_errors("move", source):
        make_folder(target.parent)
        _with_retries(lambda: os.replace(source, target))
        _sync_folder(target.parent)
        _sync_folder(source.parent)


def make_folder(path: Path) -> None:
    """Create a folder and its missing parents, durably and for their owner only."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
        _sync_folder(path.parent)


def owner_only(path: str, flags: int) -> int:
    """An `opener` for `open`."""
    return os.open(path, flags, 0o600)


def _require(path: Path, expected: bytes | None) -> None:
    if read(path) != expected:
        raise EditConflict(f"{path} changed after it was read, and was left alone. Try again.")


def _with_retries(action: Callable[[], T]) -> T:
    """Windows refuses to replace a file that is open, and to open one that is being replaced."""
    for pause in _PAUSES:
        try:
            return action()
        except PermissionError:
            time.sleep(pause)
    return action()


def _sync_folder(path: Path) -> None:
    if sys.platform != "win32" and not _syncs_later.get():
        descriptor = os.open(path, os.O_RDONLY)
        try:
            with suppress(OSError):  # some network file systems cannot sync a folder
                os.fsync(descriptor)
        finally:
            os.close(descriptor)
