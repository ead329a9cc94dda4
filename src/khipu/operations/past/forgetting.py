"""Forgetting a session: its digest, its forks' copies of it, its live logs, and what it taught."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from khipu.errors import NotFound
from khipu.files import guarded
from khipu.memory import one_line
from khipu.operations import namesakes
from khipu.operations.drafts import Author
from khipu.operations.past import reading
from khipu.operations.past.unlearning import Unlearning
from khipu.operations.workspace import Workspace
from khipu.past import consent, digests, forks
from khipu.past.archive import Archive
from khipu.past.digests import Head
from khipu.past.entries import Entry
from khipu.past.index import PastIndex
from khipu.scope.location import Location
from khipu.search.catalog import EVERYTHING
from khipu.sessions import log
from khipu.sessions.session import qualified, unqualified

ALL = "all"
#: A host that names a session by its first prompt takes at least this much of it.
_TITLE_CHARS = 30
_UNCLEAR = "The session {} was forked from it, and stays: Khipu cannot tell how much it copied."
_ORIGIN = "It began where the session {} left off, which stays."
_SHARED = "The lesson {} stays, since other sessions met it too. It may quote this one."
_SAVED = "The memory {} was saved there, and stays."


@dataclass(frozen=True)
class Forgotten:
    sessions: list[str]
    #: The ids of the lessons that were met in one of them and in no other session.
    lessons: list[str]
    #: What stays and may hold some of it, a sentence for each.
    notes: list[str] = field(default_factory=list)


def forget(
    workspace: Workspace, name: str, author: Author, here: Location | None = None
) -> Forgotten:
    """One session, by its id or the start of it, or `all`. Of two with one id, that of `here`.

    The digest goes last, so that after an interruption the session can still be named.
    """
    author.must_be_person("forget past sessions")
    root, everything = workspace.root, name.strip().lower() == ALL
    with workspace.writing(), Archive(root) as archive:
        known = [session.head for session in archive.read(PastIndex.sessions)]
        heads = known if everything else [_one(workspace, name.strip(), known, here)]
        if everything:
            consent.withdraw(root)
        doomed = {head: _entries(archive, head) for head in heads}
        forked = [] if everything else _forks(archive, heads[0], known)
        unlearning = Unlearning(workspace)
        for head, entries in doomed.items():
            has_namesake = not everything and _has_namesake(archive, head, known)
            unlearning.add(head, entries, only_its_project=has_namesake)
        for fork in forked:
            unlearning.add_fork(fork.head, fork.kept, [*doomed[heads[0]], *fork.copies])
        taught, shared = unlearning.carry_out()
        if everything:
            log.delete(root, None)
            namesakes.forget_all(root)
        else:
            log.delete(root, _logs(archive, heads[0], doomed[heads[0]]))
        archive.change(lambda index: _erase(archive, index, heads, known))
        for damaged in digests.all_files(root) if everything else ():  # its head names no session
            guarded.overwrite(damaged, None)
    sessions = [head.session for head in heads]
    notes = [_UNCLEAR.format(fork.head.name) for fork in forked if fork.is_unclear]
    if not everything and any(other.session == heads[0].origin for other in known):
        notes.append(_ORIGIN.format(heads[0].origin))
    notes += [_SHARED.format(lesson) for lesson in shared]
    notes += [_SAVED.format(memory) for memory in _saved_in(workspace, set(sessions))]
    return Forgotten(sessions, taught, notes)


@dataclass(frozen=True)
class _Fork:
    head: Head
    kept: list[Entry]
    copies: list[Entry]
    is_unclear: bool


def _forks(archive: Archive, head: Head, known: Sequence[Head]) -> list[_Fork]:
    """A fork's digest holds a copy only where its origin's did not when it was read."""
    original, found = _entries(archive, head), []
    named = [e.text for e in original if e.kind == "title"]
    named += [e.text for e in original if e.kind == "person"][:1]
    family = forks.descendants(head.session, known)
    for fork in (other for other in known if other.session in family):
        entries = _entries(archive, fork)
        ids = {entry.id for entry in entries if entry.origin == head.session}
        ids |= {entry.id for entry in forks.opening_shared(original, entries)}
        titles = [one_line(text)[:_TITLE_CHARS] for text in named]
        ids |= {
            e.id
            for e in entries
            if e.kind == "title" and (not original or any(title in e.text for title in titles))
        }
        kept, copies = ([e for e in entries if (e.id in ids) is goes] for goes in (False, True))
        is_unclear = not original and all(copy.kind == "title" for copy in copies)
        found.append(_Fork(fork, kept, copies, is_unclear))
    return found


def _erase(archive: Archive, index: PastIndex, heads: list[Head], known: list[Head]) -> None:
    """It reads the digests again, since a `learn` may have added to them meanwhile."""
    forked = _forks(archive, heads[0], known) if len(heads) == 1 else []
    copies = [entry.id for fork in forked for entry in fork.copies]
    copies += [forks.place_of(fork.head, entry) for fork in forked for entry in fork.copies]
    archive.left_out.add_sessions(
        {head: [entry.id for entry in _entries(archive, head)] + copies for head in heads}
    )
    changed = {fork.head: fork.kept for fork in forked if fork.copies}
    archive.rewrite(index, changed | {head: [] for head in heads})


def _one(workspace: Workspace, name: str, known: Sequence[Head], here: Location | None) -> Head:
    """It may have no digest: it is not learned yet, or only its forks are."""
    session = unqualified(name)
    live = namesakes.places(workspace.root, session).values()
    meant = [p for p in live if qualified(session, p.key) == name]
    meant = meant or [p for p in live if name == session and here and p.key == here.key]
    try:
        return reading.find(
            workspace, qualified(session, meant[0].key) if meant else name, here
        ).head
    except NotFound:
        origins = {head.origin for head in known} - {""}
        if not (meant or name in origins or log.SessionLog(workspace.root, name).exists()):
            raise
    unread = Head(session, "", "", "", "", "")
    if not meant:
        return unread
    alias = qualified(session, meant[0].key)
    return replace(unread, directory=str(meant[0].directory), key=meant[0].key, alias=alias)


def _has_namesake(archive: Archive, head: Head, known: Sequence[Head]) -> bool:
    learned = any(other.session == head.session and other != head for other in known)
    return learned or bool(namesakes.places(archive.root, head.session))


def _logs(archive: Archive, head: Head, entries: Sequence[Entry]) -> list[str]:
    """The names of its live logs and its subagents'."""
    tops = namesakes.logs_of(archive.root, head.session, head.directory, head.place)
    subagents = {entry.subagent for entry in entries} - {""}
    return [*tops, *(name.replace(head.session, top, 1) for top in tops for name in subagents)]


def _entries(archive: Archive, head: Head) -> list[Entry]:
    file = digests.file_of(archive.root, head.name)
    return list(digests.entries(file)) if file.exists() else []


def _saved_in(workspace: Workspace, sessions: set[str]) -> list[str]:
    memories = workspace.catalog.select(EVERYTHING)
    return [m.id for m in memories if m.receipt.get("session", "").partition("/")[0] in sessions]
