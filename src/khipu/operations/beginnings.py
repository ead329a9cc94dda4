"""A conversation stays in the project where it began, wherever its shell wanders."""

import os
from contextlib import suppress
from pathlib import Path

from khipu import clock
from khipu.errors import KhipuError
from khipu.files import guarded, layout, side_files
from khipu.memory import digest
from khipu.operations import switch
from khipu.scope.location import Location, locate

_FOLDER = "beginnings"
_KEPT_DAYS = 90


def location_of(root: Path, session: str, here: Location) -> Location:
    """`here`, while that is in the session's project, as another worktree is; else where it began.

    One that began in no project, or in a folder that is gone, joins the next that it enters.
    """
    if not session:
        return here
    began = side_files.read(_file(root, session)).get("directory")
    if began == str(here.directory):
        return here
    if not isinstance(began, str) or not os.path.isdir(began):
        begin(root, session, here)
        return here
    home = locate(began)
    return here if home.key == here.key else home


def begin(root: Path, session: str, here: Location) -> None:
    file = _file(root, session)
    if switch.process_is_off():
        return
    with suppress(KhipuError, OSError):  # recall goes on when the disk is full or read-only
        if not here.is_project:
            guarded.overwrite(file, None)
            return
        side_files.write(file, {"directory": str(here.directory)})
        for old in file.parent.iterdir():
            if clock.seconds() - old.stat().st_mtime > _KEPT_DAYS * clock.DAY and old != file:
                old.unlink()


def _file(root: Path, session: str) -> Path:
    """A subagent's session is named `parent/own`, and belongs where its parent does."""
    return root / layout.LOCAL / _FOLDER / digest(session.partition("/")[0])
