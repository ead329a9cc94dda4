"""The public Python API."""

import builtins
import os
from collections.abc import Iterable
from datetime import date
from typing import Self

from khipu.memory import Hit, Memory
from khipu.operations import reading, saving
from khipu.operations.drafts import PERSON, Draft
from khipu.operations.scoped_store import ScopedStore, scoped_to
from khipu.operations.workspace import Workspace


class Store:
    """A store as seen from one directory. What is written through it counts as a person's word.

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
        return saving.save(self._scoped(), draft, PERSON).memory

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
        scoped, draft = self._scoped(), Draft(body, title, kind, tags, importance)
        return saving.save(scoped, draft, PERSON, target=scoped.find(id)).memory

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

    def _scoped(self) -> ScopedStore:
        return scoped_to(self._workspace, self._cwd)
