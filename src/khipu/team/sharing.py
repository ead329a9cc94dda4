"""Gives the team a copy of a memory or a lesson, with nothing that is private."""

from dataclasses import replace

from khipu import secrets
from khipu.errors import InvalidInput
from khipu.files import guarded, team_folder
from khipu.memory import Memory
from khipu.operations import team_notes
from khipu.operations.drafts import Author, Saved
from khipu.operations.permissions import Action
from khipu.operations.scoped_store import ScopedStore


def share(scoped: ScopedStore, memory: Memory, author: Author) -> Saved:
    """The person keeps their own. Sharing it again after an edit updates the team's copy."""
    author.require(scoped.workspace, Action.SHARE)
    if memory.is_teams:
        raise InvalidInput(f"{memory.id} is the team's already. Commit {memory.path}.")
    if memory.status != "active" and not memory.is_lesson:
        step = "accept" if memory.status == "pending" else "restore"
        raise InvalidInput(f"{memory.id} is {memory.status}. Run `khipu {step} {memory.id}` first.")
    copy = Memory("", body=memory.body, **{key: getattr(memory, key) for key in team_folder.KEYS})
    copy = replace(copy, source=team_folder.shared_source(memory))
    if memory.scope == "device":
        copy = replace(copy, body=copy.body.replace("on this machine", "on a teammate's machine"))
    _refuse_secrets(memory, copy)
    with team_notes.writing(scoped):
        target = team_notes.counterpart(scoped, copy) or team_notes.copy_of(scoped, memory)
        return team_notes.put(scoped, copy, target, source=memory)


def _refuse_secrets(memory: Memory, copy: Memory) -> None:
    """Memories are masked as they are read, so a mask shows where the text has or had one."""
    if secrets.MASK in team_folder.render(copy).decode():
        written = (guarded.read(memory.path) or b"").decode("utf-8", "replace")
        raise team_notes.holds_secret(secrets.kinds_found(written) or ["masked when it was saved"])
