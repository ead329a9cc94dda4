"""Takes back one action of a person, on any number of memories, unless they have changed since."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from khipu.errors import EditConflict, InvalidInput, Refused
from khipu.files import note
from khipu.memory import Memory
from khipu.operations import doubts, revisions
from khipu.operations.workspace import Workspace

_KEYS = ("body", "project", *note.KEYS)


@dataclass
class Change:
    #: Each note that the action rewrote, by id: as it found it, and as it left it.
    before: dict[str, Memory] = field(default_factory=dict)
    after: dict[str, Memory] = field(default_factory=dict)
    #: The memories whose doubt it lifted, each with that doubt.
    cleared: list[Memory] = field(default_factory=list)

    def add(self, old: Memory, new: Memory) -> None:
        self.before.setdefault(old.id, old)
        self.after[old.id] = new


@contextmanager
def recording(workspace: Workspace, memories: Iterable[Memory]) -> Iterator[Change]:
    """All that the block does to these and to others. Refused midway, it is taken back."""
    change, doubted = Change(), {memory.id: memory for memory in memories if memory.doubt}
    with workspace.writing():
        try:
            with workspace.watching(change.add):
                yield change
        except (InvalidInput, Refused, EditConflict):
            change.cleared = _cleared(workspace, doubted)
            revert(workspace, change)
            raise
        change.cleared = _cleared(workspace, doubted)


def revert(workspace: Workspace, change: Change) -> None:
    """All or nothing, and only the fields that it changed. Each memory gets a new version."""
    with workspace.writing():
        present = workspace.catalog.get_all(list(change.after))  # without those purged since
        for now in present.values():
            revisions.require(now, revisions.stamp(change.after[now.id]))
        for now in present.values():
            before, after = change.before[now.id], change.after[now.id]
            keys = [key for key in _KEYS if getattr(before, key) != getattr(after, key)]
            workspace.change(now, **{key: getattr(before, key) for key in keys})
        kept = [memory for memory in change.cleared if workspace.catalog.get(memory.id)]
        workspace.record([doubts.event(memory, memory.doubt) for memory in kept])


def _cleared(workspace: Workspace, doubted: dict[str, Memory]) -> list[Memory]:
    now = workspace.catalog.get_all(list(doubted)).values()
    return [doubted[memory.id] for memory in now if not memory.doubt]
