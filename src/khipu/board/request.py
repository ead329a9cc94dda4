"""One request to the board."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlencode

from starlette.responses import RedirectResponse, Response

from khipu.agent.conversation import Conversation
from khipu.board import places
from khipu.board.state import Board, Outcome
from khipu.journal.switch import WriteSwitch
from khipu.language import Words
from khipu.operations import review
from khipu.operations.scoped_store import ScopedStore, scoped_to
from khipu.operations.undo import Change
from khipu.operations.workspace import Workspace
from khipu.search.index import View


@dataclass(frozen=True)
class PageRequest:
    board: Board
    method: str
    #: Without the first slash.
    path: str
    #: The query, overlaid by the form or the JSON body.
    values: dict[str, Any]
    words: Words

    def __getitem__(self, name: str) -> str:
        value = self.values.get(name)
        return (
            "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
        )

    def given(self, name: str) -> str | None:
        return self[name] if name in self.values else None

    def number(self, name: str, default: int = 0, most: int = 10**9) -> int:
        text = self[name].strip().lstrip("#")
        return min(int(text), most) if text.isdecimal() and len(text) < 12 else default

    @property
    def workspace(self) -> Workspace:
        return self.board.workspace

    @property
    def write_switch(self) -> WriteSwitch:
        return self.board.write_switch

    @cached_property
    def scoped(self) -> ScopedStore:
        """From the folder in which the board was started."""
        return scoped_to(self.workspace, self.board.directory)

    @cached_property
    def chosen(self) -> ScopedStore:
        """From the project that is chosen in the top bar."""
        if self["project"] in (places.GLOBAL, *self.projects):
            return self.place(self["project"])
        return places.usual(self.scoped)

    @property
    def project(self) -> str:
        return places.name_of(self.chosen)

    @cached_property
    def projects(self) -> dict[str, str]:
        return places.titles(self.scoped)

    def place(self, name: str) -> ScopedStore:
        return places.named(self.scoped, name) if name else self.chosen

    def title_of(self, project: str) -> str:
        return self.projects.get(project) or self.words("Global")

    @property
    def conversation(self) -> Conversation:
        """The one in DSH's chat that the request is about."""
        return Conversation(
            self.workspace, self["session"], self["directory"] or self.board.directory
        )

    @cached_property
    def waiting(self) -> int:
        """How much needs the person, in all projects."""
        return review.count(self.workspace, View())

    @property
    def outcome(self) -> Outcome | None:
        return self.board.outcomes.get(self["undo"] or self["done"])

    def link(self, page: str, /, **values: object) -> str:
        """Relative, so that the same pages work below any prefix. It keeps the chosen project."""
        values = {"project": self["project"]} | values
        query = urlencode({key: value for key, value in values.items() if value})
        return f"{page or './'}{query and '?' + query}"

    def here(self, **changes: object) -> str:
        """This page again."""
        kept = self.values if self.method == "GET" else {}
        return self.link(self.path, **kept | {"done": "", "undo": ""} | changes)

    def go(
        self, page: str, /, *sentences: str, change: Change | None = None, **values: object
    ) -> Response:
        if sentences:
            token = self.board.keep(Outcome(list(sentences), change))
            values["undo" if change else "done"] = token
        return RedirectResponse(self.link(page, **values), 303)

    def back(
        self, page: str, /, *sentences: str, change: Change | None = None, **values: Any
    ) -> Response:
        """To the page from which the form was sent, with its filters; else to `page`."""
        if origin := re.fullmatch(r"([a-z-]*)\?(.*)", self["back"]):
            page, values = origin[1], dict(parse_qsl(origin[2]))
            values.pop("change", None)
        return self.go(page, *sentences, change=change, **values)


Handler = Callable[[PageRequest], Response]
