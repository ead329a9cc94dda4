"""An action names the revision that its author saw, and is refused if that has changed."""

from khipu.errors import EditConflict
from khipu.memory import Memory, digest
from khipu.operations.workspace import Workspace


class Outdated(EditConflict):
    def __init__(self, memory: Memory, revision: str) -> None:
        super().__init__(
            f"{memory.id} has changed since revision {revision[:40]}. Read it again, then retry."
        )
        #: As it is now, and the revision that was seen.
        self.memory, self.revision = memory, revision


def stamp(memory: Memory) -> str:
    """Its revision, and then what else decides what an action does: its status and its place."""
    standing = (memory.status, memory.project, memory.branch, memory.replaces)
    return f"{memory.revision}.{digest(repr(standing))}"


def require(memory: Memory, seen: str | None) -> Memory:
    """`seen` is a revision or a stamp."""
    revision, is_stamp, _ = (seen or "").partition(".")
    if seen and revision != memory.revision:
        raise Outdated(memory, revision)
    if is_stamp and seen != stamp(memory):
        raise EditConflict(f"{memory.id} has been moved or settled since. Nothing was changed.")
    return memory


def as_seen(workspace: Workspace, outdated: Outdated) -> Memory | None:
    """None where only an editor ever had that text, so that the history lacks it."""
    kept = (version.memory for version in workspace.history.versions(outdated.memory.id))
    return next((memory for memory in kept if memory.revision == outdated.revision), None)
