"""Carries purges between devices, each to that very memory and to no other with its id."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from khipu.files import history, layout, purge_marks
from khipu.memory import Memory, derived_id, digest
from khipu.operations import identity, purge
from khipu.operations.drafts import SYNC
from khipu.operations.permissions import Action
from khipu.operations.workspace import Workspace
from khipu.sync import outgoing
from khipu.sync.repository import Difference


def settle_ids(workspace: Workspace) -> None:
    """No note may leave with an id that another file has, or that a purged memory had."""
    workspace.live_index.expire()
    for copy, original in workspace.catalog.copies():
        if outgoing.is_shared(workspace.root, copy):
            identity.separate(workspace, copy, original)
    marks = workspace.history.marks
    for memory_id, memory in _bearers(workspace, marks.names()):
        listed = marks.stamps(digest(memory_id))
        if not memory and listed & identity.stamps(workspace, memory_id):
            purge.destroy(workspace, memory_id, listed)  # its purge was cut short
        else:
            identity.renew(workspace, memory_id)


def part_from_deleted(workspace: Workspace, ours: list[Difference]) -> bool:
    """A new note under the name of a deleted one is not that memory. Say whether there was one."""
    history, added = workspace.history, [d.path for d in ours if not d.old]
    unsent, found = moments(added), False
    for path in filter(layout.is_note, added):
        memory_id = derived_id(path)
        if history.moments(memory_id) - unsent[digest(memory_id)]:
            memory = workspace.catalog.get(memory_id)
            is_there = memory and memory.path == workspace.root / path
            if memory and is_there and not history.has(memory_id, memory.body):
                identity.renew(workspace, memory_id, with_history=False)
                found = True
    return found


def mark_of(path: str) -> str:
    """The name of the mark that would purge this version; empty for any other file."""
    top, _, rest = path.partition("/")
    return history.mark_name(rest.partition("/")[0]) if top == layout.HISTORY else ""


def moments(paths: Iterable[str]) -> dict[str, set[str]]:
    """Of the versions among these files, by `mark_of`."""
    found = defaultdict(set)
    for path in paths:
        if name := mark_of(path):
            found[name].add(history.moment_of(path.rpartition("/")[2]))
    return found


class Purges:
    """The caller holds the store's lock, and has settled the ids."""

    def __init__(
        self, workspace: Workspace, theirs: list[Difference], ours: list[Difference]
    ) -> None:
        self._workspace, self._marks = workspace, workspace.history.marks
        self._theirs, self._ours = theirs, ours
        self._their_marks = _marks_among(theirs)

    def receive(self, blobs: Mapping[str, bytes]) -> list[str]:
        """Do what other devices have purged. Return what the person should know."""
        workspace, notes = self._workspace, []
        arriving = {
            name: purge_marks.decode(blobs[d.new]) for name, d in self._their_marks.items() if d.new
        }
        erased = moments(d.path for d in self._theirs if not d.new)
        for memory_id, memory in _bearers(workspace, set(arriving)):
            name, stamps = digest(memory_id), identity.stamps(workspace, memory_id, memory)
            if _means(arriving[name], erased[name], stamps, memory):
                SYNC.require(workspace, Action.PURGE)
                notes += purge.destroy(workspace, memory_id, arriving[name])
            else:
                identity.renew(workspace, memory_id)
        for name, stamps in arriving.items():
            self._marks.add(name, stamps)
        return notes

    def barred(self, arriving: Mapping[str, Memory | None]) -> set[str]:
        """The marks under which nothing may arrive. `arriving` has the notes, by id.

        A note that comes from a device which has the mark was written after the purge.
        """
        notes = {digest(memory_id): memory for memory_id, memory in arriving.items()}
        marked = self._marks.names()
        unsent = {name for name, d in _marks_among(self._ours).items() if not d.old}
        unsent -= self._their_marks.keys()
        erased = moments(d.path for d in self._ours if not d.new)
        added = moments(d.path for d in self._theirs if d.new)
        dropped = moments(d.path for d in self._theirs if not d.new)
        barred = marked - notes.keys() - (unsent & added.keys())
        for name in marked - barred:
            memory = notes.get(name)
            stamps = (erased[name] - dropped[name]) | added[name] | purge_marks.birth_stamp(memory)
            if name not in unsent:
                if name in self._their_marks and not self._their_marks[name].new:
                    self._marks.remove(name)  # a person has brought the memory back
            elif _means(self._marks.stamps(name), erased[name], stamps, memory):
                barred.add(name)
            else:
                self._marks.keep_here(name)
        return barred


def _means(listed: set[str], erased: set[str], stamps: set[str], memory: Memory | None) -> bool:
    """Whether a mark that lists those stamps is that of the memory with these."""
    if listed:
        return not listed.isdisjoint(stamps)
    # A mark from before there were stamps lists none. Its purge erased versions, and a
    # random id is proof enough.
    has_random_id = bool(memory and memory.order and not memory.source)
    return has_random_id or not erased.isdisjoint(stamps)


def _marks_among(changes: list[Difference]) -> dict[str, Difference]:
    prefix = f"{layout.PURGED}/"
    return {d.path.removeprefix(prefix): d for d in changes if d.path.startswith(prefix)}


def _bearers(workspace: Workspace, marks: set[str]) -> list[tuple[str, Memory | None]]:
    """The ids here that these marks name, each with its note, or None if only history is left."""
    if not marks:
        return []
    ids = {name for name in workspace.catalog.ids() if digest(name) in marks}
    found = ((name, workspace.catalog.get(name)) for name in ids | workspace.history.named(marks))
    return [
        (name, memory)
        for name, memory in sorted(found)
        if not memory or outgoing.is_shared(workspace.root, memory)
    ]
