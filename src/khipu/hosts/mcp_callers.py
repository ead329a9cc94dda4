"""An MCP call carries no session. A hook that has just seen the same arguments can tell it."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from khipu.files import layout, side_files
from khipu.memory import digest

_VALID_SECONDS = 600


def leave(root: Path, tool: str, arguments: object, about: dict[str, Any]) -> None:
    file = _file(root, tool, arguments)
    with suppress(OSError):
        for old in file.parent.iterdir():  # of calls that the person then refused
            if time.time() - old.stat().st_mtime > _VALID_SECONDS:
                old.unlink()
    side_files.write(file, about)


def claim(root: Path, tool: str, arguments: object) -> dict[str, Any]:
    """Empty where no hook is observing. A tie serves one call."""
    file = _file(root, tool, arguments)
    with suppress(OSError):
        about = (
            side_files.read(file) if time.time() - file.stat().st_mtime <= _VALID_SECONDS else {}
        )
        file.unlink()
        return about
    return {}


def _file(root: Path, tool: str, arguments: object) -> Path:
    return (
        root / layout.LOCAL / "ties" / digest(json.dumps([tool, arguments or {}], sort_keys=True))
    )
