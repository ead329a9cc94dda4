"""Candidates, conflicts and doubts, and the undo of any action."""

from functools import partial

from starlette.responses import Response

from khipu.board.rendering import page
from khipu.board.request import PageRequest
from khipu.memory import tidy_body
from khipu.operations import review, revisions, undo
from khipu.operations.drafts import Draft
from khipu.search.index import View

_SHOWN = 25


def listing(request: PageRequest) -> Response:
    items, total = review.first(request.chosen, View(), _SHOWN)
    effects = partial(review.effects, request.workspace)
    return page(request, "review", items=items, total=total, effects_of=effects)


def decide(request: PageRequest) -> Response:
    find = request.chosen.find
    memory = revisions.require(find(request["id"]), request["revision"])
    revisions.require(memory, request["stamp"])
    other = None
    if request["other"]:
        other = revisions.require(find(request["other"]), request["other_revision"])
    is_corrected = "body" in request.values and tidy_body(request["body"]) != memory.body
    with undo.recording(request.workspace, filter(None, (memory, other))) as change:
        review.decide(
            request.place(memory.project),
            review.Item(request["kind"], memory, other),
            request["decision"],
            Draft(request["body"]) if is_corrected else None,
        )
    return request.back("review", request.words("Settled."), change=change)


def take_back(request: PageRequest) -> Response:
    undo.revert(request.workspace, request.board.change_of(request["token"]))
    request.board.outcomes.pop(request["token"], None)
    return request.back("review", request.words("Undone."))


ROUTES = {"GET /review": listing, "POST /decide": decide, "POST /undo": take_back}
