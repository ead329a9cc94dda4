"""When each host last sent an event, so that `doctor` can tell installed from working."""

import os
from contextlib import suppress
from pathlib import Path

from khipu import clock
from khipu.errors import KhipuError
from khipu.files import guarded, layout

_FOLDER = f"{layout.LOCAL}/heard"


def note(root: Path, host: str) -> None:
    """The time is that of an empty file: this runs at every event."""
    file, now = root / _FOLDER / host, clock.seconds()
    with suppress(OSError, KhipuError):  # a full or read-only disk must not cost the reply
        if not file.exists():
            guarded.overwrite(file, b"")
        os.utime(file, (now, now))


def when(root: Path, host: str) -> str | None:
    try:
        return clock.stamp((root / _FOLDER / host).stat().st_mtime)
    except OSError:
        return None
