"""An action names the revision that its author saw, and is refused if that has changed."""

from khipu.errors import EditConflict
from khipu.memory import Memory
from khipu.operations.workspace import Workspace


class Outdated(EditConflict):
    def __init__(self, memory: Memory, revision: str) -> None:
        super().__init__(
            f"{memory.id} has changed since revision {revision[:40]}. Read it again, then retry."
        )
        #: As it is now, and the revision that was seen.
        self.memory, self.revision = memory, revision


def require(memory: Memory, revision: str | None) -> Memory:
    if revision and revision != memory.revision:
        raise Outdated(memory, revision)
    return memory


def as_seen(workspace: Workspace, outdated: Outdated) -> Memory | None:
    """None where only an editor ever had that text, so that the history lacks it."""
    kept = (version.memory for version in workspace.history.versions(outdated.memory.id))
    return next((memory for memory in kept if memory.revision == outdated.revision), None)
