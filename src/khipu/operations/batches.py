"""One action of a person on several memories, with one undo."""

from collections.abc import Callable, Mapping

from khipu import clock
from khipu.errors import InvalidInput
from khipu.memory import Memory, checked_tags
from khipu.operations import lifecycle, revisions, undo
from khipu.operations.drafts import PERSON, Draft
from khipu.operations.scoped_store import ScopedStore
from khipu.operations.undo import Change

#: The revision or stamp that the person saw of each memory, by id.
Picked = Mapping[str, str]


def archive(scoped: ScopedStore, picked: Picked) -> Change:
    return apply(scoped, picked, lambda memory: lifecycle.archive(scoped.workspace, memory, PERSON))


def restore(scoped: ScopedStore, picked: Picked) -> Change:
    return apply(scoped, picked, lambda memory: lifecycle.restore(scoped.workspace, memory, PERSON))


def tag(scoped: ScopedStore, picked: Picked, tags: str) -> Change:
    """A list shows no whole text, so this vouches for none, and settles nothing in review."""
    added = checked_tags(tags)
    if not added:
        raise InvalidInput("No tag is given. Type one.")

    def add_tags(memory: Memory) -> None:
        wanted = Draft(tags=[*memory.tags, *added]).cleaned()[0].tags
        if wanted != memory.tags:
            scoped.workspace.change(memory, tags=wanted, updated=clock.now())

    return apply(scoped, picked, add_tags)


def move(destination: ScopedStore, picked: Picked) -> Change:
    """Into that project, or into global if it is none."""
    project = destination.home("project")["project"]

    def move_one(memory: Memory) -> None:
        if (memory.project, memory.branch) != (project, ""):
            lifecycle.move_to(destination, memory, PERSON, keep_source=False)

    return apply(destination, picked, move_one)


def apply(scoped: ScopedStore, picked: Picked, action: Callable[[Memory], object]) -> Change:
    """If one of them has changed or is refused, all stay as they were."""
    if not picked:
        raise InvalidInput("No memory is selected. Select some first.")
    workspace = scoped.workspace
    with workspace.writing():
        memories = [revisions.require(scoped.find(name), seen) for name, seen in picked.items()]
        with undo.recording(workspace, memories) as change:
            for memory in memories:
                action(memory)
    return change
