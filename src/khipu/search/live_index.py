"""An index that is always usable: kept fresh, rebuilt when damaged, in memory if it must be."""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from khipu.errors import StorageError, disk_errors
from khipu.files import guarded, layout
from khipu.files.usage import UsageLog
from khipu.search import indexer
from khipu.search.index import VERSION, Index
from khipu.search.team_folders import TeamFolders

if TYPE_CHECKING:
    from khipu.search.watcher import Watcher

T = TypeVar("T")

#: Without a watcher, how long one scan is believed.
_SCAN_SECONDS = 1.0
#: With one, since events can be lost: network disks send none, and queues overflow.
_WATCHED_SCAN_SECONDS = 120.0
_UNWRITABLE = ("SQLITE_READONLY", "SQLITE_FULL", "SQLITE_CANTOPEN", "SQLITE_IOERR", "SQLITE_PERM")
_NO_FULL_TEXT = (
    f"The SQLite of {sys.executable} was built without FTS5, which search needs. Your memories are "
    "safe. Install Khipu with a Python that has it: add `--force --managed-python` to "
    "`uv tool install`, then run `khipu install`."
)


def delete_outdated(root: Path) -> None:
    """An index of another version holds notes as they were. One that is in use waits for upkeep."""
    for file in (root / layout.LOCAL).glob("index-*"):
        if not file.name.startswith(f"index-{VERSION}."):
            with suppress(OSError):
                file.unlink()


class LiveIndex:
    def __init__(self, root: Path, *, lock_timeout: float) -> None:
        self.root = root
        self.file = root / layout.LOCAL / f"index-{VERSION}.sqlite"
        self._lock_timeout = lock_timeout
        self._lock = threading.RLock()
        self._index: Index | None = None
        self._identity: int | None = None
        self._unwritable_since: float | None = None
        self._scanned: float | None = None
        self._watcher: Watcher | None = None
        self._in_use = False
        self.teams = TeamFolders(root)

    def use(self, work: Callable[[Index], T]) -> T:
        """Run `work` on a fresh index. It runs again if the index turns out to be damaged."""
        with self._lock:
            if self._in_use and self._index:
                return work(self._index)
            self._in_use = True
            try:
                return self._use(work)
            finally:
                self._in_use = False

    def changed(self, paths: Iterable[str]) -> None:
        """Index files that were just written. They are safe on disk, so this never fails."""
        listed = list(paths)
        try:
            self.use(lambda index: indexer.index_paths(index, self.root, listed))
        except StorageError:
            self.expire()

    def expire(self) -> None:
        """Scan before the next use."""
        self._scanned = None
        self.teams.expire()

    def verify(self) -> None:
        """Read the whole index, so that damage anywhere in it leads to a rebuild now."""
        self.expire()
        self.use(Index.verify)

    def scrub(self) -> None:
        """Leave no trace of deleted notes, in this index or in one that another release built."""
        self.use(Index.scrub)
        stale = self.file.parent.glob("index-*")
        with disk_errors("delete from", self.file.parent):
            for file in stale:
                if self._unwritable_since or not file.name.startswith(self.file.name):
                    file.unlink(missing_ok=True)

    def close(self) -> None:
        with self._lock:
            if self._watcher:
                self._watcher.close()
            self._watcher = None
            self._disconnect()

    def _use(self, work: Callable[[Index], T]) -> T:
        failures = 0
        while True:
            try:
                index = self._connect()
                self._refresh(index)
                self.teams.refresh(index)
                return work(index)
            except sqlite3.Error as error:
                failures += 1
                self._recover(error, failures)

    def _recover(self, error: sqlite3.Error, failures: int) -> None:
        name = getattr(error, "sqlite_errorname", "")
        self._disconnect()
        if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            raise StorageError(f"Another process is busy with {self.file}. Try again.") from error
        if str(error).startswith("no such module"):
            raise StorageError(_NO_FULL_TEXT) from error
        if failures > 3:
            raise StorageError(f"Cannot use the index {self.file}: {error}. Delete it.") from error
        if failures > 1 or name.startswith(_UNWRITABLE):
            self._unwritable_since = time.monotonic()
        else:
            for leftover in self.file.parent.glob(f"{self.file.name}*"):
                with suppress(OSError):  # then the next try fails too, and memory stands in
                    leftover.unlink()

    def _connect(self) -> Index:
        if self._unwritable_since and time.monotonic() - self._unwritable_since > 300:
            self._unwritable_since = None
        # A teammate may have hooks at work, and so a `.local`, before any memory of their own.
        is_wanted = layout.exists(self.root) or (self.teams.in_use and self.file.parent.is_dir())
        on_disk = not self._unwritable_since and is_wanted
        if self._index and self._identity == (self._file_identity() if on_disk else None):
            return self._index
        self._disconnect()
        if on_disk:
            try:
                guarded.make_folder(self.file.parent)
            except OSError:
                on_disk, self._unwritable_since = False, time.monotonic()
        file = str(self.file) if on_disk else ":memory:"
        self._index = Index(self.root, file, self._lock_timeout)
        self._identity = self._file_identity() if on_disk else None
        return self._index

    def _file_identity(self) -> int:
        try:
            return os.stat(self.file).st_ino
        except OSError:
            return -1

    def _disconnect(self) -> None:
        if self._index:
            self._index.close()
        self._index = None
        self.expire()

    def _refresh(self, index: Index) -> None:
        age = float("inf") if self._scanned is None else time.monotonic() - self._scanned
        paths: set[str] | None = None if age > _SCAN_SECONDS else set()
        if self._watcher and self._watcher.ready:
            touched = self._watcher.take()
            paths = None if age > _WATCHED_SCAN_SECONDS else touched
        elif not self._watcher and _SCAN_SECONDS < age < float("inf"):
            from khipu.search.watcher import Watcher  # a command ends before it would pay off

            self._watcher = Watcher(self.root)
        if paths is None:
            indexer.index_paths(index, self.root, indexer.changed_paths(index, self.root))
            indexer.fold_usage(index, UsageLog(self.root))
            self.teams.drop_vanished(index)
            self._scanned = time.monotonic()
        elif stale := [path for path in paths if not indexer.is_current(index, self.root, path)]:
            indexer.index_paths(index, self.root, sorted(stale))
