"""The public Python API."""

import builtins
import os
from collections.abc import Iterable
from typing import Self

from khipu.memory import Hit, Memory
from khipu.operations import reading, saving
from khipu.operations.drafts import PERSON, Draft
from khipu.operations.place import Place, place_at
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
    ) -> Memory:
        """Save a memory. A title that exists in the scope updates that memory, which keeps its
        kind, tags and importance where those are left at their defaults."""
        draft = Draft(
            body,
            title,
            kind=None if kind == "fact" else kind,
            tags=tags or None,
            importance=None if importance == "medium" else importance,
            scope=scope,
        )
        return saving.save(self._place(), draft, PERSON).memory

    def get(self, id: str) -> Memory:
        """By id, unique start of an id, or title. Raises `NotFound`."""
        return reading.get(self._place(), id)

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
        place, draft = self._place(), Draft(body, title, kind, tags, importance)
        return saving.save(place, draft, PERSON, target=place.find(id)).memory

    def list(self) -> builtins.list[Memory]:
        """The active memories in scope, newest first."""
        place = self._place()
        return reading.listing(place, place.view())

    def search(self, query: str, limit: int = 8) -> builtins.list[Hit]:
        """The best matches, best first."""
        return reading.search(self._place(), query, limit)

    def recall(self, prompt: str) -> builtins.list[Hit]:
        """The hits that pass the relevance gate: often none."""
        return reading.recall(self._place(), prompt).hits

    def _place(self) -> Place:
        return place_at(self._workspace, self._cwd)
