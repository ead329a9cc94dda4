"""The digests of one store with their index, which is kept true to them and rebuilt if damaged."""

import itertools
import os
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

from khipu.errors import StorageError, disk_errors
from khipu.files import guarded, layout, locks
from khipu.memory import digest
from khipu.past import digests
from khipu.past.digests import Head
from khipu.past.entries import Entry
from khipu.past.index import VERSION, PastIndex
from khipu.past.left_out import LeftOut

T = TypeVar("T")

_ENTRIES_AT_ONCE = 2000


class Archive:
    """For one thread and one task: it compares the index with the digests once."""

    def __init__(self, root: Path) -> None:
        self.root, self.left_out = root, LeftOut(root)
        self._file = root / layout.LOCAL / f"past-{VERSION}.sqlite"
        self._index: PastIndex | None = None
        self._inode = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._disconnect()

    def read(self, work: Callable[[PastIndex], T]) -> T:
        """Until something is learned, reading creates nothing."""
        for last_try in (False, True):
            try:
                with disk_errors("read", self.root / digests.FOLDER):
                    return work(self._connect())
            except sqlite3.Error as error:
                self._recover(error, give_up=last_try)
        raise AssertionError

    def change(self, work: Callable[[PastIndex], T]) -> T:
        """Under the lock and in one transaction. It runs again if the index proves damaged."""
        if not (self.root / digests.FOLDER).is_dir():
            self._disconnect()
        digests.prepare(self.root)
        return self.read(lambda index: self._locked(index, work))

    def extents(self) -> Callable[[str], str | None]:
        """Tells what a transcript's extent was when it was last read, by its address."""
        known = dict(self.read(lambda index: index.run("SELECT address, extent FROM transcripts")))
        return lambda address: known.get(digest(address))

    def mark_read(self, marks: Iterable[tuple[str, str, str]]) -> None:
        """Each is a transcript's address, its extent and the name of its digest."""
        rows = [
            (digest(address), extent, digests.file_of(self.root, session).name)
            for address, extent, session in marks
        ]
        sql = "INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?)"
        self.change(lambda index: [index.run(sql, *row) for row in rows])

    def refresh(self, index: PastIndex, file: Path) -> None:
        """Within `change`: another process may have been killed between the file and the index."""
        if index.signature(file.name) != digests.signature(file):
            self._index_anew(index, [file.name])

    def rewrite(self, index: PastIndex, changed: Mapping[Head, Sequence[Entry]]) -> None:
        """Within `change`: these digests get these entries, and one that gets none is deleted.

        The old text leaves no trace.
        """
        files = {head: digests.file_of(self.root, head.name) for head in changed}
        for head, entries in changed.items():
            if entries:
                digests.rewrite(files[head], [head, *entries])
            else:
                guarded.overwrite(files[head], None)
        self._leave_no_trace(index, list(files.values()))

    def _leave_no_trace(self, index: PastIndex, files: list[Path]) -> None:
        marks = index.run("SELECT * FROM transcripts")
        self._index_anew(index, [file.name for file in files])
        for mark in marks:  # nothing in their transcripts is new
            index.run("INSERT OR IGNORE INTO transcripts VALUES (?, ?, ?)", *mark)
        index.scrub()
        others = self._file.parent.glob("past-*.sqlite*")
        scratch = (self.root / digests.FOLDER).glob(f".*{guarded.SCRATCH_SUFFIX}")
        for file in (*others, *scratch):  # of another release, or of a killed writer
            if not file.name.startswith(self._file.name):
                file.unlink(missing_ok=True)

    def _locked(self, index: PastIndex, work: Callable[[PastIndex], T]) -> T:
        with locks.locked(self.root / layout.LOCAL / "past.lock"), index.changing():
            return work(index)

    def _connect(self) -> PastIndex:
        if self._index and self._inode == self._current_inode():
            return self._index
        self._disconnect()
        on_disk = (self.root / digests.FOLDER).is_dir()
        if on_disk and not self._file.exists():
            guarded.make_folder(self._file.parent)
            self._file.touch(0o600)
        self._index = index = PastIndex(str(self._file) if on_disk else ":memory:")
        self._inode = self._current_inode()
        known = index.signatures()
        found = digests.signatures(self.root)
        if gone := list(known.keys() - found.keys()):  # deleted by hand
            self._locked(index, lambda _: self._index_anew(index, gone))
            self._locked(index, PastIndex.scrub)
        for name in [name for name in found if found[name] != known.get(name)]:
            self._locked(index, lambda _, name=name: self._index_anew(index, [name]))  # type: ignore[misc]
        return index

    def _index_anew(self, index: PastIndex, names: list[str]) -> None:
        index.remove(names)
        for file in (self.root / digests.FOLDER / name for name in names):
            signature = digests.signature(file)
            head = digests.head(file) if signature else None
            if head and digests.file_of(self.root, head.name) == file:
                entries = digests.entries(file)
                index.add(file.name, signature, head, [])
                while some := list(itertools.islice(entries, _ENTRIES_AT_ONCE)):
                    index.add(file.name, signature, head, some)

    def _recover(self, error: sqlite3.Error, *, give_up: bool) -> None:
        self._disconnect()
        name = getattr(error, "sqlite_errorname", "")
        if give_up or not name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            raise StorageError(
                f"Cannot use {self._file}: {error}. Check the disk and try again; "
                "the file is safe to delete."
            ) from error
        for leftover in self._file.parent.glob(f"{self._file.name}*"):
            with suppress(OSError):  # then the next try says so
                leftover.unlink()

    def _current_inode(self) -> int:
        try:
            return os.stat(self._file).st_ino
        except OSError:
            return 0

    def _disconnect(self) -> None:
        if self._index:
            self._index.close()
        self._index = None
