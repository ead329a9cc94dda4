"""Long-term memory for coding agents. These names are the whole public API."""

from khipu.version import VERSION as __version__

TYPE_CHECKING = False  # every hook loads this file, and `typing` takes longer than a hook may
if TYPE_CHECKING:
    from khipu.errors import EditConflict, InvalidInput, KhipuError, NotFound, Refused, StorageError
    from khipu.memory import Hit, Memory
    from khipu.store import Store
del TYPE_CHECKING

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

_MODULES = {"Hit": "memory", "Memory": "memory", "Store": "store"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'khipu' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"khipu.{_MODULES.get(name, 'errors')}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
