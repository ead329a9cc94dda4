"""A finished tool call, in terms that are the same for every host."""

import re
from dataclasses import dataclass, replace
from typing import Literal

#: `shell` runs a command, `file` reads, writes or searches files, `code` runs a program that the
#: model wrote, and `web` fetches from outside. `other` is any tool that Khipu knows nothing about.
Category = Literal["shell", "file", "code", "web", "other"]

#: `unknown` proves nothing either way: a background start, a timeout, an aborted call.
Outcome = Literal["ok", "failed", "unknown"]

_TOOLS: dict[Category, str] = {
    "shell": "bash pwsh powershell shell exec_command terminal",
    "file": "read write edit multiedit glob grep str_replace_editor apply_patch "
    "read_file write_file patch search_files",
    "code": "run_code execute_code",
}
_SUBJECT_KEYS = ("command", "cmd", "file_path", "path", "code", "pattern", "url", "query")
_PAGING_KEYS = ("description", "offset", "limit", "view_range")


@dataclass(frozen=True)
class ToolCall:
    id: str
    tool: str
    category: Category
    outcome: Outcome
    #: What was asked for: the command, the file's path, the program, the URL or the query.
    subject: str
    #: What came back, as the model saw it.
    output: str = ""
    #: The other arguments as text, such as what a write put into the file.
    arguments: str = ""
    exit_code: int | None = None
    #: The absolute folder in which it ran.
    directory: str = ""

    def ending(self, outcome: Outcome, exit_code: int | None = None) -> "ToolCall":
        return replace(self, outcome=outcome, exit_code=exit_code)

    def exiting(self, code: int) -> "ToolCall":
        return self.ending("failed" if code else "ok", code)


def describe(call_id: str, tool: str, arguments: object, output: str, directory: str) -> ToolCall:
    """A call that succeeded. Hosts name their tools and arguments much alike."""
    name, given = tool.lower(), arguments if isinstance(arguments, dict) else {}
    known = (category for category, names in _TOOLS.items() if name in names.split())
    category = next(known, "web" if re.search("web|fetch|browser", name) else "other")
    keys = _SUBJECT_KEYS[category == "file" :]  # to an editor tool, `command` is `view` or `create`
    subject_key = next((key for key in keys if isinstance(given.get(key), str)), "")
    rest = {key: item for key, item in given.items() if key not in (subject_key, *_PAGING_KEYS)}
    writes = category == "file" and name not in ("grep", "glob", "search_files")
    subject = given.get(subject_key, "")
    return ToolCall(
        call_id,
        tool,
        category,
        "ok",
        subject,
        output,
        flatten(rest) if writes else "",
        None,
        directory,
    )


def flatten(value: object, depth: int = 8) -> str:
    """All the text in a JSON value, a line for each piece."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return "\n".join(filter(None, (flatten(item, depth - 1) for item in items if depth)))
    return "" if value is None or isinstance(value, bool) else str(value)
