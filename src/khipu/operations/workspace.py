"""One open store: its parts, its lock, and the two ways in which a note reaches the disk."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from khipu import clock, config
from khipu.errors import EditConflict, InvalidInput, Refused, StorageError
from khipu.files import guarded, layout, locks, note, off_record, team_folder
from khipu.files.projects import Projects
from khipu.files.usage import Event, UsageLog
from khipu.memory import Memory
from khipu.scope import hidden
from khipu.search import indexer
from khipu.search.catalog import Catalog
from khipu.search.live_index import LiveIndex
from khipu.search.semantic.embeddings import Embeddings, Mode

if TYPE_CHECKING:
    from khipu.files.history import History
    from khipu.search.searcher import Searcher


class Workspace:
    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        overrides: Mapping[str, object] | None = None,
        origin: str = "the host's settings",
        lock_timeout: float = guarded.LOCK_SECONDS,
        semantic: Mode = "wait",
    ) -> None:
        """`overrides` are a host's settings. `lock_timeout` bounds each wait for a lock."""
        self.root = config.store_path(path)
        if self.root.is_file():
            raise InvalidInput(f"The store {self.root} is a file. Name a folder.")
        self._overrides = overrides or {}, origin
        self._settings: tuple[str, config.Settings] | None = None
        self._lock_timeout = lock_timeout
        self._holder = threading.local()
        self.settings  # noqa: B018 - a store of a newer format is refused before it is touched
        self.live_index = LiveIndex(self.root, lock_timeout=lock_timeout)
        self.catalog = Catalog(self.live_index)
        self.embeddings = Embeddings(self.live_index, semantic)
        self.usage = UsageLog(self.root)
        self.projects = Projects(self.root)
        if self._is_of_old_format():
            # On a read-only or full disk it is read as it is. No write comes before the upgrade.
            with suppress(StorageError), self.writing():
                pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.embeddings.close()
        self.live_index.close()

    @cached_property
    def searcher(self) -> "Searcher":
        from khipu.search.searcher import Searcher  # a hook at a call rarely searches

        return Searcher(self.catalog, self.embeddings)

    @cached_property
    def history(self) -> "History":
        from khipu.files.history import History  # nor does a reader need it

        return History(self.root)

    @property
    def settings(self) -> config.Settings:
        """As the file now stands."""
        try:
            mark = layout.signature(os.stat(self.root / config.SETTINGS_FILE))
        except OSError:
            mark = ""
        if not self._settings or self._settings[0] != mark:
            self._settings = mark, config.load_settings(self.root).overlaid(*self._overrides)
        return self._settings[1]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Exclude every other writer, in any process, from reading to deciding to writing."""
        if getattr(self._holder, "holds", False):
            yield
            return
        self.settings  # noqa: B018 - a newer release may have upgraded the store meanwhile
        with locks.locked(self.root / layout.LOCAL / "store.lock", self._lock_timeout):
            self._holder.holds = True
            try:
                self._upgrade()
                yield
            finally:
                self._holder.holds = False

    @contextmanager
    def watching(self, watcher: Callable[[Memory, Memory], None]) -> Iterator[None]:
        """It gets each note that this thread rewrites meanwhile, as it was and as it is."""
        self._holder.watcher = watcher
        try:
            yield
        finally:
            self._holder.watcher = None

    def create(self, memory: Memory) -> Memory:
        (path,) = self.create_all([memory])
        return self._written(memory, path)

    def create_all(self, memories: Sequence[Memory]) -> list[str]:
        """Write new notes, and return their relative paths."""
        hidden.require_visible(*(memory.project for memory in memories))
        paths = []
        with self.writing():
            try:
                for memory in memories:
                    paths.append(
                        layout.free_path(self.root, memory.project, memory.title, memory.id)
                    )
                    data = note.render(memory)
                    guarded.write(self.root / paths[-1], data, expected=None)
                    self._remember(memory, data)
            finally:
                self.live_index.changed(paths)
        return paths

    def change(self, memory: Memory, **changes: Any) -> Memory:
        """Rewrite a note, moving it if `project` changes. Its old bytes go into its history."""
        if memory.is_teams:
            raise Refused(team_folder.only_by_git(memory))
        hidden.require_visible(memory.project, changes.get("project", ""))
        with self.writing():
            path = self.relative(memory.path)
            data = guarded.read(memory.path)
            old = (
                data and note.parse(data, self.root, path, clock.to_seconds(memory.created)).memory
            )
            if not data or not old or old.revision != memory.revision:
                raise EditConflict(f"{memory.path} has just been changed. Read it and try again.")
            old = replace(old, id=memory.id)
            new = replace(old, **changes)
            if new == old:
                return memory
            rewritten = note.rewrite(data, old, new)
            self.history.record(old.id, old.project, data, title=old.title)
            guarded.write(memory.path, rewritten, expected=data)
            paths = [path]
            if new.project != old.project:
                paths.append(layout.free_path(self.root, new.project, new.title, new.id))
                guarded.move(memory.path, self.root / paths[-1])
            self._remember(new, rewritten)
            self.live_index.changed(paths)
            if watcher := getattr(self._holder, "watcher", None):
                watcher(old, new)
            return self._written(new, paths[-1])

    def record_use(self, event: str, memories: Iterable[Memory]) -> None:
        self.record([Event(memory.id, event, round(clock.seconds(), 3)) for memory in memories])

    def record(self, events: Sequence[Event]) -> None:
        """Reading must work on a read-only or full disk, so there the events are dropped."""
        if events:
            with suppress(StorageError):
                self.usage.add(events)
                self.live_index.use(lambda index: indexer.fold_usage(index, self.usage))

    def _is_of_old_format(self) -> bool:
        """A folder of notes that Khipu has never written to has no format yet."""
        if stored := self.settings.format:
            return stored < config.FORMAT_VERSION
        return any((self.root / name).exists() for name in (layout.HISTORY, off_record.UNCONVERTED))

    def _upgrade(self) -> None:
        if self._is_of_old_format():
            from khipu.upgrade import migration

            migration.run(self.root)
            self.live_index.expire()
        elif not self.settings.format:
            layout.create(self.root)
            if not self.settings.format:  # the person began the file
                from khipu.files import settings

                settings.save(self.root, {"format": config.FORMAT_VERSION})

    def _remember(self, memory: Memory, data: bytes) -> None:
        # The note is safe. If this fails, its next change adds the version as a hand edit's.
        with suppress(StorageError):
            self.history.record(memory.id, memory.project, data)

    def _written(self, memory: Memory, path: str) -> Memory:
        with suppress(StorageError):  # a busy index must not make a finished write look failed
            if indexed := self.catalog.get(memory.id):
                return indexed
        return note.placed(memory, self.root, path)

    def relative(self, file: Path) -> str:
        return file.relative_to(self.root).as_posix()
