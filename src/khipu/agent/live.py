"""The sessions that Khipu has taken part in lately: what it told the model, when, and why."""

import re
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from khipu import clock
from khipu.agent.frames import Visible
from khipu.agent.told import Told
from khipu.errors import EditConflict, StorageError
from khipu.files import lines
from khipu.files.lines import Record
from khipu.frozen import frozen
from khipu.memory import Memory
from khipu.operations import namesakes
from khipu.operations.scoped_store import ScopedStore
from khipu.sessions import records
from khipu.sessions.events import CallRequested, Event, PersonSaid, TurnEnded
from khipu.sessions.log import BoundedLog, SessionLog

_ROLL = "the roll of sessions"
_FIRST_RECORDS = 6


@frozen
class Live:
    session: str
    #: Its folder in the store; empty outside any project.
    project: str
    started: str


@frozen
class Telling:
    """One block, exactly as it was sent."""

    at: str
    block: str

    @property
    def occasion(self) -> str:
        """The frame's kind: `index`, `recall`, `call`, `hold` or `remedy`. A notice has none."""
        found = re.match(r'<khipu-memory kind="(\w+)"', self.block)
        return found[1] if found else ""

    @property
    def ids(self) -> list[str]:
        return list(Visible.of([self.block]).entries)


def enrol(root: Path, session: str, project: str) -> None:
    """A log's name does not tell whose it is. Recall goes on when the disk is full or read-only."""
    with suppress(StorageError, EditConflict):
        BoundedLog(root, _ROLL).append({"session": session, "project": project, "at": clock.now()})


def recent(root: Path) -> list[Live]:
    """The newest first."""
    found: dict[str, Live] = {}
    for record in BoundedLog(root, _ROLL).latest_with(""):
        live = Live(*(str(record.get(key, "")) for key in ("session", "project", "at")))
        found.setdefault(live.session, live)
    return list(reversed(found.values()))


def first_words(root: Path, session: str) -> str:
    """Empty where the person has said nothing, or the log has expired."""
    try:
        with open(BoundedLog(root, session).file, "rb") as log:
            events = map(records.decode, lines.decode(b"".join(islice(log, _FIRST_RECORDS))))
    except OSError:
        return ""
    return next((event.text for event in events if isinstance(event, PersonSaid)), "")


def tellings(root: Path, session: str) -> list[Telling]:
    return _tellings(Told(root, session).records())


def timeline(root: Path, session: str) -> list[Event | Telling]:
    """In the order of time, so each block stands beside the event that it answered."""
    told = tellings(root, session)
    logged = SessionLog(root, session).read()
    finished = {call.id for call in logged.calls}
    shown = [event for event in logged.events if not _adds_nothing(event, finished)]
    moments: list[Event | Telling] = [*shown, *told]
    return sorted(moments, key=lambda moment: moment.at)


def of_turn(scoped: ScopedStore, session: str, turn: int) -> dict[str, list[Memory]]:
    """What was saved and queued in that turn, what the opening brought, and what came after it."""
    root = scoped.workspace.root
    logged = list(Told(root, namesakes.name(root, session, scoped.location)).during(turn))
    find = partial(scoped.workspace.catalog.get_all, view=scoped.by_id_view())
    own = find([record["own"][0] for record in logged if record.get("own")]).values()
    told = _tellings(logged)
    opening = find([name for one in told if one.occasion == "index" for name in one.ids]).values()
    later = find([name for one in told if one.occasion != "index" for name in one.ids]).values()
    lists = {
        "saved": [memory for memory in own if memory.status == "active"],
        "queued": [memory for memory in own if memory.status == "pending"],
        "opening": [memory for memory in opening if not memory.is_lesson],
        "recalled": [memory for memory in later if not memory.is_lesson],
        "lessons": [memory for memory in (*later, *opening) if memory.is_lesson],
    }
    return {verb: memories for verb, memories in lists.items() if memories}


def _tellings(logged: list[Record]) -> list[Telling]:
    sent = [record for record in logged if isinstance(record.get("sent"), str)]
    return [Telling(str(record.get("at", "")), record["sent"]) for record in sent]


def _adds_nothing(event: Event, finished: set[str]) -> bool:
    if isinstance(event, CallRequested):
        return event.call.id in finished
    return isinstance(event, TurnEnded)
