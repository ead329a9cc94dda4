"""Each note's vector: cached on disk by the text's digest, and held as one matrix for queries."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from khipu.search.index import PARTITION_BITS, Index, View
from khipu.search.semantic.encoder import DIMENSIONS, Matrix

#: Unrelated texts have about this cosine, give or take this much. A small store leans on these.
_USUAL, _USUAL_SPREAD, _PRIOR_NOTES = 0.54, 0.05, 8
_CROWD, _LEAST_CROWD = 7, 0.01


@dataclass(frozen=True)
class Nearness:
    """How near one text is to each note of a view."""

    rows: NDArray[np.int64]
    cosines: Matrix
    #: The mean cosine of the notes in that note's script, since languages differ in it.
    usual: Matrix
    spread: float
    #: How far the eighth nearest note stands out. In a store on the text's own topic many do.
    crowd: float

    def nearest(self, limit: int) -> list[int]:
        lead = self.usual - self.cosines
        best = np.argpartition(lead, limit)[:limit] if len(lead) > limit else slice(None)
        return [int(row) for row in self.rows[best]]

    def of(self, rows: Sequence[int]) -> dict[int, tuple[float, float]]:
        """The cosine and the usual cosine of those rows that have a vector."""
        at = np.searchsorted(self.rows, rows).clip(0, len(self.rows) - 1)
        found = zip(
            rows,
            self.rows[at].tolist(),
            self.cosines[at].tolist(),
            self.usual[at].tolist(),
            strict=True,
        )
        return {row: (cosine, usual) for row, near, cosine, usual in found if row == near}


class Vectors:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._slots: dict[str, int] = {}
        self._matrix: Matrix = np.empty((0, DIMENSIONS), np.float32)
        self._aligned_to: tuple[int, int] | None = None
        self._rows = self._row_slots = np.empty(0, np.int64)
        self._is_cjk = np.empty(0, np.bool_)
        self._missing: dict[str, int] = {}

    def missing(self, index: Index) -> dict[str, int]:
        """A row for each text that has no vector yet, here or in the cache."""
        with self._lock:
            if self._aligned_to != (index.totals()[2], len(self._slots)):
                self._align(index)
            return self._missing

    def load(self, keys: Iterable[str]) -> None:
        """Take what another process has embedded meanwhile."""
        with self._lock:
            self._load(list(keys))

    def has(self, key: str) -> bool:
        return key in self._slots

    def add(self, keys: Sequence[str], vectors: Matrix) -> None:
        small = vectors.astype(np.float16)
        with self._lock, self._cache() as cache:
            self._hold(keys, small)
            if cache:
                cache.executemany(
                    "REPLACE INTO vectors VALUES (?, ?)", zip(keys, map(bytes, small), strict=True)
                )

    def nearness(self, index: Index, view: View, queries: Matrix) -> list[Nearness]:
        self.missing(index)
        with self._lock:
            seen = np.isin(self._rows >> PARTITION_BITS, index.partitions(view))
            rows, slots, is_cjk = self._rows[seen], self._row_slots[seen], self._is_cjk[seen]
            products = queries @ self._matrix[: len(self._slots)].T
        return (
            [_calibrated(rows, product[slots], is_cjk) for product in products] if len(rows) else []
        )

    def _align(self, index: Index) -> None:
        generation = index.totals()[2]
        notes = index.run("SELECT row, text_digest, is_cjk FROM notes ORDER BY row")
        self._load([key for _, key, _ in notes if key not in self._slots])
        held = [(row, self._slots[key], cjk) for row, key, cjk in notes if key in self._slots]
        table = np.array(held, np.int64).reshape(-1, 3)
        self._rows, self._row_slots, self._is_cjk = table[:, 0], table[:, 1], table[:, 2] > 0
        self._missing = {key: row for row, key, _ in notes if key not in self._slots}
        self._aligned_to = generation, len(self._slots)

    def _load(self, keys: list[str]) -> None:
        with self._cache() as cache:
            for start in range(0, len(keys) if cache else 0, 900):
                batch = keys[start : start + 900]
                sql = f"""SELECT key, vector FROM vectors
                          WHERE key IN ({",".join("?" * len(batch))})
                          AND length(vector) = {2 * DIMENSIONS}"""
                found = dict(cache.execute(sql, batch)) if cache else {}
                self._hold(
                    list(found),
                    np.frombuffer(b"".join(found.values()), np.float16).reshape(-1, DIMENSIONS),
                )

    def _hold(self, keys: Sequence[str], vectors: NDArray[np.float16]) -> None:
        if len(self._slots) + len(keys) > len(self._matrix):
            grown = np.empty(((len(self._slots) + len(keys)) * 3 // 2, DIMENSIONS), np.float32)
            grown[: len(self._slots)] = self._matrix[: len(self._slots)]
            self._matrix = grown
        slots = [self._slots.setdefault(key, len(self._slots)) for key in keys]
        self._matrix[slots] = vectors

    @contextmanager
    def _cache(self) -> Iterator[sqlite3.Connection | None]:
        """It is only a cache: a damaged one is deleted, and an unusable one is done without."""
        opened = False
        try:
            with closing(sqlite3.connect(self._file, timeout=10)) as cache, cache:
                cache.execute(
                    "CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)"
                )
                opened = True
                yield cache
        except sqlite3.Error as error:
            if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                with suppress(OSError):
                    self._file.unlink()
            if not opened:
                yield None


def _calibrated(rows: NDArray[np.int64], cosines: Matrix, is_cjk: NDArray[np.bool_]) -> Nearness:
    usual = np.empty_like(cosines)
    for script in (is_cjk, ~is_cjk):
        usual[script] = (cosines[script].sum() + _USUAL * _PRIOR_NOTES) / (
            script.sum() + _PRIOR_NOTES
        )
    squares = float(((cosines - usual) ** 2).sum()) + _USUAL_SPREAD**2 * _PRIOR_NOTES
    spread = (squares / (len(rows) + _PRIOR_NOTES)) ** 0.5
    crowd = -np.partition(usual - cosines, _CROWD)[_CROWD] if len(rows) > _CROWD else 0
    return Nearness(rows, cosines, usual, spread, max(float(crowd), _LEAST_CROWD))
