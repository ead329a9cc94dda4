"""Takes back one action of a person, on any number of memories, unless they have changed since."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from khipu.errors import EditConflict, InvalidInput, Refused
from khipu.files import note
from khipu.memory import Memory
from khipu.operations import doubts, revisions
from khipu.operations.workspace import Workspace


@dataclass
class Change:
    before: list[Memory]
    after: dict[str, Memory] = field(default_factory=dict)


@contextmanager
def recording(workspace: Workspace, memories: Iterable[Memory]) -> Iterator[Change]:
    """What the block does to these memories. If it is refused midway, that is taken back."""
    ids = [memory.id for memory in memories]
    with workspace.writing():
        change = Change(list(workspace.catalog.get_all(ids).values()))
        try:
            yield change
        except (InvalidInput, Refused):
            change.after = workspace.catalog.get_all(ids)
            revert(workspace, change)
            raise
        change.after = workspace.catalog.get_all(ids)


def revert(workspace: Workspace, change: Change) -> None:
    """All or nothing. Each memory gets a new version, so this loses nothing either."""
    with workspace.writing():
        present = workspace.catalog.get_all(list(change.after))
        for now in present.values():
            left = change.after[now.id]
            revisions.require(now, left.revision)
            if (now.status, now.project) != (left.status, left.project):
                raise EditConflict(f"{now.id} has been moved or settled since. Use its history.")
        for before in change.before:
            if present.get(before.id, before) == before:  # untouched, or purged since
                continue
            keys = {key: getattr(before, key) for key in ("body", "project", *note.KEYS)}
            workspace.change(present[before.id], **keys)
            if before.doubt:
                workspace.record([doubts.event(before, before.doubt)])
