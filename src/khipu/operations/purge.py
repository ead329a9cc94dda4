"""The one way in which text leaves the store."""

from dataclasses import dataclass

from khipu.files import guarded, layout
from khipu.memory import Memory, one_line
from khipu.operations import candidates, identity, leftovers
from khipu.operations.drafts import Author
from khipu.operations.past.purging import Extent, Traces
from khipu.operations.permissions import Action
from khipu.operations.scoped_store import ScopedStore
from khipu.operations.workspace import Workspace


@dataclass(frozen=True)
class Plan:
    """What a purge destroys along with the memory."""

    versions: int
    #: The candidates that were new texts for it, and are settled.
    drafts: list[Memory]
    sessions: Extent

    def sentences(self) -> list[str]:
        found, said = self.sessions, [f"Versions of it that go: {self.versions}."]
        if self.drafts:
            listed = ", ".join(f"{draft.id} ({one_line(draft.title, 40)})" for draft in self.drafts)
            said.append(f"Its settled replacements go too: {listed}.")
        if found.passages:
            said.append(
                f"Passages that repeat it go too: {found.passages}, "
                f"in digests ({found.digests}) and live logs ({found.logs})."
            )
        else:
            said.append("No session repeats it.")
        if found.commands:
            said.append(f"Known commands that repeat it go too: {found.commands}.")
        return [*said, "Talk that only mentions its subject stays."]


def plan(workspace: Workspace, memory: Memory) -> Plan:
    """For the question that comes first. Nothing changes."""
    drafts, texts = _doomed(workspace, memory.id)
    versions = max(1, len(workspace.history.moments(memory.id)))
    return Plan(versions, drafts, Traces(workspace, texts).extent())


def purge_memory(
    workspace: Workspace, memory: Memory, author: Author, scoped: ScopedStore | None = None
) -> list[str]:
    """Destroy what `plan` lists. Return what the person should know about copies that stay.

    Those in the checkout of `scoped` are named too.
    """
    author.require(workspace, Action.PURGE, memory)
    with workspace.writing():
        texts = _doomed(workspace, memory.id)[1]
        notes = destroy(workspace, memory.id)
    if scoped:
        notes += leftovers.in_checkout(scoped, texts, Traces(workspace, texts).repeats)
    if workspace.settings.sync_remote:
        notes.append("Git history, and other devices until they sync, may still hold the text.")
    return notes


def destroy(workspace: Workspace, memory_id: str, stamps: set[str] | None = None) -> list[str]:
    """What a purge does, on the device where it is ordered and on those that it reaches.

    There the mark gets the `stamps` that came with it, so that every device has the same.
    The note goes after its traces, so that a second try can finish the first.
    """
    with workspace.writing():
        workspace.live_index.expire()
        drafts, texts = _doomed(workspace, memory_id)
        names, traces, notes = [draft.id for draft in drafts], Traces(workspace, texts), []
        if changed := traces.clear():
            notes.append(
                f"Its words are gone from the digests of past sessions ({changed}). "
                "The hosts' own transcripts still hold them."
            )
        for copy, original in workspace.catalog.copies():
            if {copy.id, original.id} & {memory_id, *names}:  # else one would take the other's id
                identity.separate(workspace, copy, original)
        notes += [said for name in names for said in _erase(workspace, name, None)]
        notes += _erase(workspace, memory_id, stamps)
        traces.clear_logs()  # a hook may have served it meanwhile
        _clear_indexes(workspace)
        return notes + leftovers.in_store(workspace, texts, traces.repeats)


def unlearn(workspace: Workspace, taught: list[Memory]) -> None:
    """Destroy lessons without a mark, so that another session may teach them again.

    A note goes after its history and the traces always go, so a second try finishes the first.
    """
    for lesson in taught:
        workspace.history.erase(lesson.id)
        workspace.usage.forget(lesson.id)
        guarded.overwrite(lesson.path, None)
    _clear_indexes(workspace)


def _doomed(workspace: Workspace, memory_id: str) -> tuple[list[Memory], list[Memory]]:
    """Its settled drafts, and every version of it and of them."""
    texts = _texts_of(workspace, memory_id)
    drafts = candidates.settled_drafts(workspace, memory_id, {text.body for text in texts})
    return drafts, texts + [text for draft in drafts for text in _texts_of(workspace, draft.id)]


def _texts_of(workspace: Workspace, memory_id: str) -> list[Memory]:
    kept = [version.memory for version in workspace.history.versions(memory_id)]
    return [*kept, *workspace.catalog.get_all([memory_id]).values()]


def _erase(workspace: Workspace, memory_id: str, stamps: set[str] | None) -> list[str]:
    """Of a link only the link goes: the file that it leads to may serve something else."""
    memory, notes = workspace.catalog.get(memory_id), []
    if stamps is None:
        stamps = identity.stamps(workspace, memory_id, memory)
    if memory:
        if memory.path.is_symlink():
            notes.append(f"Its note was a link. {memory.path.resolve()} still holds the text.")
        guarded.overwrite(memory.path, None)
    workspace.history.purge(memory_id, stamps)
    workspace.usage.forget(memory_id)
    return notes


def _clear_indexes(workspace: Workspace) -> None:
    layout.clear_scratch(workspace.root)
    workspace.live_index.expire()
    workspace.live_index.scrub()
    workspace.embeddings.prune()
