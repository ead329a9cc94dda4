"""What Khipu's parts in DSH's chat ask for."""

from starlette.responses import JSONResponse, Response

from khipu.agent import live
from khipu.board import places
from khipu.board.request import PageRequest
from khipu.errors import Refused
from khipu.memory import Memory, one_line
from khipu.operations import planning, saving
from khipu.operations.differences import particulars
from khipu.operations.drafts import PERSON, Draft
from khipu.operations.scoped_store import ScopedStore


def turn(request: PageRequest) -> Response:
    """For the line under a turn: each memory with its page, and the page of the session."""
    scoped, session = request.conversation.last_scoped(), request["session"]
    project = places.name_of(scoped)

    def linked(memory: Memory) -> dict[str, str]:
        address = request.link("memory", project=project, id=memory.id)
        return {"title": one_line(memory.title, 60), "page": address}

    lists = live.of_turn(scoped, session, request.number("turn")).items()
    return JSONResponse(
        {
            "lists": {verb: list(map(linked, memories)) for verb, memories in lists},
            "page": request.link("live", project=project, session=session, only="told"),
        }
    )


def activity(request: PageRequest) -> Response:
    """The same, as titles alone."""
    scoped = request.conversation.last_scoped()
    lists = live.of_turn(scoped, request["session"], request.number("turn")).items()
    return JSONResponse({verb: [memory.title for memory in memories] for verb, memories in lists})


def destination(request: PageRequest) -> Response:
    """Where "Remember this" would save."""
    return JSONResponse({"place": _title(request, request.conversation.last_scoped())})


def remember(request: PageRequest) -> Response:
    scoped = request.conversation.last_scoped()
    draft = Draft(request["body"])
    with request.workspace.writing():
        same = planning.plan(scoped, draft.cleaned()[0], PERSON, scoped.home(None)).target
        if same and same.status == "pending" and not same.is_lesson and particulars(same):
            raise Refused("This text waits in Review, with more than you see. Settle it there.")
        saved = saving.save(scoped, draft, PERSON)
    answer = {"id": saved.memory.id, "place": _title(request, scoped)}
    return JSONResponse(answer | ({"masked": "yes"} if saved.masked else {}))


def _title(request: PageRequest, scoped: ScopedStore) -> str:
    return scoped.projects[0].name if scoped.own_folder else request.words("Global")


def status(_: PageRequest) -> Response:
    return JSONResponse({"running": True})


ROUTES = {
    "GET /turn": turn,
    "GET /activity": activity,
    "GET /remember": destination,
    "POST /remember": remember,
    "GET /status": status,
}
