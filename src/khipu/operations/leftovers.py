"""What still holds a purged memory's text, and is not a purge's to destroy."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from khipu.errors import KhipuError
from khipu.files import guarded, layout, team_folder
from khipu.memory import STATUSES, Memory
from khipu.operations import team_notes
from khipu.operations.scoped_store import ScopedStore
from khipu.operations.workspace import Workspace
from khipu.past import digests
from khipu.past.repeats import Repeats
from khipu.search.catalog import EVERYTHING
from khipu.search.index import View

_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_MAX_READ_BYTES = 4 * 1024 * 1024


def in_store(workspace: Workspace, texts: Sequence[Memory], repeats: Repeats) -> list[str]:
    """A sentence for each, once the memory itself is gone."""
    catalog, root = workspace.catalog, workspace.root
    twins = [m for body in {t.body for t in texts} for m in catalog.with_body(body, EVERYTHING)]
    notes = [f"{m.id} ({m.path}) is another memory with the same text, and stays." for m in twins]
    for name in sorted({text.id for text in texts}):
        waiting = catalog.replacing(name, View(statuses=("pending",)))
        notes += [f"{m.id} was to replace it, and still waits in `khipu review`." for m in waiting]
    if files := [file for file in _files(root) if _holds(file, repeats)]:
        by_path = {memory.path: memory.id for memory in catalog.select(EVERYTHING)}
        by_history = {workspace.history.folder(name): name for name in by_path.values()}
        holders = {by_path.get(f) or by_history.get(f.parent): f for f in reversed(files)}
        for name in sorted(filter(None, holders.keys() - {twin.id for twin in twins})):
            notes.append(f"{name} repeats it, now or in its history, and stays: {holders[name]}.")
        strays = [file for file in files if file not in by_path and file.parent not in by_history]
        notes += [f"{file} still holds the text." for file in strays]
    if (repository := root / layout.LOCAL / layout.SYNC_REPOSITORY).exists():
        notes.append(f"The history of the sync repository, {repository}, may still hold the text.")
    return notes


def in_checkout(scoped: ScopedStore, texts: Sequence[Memory], repeats: Repeats) -> list[str]:
    """The team's notes and the agents' instructions."""
    root = scoped.location.root
    if not scoped.location.is_project:
        return []
    copies = {copy.path: copy for t in texts if (copy := team_notes.counterpart(scoped, t))}
    shared = scoped.workspace.catalog.select(scoped.team_view(*STATUSES))
    copies |= {note.path: note for note in shared if repeats.are_in(note.text)}
    bodies = {text.body for text in (*texts, *copies.values())}
    instructions = [root / name for name in _INSTRUCTION_FILES]
    return [
        *(f"The team's copy, {path}, stays." for path in sorted(copies)),
        *(
            f"{file} still holds the text."
            for file in instructions
            if _holds(file, repeats, bodies)
        ),
    ]


def _files(root: Path) -> Iterator[Path]:
    skipped = (layout.LOCAL, layout.USAGE, layout.PURGED, digests.FOLDER, ".git", team_folder.NAME)
    seen = set[str]()
    for folder, below, names in os.walk(root, followlinks=True):
        is_new = (real := os.path.realpath(folder)) not in seen
        seen.add(real)
        below[:] = sorted(name for name in below if is_new and name not in skipped)
        yield from (Path(folder, name) for name in sorted(names) if is_new)


def _holds(file: Path, repeats: Repeats, items: set[str] | None = None) -> bool:
    """`items` count however short they are, where one is a line or an item of a list."""
    with suppress(KhipuError):  # the purge is done, and must not look failed
        text = (guarded.read(file, _MAX_READ_BYTES) or b"").decode("utf-8", "replace")
        listed = {line.strip(" -*") for line in text.splitlines()} if items else set()
        return bool(items and items & listed) or repeats.are_in(text)
    return False
