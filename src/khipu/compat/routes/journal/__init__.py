"""`/api/memory/*`, as dsh-memory-board answers it."""

from collections.abc import Callable
from typing import Any

from starlette.responses import JSONResponse, Response

from khipu.compat.routes.journal import changes, views
from khipu.compat.routes.request import Handler, Request
from khipu.journal import merging
from khipu.journal.errors import JournalError

PREFIX = "/api/memory"

_STATUS = {
    403: "read-only write-locked not-allowed",
    400: "confirm-required bad-date bad-time empty-entry ack-mismatch",
}


def _answering(route: Callable[[Request], dict[str, Any]], name: str) -> Handler:
    def answer(request: Request) -> Response:
        try:
            reply = {"ok": True} | route(request)
        except JournalError as error:
            status = next(
                (code for code, reasons in _STATUS.items() if error.reason in reasons.split()), 409
            )
            if request.method == "GET" and error.reason in ("not-found", "ambiguous"):
                status = 404
            details = {
                k: changes.report(v) if isinstance(v, merging.Run) else v
                for k, v in error.details.items()
            }
            details |= {"tried": views.tried(request)} if error.reason == "no-archive-root" else {}
            refusal = {"ok": False, "reason": error.reason, "hint": str(error), **details}
            return JSONResponse(refusal, 400 if name == "POST /adopt" else status)
        return JSONResponse(reply, 200 if reply["ok"] else 409)

    return answer


ROUTES = {
    name.replace(" ", f" {PREFIX}"): _answering(route, name)
    for name, route in (views.ROUTES | changes.ROUTES).items()
}
