"""Finds the memory that an earlier import made of an entry, or else an id that is free."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from khipu.files.projects import Project
from khipu.importers.source import Entry, Source
from khipu.memory import STATUSES, Memory, derived_id, digest
from khipu.operations.scoped_store import ScopedStore
from khipu.search.index import View

_STAMP = re.compile(r"(.+?)(?: ([0-9a-f]{8})(?: ([0-9a-f]{6}))?)?", re.DOTALL)


class Stamp(NamedTuple):
    """A memory's `source`."""

    #: The product and its path.
    origin: str
    #: Which of the entries there it is.
    key: str = ""
    #: What that entry said, so that an edit on either side shows. Empty where it is not known.
    revision: str = ""

    @classmethod
    def of(cls, memory: Memory) -> "Stamp":
        found = _STAMP.fullmatch(memory.source)
        return cls(*found.groups("")) if found else cls("")

    def is_at(self, other: "Stamp") -> bool:
        return (self.origin, self.key) == (other.origin, other.key)

    def __str__(self) -> str:
        return " ".join(self).strip()


def short_revision(memory: Memory) -> str:
    return memory.revision[:6]


@dataclass(frozen=True)
class Match:
    id: str
    old: Memory | None = None
    purged: bool = False


@dataclass(frozen=True)
class _Imports:
    """The ids of what was imported before."""

    by_key: dict[str, str]
    #: By project and by the digest of the body as it was imported.
    by_text: dict[tuple[str, str], list[str]]


class Matcher:
    def __init__(self, scoped: ScopedStore, source: Source, taken: set[str]) -> None:
        """`taken` has the ids that this run has used: two entries are never folded into one."""
        self._catalog, self._history = scoped.workspace.catalog, scoped.workspace.history
        self._here = tuple(project.folder for project in scoped.projects)
        self._taken = taken
        #: Their dates are those of the files that they were copied from.
        self._copies = {copy.id for copy, _ in self._catalog.copies()}
        place = "" if source.has_unique_ids else os.path.realpath(source.path)
        self._origin = f"{source.product} {digest(place)[:6]}"
        self._keys = {_key(entry.memory.id) for entry in source.entries}
        self._imports: dict[str, _Imports] = {}
        self._fetched: dict[str, Memory | None] = {}

    def stamp(self, memory: Memory) -> Stamp:
        """For an entry's memory, while it still has the entry's id."""
        return Stamp(self._origin, _key(memory.id), short_revision(memory))

    def fetch(self, entries: list[Entry]) -> None:
        """One query for a batch, in place of one for each entry."""
        ids = [entry.memory.id for entry in entries]
        self._fetched = dict.fromkeys(ids) | self._catalog.get_all(ids)

    def match(self, entry: Entry, project: Project) -> Match:
        found = self._by_name(entry, project) if entry.named else self._by_id(entry)
        self._taken.add(found.id)
        return found

    def _by_id(self, entry: Entry, memory_id: str = "") -> Match:
        memory_id = memory_id or entry.memory.id
        while True:
            old = self._get(memory_id)
            if memory_id not in self._taken and (not old or self._is_same(entry, old)):
                return Match(memory_id, old, not old and self._history.was_purged(memory_id))
            memory_id = self._next(memory_id)

    def _by_name(self, entry: Entry, project: Project) -> Match:
        """Many projects have an `AGENTS.md`, so a name means something only within one."""
        name, imports = entry.memory.id, self._imports_in(entry, project)
        old = self._untaken(imports.by_key.get(_key(name)))
        if old and self._is_seen(entry, old):
            return Match(old.id, old)
        for memory_id in imports.by_text[project.folder, digest(entry.memory.body)]:
            if (old := self._untaken(memory_id)) and not self._has_other_entry(old):
                return Match(old.id, old)
        if self._history.was_purged(name):
            return Match(name, purged=True)
        return self._by_id(entry, derived_id(f"{project.folder} {name}"))

    def _is_same(self, entry: Entry, old: Memory) -> bool:
        new = entry.memory
        if entry.native:
            born_together = new.created == old.created and old.id not in self._copies
            return born_together or self._said_this(old, new.body)
        if not self._is_seen(entry, old):
            return False
        if self._has_place_of(entry, old):
            return True
        return not (entry.named and self._has_other_entry(old)) and self._said_this(old, new.body)

    def _said_this(self, old: Memory, body: str) -> bool:
        return old.body == body or old.imported == digest(body) or self._history.has(old.id, body)

    def _is_seen(self, entry: Entry, old: Memory) -> bool:
        """An entry that names no project is not known here just because another project has it."""
        return entry.project is not None or old.project in ("", *self._here)

    def _has_place_of(self, entry: Entry, old: Memory) -> bool:
        return Stamp.of(old).is_at(Stamp(self._origin, _key(entry.memory.id)))

    def _has_other_entry(self, old: Memory) -> bool:
        """Its own entry is still in the source, so one with the same text is no renamed one."""
        stamp = Stamp.of(old)
        return stamp.origin == self._origin and stamp.key in self._keys

    def _imports_in(self, entry: Entry, project: Project) -> _Imports:
        if project.folder not in self._imports:
            folders = (project.folder,) if entry.project else self._here
            imports = self._imports[project.folder] = _Imports({}, defaultdict(list))
            for memory in self._catalog.select(View(folders, None, STATUSES)):
                if (stamp := Stamp.of(memory)).origin == self._origin:
                    imports.by_key[stamp.key] = memory.id
                imports.by_text[memory.project, memory.imported].append(memory.id)
        return self._imports[project.folder]

    def _untaken(self, memory_id: str | None) -> Memory | None:
        return self._get(memory_id) if memory_id and memory_id not in self._taken else None

    def _get(self, memory_id: str) -> Memory | None:
        if memory_id in self._fetched:
            return self._fetched[memory_id]
        return self._catalog.get(memory_id)

    def _next(self, memory_id: str) -> str:
        return derived_id(f"{self._origin} {memory_id}")


def _key(entry_id: str) -> str:
    return digest(entry_id)[:8]
