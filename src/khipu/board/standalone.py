"""The board on loopback, behind a token of its own."""

import hmac
import secrets
import socket
from collections.abc import Callable

import uvicorn
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from khipu.board import app
from khipu.board.state import Board
from khipu.errors import KhipuError


class Guard:
    """Any web page can send requests to loopback, and with DNS rebinding read the answers."""

    def __init__(self, inner: ASGIApp, port: int, token: str) -> None:
        self._inner, self._token = inner, token
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self._cookie = f"khipu-{port}"  # cookies are not kept apart by port

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._intercept(Request(scope)) or self._inner)(scope, receive, send)

    def _intercept(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host"), request.headers.get("origin")
        from_elsewhere = (
            request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
            and request.method != "GET"
        )
        if host not in self._hosts or origin not in (None, f"http://{host}") or from_elsewhere:
            return _refusal(request, "The board answers only its own pages, on loopback.", 403)
        if request.method == "GET" and self._is_token(request.query_params.get("token")):
            response = RedirectResponse("/", 303)
            response.set_cookie(self._cookie, self._token, httponly=True, samesite="strict")
            return response
        if not self._is_token(request.cookies.get(self._cookie)):
            return _refusal(
                request, "Open the address that `khipu serve` printed, with its token.", 401
            )
        return None

    def _is_token(self, given: str | None) -> bool:
        return hmac.compare_digest((given or "").encode("utf-8", "replace"), self._token.encode())


def _refusal(request: Request, message: str, status: int) -> Response:
    return PlainTextResponse(app.words_for(request).message(message), status)


def serve(board: Board, port: int, ready: Callable[[str], object]) -> None:
    """`ready` gets the address, token included, once it can be opened."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise KhipuError(f"Cannot listen on port {port}: {error.strerror}. Try --port 0.") from None
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    guarded = Guard(app.create(board), port, token)
    ready(f"http://127.0.0.1:{port}/?token={token}")
    uvicorn.Server(uvicorn.Config(guarded, log_level="error", lifespan="off", ws="none")).run(
        [listener]
    )
