"""Writing to the team's folder. Khipu never commits, so it keeps the texts that it overwrites."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from khipu import secrets
from khipu.errors import EditConflict, InvalidInput, Refused
from khipu.files import layout, team_folder
from khipu.files.history import Version
from khipu.memory import DEVICE_PREFIX, STATUSES, Memory, digest
from khipu.operations import planning, revisions
from khipu.operations.drafts import Author, Draft, Saved
from khipu.operations.permissions import Action
from khipu.operations.scoped_store import ScopedStore
from khipu.privacy import guard


def save(
    scoped: ScopedStore,
    draft: Draft,
    author: Author,
    target: Memory | None,
    if_revision: str | None,
) -> Saved:
    """Over `target`, else over the team's note with this title or this text, else anew."""
    author.require(scoped.workspace, Action.SHARE, target)
    draft, secrets_found = draft.cleaned()
    if secrets_found:
        raise holds_secret(secrets_found)
    if draft.hold or draft.supersedes:
        raise InvalidInput(
            "A team note holds no call and replaces no memory. Save that in the scope project."
        )
    if draft.body is None and target is None:
        raise InvalidInput("The body is blank. Give the text to remember.")
    new = planning.with_draft(draft, Memory("", "", "", title_from="body"))
    with writing(scoped):
        if target:
            target = scoped.find(target.id)
            revisions.require(target, if_revision)
        target = target or counterpart(scoped, new)
        return put(scoped, planning.with_draft(draft, target) if target else new, target)


@contextmanager
def writing(scoped: ScopedStore) -> Iterator[None]:
    """From finding a note's counterpart to writing it, no other process changes the notes."""
    _folder(scoped)  # before the lock, which would create the store
    with scoped.workspace.writing():
        scoped.workspace.live_index.expire()
        yield


def counterpart(scoped: ScopedStore, memory: Memory) -> Memory | None:
    catalog, view = scoped.workspace.catalog, scoped.team_view(*STATUSES)
    if not view.team:  # the guard may start git, and there is no note to find
        return None
    memory = guard.note_for_team(memory, scoped.location.root)
    if memory.title_from:
        return next(iter(catalog.with_body(memory.body, view)), None)
    return next(iter(catalog.titled(memory.title, view)), None)


def copy_of(scoped: ScopedStore, memory: Memory) -> Memory | None:
    """The note that sharing this memory would rewrite."""
    found = (counterpart(scoped, text) for text in _versions(scoped, memory))
    return next(filter(None, found), None)


def was_shared(scoped: ScopedStore, memory: Memory, note: Memory) -> bool:
    """Whether the note says just what the memory says, or once said."""
    plain = (replace(text, hold=False) for text in _versions(scoped, memory))
    return any(
        guard.note_for_team(text, scoped.location.root).revision == note.revision for text in plain
    )


def overwritten(scoped: ScopedStore, note: Memory) -> list[Version]:
    """The texts of this note that Khipu has written over, oldest first."""
    return scoped.workspace.history.versions(_history_id(note))


def put(
    scoped: ScopedStore, wanted: Memory, target: Memory | None, *, source: Memory | None = None
) -> Saved:
    """The file's name follows from its text, so that notes from two branches never collide.

    `source` is the memory that is being shared.
    """
    folder, wanted = _folder(scoped), guard.note_for_team(wanted, scoped.location.root)
    name = f"{layout.slug(wanted.title, 40)}-{digest(team_folder.render(wanted))[:6]}.md"
    path = target.path if target else folder / name
    old = team_folder.read(str(path))[0] if target else None
    if target and old and team_folder.parse(old, str(path), 0).memory.revision != target.revision:
        raise EditConflict(f"{path} has just been changed. Read it and try again.")
    if target and (target.revision, target.source) == (wanted.revision, wanted.source):
        return Saved(target, "unchanged")
    data = team_folder.render(wanted, old)
    if found := secrets.kinds_found(data.decode()):
        raise holds_secret(found)
    team_folder.parse(data, str(path), 0)  # refuses what a teammate could not read
    if not target:
        _create(folder, path, data)
    else:
        _keep(scoped, target, old or b"", source)
        team_folder.write(path, data, expected=old)
    scoped.workspace.live_index.expire()
    written = team_folder.parse(data, str(path), path.stat().st_mtime).memory
    return Saved(written, "updated" if target else "created")


def problems(scoped: ScopedStore) -> list[str]:
    """Each note that is skipped, and why."""
    folder = scoped.location.root / team_folder.NAME
    is_read = bool(scoped.view().team)
    by_path = scoped.workspace.catalog.problems_by_path(of_teams=True) if is_read else {}
    ours = [found for path, found in by_path.items() if Path(path).is_relative_to(folder)]
    return [*(problem for found in ours for problem in found), *team_folder.unread(folder)]


def holds_secret(kinds: list[str]) -> Refused:
    return Refused(
        f"Nothing was shared: the text holds a secret ({', '.join(kinds)}). "
        "Say where the secret is kept instead."
    )


def _versions(scoped: ScopedStore, memory: Memory) -> list[Memory]:
    """The newest first."""
    return [memory, *(v.memory for v in reversed(scoped.workspace.history.versions(memory.id)))]


def _keep(scoped: ScopedStore, note: Memory, data: bytes, source: Memory | None) -> None:
    """A text that the person's own memory has gets no second copy, which a purge would miss."""
    workspace = scoped.workspace
    own = [source] if source else workspace.catalog.with_body(note.body, scoped.own_view(*STATUSES))
    if not any(was_shared(scoped, memory, note) for memory in own):
        workspace.history.record(_history_id(note), "", data, title=note.title)


def _history_id(note: Memory) -> str:
    """It stays on this device. A note's own id is the same in every checkout."""
    return f"{DEVICE_PREFIX}{digest(str(note.path))}"


def _folder(scoped: ScopedStore) -> Path:
    location = scoped.location
    folder = location.root / team_folder.NAME
    if not location.is_project:
        raise InvalidInput(f"{location.directory} is no project. Run this in the team's checkout.")
    if not team_folder.is_usable(folder, scoped.workspace.root) or folder.is_file():
        raise InvalidInput(f"{folder} is a link, a file or a store. Move it away, and try again.")
    return folder


def _create(folder: Path, path: Path, data: bytes) -> None:
    if not team_folder.scan(folder).has_room_for(len(data)):
        raise InvalidInput(f"{folder} is at the limit of 2,000 notes or 4 MiB. Delete some.")
    if os.path.lexists(path):
        raise EditConflict(f"{path} is in the way. Rename or delete it.")
    team_folder.write(path, data, expected=None)
