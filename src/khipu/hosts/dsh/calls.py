"""The calls that the plugin reports."""

import os
from dataclasses import replace
from typing import Any

from khipu.errors import InvalidInput
from khipu.hosts.dsh.wire import Message
from khipu.sessions.dialect import RawCall, pick


def requested(call: Message, directory: str) -> RawCall:
    if isinstance(inner := pick(call, "args.workdir"), str):
        directory = os.path.normpath(os.path.join(directory, inner))
    return RawCall(str(call.get("id", "")), str(call.get("name")), call.get("args"), directory)


def finished(call: Message, result: Any, directory: str) -> RawCall:
    """Raises `InvalidInput` with the shape that was not understood."""
    if not isinstance(pick(result, "isError"), bool):
        raise InvalidInput("a result without `isError`")
    if not isinstance(result.get("content"), list):
        raise InvalidInput("a result without a list as its `content`")
    text = "\n".join(str(pick(block, "text") or "") for block in result["content"])
    raw = requested(call, directory)
    if isinstance(own_directory := pick(result, "value.cwd"), str):
        raw = replace(raw, directory=own_directory)
    return replace(
        raw, result={"value": result.get("value")}, text=text, is_error=result["isError"]
    )
