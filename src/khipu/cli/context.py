"""What the global options say, and the store that they open."""

import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import click

from khipu import config
from khipu.config import MAX_REQUEST_BYTES
from khipu.errors import InvalidInput, KhipuError, decode
from khipu.operations import switch
from khipu.operations.scoped_store import ScopedStore, scoped_to
from khipu.operations.workspace import Workspace
from khipu.scope.location import locate

if TYPE_CHECKING:
    from khipu.operations.drafts import Author

#: Text that starts with a dash is text.
TAKES_TEXT = {"ignore_unknown_options": True}


@dataclass
class Context:
    store: str | None
    directory: str | None
    #: `--agent` was given.
    says_agent: bool
    arguments: Sequence[str] = ()
    _opened: ExitStack = field(default_factory=ExitStack)

    @property
    def agent(self) -> bool:
        return self.says_agent or bool(self.agents_sign)

    @cached_property
    def agents_sign(self) -> str:
        """What gives away an agent that left out `--agent`."""
        if self.says_agent:
            return ""
        from khipu.hosts import shell_callers  # most commands that only read need not know

        return shell_callers.agents_sign(config.store_path(self.store), self.arguments)

    @property
    def advice(self) -> list[str]:
        """For a person who has been taken for an agent."""
        from khipu.hosts import shell_callers

        return [shell_callers.advice(self.agents_sign)] if self.agents_sign else []

    @cached_property
    def workspace(self) -> Workspace:
        workspace = self._opened.enter_context(Workspace(self.store))
        if switch.is_off_somewhere(workspace.root) and self.agent:
            location = locate(self.directory or os.getcwd())
            switch.require_on(workspace.root, location)
            self._opened.enter_context(switch.hiding(workspace.root, location))
        return workspace

    @cached_property
    def scoped(self) -> ScopedStore:
        return scoped_to(self.workspace, self.directory)

    @property
    def author(self) -> "Author":
        from khipu.operations.drafts import AGENT, PERSON

        return AGENT if self.agent else PERSON

    def close(self) -> None:
        self._opened.close()


pass_context = click.make_pass_decorator(Context)


def text_of(words: str | tuple[str, ...], *, may_cut: bool = False) -> str:
    """The argument, or for `-` what is on stdin. `may_cut`: its first 8 MiB will do."""
    words = (words,) if isinstance(words, str) else words
    if stray := [word for word in words if word.startswith("--") and len(words) > 1]:
        raise click.UsageError(f"No such option {stray[0][:40]!r}; if it is text, quote the whole.")
    if words != ("-",):
        return " ".join(words)
    data = sys.stdin.buffer.read(MAX_REQUEST_BYTES + 1)
    if len(data) > MAX_REQUEST_BYTES and may_cut:
        return data.decode("utf-8-sig", "ignore")  # the cut may go through a character
    if len(data) > MAX_REQUEST_BYTES:
        raise InvalidInput(
            "The input is over the limit of 8 MiB; a body may have 256 KiB. Send less."
        )
    return decode(data, "The input")


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def complete_id(ctx: click.Context, _: click.Parameter, start: str) -> list[str]:
    options = ctx.find_root().params
    try:
        with Workspace(options.get("store")) as workspace:
            return [memory.id for memory in workspace.catalog.starting(start, 50)]
    except KhipuError:
        return []


id_argument = click.argument("name", metavar="ID", shell_complete=complete_id)
