"""A frozen dataclass that is quick to define, for the modules that a hook loads.

`@dataclass(frozen=True)` compiles six methods for each class at every start, which came to a
third of a hook's time. Here only `__init__` is compiled, and mypy alone refuses an assignment.
"""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    return _defined(cls, is_guarded=False)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def publicly_frozen(cls: type[T]) -> type[T]:
    """For the public API, whose callers may not run mypy: an assignment raises."""
    return _defined(cls, is_guarded=True)


def _defined(cls: type[T], *, is_guarded: bool) -> type[T]:
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would work one out
    made: Any = dataclass(repr=False, eq=False, frozen=is_guarded)(cls)
    key = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))

    def equals(self: T, other: object) -> bool:
        return type(other) is type(self) and key(self) == key(other)

    made.__eq__ = equals
    made.__hash__ = lambda self: hash(key(self))
    made.__repr__ = _described
    return cls


def _described(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
