"""The one way in which text leaves the store."""

from khipu.files import guarded, layout
from khipu.memory import Memory, fold
from khipu.operations import identity, lessons
from khipu.operations.drafts import Author
from khipu.operations.past import purging
from khipu.operations.permissions import Action
from khipu.operations.workspace import Workspace
from khipu.search import terms
from khipu.search.catalog import EVERYTHING
from khipu.search.index import View
from khipu.sessions import log as session_log


def purge_memory(workspace: Workspace, memory: Memory, author: Author) -> list[str]:
    """Destroy the note, its history, its uses, and what the index and the receipts hold of it.

    Return what the person should know about copies that are out of reach.
    """
    author.require(workspace, Action.PURGE, memory)
    notes = destroy(workspace, memory.id)
    if workspace.settings.sync_remote:
        notes.append("Git history, and other devices until they sync, may still hold the text.")
    return notes


def destroy(workspace: Workspace, memory_id: str, stamps: set[str] | None = None) -> list[str]:
    """What a purge does, on the device where it is ordered and on those that it reaches.

    There the mark gets the `stamps` that came with it, so that every device has the same.
    """
    with workspace.writing():
        workspace.live_index.expire()
        texts = _texts_of(workspace, memory_id)
        drafts = [draft.id for draft in _settled_drafts(workspace, memory_id, texts)]
        texts += [text for name in drafts for text in _texts_of(workspace, name)]
        for copy, original in workspace.catalog.copies():
            if {copy.id, original.id} & {memory_id, *drafts}:  # else one would take the other's id
                identity.separate(workspace, copy, original)
        notes = [said for name in drafts for said in _erase(workspace, name, None)]
        notes += _erase(workspace, memory_id, stamps)
        notes += _clear_traces(workspace, texts)
        return notes + _other_holders(workspace, memory_id, texts)


def unlearn(workspace: Workspace, taught: list[Memory]) -> None:
    """Destroy lessons without a mark, so that another session may teach them again.

    A note goes after its history and the traces always go, so a second try finishes the first.
    """
    for lesson in taught:
        workspace.history.erase(lesson.id)
        workspace.usage.forget(lesson.id)
        guarded.overwrite(lesson.path, None)
    layout.clear_scratch(workspace.root)
    workspace.live_index.expire()
    workspace.live_index.scrub()
    workspace.embeddings.prune()


def _texts_of(workspace: Workspace, memory_id: str) -> list[Memory]:
    kept = [version.memory for version in workspace.history.versions(memory_id)]
    return [*kept, *workspace.catalog.get_all([memory_id]).values()]


def _settled_drafts(workspace: Workspace, memory_id: str, texts: list[Memory]) -> list[Memory]:
    """Candidates that were new texts for this memory, and are accepted or discarded."""
    titles, bodies = {fold(text.title) for text in texts}, {text.body for text in texts}
    archived = workspace.catalog.replacing(memory_id, View(statuses=("archived",)))
    return [m for m in archived if m.waiting and (fold(m.title) in titles or m.body in bodies)]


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


def _other_holders(workspace: Workspace, memory_id: str, texts: list[Memory]) -> list[str]:
    catalog = workspace.catalog
    twins = [m for body in {t.body for t in texts} for m in catalog.with_body(body, EVERYTHING)]
    waiting = catalog.replacing(memory_id, View(statuses=("pending",)))
    return [
        *(f"{m.id} ({m.path}) is another memory with the same text, and stays." for m in twins),
        *(f"{m.id} was to replace it, and still waits in `khipu review`." for m in waiting),
    ]


def _clear_traces(workspace: Workspace, texts: list[Memory]) -> list[str]:
    layout.clear_scratch(workspace.root)
    workspace.live_index.expire()
    said = " ".join(f"{text.text} {' '.join(text.tags)} {text.evidence}" for text in texts)
    words = set(terms.analyse(said))
    shared = workspace.live_index.use(lambda index: index.frequencies(words))
    telling = {word for word in words - shared.keys() if len(word) > 1}
    bodies = {text.body for text in texts if text.body}

    def tells(text: str) -> bool:
        return not telling.isdisjoint(terms.analyse(text)) or any(body in text for body in bodies)

    notes = purging.clear(workspace, texts, telling)
    session_log.scrub(workspace.root, tells)
    lessons.scrub(workspace, tells)
    workspace.live_index.scrub()
    workspace.embeddings.prune()
    return notes
