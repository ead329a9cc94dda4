"""What the model sees, and the store as a whole."""

from collections import Counter

from starlette.responses import JSONResponse, Response

from khipu import clock
from khipu.agent import briefing
from khipu.board.asking import Ask, go
from khipu.board.rendering import page
from khipu.memory import TRUSTS
from khipu.operations import reading
from khipu.search.catalog import EVERYTHING, Filter
from khipu.search.index import View
from khipu.sync import exchange

_DAYS_PLOTTED = 30
_LISTED = 6


def context(ask: Ask) -> Response:
    place, workspace = ask.place_in(ask["scope"]), ask.workspace
    recalls = [event for event in workspace.usage.recent() if event.event == "recall"][:-16:-1]
    known = workspace.catalog.get_all([event.id for event in recalls])
    index = briefing.index(place)
    return page(
        ask,
        "context",
        index=index,
        size=len(index.encode()),
        budget=workspace.settings.max_index_bytes,
        tried=reading.recall(place, ask["prompt"], explain=True) if ask["prompt"].strip() else None,
        recalls=[
            (clock.stamp(event.at), known[event.id]) for event in recalls if event.id in known
        ],
        projects=ask.projects(),
        chosen="global" if place.default_scope == "global" else place.projects[0].folder,
    )


def overview(ask: Ask) -> Response:
    workspace, catalog = ask.workspace, ask.workspace.catalog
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
        ask,
        "overview",
        counts=counts,
        plot=[(day, saves.get(day, 0), recalls[day]) for day in days],
        most=most,
        least=least,
        uses=catalog.uses([memory.id for memory in (*most, *least)]),
        remote=bool(workspace.settings.sync_remote),
        synced=exchange.last(workspace),
    )


def findings(ask: Ask) -> Response:
    """Apart from the overview, which then need not wait for the checks."""
    return page(ask, "findings", findings=ask.board.examine())


def sync(ask: Ask) -> Response:
    exchange.sync(ask.workspace)
    return go("overview", done="synced")


def activity(ask: Ask) -> Response:
    """For the line under a turn in DSH's chat."""
    done = ask.conversation.activity(ask.number("turn"))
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
