"""DSH's tool results, in the terms that are the same for every host."""

import re
from typing import Any

from khipu.errors import InvalidInput
from khipu.trust.calls import ToolCall, describe

_EXIT_LINE = re.compile(r"\[(?:exit code: |Command finished with exit code )(-?\d{1,10})\]\s*$")


def translate(given: Any, result: Any, directory: str) -> ToolCall:
    """Raises `InvalidInput` with the shape that was not understood."""
    if not isinstance(result, dict) or not isinstance(result.get("isError"), bool):
        raise InvalidInput("a result without `isError`")
    if not isinstance(result.get("content"), list):
        raise InvalidInput("a result without a list as its `content`")
    blocks = (block for block in result["content"] if isinstance(block, dict))
    output = "\n".join(str(block.get("text", "")) for block in blocks)
    value = result["value"] if isinstance(result.get("value"), dict) else {}
    directory = value["cwd"] if isinstance(value.get("cwd"), str) else directory
    call = describe(
        str(given.get("id", "")), str(given.get("name")), given.get("args"), output, directory
    )
    if result["isError"]:
        return call.ending("failed")
    if call.category != "shell":
        return call
    # A command that fails is no error to the host: only its exit code tells.
    if any(map(value.get, ("jobId", "timedOut", "aborted", "signal"))):
        return call.ending("unknown")
    if isinstance(code := value.get("exitCode"), int):
        return call.exiting(code)
    if found := _EXIT_LINE.search(output[-200:]):  # the persistent shell answers with text alone
        return call.exiting(int(found[1]))
    raise InvalidInput("a result without an exit code")
