"""Small JSON files that hold state, not memories. A damaged one says nothing."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from khipu.errors import KhipuError
from khipu.files import guarded


def read(file: Path) -> dict[str, Any]:
    with suppress(KhipuError, ValueError, RecursionError):
        if isinstance(value := json.loads(guarded.read(file) or b""), dict):
            return value
    return {}


def write(file: Path, values: Mapping[str, Any]) -> None:
    guarded.overwrite(file, json.dumps(values, indent=2).encode())
