"""One request to the board, and the state that all requests share."""

import secrets as randomness
from collections import Counter, OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlencode

from starlette.responses import RedirectResponse, Response

from khipu.agent.conversation import Conversation
from khipu.errors import NotFound
from khipu.journal.switch import WriteSwitch
from khipu.operations.health import Finding
from khipu.operations.scoped_store import ScopedStore, scoped_to
from khipu.operations.undo import Change
from khipu.operations.workspace import Workspace

_UNDOABLE = 50


@dataclass
class Board:
    workspace: Workspace
    directory: str
    #: What `doctor` would find.
    examine: Callable[[], list[Finding]]
    write_switch: WriteSwitch = field(default_factory=WriteSwitch)
    _settled: OrderedDict[str, Change] = field(default_factory=OrderedDict)

    def remember(self, item: Change) -> str:
        """Keep an item as it was before it was settled. Returns the token that undoes that."""
        self._settled[token := randomness.token_hex(8)] = item
        if len(self._settled) > _UNDOABLE:
            self._settled.popitem(last=False)
        return token

    def recollect(self, token: str) -> Change:
        if token not in self._settled:
            raise NotFound("That can no longer be undone here. Use the memory's history.")
        return self._settled.pop(token)


@dataclass(frozen=True)
class PageRequest:
    board: Board
    method: str
    #: The query, overlaid by the form or the JSON body.
    values: dict[str, Any]
    language: str

    def __getitem__(self, name: str) -> str:
        value = self.values.get(name)
        return (
            "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
        )

    def number(self, name: str, default: int = 0, most: int = 10**9) -> int:
        text = self[name].strip().lstrip("#")
        return min(int(text), most) if text.isdecimal() and len(text) < 12 else default

    @property
    def workspace(self) -> Workspace:
        return self.board.workspace

    @property
    def write_switch(self) -> WriteSwitch:
        return self.board.write_switch

    @property
    def scoped(self) -> ScopedStore:
        return scoped_to(self.workspace, self.board.directory)

    @property
    def conversation(self) -> Conversation:
        """The one in DSH's chat that the request is about."""
        return Conversation(self.workspace, self["session"], self.board.directory)

    def place_in(self, scope: str) -> ScopedStore:
        """`scope` is `global`, a project's folder, or anything else for the board's own folder."""
        scoped = self.scoped
        if scope == "global":
            return scoped.in_namespace("default")
        chosen = tuple(p for p in self.workspace.projects.all() if p.folder == scope)
        return replace(scoped, projects=chosen, default_scope="project") if chosen else scoped

    def projects(self) -> dict[str, str]:
        """Names by folder, with the board's own project even before it has a memory."""
        scoped = self.scoped
        own = scoped.projects[:1] if scoped.default_scope != "global" else ()
        names = {p.folder: p.name for p in (*own, *self.workspace.projects.all())}
        shared = Counter(names.values())
        return {folder: folder if shared[name] > 1 else name for folder, name in names.items()}


Handler = Callable[[PageRequest], Response]


def link(page: str, /, **values: object) -> str:
    """Relative, so that the same pages work below any prefix."""
    query = urlencode({key: value for key, value in values.items() if value})
    return f"{page or './'}{query and '?' + query}"


def go(page: str, /, **values: object) -> Response:
    return RedirectResponse(link(page, **values), 303)
