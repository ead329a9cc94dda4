"""The child process of the DSH plugin. It lives until its stdin closes."""

import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NoReturn

from khipu.errors import InvalidInput, KhipuError
from khipu.hosts import last_heard
from khipu.hosts.dsh import services
from khipu.hosts.dsh.handlers import Handlers
from khipu.hosts.dsh.wire import Message, Wire

#: The host allows five seconds for shutting down.
_FAREWELL_SECONDS = 3.5
#: An event that takes this long is stuck, and the plugin is told to replace the process.
_STUCK_SECONDS = 300


class Bridge:
    def __init__(self, wire: Wire, store: str | None) -> None:
        self._wire, self._store = wire, store
        self._handlers: Handlers | None = None
        self._in_order = ThreadPoolExecutor(1)
        self._beside = ThreadPoolExecutor(4)
        self._afterwards = ThreadPoolExecutor(2)
        self._busy_since: float | None = None

    def serve(self) -> None:
        for request in self._wire.requests():
            if request["method"] == "ping":
                stuck = time.monotonic() - (self._busy_since or time.monotonic()) > _STUCK_SECONDS
                self._wire.send({"id": request["id"], "error" if stuck else "result": "pong"})
            else:
                self._in_order.submit(self._dispatch, request)

    def finish(self) -> None:
        for pool in (self._in_order, self._beside, self._afterwards):
            pool.shutdown()
        if self._handlers:
            self._handlers.close()

    def _dispatch(self, request: Message) -> None:
        """A tool call starts only after every earlier event, since those are its evidence."""
        if self._handlers and str(request["method"]) in self._handlers.calls:
            self._beside.submit(self._answer, request)
        else:
            self._busy_since = time.monotonic()
            self._answer(request)
            self._busy_since = None

    def _answer(self, request: Message) -> None:
        method = str(request["method"])
        try:
            reply: Message = {"result": self._handle(method, request.get("params") or {})}
        except Exception as error:  # noqa: BLE001 - whatever it is, service goes on
            expected = isinstance(error, KhipuError)
            reply = {
                "error": str(error) if expected else f"Khipu failed: {error!r}. Run `khipu doctor`."
            }
            if self._handlers and (not expected or method in self._handlers.events):
                self._handlers.report(f"`{method}`", error)
        self._wire.send({"id": request["id"], **reply})

    def _handle(self, method: str, params: object) -> Message:
        if not isinstance(params, dict):
            raise InvalidInput("`params` is not an object. Send one.")
        if method == "hello":
            self._handlers = Handlers(self._store, params, services.over(self._wire), self._later)
            return self._handlers.offer()
        if not self._handlers:
            raise InvalidInput("The bridge has not started. Send `hello` first.")
        if method in self._handlers.events and method != "ready":
            last_heard.note(self._handlers.workspace.root, "dsh")
        if handler := self._handlers.events.get(method) or self._handlers.calls.get(method):
            return handler(params)
        raise InvalidInput(
            f"Unknown method {method[:40]!r}. Run `khipu install` to renew the plugin."
        )

    def _later(self, work: Callable[[], object]) -> None:
        def run() -> None:
            try:
                work()
            except Exception as error:  # noqa: BLE001 - nobody waits for it, so `doctor` is told
                if self._handlers:
                    self._handlers.report("background work", error)

        self._afterwards.submit(run)


def main(store: str | None) -> NoReturn:
    outgoing = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not reach the protocol
    # On Windows, loading NumPy hangs for as long as another thread waits on standard input.
    incoming = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    bridge = Bridge(Wire(incoming, outgoing), store)
    bridge.serve()
    farewell = threading.Thread(target=bridge.finish, daemon=True)
    farewell.start()
    farewell.join(_FAREWELL_SECONDS)
    os._exit(0)  # every write is whole or absent, so nothing that is still running need finish
