"""The one way in which text leaves the store."""

from khipu.files import guarded, layout
from khipu.memory import Memory
from khipu.operations.drafts import Author
from khipu.operations.permissions import Action
from khipu.operations.workspace import Workspace
from khipu.search import terms
from khipu.trust import session_log


def purge_memory(workspace: Workspace, memory: Memory, author: Author) -> list[str]:
    """Destroy the note, its history, its uses, and what the index and the receipts hold of it.

    Return what the person should know about copies that are out of reach.
    """
    author.require(workspace, Action.PURGE, memory)
    destroy(workspace, memory.id)
    if workspace.settings.sync_remote:
        return ["Git history, and other devices until they sync, may still hold the text."]
    return []


def destroy(workspace: Workspace, memory_id: str) -> None:
    """What a purge does, on the device where it is ordered and on those that it reaches."""
    with workspace.writing():
        texts = [version.memory for version in workspace.history.versions(memory_id)]
        if memory := workspace.catalog.get(memory_id):
            texts.append(memory)
            guarded.overwrite(memory.path, None)
        _clear_traces(workspace, memory_id, texts)


def _clear_traces(workspace: Workspace, memory_id: str, texts: list[Memory]) -> None:
    workspace.history.purge(memory_id)
    workspace.usage.forget(memory_id)
    layout.clear_scratch(workspace.root)
    workspace.live_index.expire()
    said = " ".join(f"{text.text} {' '.join(text.tags)} {text.evidence}" for text in texts)
    words = set(terms.analyse(said))
    shared = workspace.live_index.use(lambda index: index.frequencies(words))
    telling = {word for word in words - shared.keys() if len(word) > 1}
    bodies = {text.body for text in texts if text.body}

    def tells(text: str) -> bool:
        return not telling.isdisjoint(terms.analyse(text)) or any(body in text for body in bodies)

    session_log.scrub(workspace.root, tells)
    workspace.live_index.scrub()
    workspace.embeddings.prune()
