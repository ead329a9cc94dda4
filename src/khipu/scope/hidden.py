"""What the caller at hand may not see: for a model, the projects that are off.

A face sets it once around a model's call, and the indexes and the write heed it. So no tool has
to remember to ask.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from khipu.errors import Refused
from khipu.frozen import frozen


@frozen
class Hidden:
    #: Their folders in the store.
    projects: frozenset[str] = frozenset()
    #: Whether a past session is hidden, by its project's key and its directory.
    has_session: Callable[[str, str], bool] = lambda _key, _directory: False


_NOTHING = Hidden()
_current = ContextVar("hidden", default=_NOTHING)


def now() -> Hidden:
    return _current.get()


@contextmanager
def hiding(hidden: Hidden = _NOTHING) -> Iterator[None]:
    token = _current.set(hidden)
    try:
        yield
    finally:
        _current.reset(token)


def require_visible(*projects: str) -> None:
    if not now().projects.isdisjoint(projects):
        raise Refused("Khipu is off for that project, by the person's choice. Go on without it.")
