"""Candidates, conflicts and doubts."""

from starlette.responses import Response

from khipu.board.rendering import page
from khipu.board.request import PageRequest, go
from khipu.errors import NotFound
from khipu.operations import review
from khipu.operations import undo as undoing
from khipu.search.index import View

_SHOWN = 25


def listing(request: PageRequest) -> Response:
    items, total = review.first(request.scoped, View(), _SHOWN)
    return page(request, "review", items=items, total=total, projects=request.projects())


def decide(request: PageRequest) -> Response:
    scoped = request.scoped
    asked = review.Item(
        request["kind"],
        scoped.find(request["id"]),
        scoped.find(request["other"]) if request["other"] else None,
    )
    if not (item := review.refreshed(request.workspace, asked)):
        raise NotFound("That has been settled meanwhile. Reload the page.")
    with undoing.recording(request.workspace, filter(None, (item.memory, item.other))) as change:
        review.decide(scoped, item, request["decision"])
    return go("review", undo=request.board.remember(change))


def undo(request: PageRequest) -> Response:
    undoing.revert(request.workspace, request.board.recollect(request["token"]))
    return go("review", done="undone")


ROUTES = {"GET /review": listing, "POST /decide": decide, "POST /undo": undo}
