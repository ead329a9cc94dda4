"""A session may use a value first, and only later say that it is a secret."""

from collections.abc import Collection
from dataclasses import replace

from khipu.files import guarded, layout, note
from khipu.lessons import project_commands
from khipu.memory import Memory, digest
from khipu.operations import lessons
from khipu.operations.scoped_store import ScopedStore
from khipu.operations.workspace import Workspace
from khipu.secrets import repeats
from khipu.sessions.session import Session

_TEXTS = ("title", "body", "tags", "commands", "quote", "evidence", "receipt", "receipts")


def mask(scoped: ScopedStore, session: Session, values: Collection[str]) -> None:
    """In what has been kept of it so far: lessons, the model's writes, the project's commands."""
    workspace = scoped.workspace

    def without(text: str) -> str:
        return repeats.mask(text, values)

    with workspace.writing():
        saved = workspace.catalog.get_all(session.saved).values()
        # A note that the model has only tagged has no receipt, and its text is a person's own.
        written = {memory.id: memory for memory in saved if memory.receipt}
        waiting = {m.id: m for m in workspace.catalog.select(scoped.own_view("pending"))}
        for memory in (written | waiting).values():
            changes = {key: note.masked(getattr(memory, key), without) for key in _TEXTS}
            if (new := replace(memory, **changes)) != memory:
                workspace.change(memory, **changes | {"receipt": _reissued(new)})
                workspace.history.mask(memory.id, without)
                if new.title != memory.title:
                    _rename(workspace, new)
                workspace.live_index.scrub()
        with lessons.changing_ledger(scoped) as book:
            for command in book.keys(project_commands.COUNTED):
                if without(command) != command:
                    book.clear(project_commands.COUNTED, command)


def _rename(workspace: Workspace, memory: Memory) -> None:
    """A note's file is named after its first title."""
    path = layout.free_path(workspace.root, memory.project, memory.title, memory.id)
    guarded.move(memory.path, workspace.root / path)
    workspace.live_index.changed([workspace.relative(memory.path), path])


def _reissued(memory: Memory) -> dict[str, str]:
    """A receipt names its text, or the memory would pass for one that a person has edited."""
    return memory.receipt | ({"body": digest(memory.body)} if "body" in memory.receipt else {})
