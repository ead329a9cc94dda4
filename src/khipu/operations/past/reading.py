"""Lists, searches and shows past sessions."""

from contextlib import suppress
from dataclasses import dataclass

from khipu.errors import InvalidInput, NotFound, StorageError
from khipu.memory import one_line
from khipu.operations.scoped_store import ScopedStore, scoped_at
from khipu.operations.workspace import Workspace
from khipu.past import digests, meaning, ranking
from khipu.past.archive import Archive
from khipu.past.entries import Entry
from khipu.past.index import PastIndex, PastSession
from khipu.scope.location import Location
from khipu.search.indexer import Progress

_EMBEDDED_ON_THE_SPOT = 8
_MAX_QUERY_CHARS = 2000


@dataclass(frozen=True)
class PastHit:
    session: PastSession
    #: The passage that matters.
    excerpt: str
    score: float

    def as_json(self) -> dict[str, object]:
        session = self.session
        return {
            "session": session.session,
            "host": session.host,
            "started": session.started,
            "title": session.title,
            "excerpt": self.excerpt,
            "score": round(self.score, 3),
        }


def sessions(scoped: ScopedStore, *, all_scopes: bool = False) -> list[PastSession]:
    """The newest is first."""
    with Archive(scoped.workspace.root) as archive:
        return archive.read(lambda index: _in_scope(index, scoped, all_scopes))


def search(
    scoped: ScopedStore,
    query: str,
    limit: int,
    *,
    all_scopes: bool = False,
    but: str = "",
    progress: Progress | None = None,
) -> list[PastHit]:
    """One hit a session, best first. `but` is the session that asks, which is not past yet."""
    if not query.strip():
        raise InvalidInput("The query is blank. Give the words to look for.")
    workspace = scoped.workspace
    subject = ranking.subject_of(one_line(query[:_MAX_QUERY_CHARS]))

    def work(index: PastIndex) -> list[PastHit]:
        among = _in_scope(index, scoped, all_scopes)
        among = [session for session in among if session.session != but.partition("/")[0]]
        matches = ranking.rank(index, subject, among)
        if encoder:
            matches = meaning.rerank(index, encoder, subject, among, matches)
        best = matches[:limit]
        texts = index.texts([row for match in best for row in (match.passage, match.runner_up)])
        return [PastHit(match.session, _excerpt(match, texts), match.score) for match in best]

    with Archive(workspace.root) as archive:
        encoder = workspace.embeddings.encoder() if archive.read(PastIndex.signatures) else None
        if encoder:
            most = -1 if workspace.embeddings.waits else _EMBEDDED_ON_THE_SPOT
            with suppress(StorageError):  # a read-only store is searched as far as it is embedded
                meaning.catch_up(archive, encoder, progress, most)
        return archive.read(work)


def _excerpt(match: ranking.Match, texts: dict[int, str]) -> str:
    """The title is shown anyway, and is mostly the question. The reader wants its answer."""
    best = texts.get(match.passage, match.gist).strip()
    return (
        texts.get(match.runner_up, best).strip() if one_line(best) == match.session.title else best
    )


def why_nothing(scoped: ScopedStore, *, all_scopes: bool = False) -> str:
    """For a search without a hit."""
    if sessions(scoped, all_scopes=all_scopes):
        return "No past session matches. Try other words, or the name of a file or an error."
    if sessions(scoped, all_scopes=True):
        return "This project has no past sessions. `khipu past --all-scopes` searches the others."
    return "No session has been learned. The user can run `khipu learn` to read those on disk."


def find(workspace: Workspace, name: str, here: Location | None = None) -> PastSession:
    """By its id in any project, else by the start of one. Of two with one id, that of `here`."""
    with Archive(workspace.root) as archive:
        known = archive.read(PastIndex.sessions)
    wanted = name.strip().lower()
    named = [s for s in known if wanted in (s.session.lower(), s.qualified.lower())]
    starts = (wanted, f"session-{wanted}")  # every id of DSH begins with that word
    starting = [s for s in known if wanted and s.session.lower().startswith(starts)]
    if not (found := named or starting):
        raise NotFound(
            f"No past session has the id {one_line(name, 80)!r}. `khipu past QUERY` shows ids."
        )
    if len({session.session for session in found}) > 1:
        raise InvalidInput(f"{wanted!r} starts the ids of {len(found)} sessions. Type more of it.")
    keys = scoped_at(workspace, here).own_keys(s.key for s in found) if here and found[1:] else ()
    if len(found := [session for session in found if session.key in keys] or found) > 1:
        names = ", ".join(f"{session.qualified} ({session.project})" for session in found)
        raise InvalidInput(f"Several projects have a session of that id. Name one of {names}.")
    return found[0]


def timeline(workspace: Workspace, session: PastSession) -> list[Entry]:
    """Its digest in order of time, with its subagents' entries among its own."""
    found = digests.entries(digests.file_of(workspace.root, session.name))
    return sorted((entry for entry in found if entry.kind != "title"), key=lambda entry: entry.at)


def _in_scope(index: PastIndex, scoped: ScopedStore, all_scopes: bool) -> list[PastSession]:
    known = index.sessions()
    ours = scoped.own_keys(session.key for session in known)
    return [session for session in known if all_scopes or session.key in ours]
