"""Which transcripts hold something from while Khipu was off. None of such a session is learned.

A session that a host reported is marked. Any other is known by having grown between `khipu off`
and `khipu on`, which no clock can change, and a copy from elsewhere by its times.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from khipu import clock
from khipu.errors import StorageError
from khipu.files import off_record
from khipu.files.lines import Record
from khipu.files.off_record import Switch
from khipu.memory import digest
from khipu.operations import switch
from khipu.operations.past.finding import Found
from khipu.operations.past.ordering import Begun
from khipu.operations.reach import Reach
from khipu.past.entries import Skimming
from khipu.scope.location import Location
from khipu.sessions import forks, whereabouts
from khipu.sessions.dialect import Dialect, RawCall, pick
from khipu.sessions.events import CallRequested, Event
from khipu.sessions.log import SessionLog

#: Where a record says in which folder the session then was.
_FOLDERS = ("cwd", "data.cwd", "data.meta.cwd", "data.arguments.workdir", "payload.cwd")


def judge(root: Path, asked: Sequence[Begun], locate: Callable[[str], Location]) -> set[str]:
    """Mark the sessions that were off. Return those that have been in a place that is off now.

    A session shares the fate of its subagents, and of the session that it was forked from.
    """
    never, not_now = set[str](), set[str]()
    reach = Reach(root, [*off_record.lasting(root), *off_record.ended(root)])
    for one in asked:
        if switch.was_off(root, one.owner) or switch.was_off(root, one.session):
            never.add(one.owner)
        elif one.owner not in never and (met := _switches_met(root, reach, one, locate)):
            is_certain = any(each.until for each in met)
            (never if is_certain else not_now).add(one.owner)
    for session in never:
        switch.note_was_off(root, session)
    if not_now or off_record.has_marks(root):
        _pass_on_to_forks(root, asked, never, not_now)
    return not_now


def switches(record: Record) -> bool:
    """DSH keeps each command in the transcript, even one that Khipu was not running to hear."""
    if pick(record, "type") != "command/run":
        return False
    return switch.typed(f"/{pick(record, 'data.name')} {pick(record, 'data.args')}") == "off"


def _switches_met(
    root: Path, reach: Reach, one: Begun, locate: Callable[[str], Location]
) -> list[Switch]:
    """It reads the transcript only if some switch could have held during it."""

    def held(each: Switch, last: str) -> bool:
        if not each.until or digest(one.session) in each.written:
            return True
        if each.until > clock.now() and SessionLog(root, one.owner).exists():
            return False  # the clock was ahead then, and the host has reported this session since
        since, until = sorted((each.since, each.until))
        return since <= last and one.start.at <= until

    if not any(held(each, "9") for each in reach.switches):
        return []
    folders, last = _trail(one.found)
    place = locate(one.start.directory)
    over = reach.over(place, folders)
    damaged = [each for each in reach.switches if each.is_damaged and not each.until]
    met = [each for each in (*over, *damaged) if held(each, last)]
    if _is_of_unknown_project(root, reach, one, place):  # it may be a worktree of one that is off
        begun = [each for each in reach.switches if each.until or each.since[:19] <= last]
        met += [each for each in begun if held(each, last)]
    return met


def _is_of_unknown_project(root: Path, reach: Reach, one: Begun, place: Location) -> bool:
    """Its folder is gone, no project had that path, and no hook saw the session."""
    is_known = place.repository or any(p.goes_by(place.path_key) for p in reach.projects)
    return not (is_known or place.directory.exists() or SessionLog(root, one.owner).exists())


def _trail(found: Found) -> tuple[set[str], str]:
    """The folders that the session has been in, and its latest time."""
    folders, last = set[str](), ""

    def note(record: Record) -> None:
        folders.update(place for path in _FOLDERS if isinstance(place := pick(record, path), str))

    transcript = found.opened()
    transcript.dialect, transcript.on_record = _Requests.of(transcript.dialect), note
    with suppress(StorageError):  # what is not read here is not learned either
        for event in transcript:
            last = max(last, event.at)
            if isinstance(event, CallRequested):
                folders |= whereabouts.of_call(event.call)
    return folders, last or clock.stamp(found.modified)


class _Requests(Skimming):
    """Every call as it was asked for. Some are on record only with their results."""

    def requested(self, raw: RawCall) -> CallRequested:
        return Dialect.requested(self, raw)

    def finished(self, raw: RawCall, *, subagent: bool = False) -> list[Event]:
        return [self.requested(raw)]


def _pass_on_to_forks(
    root: Path, asked: Sequence[Begun], never: set[str], not_now: set[str]
) -> None:
    owners = {one.session: one.owner for one in asked}

    @cache
    def marked_in(folder: Path) -> dict[str, str]:
        return forks.in_folder(folder, lambda session: switch.was_off(root, session))

    origins: dict[str, set[str]] = {}
    for one in asked:
        known, file = off_record.mark(root, one.owner), one.found.unread.path
        if one.session == one.owner and (not known or known.awaits_origin):
            names = forks.named(file, one.first_records)
            if first := forks.first_message(one.first_records):
                names |= {name for name, its in marked_in(file.parent).items() if its == first}
            origins[one.owner] = {owners.get(name, name) for name in names} - {one.owner}
    never.update(name for names in origins.values() for name in names if switch.was_off(root, name))
    for kept_out in (never, not_now):
        while more := {fork for fork, names in origins.items() if names & kept_out} - kept_out:
            kept_out.update(more)
    for session in never & origins.keys():
        switch.note_was_off(root, session)
