"""What happens to a memory besides being written: archive, restore, roll back, promote."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from khipu import clock
from khipu.errors import InvalidInput, NotFound
from khipu.files.history import Version
from khipu.memory import Memory, fold, new_id
from khipu.operations.drafts import Author
from khipu.operations.permissions import Action
from khipu.operations.scoped_store import ScopedStore
from khipu.operations.workspace import Workspace
from khipu.scope import hidden
from khipu.search.index import View

SAID = (
    *("title", "title_from", "body", "kind", "tags", "importance", "related"),
    *("commands", "paths", "hold", "until"),
)
#: What a version says, with the trust that belongs to that text.
CONTENT = (*SAID, "trust", "evidence", "receipt", "quote")


def home_of(memory: Memory | None) -> dict[str, str]:
    return {name: getattr(memory, name, "") for name in ("project", "branch", "commit", "base")}


def content_of(memory: Memory) -> dict[str, Any]:
    return {name: getattr(memory, name) for name in CONTENT}


def archive(workspace: Workspace, memory: Memory, author: Author) -> Memory:
    author.require(workspace, Action.ARCHIVE, memory)
    return workspace.change(memory, status="archived")


def restore(workspace: Workspace, memory: Memory, author: Author) -> Memory:
    author.require(workspace, Action.RESTORE, memory)
    return _bring_back(workspace, memory)


def _bring_back(workspace: Workspace, memory: Memory) -> Memory:
    """A discarded candidate returns to the queue: restoring is no way around the gate."""
    if workspace.catalog.get(memory.id) is None:
        return workspace.create(memory)
    if memory.status != "archived":
        return memory
    return workspace.change(memory, status="pending" if memory.waiting else "active")


def find_even_if_deleted(scoped: ScopedStore, name: str) -> Memory:
    """A note whose file was deleted by hand still has its history."""
    try:
        return scoped.find(name)
    except NotFound:
        if kept := scoped.workspace.history.versions(name.strip()):
            hidden.require_visible(kept[-1].memory.project)
            return replace(kept[-1].memory, id=name.strip())
        for memory in scoped.workspace.history.latest(other_than=scoped.workspace.catalog.ids()):
            if fold(memory.title) == fold(name) and scoped.sees(memory):
                return memory
        raise


def versions(workspace: Workspace, memory: Memory) -> list[Version]:
    """Oldest first. The last is the present text, even if only an editor has written it."""
    kept = workspace.history.versions(memory.id)
    if kept and (kept[-1].memory.revision, kept[-1].memory.status) == (
        memory.revision,
        memory.status,
    ):
        return kept
    return [*kept, Version(len(kept) + 1, clock.now(), memory)]


def rollback(workspace: Workspace, memory: Memory, author: Author, to: int | None = None) -> Memory:
    """Return to a version, by default the last with another text or project. None is lost."""
    with workspace.writing():
        kept = versions(workspace, memory)
        if to is not None and not 1 <= to <= len(kept):
            raise NotFound(f"{memory.id} has versions 1 to {len(kept)}, not {to}. See its history.")
        earlier = [v for v in kept if v.memory.revision != memory.revision and not v.memory.waiting]
        earlier += [
            v
            for v in kept[-2:-1]
            if _only_moved(v.memory, memory) and v.memory.project != memory.project
        ]
        version = kept[to - 1] if to else earlier[-1] if earlier else None
        deleted = workspace.catalog.get(memory.id) is None
        if not version and memory.status != "archived" and not deleted:
            raise NotFound(f"{memory.id} has no earlier version. To withdraw it, archive it.")
        _check_rollback(workspace, memory, version.memory if version else memory, author)
        memory = _bring_back(workspace, memory)
        if version and _only_moved(version.memory, memory):
            return workspace.change(memory, **home_of(version.memory))
        if not version or version.memory.revision == memory.revision:
            return memory
        unflag(workspace, memory)
        changes = content_of(version.memory) | {"conflicts": [], "updated": clock.now()}
        return workspace.change(memory, **changes)


def _check_rollback(workspace: Workspace, now: Memory, then: Memory, author: Author) -> None:
    """Bringing back a rule that the person has since made a fact needs their word as well."""
    for state in (now, replace(then, id=now.id)):
        author.require(workspace, Action.ROLL_BACK, state)
    if then.hold != now.hold:
        author.require(workspace, Action.HOLD, now)
    if then.waiting and not now.waiting:
        author.require(workspace, Action.VOUCH, now)


def _only_moved(before: Memory, now: Memory) -> bool:
    return before.revision == now.revision and (before.project, before.branch) != (
        now.project,
        now.branch,
    )


def promote(scoped: ScopedStore, memory: Memory, author: Author) -> Memory:
    """Widen the scope: from a branch to its project, from a project to global."""
    if not memory.project:
        raise InvalidInput(f"{memory.id} is global already. There is no wider scope.")
    author.require(scoped.workspace, Action.MOVE, memory)
    return move(scoped.workspace, memory, memory.project if memory.branch else "")


def move_to(scoped: ScopedStore, memory: Memory, author: Author, *, keep_source: bool) -> Memory:
    """Move or copy a memory into the caller's own project, or into global if it has none."""
    project = scoped.home("project")["project"]
    if (project, "") == (memory.project, memory.branch):
        raise InvalidInput(f"{memory.id} is in that scope already. Name another.")
    author.require(scoped.workspace, Action.MOVE, memory)
    with scoped.workspace.writing():
        scoped.establish(project)
        if keep_source:
            return scoped.workspace.create(replace(memory, id=new_id(), project=project, branch=""))
        return move(scoped.workspace, memory, project)


def move(workspace: Workspace, memory: Memory, project: str) -> Memory:
    """Where the scope has another text under this title, both stay and are flagged."""
    with workspace.writing():
        home = home_of(None) | {"project": project}
        rivals = namesakes(workspace, replace(memory, project=project, branch=""), memory.conflicts)
        return workspace.change(memory, **home, conflicts=[*memory.conflicts, *rivals])


def namesakes(workspace: Workspace, memory: Memory, besides: Sequence[str] = ()) -> list[str]:
    """The ids of other texts under this title in its scope."""
    view = View((memory.project,), memory.branch, with_global=not memory.project)
    titled = [] if memory.title_from else workspace.catalog.titled(memory.title, view)
    known = (memory.id, *memory.distinct, *besides)
    return [
        m.id
        for m in titled
        if m.id not in known and m.body != memory.body and m.branch == memory.branch
    ]


def unflag(workspace: Workspace, memory: Memory, keep: Sequence[str] = ()) -> None:
    """Take this memory out of the `conflicts` of others."""
    for other in workspace.catalog.get_all([i for i in memory.conflicts if i not in keep]).values():
        workspace.change(other, conflicts=[i for i in other.conflicts if i != memory.id])
