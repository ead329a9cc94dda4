"""The chosen project at a glance: what Khipu knows, what it served, and whether that helped."""

from dataclasses import replace

from starlette.responses import Response

from khipu.agent import live
from khipu.agent.live import Telling
from khipu.board import filtering
from khipu.board.pages import memories, sessions
from khipu.board.rendering import page
from khipu.board.request import PageRequest
from khipu.memory import Memory
from khipu.operations import lessons, repeats, review, switch
from khipu.operations.lessons import Lesson
from khipu.past import consent
from khipu.search.catalog import Filter

_LISTED = 5
_SESSIONS_READ = 5


def show(request: PageRequest) -> Response:
    if request.values.keys() & {*filtering.FILTERS, "page"}:  # the list once had this address
        scope = request["scope"] or "all"
        return memories.listing(
            replace(request, path="memories", values=request.values | {"scope": scope})
        )
    scoped, catalog = request.chosen, request.workspace.catalog
    known, rules = lessons.ranked(scoped), Filter(kind="rule")
    recurring = sorted(filter(_recurs, known), key=lambda lesson: -lesson.came_anyway)
    told = _told_lately(request)
    return page(
        request,
        "home",
        memories=catalog.count(scoped.view()),
        rule_count=catalog.count(scoped.view(), rules),
        rules=repeats.left_out(scoped, catalog.select(scoped.view(), rules, limit=2 * _LISTED))[
            :_LISTED
        ],
        newest=[m for m in catalog.select(scoped.view(), limit=_LISTED) if m.kind != "rule"],
        totals=lessons.totals(scoped),
        recurring=recurring[:_LISTED],
        stopped=[lesson for lesson in known if lesson.served and not _recurs(lesson)][:_LISTED],
        untried=[lesson for lesson in known if not lesson.served][:_LISTED],
        commands=lessons.project_commands(scoped),
        has_learned=consent.since(request.workspace.root) is not None,
        off=switch.state(request.workspace.root, scoped.location),
        served=_served(request, told),
        opening=next((pair for pair in told if pair[0].occasion == "index"), None),
        needs=review.count(request.workspace, scoped.own_view()),
    )


def _recurs(lesson: Lesson) -> bool:
    return lesson.came_anyway > 0


def _told_lately(request: PageRequest) -> list[tuple[Telling, str]]:
    """Each block with its session, the latest first."""
    told = [
        (telling, one.session)
        for one in sessions.live_here(request)[:_SESSIONS_READ]
        for telling in live.tellings(request.workspace.root, one.session)
    ]
    return sorted(told, key=lambda pair: pair[0].at, reverse=True)


def _served(
    request: PageRequest, told: list[tuple[Telling, str]]
) -> list[tuple[Memory, Telling, str]]:
    """The memories that a prompt or a call has brought, each with the latest time that it did."""
    prompted = [(telling, session) for telling, session in told if telling.occasion != "index"]
    latest: dict[str, tuple[Telling, str]] = {}
    for telling, session in prompted[: 4 * _LISTED]:
        for name in telling.ids:
            latest.setdefault(name, (telling, session))
    found = request.workspace.catalog.get_all(
        list(latest)[: 2 * _LISTED], request.chosen.by_id_view()
    )
    return [(found[name], *latest[name]) for name in latest if name in found][:_LISTED]


ROUTES = {"GET /": show}
