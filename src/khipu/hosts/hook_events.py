"""The tool results of Claude Code and Codex, in the terms that are the same for every host."""

import os
import re
import time
from typing import Any

from khipu.errors import InvalidInput
from khipu.files import lines
from khipu.trust.calls import Outcome, ToolCall, describe, flatten

_EXIT_LINE = re.compile(r"(?:^|\n)(?:Process exited with code|Exit code:?) (-?\d{1,10})\b")
_TRANSCRIPT_TAIL = 2 * 1024 * 1024


def translate(event: dict[str, Any]) -> ToolCall:
    """Raises `InvalidInput` with the shape that was not understood."""
    failed = event.get("hook_event_name") == "PostToolUseFailure"
    if not failed and "tool_response" not in event:
        raise InvalidInput("an event without `tool_response`")
    response = event.get("error" if failed else "tool_response")
    call = describe(
        str(event.get("tool_use_id", "")),
        str(event.get("tool_name")),
        event.get("tool_input"),
        flatten(response),
        str(event.get("cwd", "")),
    )
    if failed:
        found = _EXIT_LINE.match(call.output)
        outcome: Outcome = "unknown" if event.get("is_interrupt") else "failed"
        return call.ending(outcome, int(found[1]) if found else None)
    if call.category != "shell":
        return call
    if isinstance(response, dict):
        if response.get("interrupted") or response.get("backgroundTaskId"):
            return call.ending("unknown")
        code = response.get("exit_code", response.get("exitCode"))
        if isinstance(code, int) or "stdout" in response:  # Claude Code reports failures apart
            return call.exiting(code if isinstance(code, int) else 0)
    if (code := _exit_code_in_transcript(event)) is not None:
        return call.exiting(code)
    if found := _EXIT_LINE.search(call.output[:200]):
        return call.exiting(int(found[1]))
    raise InvalidInput("a result without an exit code")


def _exit_code_in_transcript(event: dict[str, Any]) -> int | None:
    """Codex gives a hook only a command's output. The status reaches its transcript, shortly."""
    path, call_id = event.get("transcript_path"), event.get("tool_use_id")
    for _ in (
        range(10)
        if isinstance(path, str) and isinstance(call_id, str) and os.path.isfile(path)
        else ()
    ):
        with open(str(path), "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL))
            about = [line for line in file if str(call_id).encode() in line]
        for record in lines.decode(b"".join(about)):
            payload = record.get("payload")
            item = payload.get("item", payload) if isinstance(payload, dict) else None
            if isinstance(item, dict) and isinstance(code := item.get("exit_code"), int):
                return code
        time.sleep(0.05)
    return None
