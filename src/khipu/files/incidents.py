"""Word for `doctor` of faults that must not interrupt a turn. The newest of a subject stays."""

from contextlib import suppress
from pathlib import Path

from khipu import clock, secrets
from khipu.errors import KhipuError
from khipu.files import guarded, layout, side_files

_FOLDER = f"{layout.LOCAL}/incidents"
_REPORTED_DAYS = 7


def report(root: Path, subject: str, message: str) -> None:
    incident = {"subject": subject, "message": secrets.mask(message[:1000]), "at": clock.now()}
    with suppress(KhipuError):
        side_files.write(_file(root, subject), incident)


def clear(root: Path, subject: str) -> None:
    with suppress(KhipuError):
        guarded.overwrite(_file(root, subject), None)


def recent(root: Path) -> list[tuple[str, str]]:
    """Each subject with its message."""
    horizon = clock.stamp(clock.seconds() - _REPORTED_DAYS * clock.DAY)
    return [
        (str(found.get("subject")), f"{found.get('message')} (Last seen {at[:16]}Z.)")
        for found in map(side_files.read, sorted((root / _FOLDER).glob("*.json")))
        if (at := str(found.get("at", ""))) > horizon
    ]


def _file(root: Path, subject: str) -> Path:
    return root / _FOLDER / f"{layout.slug(subject)}.json"
