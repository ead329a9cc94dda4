"""A prompt that the model has scheduled reaches the hook just as one that the person typed.

It may come in a later session, so the store keeps a hash of each, as the name of an empty file.
"""

import os
from contextlib import suppress
from pathlib import Path

from khipu import clock
from khipu.errors import KhipuError
from khipu.files import guarded, layout
from khipu.memory import digest

_FOLDER = f"{layout.LOCAL}/scheduled"
_KEPT_DAYS = 90


def note(root: Path, prompt: str) -> None:
    now = clock.seconds()
    with suppress(OSError, KhipuError):  # a full or read-only disk must not cost the call
        guarded.overwrite(file := _file(root, prompt), b"")
        os.utime(file, (now, now))
        for old in file.parent.iterdir():
            if now - old.stat().st_mtime > _KEPT_DAYS * clock.DAY:
                old.unlink()


def has(root: Path, prompt: str) -> bool:
    return os.path.exists(_file(root, prompt))


def _file(root: Path, prompt: str) -> Path:
    return root / _FOLDER / digest(prompt.strip())
