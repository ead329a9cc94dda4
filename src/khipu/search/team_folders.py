"""Keeps the index level with the teams' folders that a process reads."""

import os
import time
from pathlib import Path

from khipu.files import layout, team_folder
from khipu.frozen import frozen
from khipu.search import indexer
from khipu.search.index import PARTITION_BITS, Index

#: A scan is believed this many times as long as it took, so scans cost a bounded share of the time.
_BELIEVED_FOR = 100
_MAX_BELIEVED_SECONDS = 1.0


@frozen
class _Scan:
    folders: dict[str, str]
    good_until: float

    def holds(self) -> bool:
        """Git replaces a file and never edits it, so a pull or a checkout shows in the folders."""
        try:
            return time.monotonic() < self.good_until and all(
                layout.signature(os.stat(folder)) == mark for folder, mark in self.folders.items()
            )
        except OSError:
            return False


class TeamFolders:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._wanted: set[Path] = set()
        self._scans: dict[Path, _Scan] = {}
        self.in_use = False

    def follow(self, folder: Path) -> None:
        """Look at the folder before the index is next used."""
        self._wanted.add(folder)
        self.in_use = True

    def expire(self) -> None:
        self._wanted.update(list(self._scans))
        self._scans.clear()

    def refresh(self, index: Index) -> None:
        for folder in list(self._wanted):
            if not ((last := self._scans.get(folder)) and last.holds()):
                self._scans[folder] = self._scan(index, folder)
            self._wanted.discard(folder)

    def drop_vanished(self, index: Index) -> None:
        """Those of checkouts that were moved or deleted."""
        sql = """SELECT DISTINCT project FROM partitions WHERE project GLOB ?1 AND EXISTS (
                 SELECT 1 FROM notes WHERE row BETWEEN partition << ?2 AND (partition + 1) << ?2)"""
        for (project,) in index.run(sql, f"{team_folder.PREFIX}*/*", PARTITION_BITS):
            if not os.path.isdir(folder := Path(project.removeprefix(team_folder.PREFIX))):
                self._scan(index, folder)

    def _scan(self, index: Index, folder: Path) -> _Scan:
        started, start = time.monotonic(), f"{folder}{os.sep}"
        sql = "SELECT path, signature FROM files WHERE path > ?1 AND path < ?1 || char(1114111)"
        known, listing = dict(index.run(sql, start)), team_folder.scan(folder)
        changed = [path for path, mark in listing.notes.items() if known.pop(path, None) != mark]
        believed = min((time.monotonic() - started) * _BELIEVED_FOR, _MAX_BELIEVED_SECONDS)
        indexer.forget_paths(index, list(known))
        indexer.index_paths(index, self._root, changed)
        return _Scan(listing.folders, time.monotonic() + believed)
