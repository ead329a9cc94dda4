"""Brings entries into the store. A second run adds only what is new, and undoes no edit."""

from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

from khipu import clock
from khipu.files import guarded, note
from khipu.files.projects import Project
from khipu.files.usage import Event
from khipu.importers.matching import Matcher, Stamp, short_revision
from khipu.importers.source import GLOBAL, Entry, Source
from khipu.memory import Memory, digest, one_line
from khipu.operations import lifecycle
from khipu.operations.drafts import IMPORT, SYNC
from khipu.operations.permissions import Action
from khipu.operations.scoped_store import ScopedStore
from khipu.search.indexer import Progress

#: The lock is given up between batches, so that a running agent can still write.
_BATCH = 500
#: What still follows the source after the other attributes were edited here.
_TEXT = ("body", "trust", "evidence", "receipt", "quote")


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
            tally = Tally(source.product, str(source.path), problems=list(source.problems))
            matcher = Matcher(scoped, source, taken)
            for start in range(0, len(source.entries), _BATCH):
                entries = source.entries[start : start + _BATCH]
                batch = _Batch(scoped, matcher, tally, now)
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
    def __init__(self, scoped: ScopedStore, matcher: Matcher, tally: Tally, now: str) -> None:
        self.workspace, self.matcher, self.tally, self.now = scoped.workspace, matcher, tally, now
        self.default = scoped.projects[0] if scoped.default_scope != "global" else GLOBAL
        self.fresh: list[tuple[Entry, Memory]] = []
        self.changes: list[tuple[Memory, dict[str, Any]]] = []
        self.projects: dict[str, Project] = {}

    def plan(self, entries: list[Entry]) -> None:
        self.matcher.fetch(entries)
        for entry in entries:
            project = entry.project or self.default
            if (scope := project.name or "global") not in self.tally.scopes:
                self.tally.scopes.append(scope)
            match = self.matcher.match(entry, project)
            memory = replace(self._as_imported(entry, project), id=match.id)
            if match.old:
                self._plan_change(entry, match.old, memory)
            elif match.purged:
                self.tally.known += 1
                self._skip(memory, "it was purged here. `khipu add` saves its text anew")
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
            for body, at in entry.earlier:
                version = replace(
                    memory, body=body, status="active", evidence="", receipt={}, updated=at
                )
                workspace.history.record(memory.id, memory.project, note.render(version), at)
        if self.fresh:
            workspace.create_all([memory for _, memory in self.fresh])
        for old, changes in self.changes:
            workspace.change(old, **changes)
        used = [(entry, memory) for entry, memory in self.fresh if entry.reads > 0]
        workspace.record(
            [Event(m.id, "read", clock.to_seconds(e.last_read), e.reads, e.reads) for e, m in used]
        )

    def _plan_change(self, entry: Entry, old: Memory, new: Memory) -> None:
        if entry.native:
            names = self._restored(old, entry.memory)  # with its own dates, or none
        else:
            names = self._followed(entry, old, new)
        # An export carries what was allowed in its own store, as a sync does.
        author = SYNC if entry.native else IMPORT
        if names and not author.may(self.workspace, Action.REPLACE, old):
            self._skip(old, "it holds a call here, so only `khipu edit` changes it")
            names = ()
        if names:
            self.tally.updated += 1
            names = (*names, "source", "imported", "updated")
            self.changes.append((old, {name: getattr(new, name) for name in names}))
            return
        self.tally.known += 1
        if entry.named and not Stamp.of(old).is_at(Stamp.of(new)):  # it was renamed
            self.changes.append((old, {"source": new.source}))

    def _restored(self, old: Memory, new: Memory) -> tuple[str, ...]:
        """The attributes to take from an export: all, if it has the later version."""
        if new.revision == old.revision:
            return ()
        if new.updated > old.updated:
            return lifecycle.CONTENT
        if any(v.memory.revision == new.revision for v in self.workspace.history.versions(old.id)):
            return ()
        if new.updated == old.updated:  # an editor changes no date
            return lifecycle.CONTENT
        self._skip(old, "this store has a later version")
        return ()

    def _followed(self, entry: Entry, old: Memory, new: Memory) -> tuple[str, ...]:
        """The attributes to take from a source that has changed. What was edited here stays."""
        was, now = Stamp.of(old), Stamp.of(new)
        same_text, same_place = new.imported == old.imported, was.is_at(now)
        if was.revision == now.revision or not (same_place or (entry.named and same_text)):
            return ()
        if was.revision == short_revision(old):
            return lifecycle.CONTENT
        if not same_text and old.imported == digest(old.body):
            return (*_TEXT, "title") if old.title_from and new.title_from else _TEXT
        if same_place and (was.revision or not same_text):
            self._skip(old, "it has changed at its source, but was edited here too")
        return ()

    def _as_imported(self, entry: Entry, project: Project) -> Memory:
        memory = entry.memory
        dates: dict[str, Any] = {
            "created": memory.created or self.now,
            "updated": memory.updated or self.now,
        }
        memory = replace(
            memory, **dates, project=project.folder, order=memory.order or clock.tick()
        )
        if entry.native:
            return memory
        if memory.hold and not IMPORT.may(self.workspace, Action.HOLD):
            self.tally.problems.append(
                f"{_named(memory)} holds no call. Set that with `khipu edit --hold`."
            )
            memory = replace(memory, hold=False)
        text = digest(memory.body)
        stamp = self.matcher.stamp(memory)
        return replace(
            memory, source=str(stamp), imported=text, receipt=memory.receipt | {"body": text}
        )

    def _skip(self, memory: Memory, why: str) -> None:
        self.tally.problems.append(f"Skipped: {_named(memory)}: {why}.")


def _named(memory: Memory) -> str:
    return repr(one_line(memory.title, 60))
