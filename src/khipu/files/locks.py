"""Locks between Khipu's processes, at which writers take turns."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from khipu.errors import StorageError, disk_errors
from khipu.files.guarded import LOCK_SECONDS, make_folder

#: After this long a waiter tries the lock out of turn: whoever is next may be suspended.
_PATIENCE_SECONDS = 0.25


@contextmanager
def locked(lock_file: Path, timeout: float = LOCK_SECONDS) -> Iterator[None]:
    """Hold a lock that the system frees when the process dies. It is not re-entrant.

    Waiters poll, so a busy writer would take it back before any of them looked. Therefore whoever
    is next holds a second lock while waiting, and the last holder has to queue for that one too.
    """
    from filelock import FileLock, Timeout  # slow to import, and readers never need it

    lock, next_in_line = FileLock(lock_file), FileLock(lock_file.with_suffix(".next.lock"))
    deadline = time.monotonic() + timeout

    def take(which: FileLock, seconds: float) -> bool:
        left = max(0.0, deadline - time.monotonic())
        # A crowd that looks often slows the writer down, and who looks more often comes first.
        is_urgent = which is lock or left < 0.8 * timeout
        with suppress(Timeout):
            which.acquire(timeout=min(seconds, left), poll_interval=0.005 if is_urgent else 0.05)
        return which.is_locked

    with disk_errors("write to", lock_file.parent):
        make_folder(lock_file.parent)
        try:
            while not take(lock, timeout if take(next_in_line, _PATIENCE_SECONDS) else 0):
                if time.monotonic() >= deadline:
                    raise StorageError(
                        f"Another Khipu process has held {lock_file} for {timeout:g} s. Try again."
                    )
        finally:
            next_in_line.release()
    try:
        yield
    finally:
        lock.release()
