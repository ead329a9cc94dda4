"""Gives a note an id of its own, before a purge or a sync can take it for another memory."""

import os
from dataclasses import replace

from khipu import clock
from khipu.files import guarded, note, purge_marks
from khipu.memory import Memory, derived_id
from khipu.operations.workspace import Workspace


def stamps(workspace: Workspace, memory_id: str, memory: Memory | None = None) -> set[str]:
    """Two notes with one id are one memory if they share a stamp."""
    memory = memory or workspace.history.newest(memory_id)
    return workspace.history.moments(memory_id) | purge_marks.birth_stamp(memory)


def separate(workspace: Workspace, copy: Memory, original: Memory) -> None:
    """Write into a copied file the id that it goes by."""
    if not os.path.samefile(copy.path, original.path):  # links to one file can hold but one id
        _write_id(workspace, copy, copy.id)


def renew(workspace: Workspace, memory_id: str, *, with_history: bool = True) -> None:
    """Move a note to a new id, since the old one is another memory's.

    The new id follows from the old and the text, so a step that was cut short can be repeated.
    """
    history, memory = workspace.history, workspace.catalog.get(memory_id)
    latest = memory or history.newest(memory_id)
    fresh = derived_id(f"{memory_id} renewed {latest and latest.body}")
    while history.was_purged(fresh) or workspace.catalog.get(fresh):
        fresh = derived_id(fresh)
    if with_history:
        history.hand_over(memory_id, fresh)
    if memory:
        _write_id(workspace, memory, fresh)


def _write_id(workspace: Workspace, memory: Memory, memory_id: str) -> None:
    path, data = workspace.relative(memory.path), guarded.read(memory.path)
    if data:
        now = note.parse(data, workspace.root, path, clock.to_seconds(memory.created)).memory
        rewritten = note.rewrite(data, now, replace(now, id=memory_id))
        guarded.write(memory.path, rewritten, expected=data)
        workspace.history.record(memory_id, memory.project, rewritten)
    workspace.live_index.changed([path])
