"""What the model sees, and the store as a whole."""

from collections import Counter

from starlette.responses import JSONResponse, Response

from khipu import clock
from khipu.agent import briefing
from khipu.board.rendering import page
from khipu.board.request import PageRequest, go
from khipu.memory import TRUSTS
from khipu.operations import reading
from khipu.search.catalog import EVERYTHING, Filter
from khipu.search.index import View
from khipu.sync import exchange

_DAYS_PLOTTED = 30
_LISTED = 6


def context(request: PageRequest) -> Response:
    scoped, workspace = request.place_in(request["scope"]), request.workspace
    recalls = [event for event in workspace.usage.recent() if event.event == "recall"][:-16:-1]
    known = workspace.catalog.get_all([event.id for event in recalls])
    index = briefing.index(scoped)
    return page(
        request,
        "context",
        index=index,
        size=len(index.encode()),
        budget=workspace.settings.max_index_bytes,
        tried=reading.recall(scoped, request["prompt"], explain=True)
        if request["prompt"].strip()
        else None,
        recalls=[
            (clock.stamp(event.at), known[event.id]) for event in recalls if event.id in known
        ],
        projects=request.projects(),
        chosen="global" if scoped.default_scope == "global" else scoped.projects[0].folder,
    )


def overview(request: PageRequest) -> Response:
    workspace, catalog = request.workspace, request.workspace.catalog
    saves = catalog.tally(EVERYTHING, "day")
    recalls = Counter(
        clock.stamp(e.at)[:10] for e in workspace.usage.recent() if e.event == "recall"
    )
    days = [
        clock.stamp(clock.seconds() - ago * clock.DAY)[:10]
        for ago in reversed(range(_DAYS_PLOTTED))
    ]
    trusts = catalog.tally(View(), "trust")
    counts = {"active": sum(trusts.values())} | {trust: trusts.get(trust, 0) for trust in TRUSTS}
    counts["doubted"] = catalog.count(View(), Filter(doubted=True))
    counts["archived"] = catalog.count(View(statuses=("archived",)))
    most, least = (catalog.by_use(View(), _LISTED, most=most) for most in (True, False))
    return page(
        request,
        "overview",
        counts=counts,
        plot=[(day, saves.get(day, 0), recalls[day]) for day in days],
        most=most,
        least=least,
        uses=catalog.uses([memory.id for memory in (*most, *least)]),
        remote=bool(workspace.settings.sync_remote),
        synced=exchange.last(workspace),
    )


def findings(request: PageRequest) -> Response:
    """Apart from the overview, which then need not wait for the checks."""
    return page(request, "findings", findings=request.board.examine())


def sync(request: PageRequest) -> Response:
    exchange.sync(request.workspace)
    return go("overview", done="synced")


def activity(request: PageRequest) -> Response:
    """For the line under a turn in DSH's chat."""
    done = request.conversation.activity(request.number("turn"))
    return JSONResponse(
        {verb: [memory.title for memory in memories] for verb, memories in done.items()}
    )


ROUTES = {
    "GET /context": context,
    "GET /overview": overview,
    "GET /findings": findings,
    "POST /sync": sync,
    "GET /activity": activity,
}
