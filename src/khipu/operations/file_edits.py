"""An agent that writes a note's file does not pass for a person with an editor."""

import os
from dataclasses import replace
from pathlib import Path

from khipu import clock
from khipu.files import guarded, layout, note
from khipu.memory import Memory, digest
from khipu.operations import candidates
from khipu.operations.scoped_store import ScopedStore
from khipu.operations.workspace import Workspace
from khipu.reasons import Cause, Reason
from khipu.sessions import announced
from khipu.sessions.calls import ToolCall
from khipu.sessions.shell import paths

_MAX_NOTES = 20


def notes_named(root: Path, call: ToolCall) -> list[str]:
    """The store's notes that the call may write, by their relative paths."""
    named = call.subject.split("\n") if call.category == "file" else []
    for command in call.commands:
        words = (command.stdout, *(() if command.only_looks else command.words[1:]))
        if command.program != "khipu":
            named += [paths.joined(command.directory, _from_home(word)) for word in words]
    found = []
    for name in (name for name in named if name[-3:].lower() == ".md" and name.isprintable()):
        start = call.directory or os.curdir
        spelled = os.path.abspath(paths.joined(start, _from_home(name)))  # a note may be a link
        for path, top in ((spelled, root), (paths.real(start, spelled), os.path.realpath(root))):
            if Path(path).is_relative_to(top):
                found.append(Path(path).relative_to(top).as_posix())
    return list(filter(layout.is_note, dict.fromkeys(found)))[:_MAX_NOTES]


def before(workspace: Workspace, session: str, call: ToolCall, notes: list[str]) -> None:
    """Each note's present text goes into its history, since an editor may have written it."""
    ids = {}
    with workspace.writing():
        for relative in notes:
            if found := _read(workspace, relative):
                memory, data = found
                workspace.history.record(memory.id, memory.project, data, title=memory.title)
                ids[digest(relative)] = memory.id
    announced.keep(workspace.root, session, call, "notes", ids)


def after(scoped: ScopedStore, session: str, call: ToolCall, notes: list[str]) -> list[Reason]:
    """The agent's text becomes unchecked. A checked one comes back, and the agent's then waits."""
    workspace = scoped.workspace
    ids = announced.take(workspace.root, session, call, "notes")
    if call.category == "file":
        is_its_doing = call.edits and call.outcome == "succeeded"
    else:  # only a change since its request can be a command's
        is_its_doing = isinstance(ids, dict)
    if not is_its_doing:
        return []
    known = ids if isinstance(ids, dict) else {}
    with workspace.writing():
        settled = [_settle(scoped, path, str(known.get(digest(path), ""))) for path in notes]
    return list(filter(None, settled))


def _settle(scoped: ScopedStore, relative: str, old_id: str) -> Reason | None:
    workspace, file = scoped.workspace, scoped.workspace.root / relative
    new, data = _read(workspace, relative) or (None, None)
    old_id = old_id or (new.id if new else "")
    old = workspace.history.newest(old_id) if old_id else None
    if new and old and _standing(new) == _standing(old):
        return None
    workspace.live_index.expire()
    elsewhere = old and (moved := workspace.catalog.get(old.id)) and moved.path != file
    if old and old.trust != "claimed" and not elsewhere:
        kept = max(workspace.history.folder(old.id).glob("*.md"))
        guarded.write(file, guarded.read(kept) or b"", expected=guarded.read(file))
        workspace.live_index.changed([relative])
        if new and new.project != old.project and (back := workspace.catalog.get(old.id)):
            workspace.change(back, project=old.project)
        if new and new.revision != old.revision:
            waiting = Reason(Cause.FILE_EDITED, old.id).stored
            candidates.propose(scoped, replace(_unchecked(new), waiting=waiting, replaces=old.id))
        return Reason(Cause.FILE_RESTORED, old.id)
    if not (new and data):
        return None
    marked = _unchecked(new)
    if old and old.waiting:  # a candidate does not accept itself
        marked = replace(marked, status=old.status, waiting=old.waiting, replaces=old.replaces)
    guarded.write(file, note.rewrite(data, new, marked), expected=data)
    workspace.live_index.changed([relative])
    return Reason(Cause.FILE_UNCHECKED, new.id)


def _standing(memory: Memory) -> tuple[str, ...]:
    """All that decides where a text is served, and as whose."""
    return (memory.revision, memory.status, memory.trust, memory.project, memory.branch)


def _unchecked(memory: Memory) -> Memory:
    return replace(
        memory,
        kind="fact" if memory.kind == "rule" else memory.kind,
        hold=False,
        trust="claimed",
        receipt={"body": digest(memory.body)},
        evidence="",
        quote=None,
        imported="",
        instead_of="",
    )


def _read(workspace: Workspace, relative: str) -> tuple[Memory, bytes] | None:
    data = guarded.read(workspace.root / relative, note.MAX_FILE_BYTES)
    if not data or not data.strip():
        return None
    return note.parse(data, workspace.root, relative, clock.seconds()).memory, data


def _from_home(word: str) -> str:
    for start in ("$HOME/", "${HOME}/"):
        word = f"~/{word.removeprefix(start)}" if word.startswith(start) else word
    return os.path.expanduser(word)
