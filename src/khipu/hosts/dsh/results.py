"""DSH's tool results, in the terms that are the same for every host."""

import re
from typing import Any

from khipu.errors import InvalidInput
from khipu.trust.calls import Category, Outcome, ToolCall, flatten

_CATEGORIES: dict[str, Category] = {
    **dict.fromkeys(("bash", "pwsh", "powershell"), "shell"),
    **dict.fromkeys(("read", "write", "edit", "glob", "grep", "str_replace_editor"), "file"),
    "run_code": "code",
}
_SUBJECT_KEYS = ("command", "file_path", "path", "code", "pattern", "url", "query")
_EXIT_LINE = re.compile(r"\[(?:exit code: |Command finished with exit code )(-?\d{1,10})\]\s*$")
_PAGING_KEYS = ("description", "offset", "limit", "timeoutMs", "workdir")


def translate(call: Any, result: Any, directory: str) -> ToolCall:
    """Raises `InvalidInput` with the shape that was not understood."""
    if not isinstance(result, dict) or not isinstance(result.get("isError"), bool):
        raise InvalidInput("a result without `isError`")
    if not isinstance(result.get("content"), list):
        raise InvalidInput("a result without a list as its `content`")
    name = str(call.get("name"))
    given = call["args"] if isinstance(call.get("args"), dict) else {}
    category = _CATEGORIES.get(name, "web" if re.search("web|fetch|browser", name) else "other")
    keys = _SUBJECT_KEYS[
        category == "file" :
    ]  # to the editor tool, `command` is `view` or `create`
    subject_key = next((key for key in keys if isinstance(given.get(key), str)), "")
    blocks = (block for block in result["content"] if isinstance(block, dict))
    output = "\n".join(str(block.get("text", "")) for block in blocks)
    outcome: Outcome = "failed" if result["isError"] else "ok"
    exit_code = None
    value = result.get("value")
    if category == "shell" and outcome == "ok":
        outcome, exit_code = _shell_outcome(value, output)
    if isinstance(value, dict) and isinstance(value.get("cwd"), str):
        directory = value["cwd"]
    rest = {key: item for key, item in given.items() if key not in (subject_key, *_PAGING_KEYS)}
    arguments = "" if category == "shell" or name in ("grep", "glob") else flatten(rest)
    subject = given.get(subject_key, "")
    return ToolCall(
        str(call.get("id", "")),
        name,
        category,
        outcome,
        subject,
        output,
        arguments,
        exit_code,
        directory,
    )


def _shell_outcome(value: Any, output: str) -> tuple[Outcome, int | None]:
    """A command that fails is no error to the host: only its exit code tells."""
    if isinstance(value, dict):
        if value.get("kind") == "background" or any(
            map(value.get, ("timedOut", "aborted", "signal"))
        ):
            return "unknown", None
        if isinstance(code := value.get("exitCode"), int):
            return ("failed" if code else "ok"), code
    if found := _EXIT_LINE.search(output[-200:]):  # the persistent shell answers with text alone
        return ("failed" if int(found[1]) else "ok"), int(found[1])
    if isinstance(value, dict) and value.get("jobId"):
        return "unknown", None
    raise InvalidInput("a result without an exit code")
