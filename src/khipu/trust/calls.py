"""A finished tool call, in terms that are the same for every host."""

from dataclasses import dataclass
from typing import Literal

#: `shell` runs a command, `file` reads, writes or searches files, `code` runs a program that the
#: model wrote, and `web` fetches from outside. `other` is any tool that Khipu knows nothing about.
Category = Literal["shell", "file", "code", "web", "other"]

#: `unknown` proves nothing either way: a background start, a timeout, an aborted call.
Outcome = Literal["ok", "failed", "unknown"]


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


def flatten(value: object, depth: int = 8) -> str:
    """All the text in a JSON value, a line for each piece."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return "\n".join(filter(None, (flatten(item, depth - 1) for item in items if depth)))
    return "" if value is None or isinstance(value, bool) else str(value)
