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
    return page(request, "overview", counts=statistics.gather(request.chosen))


def use(request: PageRequest) -> Response:
    """A part of that page. The log does not say in which project a memory was recalled."""
    scoped, catalog = request.chosen, request.workspace.catalog
    saves = catalog.tally(scoped.view(*STATUSES), "day")
    recalls = Counter(at // clock.DAY for at in request.workspace.usage.recent_recalls())
    days = [clock.seconds() // clock.DAY - ago for ago in reversed(range(_DAYS_PLOTTED))]
    dates = {day: clock.stamp(day * clock.DAY)[:10] for day in days}
    most, least = (catalog.by_use(scoped.view(), _LISTED, most=most) for most in (True, False))
    return page(
        request,
        "use",
        plot=[(date, saves.get(date, 0), recalls[day]) for day, date in dates.items()],
        most=most,
        least=least,
        uses=catalog.uses([memory.id for memory in (*most, *least)]),
    )


ROUTES = {"GET /overview": show, "GET /use": use}
