"""What these routes need of a request to the board."""

from collections.abc import Callable
from typing import Any, Protocol

from starlette.responses import Response

from khipu.journal.switch import WriteSwitch
from khipu.operations.scoped_store import ScopedStore
from khipu.operations.workspace import Workspace


class Request(Protocol):
    @property
    def method(self) -> str: ...

    @property
    def values(self) -> dict[str, Any]: ...

    @property
    def workspace(self) -> Workspace: ...

    @property
    def scoped(self) -> ScopedStore: ...

    @property
    def write_switch(self) -> WriteSwitch: ...

    def __getitem__(self, name: str) -> str: ...

    def number(self, name: str, default: int = ..., most: int = ...) -> int: ...


Handler = Callable[[Request], Response]
