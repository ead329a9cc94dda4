"""The sessions of the chosen project."""

from itertools import islice

from starlette.responses import Response

from khipu.agent import live
from khipu.agent.live import Live, Telling
from khipu.board.rendering import page
from khipu.board.request import PageRequest
from khipu.errors import InvalidInput, NotFound
from khipu.operations import namesakes
from khipu.operations.drafts import PERSON
from khipu.operations.past import forgetting
from khipu.operations.past import reading as past
from khipu.past.entries import Entry
from khipu.sessions.events import MemorySaved
from khipu.sessions.log import SessionLog

_LIVE_LISTED = 6
_HITS = 10
_PAGE_SIZE = 25
_MOMENTS_A_PAGE = 150


def listing(request: PageRequest) -> Response:
    scoped, everywhere = request.chosen, request["scope"] == "all"
    if request["q"].strip():
        hits = past.search(scoped, request["q"], _HITS, all_scopes=everywhere)
        return page(request, "sessions", past=[(hit.session, hit.excerpt) for hit in hits])
    known = past.sessions(scoped, all_scopes=everywhere)
    start = (max(1, request.number("page", 1)) - 1) * _PAGE_SIZE
    return page(
        request,
        "sessions",
        live=[] if start else _titled(request),
        past=[(session, "") for session in known[start : start + _PAGE_SIZE]],
        total=len(known),
        number=start // _PAGE_SIZE + 1,
        pages=-(-len(known) // _PAGE_SIZE),
    )


def _titled(request: PageRequest) -> list[tuple[Live, str]]:
    """The latest in which the person has said something, with their first words."""
    root = request.workspace.root
    found = live.recent(root) if request["scope"] == "all" else live_here(request)
    titled = ((one, live.first_words(root, one.session)) for one in found)
    most = _PAGE_SIZE if request["more"] else _LIVE_LISTED
    return list(islice((pair for pair in titled if pair[1]), most))


def live_here(request: PageRequest) -> list[Live]:
    scoped = request.chosen
    folders = [project.folder for project in scoped.projects] if scoped.own_folder else [""]
    return [one for one in live.recent(request.workspace.root) if one.project in folders]


def show_live(request: PageRequest) -> Response:
    root, session = request.workspace.root, request["session"]
    moments = live.timeline(root, session) if session else []
    if not moments:
        raise NotFound("Khipu keeps no log of that session. Logs expire after 30 days.")
    told = [moment for moment in moments if isinstance(moment, Telling)]
    if request["only"] == "told":
        moments = [*told]
    start = (max(1, request.number("page", 1)) - 1) * _MOMENTS_A_PAGE
    shown = moments[start : start + _MOMENTS_A_PAGE]
    named = [name for moment in shown if isinstance(moment, Telling) for name in moment.ids]
    named += [moment.id for moment in shown if isinstance(moment, MemorySaved)]
    return page(
        request,
        "live",
        name=namesakes.unmistakable(root, session),
        title=live.first_words(root, session),
        moments=[(type(moment).__name__, moment) for moment in shown],
        memories=request.workspace.catalog.get_all(named, request.chosen.by_id_view()),
        blocks=len(told),
        size=sum(len(telling.block.encode()) for telling in told),
        number=start // _MOMENTS_A_PAGE + 1,
        pages=-(-len(moments) // _MOMENTS_A_PAGE),
    )


def show_past(request: PageRequest) -> Response:
    """With `q`, it opens at the page that has most of those words, and marks that entry."""
    session = past.find(request.workspace, request["session"], request.chosen.location)
    entries = past.timeline(request.workspace, session)
    best = _best_match(entries, request["q"])
    number = max(1, request.number("page", 1 + (best or 0) // _MOMENTS_A_PAGE))
    start = (number - 1) * _MOMENTS_A_PAGE
    logs = namesakes.logs_of(
        request.workspace.root, session.session, session.directory, session.key
    )
    return page(
        request,
        "past",
        session=session,
        entries=entries[start : start + _MOMENTS_A_PAGE],
        best=None if best is None else entries[best],
        log=next((name for name in logs if SessionLog(request.workspace.root, name).exists()), ""),
        number=number,
        pages=-(-len(entries) // _MOMENTS_A_PAGE),
    )


def _best_match(entries: list[Entry], query: str) -> int | None:
    words = [word for word in set(query[:200].casefold().split()) if len(word) > 1]
    texts = (entry.text.casefold() for entry in entries) if words else ()
    scores = [sum(len(word) for word in words if word in text) for text in texts]
    return scores.index(max(scores)) if any(scores) else None


def forget(request: PageRequest) -> Response:
    if request["session"].strip().lower() in ("", forgetting.ALL):
        raise InvalidInput("That is no action of this page. Reload it.")
    t, here = request.words, request.chosen.location
    forgotten = forgetting.forget(request.workspace, request["session"], PERSON, here)
    said = [t("Forgotten. The host's own transcript is as it was.")]
    if forgotten.lessons:
        said.append(t("Lessons that went with it: {}.", len(forgotten.lessons)))
    return request.go("sessions", *said, *map(t.message, forgotten.notes))


ROUTES = {
    "GET /sessions": listing,
    "GET /live": show_live,
    "GET /session": show_past,
    "POST /forget": forget,
}
