"""The one way in which Khipu replaces a file that it must not damage or lose.

Callers hold `locks.locked` around reading, deciding and writing. Editors take no lock, so `write`
also compares the file with what the caller read, once more just before it replaces it. A caller
that holds no lock uses `overwrite` or `update`, which do not fail when another process comes first.
"""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from io import FileIO
from itertools import repeat
from pathlib import Path
from types import EllipsisType
from typing import TypeVar

from khipu.errors import EditConflict, disk_errors
from khipu.memory import fold

T = TypeVar("T")

LOCK_SECONDS = 30.0
SCRATCH_SUFFIX = ".khipu-tmp"

_PAUSES = (0.01, 0.05, 0.2, 0.5) if sys.platform == "win32" else ()
_PAST_ANY_END = 1 << 40
_UPDATE_TRIES = 6
#: During `in_bulk`: the folder that was last written to.
_in_bulk: ContextVar[list[Path] | None] = ContextVar("in_bulk", default=None)


@contextmanager
def in_bulk() -> Iterator[None]:
    """New files become durable together at the end, not one by one, which is ten times as fast."""
    written: list[Path] = []
    token = _in_bulk.set(written)
    try:
        yield
    finally:
        _in_bulk.reset(token)
        if sys.platform == "linux":
            os.sync()
        elif written:
            with suppress(OSError):
                _sync_folder(written[0])


def read(path: Path, limit: int | None = None) -> bytes | None:
    """The file's bytes, or None where there is no file. Of one past `limit`, a byte more."""

    def head() -> bytes:
        with open(path, "rb") as file:
            return file.read(limit and limit + 1)

    with disk_errors("read", path):
        try:
            return _with_retries(path.read_bytes if limit is None else head)
        except (FileNotFoundError, NotADirectoryError):
            return None


def write(
    path: Path,
    data: bytes,
    *,
    expected: bytes | EllipsisType | None,
    keep: Callable[[bytes], object] | None = None,
    new_mode: int | None = None,
) -> bool:
    """Replace the file if it still holds `expected` (None: no file). Say whether it changed.

    With `expected=...` it may hold anything. `keep` gets the old bytes before they go. On return
    the new bytes are durable; after an error or a crash the file is whole, old or new. A symbolic
    link stays a link, and the mode stays. A new file is its owner's alone, unless it is given a
    `new_mode`.
    """
    old = read(path) if expected is ... else expected
    _require(path, expected)
    if data == old:
        return False
    if keep and old is not None:
        keep(old)
    target = Path(os.path.realpath(path)) if path.is_symlink() else path
    scratch = _scratch_beside(target)
    with disk_errors("write", path):
        make_folder(target.parent)
        try:
            with open(scratch, "xb", opener=owner_only) as file:
                file.write(data)
                file.flush()
                _flush(file.fileno(), may_wait=old is None)
            if old is not None:
                with suppress(FileNotFoundError):  # it has just been deleted
                    scratch.chmod(stat.S_IMODE(target.stat().st_mode))
            elif new_mode is not None:
                scratch.chmod(new_mode)
            _require(path, expected)
            with _unprotected(target):
                _with_retries(lambda: os.replace(scratch, target))
        except BaseException:
            with suppress(OSError):
                unlink(scratch)
            raise
        _sync_folder(target.parent)
    if expected is not ... and read(path) != data:
        raise EditConflict(f"Another program replaced {path} as it was written. Check the file.")
    return True


def overwrite(path: Path, data: bytes | None) -> None:
    """For bytes that do not depend on the old ones: the last writer wins. None deletes the file."""
    if data is not None:
        write(path, data, expected=...)
    elif read(path) is not None:
        remove(path, expected=...)


def update(path: Path, change: Callable[[bytes], bytes]) -> None:
    """Change a file that others append to without a lock. If one does meanwhile, begin again."""
    for tries_left in reversed(range(_UPDATE_TRIES)):
        with suppress(EditConflict) if tries_left else nullcontext():
            if (old := read(path)) is not None:
                write(path, change(old), expected=old)
            return


def remove(path: Path, *, expected: bytes | EllipsisType | None) -> None:
    """Delete the file if it still holds `expected`."""
    _require(path, expected)
    with disk_errors("delete", path):
        unlink(path)
        _sync_folder(path.parent)


