"""What Khipu's parts in DSH's chat ask for."""

from starlette.responses import JSONResponse, Response

from khipu.agent import live
from khipu.board.request import PageRequest
from khipu.memory import Memory, one_line
from khipu.operations import saving
from khipu.operations.drafts import PERSON, Draft
from khipu.operations.scoped_store import ScopedStore


def turn(request: PageRequest) -> Response:
    """For the line under a turn."""
    lists = {
        verb: [{"id": memory.id, "title": one_line(memory.title, 60)} for memory in memories]
        for verb, memories in _of_turn(request).items()
    }
    return JSONResponse(lists)


def activity(request: PageRequest) -> Response:
    """The same, as titles alone."""
    lists = _of_turn(request).items()
    return JSONResponse({verb: [memory.title for memory in memories] for verb, memories in lists})


def _of_turn(request: PageRequest) -> dict[str, list[Memory]]:
    return live.of_turn(request.workspace, request["session"], request.number("turn"))


def destination(request: PageRequest) -> Response:
    """Where "Remember this" would save."""
    return JSONResponse({"place": _title(request, request.conversation.last_scoped())})


def remember(request: PageRequest) -> Response:
    scoped = request.conversation.last_scoped()
    saved = saving.save(scoped, Draft(request["body"]), PERSON)
    return JSONResponse({"id": saved.memory.id, "place": _title(request, scoped)})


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
