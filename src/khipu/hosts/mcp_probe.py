"""A client may probe for the newest protocol, tire of waiting, and open with an older one.

The SDK lets the first request settle the protocol, so a slow start would leave that client without
tools. Here the probe is answered on a connection of its own, and settles nothing.
"""

from collections.abc import Callable, Coroutine
from typing import Any

import anyio

#: Serves one connection, from its incoming and outgoing streams.
Serve = Callable[[Any, Any], Coroutine[Any, Any, None]]


async def serve_past_probes(serve: Serve, incoming: Any, outgoing: Any) -> None:
    relayed, requests = anyio.create_memory_object_stream[Any]()

    async def relay() -> None:
        has_opened = False
        async with relayed:
            async for item in incoming:
                method = "" if isinstance(item, Exception) else getattr(item.message, "method", "")
                if method == "server/discover" and hasattr(item.message, "id") and not has_opened:
                    await _answer_apart(serve, item, outgoing)
                else:
                    has_opened |= method == "initialize"
                    await relayed.send(item)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(relay)
        await serve(requests, outgoing)
        tasks.cancel_scope.cancel()


async def _answer_apart(serve: Serve, probe: object, outgoing: Any) -> None:
    asking, requests = anyio.create_memory_object_stream[Any](1)
    answering, answers = anyio.create_memory_object_stream[Any](1)
    async with answers, anyio.create_task_group() as tasks, asking:
        tasks.start_soon(serve, requests, answering)
        await asking.send(probe)
        await outgoing.send(await answers.receive())
