"""An editor writes no history, so sync records its text before sending or replacing it."""

from khipu.files import guarded, layout
from khipu.memory import digest
from khipu.operations.workspace import Workspace
from khipu.sync.note_merge import Side
from khipu.sync.repository import Difference


def keep(workspace: Workspace, side: Side) -> bool:
    """Whether the text was new to its history."""
    if not side.memory or workspace.history.has(side.memory.id, side.memory.body):
        return False
    workspace.history.record(
        side.memory.id, side.memory.project, side.data, title=side.memory.title
    )
    return True


def keep_all(workspace: Workspace, changes: list[Difference]) -> bool:
    """Else each device that received the text would add a version of its own, out of order."""
    recorded = {fingerprint for _, fingerprint in versions_among(changes)}
    kept = False
    for path in (d.path for d in changes if d.new and layout.is_note(d.path)):
        data = guarded.read(workspace.root / path) if layout.can_exist(path) else None
        if data and digest(data)[:8] not in recorded:
            kept |= keep(workspace, Side.parse(workspace.root, path, data))
    return kept


def versions_among(changes: list[Difference]) -> set[tuple[str, str]]:
    """The folder and the fingerprint of each new history file."""
    return {
        (d.path.split("/")[1], d.path.split("-")[2][:8])
        for d in changes
        if d.new and d.path.startswith(layout.HISTORY) and d.path.count("-") > 1
    }
