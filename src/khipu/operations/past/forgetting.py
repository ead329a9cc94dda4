"""Forgetting a session: its digest, its live logs, and what it alone has taught."""

from dataclasses import dataclass

from khipu.errors import NotFound
from khipu.files import guarded
from khipu.lessons import ledger
from khipu.operations import lessons, purge
from khipu.operations.drafts import Author
from khipu.operations.past import reading
from khipu.operations.workspace import Workspace
from khipu.past import consent, digests
from khipu.past.archive import Archive
from khipu.past.index import PastIndex
from khipu.search.index import View
from khipu.sessions import log

ALL = "all"


@dataclass(frozen=True)
class Forgotten:
    sessions: list[str]
    #: The ids of the lessons that were met in one of them and in no other session.
    lessons: list[str]


def forget(workspace: Workspace, name: str, author: Author) -> Forgotten:
    """One session, by its id or the start of it, or `all`. The digest goes last, so that after an
    interruption the session can still be named."""
    author.must_be_person("forget past sessions")
    root, everything = workspace.root, name.strip().lower() == ALL
    with workspace.writing(), Archive(root) as archive:
        if everything:
            consent.withdraw(root)
            sessions = [session.session for session in archive.read(PastIndex.sessions)]
        else:
            sessions = [_one(workspace, name)]
        files = [file for s in sessions if (file := digests.file_of(root, s)).exists()]
        subagents = {entry.subagent for file in files for entry in digests.entries(file)}
        names = [*sessions, *filter(None, subagents)]
        taught = _unlearn(workspace, set(map(lessons.session_mark, names)))
        log.delete(root, None if everything else names)
        archive.forget(sessions)
        for damaged in digests.all_files(root) if everything else ():  # its head names no session
            guarded.overwrite(damaged, None)
    return Forgotten(sessions, taught)


def _unlearn(workspace: Workspace, marks: set[str]) -> list[str]:
    """A lesson that the person has accepted is theirs, and stays."""

    def is_theirs_alone(met_in: list[str]) -> bool:
        return len(met_in) == 1 and met_in[0] in marks

    everywhere = workspace.catalog.select(View(statuses=("pending", "archived")))
    taught = [m for m in everywhere if is_theirs_alone(lessons.sessions_of(m))]
    purge.unlearn(workspace, taught)
    for project in ledger.projects(workspace.root):
        with ledger.changing(workspace.root, project, guarded.LOCK_SECONDS) as book:
            for what, table in book.counts.items():
                for key in [key for key, (_, met_in) in table.items() if is_theirs_alone(met_in)]:
                    book.clear(what, key)
    return [lesson.id for lesson in taught]


def _one(workspace: Workspace, name: str) -> str:
    try:
        return reading.find(workspace, name).session
    except NotFound:
        if log.SessionLog(workspace.root, name.strip()).exists():  # it is not learned yet
            return name.strip()
        raise
