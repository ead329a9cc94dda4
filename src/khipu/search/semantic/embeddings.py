"""The model at work for one store. Whenever it cannot answer, search is simply lexical."""

import json
import sqlite3
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Literal

from khipu.errors import StorageError
from khipu.files import layout
from khipu.search.index import Index, View
from khipu.search.indexer import Progress
from khipu.search.live_index import LiveIndex
from khipu.search.semantic import model

if TYPE_CHECKING:
    from khipu.search.semantic.encoder import Encoder
    from khipu.search.semantic.vectors import Nearness, Vectors

#: `wait` loads the model and embeds what is missing before it answers. `background` does both
#: in a thread, and answers lexically meanwhile.
Mode = Literal["wait", "background", "off"]
Measure = Callable[[Index, View], "list[Nearness]"]

_BATCH = 256
#: So few new notes are embedded on the spot, even by a process that does not wait.
_ON_THE_SPOT = 4


class Embeddings:
    def __init__(self, live_index: LiveIndex, mode: Mode) -> None:
        self._live_index, self._mode = live_index, mode
        self._file = live_index.root / layout.LOCAL / f"vectors-{model.REVISION[:12]}.sqlite"
        self._loaded: tuple[Encoder, Vectors] | None = None
        self._working = threading.Lock()
        self._closed = False
        #: Why the model would not load.
        self.fault = ""

    def measure(self, texts: Sequence[str]) -> Measure | None:
        """A function that gives each text's nearness to the notes, quickly."""
        if self._mode == "off" or not texts or not model.is_wanted():
            return None
        if self._mode == "wait" or (
            self._loaded and not self._working.locked() and self.missing() <= _ON_THE_SPOT
        ):
            self.catch_up()
        else:
            self.start()
        if not self._loaded or self.missing() > max(_ON_THE_SPOT, self._total() // 10):
            return None
        encoder, vectors = self._loaded
        try:
            queries = encoder.embed(texts)
        except (OSError, ValueError):  # its file was removed or replaced under us
            self._loaded = None
            return None
        return lambda index, view: vectors.nearness(index, view, queries)

    @property
    def waits(self) -> bool:
        return self._mode == "wait"

    def encoder(self) -> "Encoder | None":
        """For other texts than notes. A process that does not wait has it once it has loaded."""
        if self._mode == "off" or not model.is_wanted():
            return None
        if self.waits:
            self.load()
        elif not self._loaded:
            self.start()
        return self._loaded[0] if self._loaded else None

    def start(self) -> None:
        """Catch up in the background."""
        if self._mode != "off" and model.is_wanted() and not self._working.locked():
            threading.Thread(
                target=self._catch_up_quietly, name="khipu-embedder", daemon=True
            ).start()

    def catch_up(self, progress: Progress | None = None) -> None:
        """Load the model, and embed every note that has no vector."""
        if self._mode == "off" or not model.is_wanted():
            return
        with self._working:
            if not (loaded := self.load()):
                return
            encoder, vectors = loaded
            todo = list(self._live_index.use(vectors.missing).items())
            step = _BATCH if self._mode == "wait" else _BATCH // 4
            for start in range(0, len(todo), step):
                if self._closed:
                    return
                vectors.load(key for key, _ in todo[start : start + step])
                texts = self._texts(
                    [row for key, row in todo[start : start + step] if not vectors.has(key)]
                )
                vectors.add(list(texts), encoder.embed(list(texts.values())))
                if progress:
                    progress("Embedding", min(start + step, len(todo)), len(todo))

    def load(self) -> "tuple[Encoder, Vectors] | None":
        if not self._loaded and not self.fault and not model.obstacle():
            try:
                from khipu.search.semantic.encoder import Encoder
                from khipu.search.semantic.vectors import Vectors

                self._loaded = Encoder(model.folder()), Vectors(self._file)
            except Exception as error:  # noqa: BLE001 - the tokenizer's errors have no class
                self.fault = f"The model does not load ({error}). Run `khipu model pull` again."
        return self._loaded

    def missing(self) -> int:
        return len(self._live_index.use(self._loaded[1].missing)) if self._loaded else self._total()

    def prune(self) -> None:
        """Delete the vectors of texts that no note has any more. It needs no model."""
        if self._file.exists():
            keys = self._live_index.use(lambda index: index.run("SELECT text_digest FROM notes"))
            try:
                with closing(sqlite3.connect(self._file, timeout=10)) as cache, cache:
                    cache.execute("PRAGMA secure_delete = ON")
                    sql = "DELETE FROM vectors WHERE key NOT IN (SELECT value FROM json_each(?))"
                    cache.execute(sql, [json.dumps([key for (key,) in keys])])
            except sqlite3.Error:
                with suppress(OSError):
                    self._file.unlink()

    def close(self) -> None:
        self._closed = True

    def _catch_up_quietly(self) -> None:
        with suppress(StorageError, OSError, ValueError):  # the next search tries again
            self.catch_up()

    def _total(self) -> int:
        return self._live_index.use(Index.totals)[0]

    def _texts(self, rows: list[int]) -> dict[str, str]:
        sql = """SELECT text_digest, fields FROM notes JOIN contents USING (row)
                 WHERE row IN (SELECT value FROM json_each(?))"""
        texts = {}
        for key, stored in self._live_index.use(lambda index: index.run(sql, rows)):
            fields = json.loads(stored)
            title = "" if fields.get("title_from") else f"{fields.get('title')}: "
            texts[key] = title + fields.get("body", "")[:4000]
        return texts
