"""Candidates, conflicts and doubts."""

from starlette.responses import Response

from khipu.board.asking import Ask, go
from khipu.board.rendering import page
from khipu.errors import NotFound
from khipu.operations import review
from khipu.search.index import View

_SHOWN = 25


def listing(ask: Ask) -> Response:
    items, total = review.first(ask.place, View(), _SHOWN)
    return page(ask, "review", items=items, total=total, projects=ask.projects())


def decide(ask: Ask) -> Response:
    place = ask.place
    asked = review.Item(
        ask["kind"], place.find(ask["id"]), place.find(ask["other"]) if ask["other"] else None
    )
    if not (item := review.refreshed(ask.workspace, asked)):
        raise NotFound("That has been settled meanwhile. Reload the page.")
    review.decide(place, item, ask["decision"])
    return go("review", undo=ask.board.remember(item))


def undo(ask: Ask) -> Response:
    review.undo(ask.workspace, ask.board.recollect(ask["token"]))
    return go("review", done="undone")


ROUTES = {"GET /review": listing, "POST /decide": decide, "POST /undo": undo}
