"""The board inside `dsh web`: the plugin checks the host's login, then forwards each request."""

import asyncio
import os
from collections.abc import MutableMapping
from typing import Any
from urllib.parse import unquote

from khipu.board import app
from khipu.hosts import web_board
from khipu.hosts.dsh.wire import Message
from khipu.operations.workspace import Workspace

_PREFIX = "/api/khipu"


class Web:
    def __init__(self, workspace: Workspace) -> None:
        self._app = app.create(web_board.create(workspace, os.path.expanduser("~")))

    def answer(self, request: Message) -> Message:
        path, _, query = str(request.get("url")).partition("?")
        scope = {
            "type": "http",
            "method": request.get("method"),
            "path": unquote(path).removeprefix(_PREFIX) or "/",
            "query_string": query.encode("utf-8", "replace"),
            "headers": [(b"khipu-lang", str(request.get("language")).encode("ascii", "ignore"))],
        }
        reply: Message = {"body": ""}

        async def receive() -> Message:
            return {
                "type": "http.request",
                "body": str(request.get("body")).encode("utf-8", "replace"),
            }

        async def send(message: MutableMapping[str, Any]) -> None:
            if message["type"] == "http.response.start":
                reply["status"] = message["status"]
                reply["headers"] = {
                    name.decode(): value.decode() for name, value in message["headers"]
                }
            else:
                reply["body"] += message.get("body", b"").decode()

        asyncio.run(self._app(scope, receive, send))
        return reply