def unlink(path: Path) -> None:
    """On every system, though the file is marked read-only or is open for a moment."""
    with _unprotected(path):
        _with_retries(lambda: path.unlink(missing_ok=True))


@contextmanager
def appending(path: Path) -> Iterator[FileIO]:
    """On Windows an append is a seek and then a write, so there writers take turns."""
    with _with_retries(lambda: open(path, "a+b", buffering=0, opener=owner_only)) as file:
        if sys.platform != "win32":
            yield file
            return
        import msvcrt

        def lock(mode: int) -> None:
            file.seek(_PAST_ANY_END)  # a locked byte cannot be read
            msvcrt.locking(file.fileno(), mode, 1)

        _with_retries(lambda: lock(msvcrt.LK_NBLCK), repeat(0.002, int(LOCK_SECONDS / 0.002)))
        try:
            yield file
        finally:
            lock(msvcrt.LK_UNLCK)


def move(source: Path, target: Path) -> None:
    """Rename a file to a free name, so that a crash leaves it in exactly one place.

    A link still leads to its file. To another disk the file is copied first, and then deleted.
    """
    if not is_respelling(source, target):
        _require(target, None)
    with disk_errors("move", source):
        make_folder(target.parent)
        if source.is_symlink() and not source.readlink().is_absolute():
            scratch = _scratch_beside(source)
            scratch.symlink_to(os.path.realpath(source))
            os.replace(scratch, source)
        try:
            _with_retries(lambda: os.replace(source, target))
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            data = source.read_bytes()
            write(target, data, expected=None)
            remove(source, expected=data)
        _sync_folder(target.parent)
        _sync_folder(source.parent)


def is_respelling(one: Path, other: Path) -> bool:
    """Whether the disk takes both for one name, as macOS does with letter case and accents."""
    try:
        return fold(str(one)) == fold(str(other)) and os.path.samestat(one.lstat(), other.lstat())
    except OSError:
        return False


def make_folder(path: Path) -> None:
    """Create a folder and its missing parents, durably and for their owner only."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
        _sync_folder(path.parent)


def owner_only(path: str, flags: int) -> int:
    """An `opener` for `open`."""
    return os.open(path, flags, 0o600)


def _require(path: Path, expected: bytes | EllipsisType | None) -> None:
    if expected is not ... and read(path) != expected:
        raise EditConflict(f"{path} changed after it was read, and was left alone. Try again.")


def _with_retries(action: Callable[[], T], pauses: Iterable[float] | None = None) -> T:
    """Windows refuses to replace a file that is open, and to open one that is being replaced."""
    for pause in pauses or _PAUSES:
        try:
            return action()
        except PermissionError:
            time.sleep(pause)
    return action()


@contextmanager
def _unprotected(file: Path) -> Iterator[None]:
    """Windows neither replaces nor deletes a file that is marked read-only."""
    is_marked = sys.platform == "win32" and file.is_file() and not os.access(file, os.W_OK)
    if is_marked:
        file.chmod(stat.S_IWRITE)
    try:
        yield
    except OSError:
        if is_marked:
            file.chmod(stat.S_IREAD)
        raise


def _scratch_beside(file: Path) -> Path:
    return file.with_name(f".{os.urandom(8).hex()}{SCRATCH_SUFFIX}")


def _flush(descriptor: int, *, may_wait: bool) -> None:
    """`may_wait`: nothing older is at stake, so the end of `in_bulk` is soon enough."""
    waits = may_wait and _in_bulk.get() is not None
    if waits and sys.platform == "linux":  # no other system promises that `sync` waits for the disk
        return
    if sys.platform == "darwin" and not waits:
        import fcntl

        # There `fsync` leaves the bytes in the drive's cache, and this empties all of it.
        with suppress(OSError):  # network and FAT volumes lack it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _sync_folder(path: Path) -> None:
    if (written := _in_bulk.get()) is not None:
        written[:] = [path]
        if sys.platform == "linux":
            return
    if sys.platform != "win32":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            with suppress(OSError):  # some network file systems cannot sync a folder
                _flush(descriptor, may_wait=True)
        finally:
            os.close(descriptor)
