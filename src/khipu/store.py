"""The public Python API."""

import builtins
import os
from collections.abc import Iterable
from datetime import date
from typing import Self

from khipu.errors import Refused
from khipu.hosts import shell_callers
from khipu.memory import Hit, Memory
from khipu.operations import reading, saving, switch
from khipu.operations.drafts import AGENT, PERSON, Draft
from khipu.operations.scoped_store import ScopedStore, scoped_to
from khipu.operations.workspace import Workspace
from khipu.sessions import announced


class Store:
    """A store as seen from one directory. What is written through it counts as a person's word,
    unless the program runs in an agent's shell: then it is that agent's, as with `khipu --agent`.

    `path` defaults to `$KHIPU_HOME`, else `$DSH_HOME/khipu`, else `~/.dsh/khipu`. `cwd` decides the
    project and branch. Every failure is a `KhipuError`.
    """

    def __init__(
        self, path: str | os.PathLike[str] | None = None, cwd: str | os.PathLike[str] | None = None
    ) -> None:
        self._cwd = os.path.abspath(os.path.expanduser(os.curdir if cwd is None else cwd))
        self._workspace = Workspace(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._workspace.close()

    def add(
        self,
        body: str,
        title: str | None = None,
        kind: str = "fact",
        tags: Iterable[str] = (),
        importance: str = "medium",
        scope: str | None = None,
        commands: Iterable[str] = (),
        paths: Iterable[str] = (),
        hold: bool = False,
        until: str | date | None = None,
    ) -> Memory:
        """Save a memory. A title that exists in the scope updates that memory, which keeps its
        other attributes where those are left at their defaults."""
        draft = Draft(
            body,
            title,
            kind=None if kind == "fact" else kind,
            tags=tags or None,
            importance=None if importance == "medium" else importance,
            scope=scope,
            commands=commands or None,
            paths=paths or None,
            hold=hold or None,
            until=None if until is None else str(until),
        )
        return self._save(draft)

    def get(self, id: str) -> Memory:
        """By id, unique start of an id, or title. Raises `NotFound`."""
        return reading.get(self._scoped(), id)

    def update(
        self,
        id: str,
        body: str | None = None,
        *,
        title: str | None = None,
        kind: str | None = None,
        tags: Iterable[str] | None = None,
        importance: str | None = None,
    ) -> Memory:
        """Change what is given. The old version stays in the history."""
        return self._save(Draft(body, title, kind, tags, importance), id)

    def list(self) -> builtins.list[Memory]:
        """The active memories in scope, newest first."""
        scoped = self._scoped()
        return reading.listing(scoped, scoped.view())

    def search(self, query: str, limit: int = 8) -> builtins.list[Hit]:
        """The best matches, best first."""
        return reading.search(self._scoped(), query, limit)

    def recall(self, prompt: str) -> builtins.list[Hit]:
        """The hits that pass the relevance gate: often none."""
        return reading.recall(self._scoped(), prompt).hits

    def _save(self, draft: Draft, id: str | None = None) -> Memory:
        scoped, sign = self._scoped(), self._agents_sign()
        target = None if id is None else scoped.find(id)
        try:
            return saving.save(scoped, draft, AGENT if sign else PERSON, target=target).memory
        except Refused as refusal:
            if not sign:
                raise
            raise Refused(f"{refusal} {shell_callers.advice(sign)}") from refusal

    def _scoped(self) -> ScopedStore:
        scoped = scoped_to(self._workspace, self._cwd)
        if (off := switch.state(self._workspace.root, scoped.location)) and self._agents_sign():
            raise switch.refusal(off)
        return scoped

    def _agents_sign(self) -> str:
        return shell_callers.agents_sign(self._workspace.root, announced.STORE)
