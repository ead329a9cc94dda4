"""The Starlette app. It checks no login: `standalone` or the host does that before it."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from khipu.board import refusals
from khipu.board.pages import (
    chat,
    home,
    journal,
    learn,
    memories,
    memory,
    opening,
    overview,
    review,
    sessions,
    settings,
)
from khipu.board.request import Handler, PageRequest
from khipu.board.state import Board
from khipu.compat import routes as plugin_routes
from khipu.config import MAX_REQUEST_BYTES
from khipu.errors import InvalidInput, KhipuError
from khipu.language import Words

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_PAGES = (
    home,
    overview,
    memories,
    memory,
    sessions,
    opening,
    learn,
    review,
    settings,
    journal,
    chat,
)
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_ASSETS = [f for f in Path(__file__).with_name("static").iterdir() if f.suffix in _MEDIA_TYPES]


def _asset(file: Path) -> Handler:
    return lambda _: Response(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix])


ROUTES: dict[str, Handler] = {
    **{
        name: handler
        for module in (*_PAGES, plugin_routes)
        for name, handler in module.ROUTES.items()
    },
    **{f"GET /{file.name}": _asset(file) for file in _ASSETS},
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
    words = words_for(raw)
    request = PageRequest(board, raw.method, path[1:], dict(raw.query_params), words)

    def failure(status: int, message: str) -> Response:
        if is_api:
            return JSONResponse(plugin_routes.failure(path, message), status)
        return refusals.refuse(request, status, words.message(message))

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
        if is_api:
            return failure(refusals.status_of(error), str(error))
        return refusals.of_error(request, error)
    except Exception as error:  # noqa: BLE001 - an error line, never a blank page
        return failure(500, f"Khipu failed: {error!r}. Run `khipu doctor`.")
    if raw.query_params.get("lang") in ("zh", "en"):
        response.set_cookie("khipu-lang", words.language, 365 * 86_400, samesite="strict")
    return response


def _values(body: bytes, *, as_json: bool) -> dict[str, Any]:
    try:
        if not as_json:
            return dict(
                parse_qsl(
                    body.decode(), keep_blank_values=True, errors="strict", max_num_fields=200
                )
            )
        if isinstance(values := json.loads(body or b"{}"), dict):
            return values
    except (ValueError, RecursionError):
        pass
    raise InvalidInput(
        "invalid JSON body" if as_json else "The form is not UTF-8. Reload the page."
    )


def words_for(request: Request) -> Words:
    wishes = (
        request.headers.get("khipu-lang"),
        request.query_params.get("lang"),
        request.cookies.get("khipu-lang"),
        request.headers.get("accept-language"),
    )
    return Words.wished(next(filter(None, wishes), ""))
