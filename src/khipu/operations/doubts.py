"""Marks the memories that the world contradicts, and clears the mark when it agrees again."""

from dataclasses import replace

from khipu import clock
from khipu.files.usage import Event
from khipu.memory import Memory, digest
from khipu.operations.scoped_store import ScopedStore
from khipu.sessions.calls import ToolCall


def after_call(scoped: ScopedStore, call: ToolCall) -> None:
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
            elif found and found != memory.doubted:
                events.append(event(memory, found))
    scoped.workspace.record(events)


def rechecked(scoped: ScopedStore, memories: list[Memory]) -> list[Memory]:
    """The same memories, with their doubts as the files that they cite now stand."""
    if not any("files" in memory.receipt for memory in memories):
        return memories
    from khipu.trust import staleness  # most reads have nothing to check, and need not load it

    current, events = [], []
    for memory in memories:
        doubt = memory.doubted
        watched = "files" in memory.receipt and staleness.watched_here(
            memory, scoped.location, scoped.projects
        )
        if watched and scoped.sees(memory):
            doubt = staleness.doubt_from_files(memory, scoped.location)
        if doubt != memory.doubted:
            events.append(event(memory, doubt or ""))
        current.append(replace(memory, doubted=doubt))
    scoped.workspace.record(events)
    return current


def event(memory: Memory, reason: str) -> Event:
    """An empty reason lifts the doubt."""
    return Event(memory.id, "doubt", clock.seconds(), reason=reason, body=digest(memory.body))
