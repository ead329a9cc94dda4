"""An MCP call carries no session. A hook that has just seen the same arguments can tell it."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from khipu.files import guarded, layout
from khipu.memory import digest

_VALID_SECONDS = 600


def leave(root: Path, tool: str, arguments: object, about: dict[str, Any]) -> None:
    file = _file(root, tool, arguments)
    with suppress(OSError):
        for old in file.parent.iterdir():  # of calls that the person then refused
            if time.time() - old.stat().st_mtime > _VALID_SECONDS:
                old.unlink()
    guarded.write(file, json.dumps(about).encode(), expected=guarded.read(file))


def claim(root: Path, tool: str, arguments: object) -> dict[str, Any]:
    """Empty where no hook is observing. A tie serves one call."""
    file = _file(root, tool, arguments)
    with suppress(OSError, ValueError, TypeError):
        fresh, about = (
            time.time() - file.stat().st_mtime <= _VALID_SECONDS,
            dict(json.loads(file.read_bytes())),
        )
        file.unlink()
        return about if fresh else {}
    return {}


def _file(root: Path, tool: str, arguments: object) -> Path:
    return (
        root / layout.LOCAL / "ties" / digest(json.dumps([tool, arguments or {}], sort_keys=True))
    )
