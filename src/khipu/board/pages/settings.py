"""Projects, hosts, sync and health."""

from starlette.responses import Response

from khipu.board.rendering import page
from khipu.board.request import PageRequest
from khipu.sync import exchange


def show(request: PageRequest) -> Response:
    return page(
        request,
        "settings",
        has_remote=bool(request.workspace.settings.sync_remote),
        synced=exchange.last(request.workspace),
    )


def findings(request: PageRequest) -> Response:
    """Apart from the page, which then need not wait for the checks."""
    return page(request, "findings", findings=request.board.examine())


def sync(request: PageRequest) -> Response:
    report, t = exchange.sync(request.workspace), request.words
    if report.conflicts or report.notes:
        return request.go("settings", t("Synced, but something needs a look."))
    return request.go("settings", t("Synced."))


ROUTES = {"GET /settings": show, "GET /findings": findings, "POST /sync": sync}
