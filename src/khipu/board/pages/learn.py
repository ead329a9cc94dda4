"""Learning from the sessions on disk: what would be read, the progress, and what came of it."""

from pathlib import Path

from starlette.responses import Response

from khipu.board.rendering import page
from khipu.board.request import PageRequest
from khipu.operations.past import finding
from khipu.operations.past.finding import Plan


def show(request: PageRequest) -> Response:
    return page(request, "learn")


def state(request: PageRequest) -> Response:
    """A part of that page, and of Home while the store is empty."""
    job = request.board.learning
    return page(request, "learning", job=job, plan=None if job.is_running else _plan(request))


def start(request: PageRequest) -> Response:
    request.board.learning.start(request.workspace, _plan(request))
    return request.back("learn")


def _plan(request: PageRequest) -> Plan:
    paths = [Path(given) for given in [request["path"].strip().replace("\0", "")] if given]
    return finding.plan(request.workspace, request.board.sources(), paths)


ROUTES = {"GET /learn": show, "GET /learning": state, "POST /learn": start}
