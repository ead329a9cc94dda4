"""Marks the memories that the world contradicts, and clears the mark when it agrees again."""

from typing import TYPE_CHECKING

from khipu import clock
from khipu.files.usage import Event
from khipu.memory import Memory, digest
from khipu.operations.scoped_store import ScopedStore
from khipu.reasons import Reason

if TYPE_CHECKING:
    from khipu.sessions.calls import ToolCall


def after_call(scoped: ScopedStore, call: "ToolCall") -> None:
    if call.category != "shell" or call.outcome == "unknown":
        return
    words = {max(step.words, key=len) for step in call.steps[:10]}
    catalog = scoped.workspace.catalog
    watched = {m.id: m for word in words for m in catalog.with_command(word, scoped.view())}
    if not watched:
        return
    from khipu.trust import staleness

    events = []
    for memory in watched.values():
        if staleness.watched_here(memory, scoped.location, scoped.projects):
            found = staleness.after_call(memory, call, scoped.location)
            if found is True:
                events.append(Event(memory.id, "confirm", clock.seconds()))
            elif found and found != memory.doubt:
                events.append(event(memory, found))
    scoped.workspace.record(events)


def rechecked(scoped: ScopedStore, memories: list[Memory]) -> list[Memory]:
    """The same memories, with their doubts as the files that they cite now stand."""
    if not any("files" in memory.receipt for memory in memories):
        return memories
    from khipu.trust import staleness  # most reads have nothing to check, and need not load it

    current, events = [], []
    for memory in memories:
        doubt = memory.doubt
        watched = "files" in memory.receipt and staleness.watched_here(
            memory, scoped.location, scoped.projects
        )
        if watched and scoped.sees(memory):
            doubt = staleness.doubt_from_files(memory, scoped.location)
        if doubt != memory.doubt:
            events.append(event(memory, doubt))
        current.append(memory.with_doubt(doubt))
    scoped.workspace.record(events)
    return current


def event(memory: Memory, reason: Reason | None) -> Event:
    """No reason lifts the doubt."""
    stored = reason.stored if reason else ""
    return Event(memory.id, "doubt", clock.seconds(), reason=stored, body=digest(memory.body))
