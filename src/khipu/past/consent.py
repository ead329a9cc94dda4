"""Whether sessions are added as they end. A first `learn` says yes, and forgetting all says no."""

from pathlib import Path

from khipu import clock
from khipu.files import guarded, side_files
from khipu.past import digests


def give(root: Path) -> None:
    if since(root) is None:
        side_files.write(_file(root), {"since": clock.seconds()})


def withdraw(root: Path) -> None:
    guarded.overwrite(_file(root), None)


def since(root: Path) -> float | None:
    """It covers no transcript that was last written before this."""
    given = side_files.read(_file(root)).get("since")
    return given if isinstance(given, float) else None


def _file(root: Path) -> Path:
    return root / digests.FOLDER / "consent.json"
