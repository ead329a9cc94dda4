"""The Starlette app. It checks no login: `standalone` or the host does that before it."""

import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from khipu.board.pages import insight, journal, memories, review
from khipu.board.rendering import page
from khipu.board.request import Board, Handler, PageRequest
from khipu.compat import routes as plugin_routes
from khipu.config import MAX_REQUEST_BYTES
from khipu.errors import InvalidInput, KhipuError, NotFound, StorageError

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_ASSETS = {"board.css": "text/css", "board.js": "text/javascript", "icon.svg": "image/svg+xml"}


def _asset(name: str) -> Handler:
    return lambda _: Response(
        (Path(__file__).with_name("static") / name).read_bytes(), media_type=_ASSETS[name]
    )


ROUTES: dict[str, Handler] = {
    **{
        name: handler
        for module in (memories, review, insight, journal, plugin_routes)
        for name, handler in module.ROUTES.items()
    },
    **{f"GET /{name}": _asset(name) for name in _ASSETS},
}


def create(board: Board) -> Starlette:
    async def endpoint(request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_REQUEST_BYTES:
                break
        response = await run_in_threadpool(_answer, board, request, bytes(body))
        response.headers.update(_HEADERS)
        return response

    return Starlette(
        routes=[Route("/{path:path}", endpoint, methods=["GET", "POST", "PUT", "PATCH", "DELETE"])]
    )


def _answer(board: Board, raw: Request, body: bytes) -> Response:
    path = raw.scope["path"]
    is_api = path.startswith(plugin_routes.PREFIXES)
    request = PageRequest(board, raw.method, dict(raw.query_params), _language(raw))

    def failure(status: int, message: str) -> Response:
        if is_api:
            return JSONResponse(plugin_routes.failure(path, message), status)
        return page(request, "error", status, message=message)

    if len(body) > MAX_REQUEST_BYTES:
        return failure(413, "The request is over the limit of 8 MiB. Send less.")
    if not (handler := ROUTES.get(f"{request.method} {path}")):
        is_known = any(route.endswith(f" {path}") for route in ROUTES)
        return (
            failure(405, "method not allowed")
            if is_known
            else failure(404, "There is no such page.")
        )
    try:
        request.values.update(_values(body, as_json=is_api))
        response = handler(request)
    except KhipuError as error:
        statuses = {InvalidInput: 400, NotFound: 404, StorageError: 500}
        return failure(statuses.get(type(error), 409), str(error))
    except Exception as error:  # noqa: BLE001 - an error line, never a blank page
        return failure(500, f"Khipu failed: {error!r}. Run `khipu doctor`.")
    if raw.query_params.get("lang") in ("zh", "en"):
        response.set_cookie("khipu-lang", request.language, 365 * 86_400, samesite="strict")
    return response


def _values(body: bytes, *, as_json: bool) -> dict[str, Any]:
    try:
        if not as_json:
            return dict(
                parse_qsl(
                    body.decode(), keep_blank_values=True, errors="strict", max_num_fields=100
                )
            )
        if isinstance(values := json.loads(body or b"{}"), dict):
            return values
    except (ValueError, RecursionError):
        pass
    raise InvalidInput(
        "invalid JSON body" if as_json else "The form is not UTF-8. Reload the page."
    )


def _language(request: Request) -> str:
    wishes = (
        request.headers.get("khipu-lang"),
        request.query_params.get("lang"),
        request.cookies.get("khipu-lang"),
        request.headers.get("accept-language"),
    )
    return "zh" if re.match("(?i)zh", next(filter(None, wishes), "")) else "en"
