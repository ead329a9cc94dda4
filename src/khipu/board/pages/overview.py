"""The chosen project in numbers, which are those of `khipu stats`."""

from collections import Counter

from starlette.responses import Response

from khipu import clock
from khipu.board.rendering import page
from khipu.board.request import PageRequest
from khipu.memory import STATUSES
from khipu.operations import statistics

_DAYS_PLOTTED = 30
_LISTED = 5


def show(request: PageRequest) -> Response:
    scoped, catalog = request.chosen, request.workspace.catalog
    saves, recalls = catalog.tally(scoped.view(*STATUSES), "day"), _recalls_by_day(request)
    moments = (clock.seconds() - ago * clock.DAY for ago in reversed(range(_DAYS_PLOTTED)))
    days = [clock.stamp(moment)[:10] for moment in moments]
    most, least = (catalog.by_use(scoped.view(), _LISTED, most=most) for most in (True, False))
    return page(
        request,
        "overview",
        counts=statistics.gather(scoped),
        plot=[(day, saves.get(day, 0), recalls[day]) for day in days],
        most=most,
        least=least,
        uses=catalog.uses([memory.id for memory in (*most, *least)]),
    )


def _recalls_by_day(request: PageRequest) -> Counter[str]:
    """The log does not say where a memory was recalled, so this is of all projects."""
    recalls = (event for event in request.workspace.usage.recent() if event.event == "recall")
    return Counter(clock.stamp(event.at)[:10] for event in recalls)


ROUTES = {"GET /overview": show}
