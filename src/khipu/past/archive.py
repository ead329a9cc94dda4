"""The digests of one store with their index, which is kept true to them and rebuilt if damaged."""

import itertools
import os
import sqlite3
from collections.abc import Callable, Iterable, Sequence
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

    def add(self, head: Head, entries: Sequence[Entry]) -> set[int]:
        """Keep the new ones. Return the ids that are another session's, or were forgotten."""
        file = digests.file_of(self.root, head.session)

        def work(index: PastIndex) -> set[int]:
            self.left_out.refresh()
            if self.left_out.has_session(head.session):
                return {entry.id for entry in entries}
            if index.signature(file.name) != digests.signature(file):
                self._index_anew(index, [file.name])
            owners = index.owners([entry.id for entry in entries])
            foreign = {name for name, owner in owners.items() if owner != file.name}
            foreign |= {entry.id for entry in entries if self.left_out.has_entry(entry.id)}
            new = {e.id: e for e in entries if e.id not in owners and e.id not in foreign}
            if new:
                digests.append(
                    file, [*([] if index.signature(file.name) else [head]), *new.values()]
                )
                index.add(file.name, digests.signature(file), head, list(new.values()))
            return foreign

        return self.change(work)

    def extents(self) -> Callable[[str], str | None]:
        """Tells what a transcript's extent was when it was last read, by its address."""
        known = dict(self.read(lambda index: index.run("SELECT address, extent FROM transcripts")))
        return lambda address: known.get(digest(address))

    def mark_read(self, marks: Iterable[tuple[str, str, str]]) -> None:
        """Each is a transcript's address, its extent and its session."""
        rows = [
            (digest(address), extent, digests.file_of(self.root, session).name)
            for address, extent, session in marks
        ]
        sql = "INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?)"
        self.change(lambda index: [index.run(sql, *row) for row in rows])

    def forget(self, sessions: Sequence[str]) -> None:
        files = {session: digests.file_of(self.root, session) for session in sessions}

        def work(index: PastIndex) -> None:
            self.left_out.add_sessions(
                {
                    session: [entry.id for entry in digests.entries(file)] if file.exists() else []
                    for session, file in files.items()
                }
            )
            with disk_errors("delete from", self.root / digests.FOLDER):
                for file in files.values():
                    file.unlink(missing_ok=True)
            self._leave_no_trace(index, list(files.values()))

        self.change(work)

    def edit(self, sessions: Iterable[str], edited: Callable[[Entry], Entry]) -> int:
        """Return how many digests have changed. The old text leaves no trace."""
        files = [digests.file_of(self.root, session) for session in sessions]

        def work(index: PastIndex) -> int:
            changed = []
            for file in filter(Path.exists, files):
                head, old = digests.head(file), list(digests.entries(file))
                if head and (new := [edited(entry) for entry in old]) != old:
                    digests.rewrite(file, [head, *new])
                    changed.append(file)
            self._leave_no_trace(index, changed)
            return len(changed)

        return self.change(work)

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
            if head and digests.file_of(self.root, head.session) == file:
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
