"""Two live sessions with one id, in two projects. The later one's logs go by a name of their own.

Only a start in another project makes a second session. A shell that wanders there does not.
"""

from contextlib import suppress
from pathlib import Path

from khipu.errors import KhipuError
from khipu.files import guarded, layout, lines, side_files
from khipu.memory import digest
from khipu.scope.location import Location, locate
from khipu.sessions.events import Started
from khipu.sessions.log import SessionLog
from khipu.sessions.session import qualified


def name(root: Path, session: str, here: Location) -> str:
    """What its logs go by, for an event from `here`. A subagent's session is `parent/own`."""
    top, slash, own = session.partition("/")
    if not (known := places(root, top)):
        return session

    def nearness(name: str) -> tuple[bool, int]:
        began = known[name]
        encloses = here.directory.is_relative_to(began.root)
        return began.key == here.key, len(began.root.parts) * encloses

    return max(reversed(known), key=nearness) + slash + own


def enter(root: Path, session: str, began: Location, here: Location) -> None:
    """A session starts `here`, and the one that has its id `began` there."""
    if began.key == here.key or not here.is_project:
        return
    known = places(root, session) or {session: began}
    if all(place.key != here.key for place in known.values()):
        with suppress(KhipuError):  # recall goes on when the disk is full or read-only
            _save(root, session, known | {qualified(session, here.key): here})


def places(root: Path, session: str) -> dict[str, Location]:
    """Where each session of that id began, by its name. Empty while there is only one."""
    known = side_files.read(_file(root, session)) if session else {}
    is_whole = lines.fits(known, dict.fromkeys(known, str))
    return {name: locate(folder) for name, folder in known.items()} if is_whole else {}


def logs_of(root: Path, session: str, directory: str, key: str) -> list[str]:
    """The names of the logs that are not another project's, for the session that began there."""
    if not (known := places(root, session)):
        events = SessionLog(root, session).read().events
        starts = (e.directory for e in events if isinstance(e, Started) and not e.resumed)
        known = {session: locate(next(starts, directory))}
    keys = (key, locate(directory).key)
    return [name for name, place in known.items() if not key or place.key in keys]


def unmistakable(root: Path, name: str) -> str:
    """For a log's name: one that no other project's digest answers to."""
    began = places(root, name).get(name)
    return qualified(name, began.key) if began else name


def forget_all(root: Path) -> None:
    for file in _file(root, "").parent.glob("*"):
        guarded.overwrite(file, None)


def _save(root: Path, session: str, known: dict[str, Location]) -> None:
    side_files.write(_file(root, session), {n: str(place.directory) for n, place in known.items()})


def _file(root: Path, session: str) -> Path:
    return root / layout.LOCAL / "namesakes" / digest(session)
