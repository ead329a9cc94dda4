"""A tool call, in terms that are the same for every host."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from khipu import secrets
from khipu.frozen import frozen
from khipu.sessions.shell.command import Outcome, SimpleCommand

#: `shell` runs a command, `file` reads, writes or searches files, `code` runs a program that the
#: model wrote, and `web` fetches from outside. `model` returns only a model's words, as a plan or
#: a subagent does, and `memory` only Khipu's. `other` is any tool that Khipu knows nothing about.
Category = Literal["shell", "file", "code", "web", "model", "memory", "other"]

_READ_CHARS = 200_000
#: A session names the same few paths and commands again and again.
_hidden_in_line = lru_cache(maxsize=1000)(secrets.hide)


class _Masked(str):
    """A text that knows the values which were masked in it, until it is changed or stored."""

    values: frozenset[str]


@frozen
class ToolCall:
    id: str
    tool: str
    category: Category
    #: Of the call as a whole. For a shell line, `commands` tell more.
    outcome: Outcome
    #: What was asked for: the command, the file's path, the program, the URL or the query.
    subject: str
    #: What came back, as the model saw it.
    output: str = ""
    #: What a write put into the file.
    arguments: str = ""
    exit_code: int | None = None
    #: The absolute folder in which it started.
    directory: str = ""
    commands: tuple[SimpleCommand, ...] = ()

    @property
    def steps(self) -> list[SimpleCommand]:
        """Its commands, without those that only serve another."""
        return [command for command in self.commands if not command.is_plumbing]

    @property
    def failed(self) -> bool:
        """In whole or in part, even where a pipe hid it."""
        return self.outcome == "failed" or any(c.outcome == "failed" for c in self.commands)

    @property
    def edits(self) -> bool:
        writes_file = self.category == "file" and bool(self.arguments)
        return writes_file or any(command.edits for command in self.commands)


def as_kept(call: ToolCall, *, posix: bool = True) -> ToolCall:
    """The call as everything above the edge sees it: masked, parsed, and cut to size."""
    subject, output = clean(call.subject), excerpt(call.output, 12_000)
    found: Sequence[SimpleCommand] = ()
    if call.category == "shell":
        from khipu.sessions.shell import outcomes

        found = outcomes.commands(subject, call.outcome, output, posix=posix)
    return replace(
        call,
        id=as_name(call.id[:200]),
        tool=as_name(call.tool[:200]),
        subject=cut(subject, 4000),
        output=output,
        arguments=excerpt(call.arguments, 6000),
        directory=as_name(call.directory[:1000]),
        commands=tuple(map(_short, found)),
    )


def as_name(value: object) -> str:
    """A host's id, title or folder, as text that any file can hold and any path may."""
    text = str(value or "").replace("\0", "")
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def excerpt(text: str, limit: int) -> str:
    """The masked start and end, and between them the numbers and paths of what is left out."""
    return cut(clean(text), limit)


def clean(text: str, most: int = _READ_CHARS) -> str:
    """Masked, without colours, and with the middle of a huge text left out."""
    known = hidden_in(text)
    if len(text) > most:
        text = f"{text[: most // 2]}\n{text[-most // 2 :]}"
    if "\x1b" in text or not text.isascii():
        text = re.sub("\x1b\\[[0-9;]{0,20}[A-Za-z]|[\ud800-\udfff]", "", text)
    if not text:
        return knowing(text, known)
    hidden = (_hidden_in_line if len(text) < 200 else secrets.hide)(text)
    return knowing(hidden.text, hidden.values | known)


def knowing(text: str, values: frozenset[str]) -> str:
    """The text, as the bearer of these masked values. The session then masks their repeats."""
    if not values:
        return text
    bearer = _Masked(text)
    bearer.values = values | hidden_in(text)
    return bearer


def hidden_in(*texts: object) -> frozenset[str]:
    return frozenset().union(*(text.values for text in texts if isinstance(text, _Masked)))


def cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    third = limit // 3
    tokens = dict.fromkeys(re.findall(r"[\w./:@=-]{2,100}", text[third:-third], re.ASCII))
    middle = " ".join(token for token in tokens if not token.isalpha())
    return knowing(f"{text[:third]}\n[…] {middle[:third]} […]\n{text[-third:]}", hidden_in(text))


def _short(command: SimpleCommand) -> SimpleCommand:
    if len(command.source) <= 300:
        return command
    words, prefix = (tuple(w[:200] for w in ws[:30]) for ws in (command.words, command.prefix))
    return replace(command, words=words, prefix=prefix, source=command.source[:500])


def flatten(value: object, depth: int = 8) -> str:
    """All the text in a JSON value, a line for each piece."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return "\n".join(filter(None, (flatten(item, depth - 1) for item in items if depth)))
    return "" if value is None or isinstance(value, bool) else str(value)
