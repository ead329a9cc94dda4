"""Long-term memory for coding agents. These names are the whole public API."""

from typing import TYPE_CHECKING

from khipu.errors import EditConflict, InvalidInput, KhipuError, NotFound, Refused, StorageError
from khipu.memory import Hit, Memory
from khipu.version import VERSION as __version__

if TYPE_CHECKING:
    from khipu.store import Store

__all__ = [
    "EditConflict",
    "Hit",
    "InvalidInput",
    "KhipuError",
    "Memory",
    "NotFound",
    "Refused",
    "StorageError",
    "Store",
    "__version__",
]


def __getattr__(name: str) -> object:
    if name != "Store":
        raise AttributeError(f"module 'khipu' has no attribute {name!r}")
    from khipu.store import Store  # on demand: a command that only reads must start quickly

    return Store
