"""The warning that a remote's git history may hold what an upgrade has cleared from the notes.

Khipu never rewrites a remote's history, so it tells the person until they have done so.
"""

from pathlib import Path

from khipu.files import guarded

_FILE = ".remote-history"


def warn(root: Path) -> None:
    guarded.overwrite(root / _FILE, b"While this file is here, `khipu doctor` gives a warning.\n")


def withdraw(root: Path) -> None:
    guarded.overwrite(root / _FILE, None)


def warning(root: Path) -> str:
    if not (root / _FILE).exists():
        return ""
    return (
        "The upgrade cleared commands' output from your notes, but the sync remote's git history "
        "may still hold it. Change any password that a command printed, and start that history "
        f"anew as docs/sync.md says. To leave it as it is, delete {root / _FILE}."
    )
