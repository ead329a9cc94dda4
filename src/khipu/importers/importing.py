"""Brings entries into the store. A second run adds only what is new, and undoes no edit."""

import os
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

from khipu import clock
from khipu.files import guarded, note
from khipu.files.projects import Project
from khipu.files.usage import Event
from khipu.importers.source import GLOBAL, Entry, Source
from khipu.memory import Memory, derived_id, digest
from khipu.operations import lifecycle
from khipu.operations.drafts import IMPORT
from khipu.operations.permissions import Action
from khipu.operations.scoped_store import ScopedStore
from khipu.search.indexer import Progress

#: The lock is given up between batches, so that a running agent can still write.
_BATCH = 500


@dataclass
class Tally:
    source: str
    path: str
    scopes: list[str] = field(default_factory=list)
    new: int = 0
    updated: int = 0
    known: int = 0
    problems: list[str] = field(default_factory=list)


def run(
    scoped: ScopedStore,
    sources: list[Source],
    *,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> list[Tally]:
    tallies, taken, now = [], set[str](), clock.now()
    total, done = sum(len(source.entries) for source in sources), 0
    with nullcontext() if dry_run else guarded.in_bulk():
        for source in sources:
            tally = Tally(source.product, str(source.path), problems=source.problems)
            for start in range(0, len(source.entries), _BATCH):
                entries = source.entries[start : start + _BATCH]
                batch = _Batch(scoped, source, tally, taken, now)
                if dry_run:
                    batch.plan(entries)
                else:
                    with scoped.workspace.writing():
                        batch.plan(entries)
                        batch.apply()
                done += len(entries)
                if progress:
                    progress("Importing", done, total)
            tallies.append(tally)
    return tallies


class _Batch:
    def __init__(
        self, scoped: ScopedStore, source: Source, tally: Tally, taken: set[str], now: str
    ) -> None:
        self.workspace, self.tally, self.taken, self.now = scoped.workspace, tally, taken, now
        self.default = scoped.projects[0] if scoped.default_scope != "global" else GLOBAL
        self.mark = f"{source.product} {digest(os.path.realpath(source.path))[:6]}"
        self.fresh: list[tuple[Entry, Memory]] = []
        self.changed: list[tuple[Memory, Memory]] = []
        self.projects: dict[str, Project] = {}

    def plan(self, entries: list[Entry]) -> None:
        existing = self.workspace.catalog.get_all([entry.memory.id for entry in entries])
        for entry in entries:
            project = entry.project or self.default
            if (scope := project.name or "global") not in self.tally.scopes:
                self.tally.scopes.append(scope)
            memory = self._as_imported(entry, project)
            old = existing.get(memory.id)
            # Two entries are never folded into one, so an id that another has is exchanged.
            while memory.id in self.taken or (old and not self._is_same_entry(old, memory)):
                memory = replace(memory, id=derived_id(f"{self.mark} {memory.id}"))
                old = self.workspace.catalog.get(memory.id)
            self.taken.add(memory.id)
            if (
                old
                and old.imported == digest(old.body)
                and old.body != memory.body
                and old.source == self.mark
                and IMPORT.may(self.workspace, Action.REPLACE, old)
            ):
                self.tally.updated += 1
                self.changed.append((old, memory))
            elif old or (not entry.native and self.workspace.history.was_purged(memory.id)):
                self.tally.known += 1
            else:
                self.tally.new += 1
                self.fresh.append((entry, memory))
                self.projects[project.folder] = project

    def apply(self) -> None:
        workspace = self.workspace
        for project in self.projects.values():
            if project.folder:
                workspace.projects.save(project)
        for entry, memory in self.fresh:
            workspace.history.unmark(memory.id)
            for body, at in entry.earlier:
                version = replace(
                    memory, body=body, status="active", evidence="", receipt={}, updated=at
                )
                workspace.history.record(memory.id, memory.project, note.render(version), at)
        if self.fresh:
            workspace.create_all([memory for _, memory in self.fresh])
        for old, new in self.changed:
            workspace.change(
                old, **lifecycle.content_of(new), imported=new.imported, updated=new.updated
            )
        used = [(entry, memory) for entry, memory in self.fresh if entry.reads > 0]
        workspace.record(
            [Event(m.id, "read", clock.to_seconds(e.last_read), e.reads, e.reads) for e, m in used]
        )

    def _as_imported(self, entry: Entry, project: Project) -> Memory:
        memory = entry.memory
        dates: dict[str, Any] = {
            "created": memory.created or self.now,
            "updated": memory.updated or self.now,
        }
        memory = replace(
            memory, **dates, project=project.folder, order=memory.order or clock.tick()
        )
        if entry.native:  # the person's own export, holds included
            return memory
        if memory.hold and not IMPORT.may(self.workspace, Action.HOLD, memory):
            memory = replace(memory, hold=False)
        text = digest(memory.body)
        return replace(
            memory, source=self.mark, imported=text, receipt=memory.receipt | {"body": text}
        )

    def _is_same_entry(self, old: Memory, new: Memory) -> bool:
        if old.source == self.mark or old.body == new.body or old.imported == digest(new.body):
            return True
        return self.workspace.history.has(old.id, new.body)
