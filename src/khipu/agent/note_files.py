"""A call that writes into the store's files, and what the model is told of it."""

from contextlib import suppress

from khipu.agent import frames
from khipu.errors import KhipuError
from khipu.operations.scoped_store import ScopedStore
from khipu.sessions.events import CallFinished, CallRequested, Event

_ADVICE = "Change memory with memory_write and memory_update, not through its files."


def follow(scoped: ScopedStore, session: str, event: Event) -> list[str]:
    if not isinstance(event, CallRequested | CallFinished):
        return []
    call, workspace = event.call, scoped.workspace
    if ".md" not in call.subject.lower():
        return []
    from khipu.operations import file_edits  # few calls name such a file

    with suppress(KhipuError):  # a file that is no note is served to nobody
        if not (notes := file_edits.notes_named(workspace.root, call)):
            return []
        if isinstance(event, CallRequested):
            file_edits.before(workspace, session, call, notes)
        elif done := file_edits.after(scoped, session, call, notes):
            footnotes = [*(reason.sentence for reason in done), _ADVICE]
            return [frames.frame("call", 0.0, [], footnotes)]
    return []
