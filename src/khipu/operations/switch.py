"""Whether Khipu is off. Every face asks here, and only a person's act ends it.

A switch holds for a place. A conversation that has been in that place, and any fork of it, is
marked, so it stays off wherever it goes next: its later turns can repeat the earlier ones.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING

from khipu import clock
from khipu.errors import KhipuError, Refused
from khipu.files import off_record
from khipu.files.off_record import EVERYWHERE, Mark, Switch
from khipu.operations import growth
from khipu.operations.reach import Reach
from khipu.scope import hidden, landmarks
from khipu.scope.location import Location

if TYPE_CHECKING:
    from khipu.sessions.transcripts.source import Source

#: Gives the folders that an event names. It is asked only while something is off.
Folders = Callable[[], Iterable[str]]


class Off(Enum):
    """Why it is off, and what ends that."""

    PROCESS = "Khipu is off for this process. Unset the variable KHIPU to bring it back."
    DAMAGED = (
        "Khipu is off, since its record of what is off is damaged. "
        "`khipu on --everywhere` mends it."
    )
    EVERYWHERE = "Khipu is off everywhere. `khipu on --everywhere` brings it back."
    PROJECT = "Khipu is off for this project. `khipu on` brings it back."
    CONVERSATION = "Khipu is off for this conversation. `/memory on` brings it back."
    VISITED = (
        "Khipu is off for this conversation, which has been in a project that is off. "
        "`/memory on` brings it back."
    )


def process_is_off() -> bool:
    return os.environ.get("KHIPU", "").strip().lower() in ("off", "0", "false", "no")


def state(
    root: Path, location: Location, session: str = "", folders: Folders = tuple
) -> Off | None:
    """None while it is on. A subagent's session, `parent/own`, is off when its parent's is."""
    return _decided(root, location, session, folders)[0]


def at_event(root: Path, location: Location, session: str, folders: Folders = tuple) -> Off | None:
    """The state for an event of the session. If that is off, the session is marked."""
    off, over = _decided(root, location, session, folders)

    def marked(mark: Mark) -> Mark:
        if mark.awaits_origin and not (over or process_is_off()):
            return mark
        return replace(mark, was_off=True, visited=sorted({*mark.visited, *over}))

    if off:
        with suppress(KhipuError):  # the turn goes on when the disk is full or read-only
            off_record.change_mark(root, session, marked)
    return off


def require_on(root: Path, location: Location) -> None:
    """For what a model asks outside a conversation."""
    if off := state(root, location):
        raise refusal(off)


def refusal(off: Off) -> Refused:
    why = off.value.partition(". ")[0]
    choice = ", by the person's choice" * (off is not Off.DAMAGED)
    return Refused(f"{why}{choice}. Go on without memory.")


def is_off_somewhere(root: Path) -> bool:
    return process_is_off() or bool(off_record.lasting(root))


def hiding(root: Path, location: Location) -> AbstractContextManager[None]:
    """Around a model's call from a place that is on: the projects that are off are not there."""
    reach = Reach(root, off_record.lasting(root))
    if not reach.switches:
        return hidden.hiding()
    others = [project for project in reach.projects if not project.is_at(location)]
    off = frozenset(project.folder for project in others if reach.has_project(project))
    return hidden.hiding(hidden.Hidden(off, reach.has_place))


def turn_off(root: Path, location: Location | None, sources: "Sequence[Source]" = ()) -> None:
    """For that project, or with None everywhere. `sources` are the hosts' transcripts."""
    switch = Switch(off_record.new_name(EVERYWHERE), [EVERYWHERE], since=clock.now())
    if location:
        checkout = [location.checkout.key] if location.checkout else []
        switch = Switch(
            off_record.new_name(location.path_key),
            list(dict.fromkeys((location.path_key, location.key, *checkout))),
            str(location.root),
            landmarks.of(location.top),
            switch.since,
        )
    with off_record.locked(root):
        if any(known.keys == switch.keys for known in off_record.lasting(root)):
            return
        off_record.save(root, switch)
    off_record.save_sizes(root, switch.name, growth.sizes(sources))


def turn_on(root: Path, location: Location | None, sources: "Sequence[Source]" = ()) -> None:
    """A project that was switched off by itself stays off when all come back."""
    if not (switches := off_record.lasting(root)):
        return
    reach = Reach(root, [one for one in switches if not one.is_named_for(EVERYWHERE)])
    ending = [one for one in switches if one not in reach.switches]
    around: list[Switch] = []
    if location:
        # Without git each folder is a project, yet to a person a subfolder is part of one.
        over = reach.over(location)
        ending = [one for one in over if not location.repository or reach.is_of(one, location)]
        around = [one for one in over if one not in ending]
    written = {s.name: growth.written(sources, off_record.sizes(root, s.name)) for s in ending}
    with off_record.locked(root):
        for one in switches:
            if one in ending:
                whole = replace(one, until=clock.now(), written=written[one.name], is_damaged=False)
                off_record.save(root, whole)
            elif one.is_damaged and not location:
                off_record.save(root, replace(one, is_damaged=False))
    if around:
        raise Refused(
            f"This project is off with {around[0].folder or 'a folder around it'}. "
            "Run `khipu on` there."
        )


def set_conversation(root: Path, session: str, *, off: bool) -> None:
    if off:
        off_record.change_mark(root, session, lambda m: replace(m, is_off=True, was_off=True))
    elif off_record.mark(root, session):
        off_record.change_mark(root, session, lambda mark: Mark(was_off=mark.was_off))


def begin_fork(root: Path, session: str, origins: Iterable[str] | None) -> None:
    """A fork starts as its origins then stand. With None it is off until those are known."""
    known = off_record.mark(root, session)
    if known and not known.awaits_origin:
        return
    marks = [mark for name in origins or () if (mark := off_record.mark(root, name))]
    with suppress(KhipuError):  # the turn goes on when the disk is full or read-only
        off_record.change_mark(
            root,
            session,
            lambda own: Mark(
                any(mark.is_off for mark in (own, *marks)),
                sorted({name for mark in (own, *marks) for name in mark.visited}),
                any(mark.was_off for mark in (own, *marks)),
                awaits_origin=origins is None,
            ),
        )


def copy_conversation(root: Path, session: str, other_name: str) -> None:
    """For a host that has given a running conversation another id."""
    if mark := off_record.mark(root, session):
        off_record.change_mark(root, other_name, lambda _: mark)


def conversation_is_off(root: Path, session: str) -> bool:
    """Whatever place it is in."""
    return bool(_by_mark(off_record.mark(root, session), off_record.lasting(root)))


def was_off(root: Path, session: str) -> bool:
    """Whether anything is known to have happened in it while off. It is then never learned."""
    mark = off_record.mark(root, session)
    return bool(mark and mark.was_off)


def note_was_off(root: Path, session: str) -> None:
    off_record.change_mark(root, session, lambda mark: replace(mark, was_off=True))


def typed(prompt: str) -> str:
    """`off` or `on`, for a prompt that is that command, where a host has none of ours."""
    words = prompt[:100].lower().split()
    return words[1] if words in (["/memory", "off"], ["/memory", "on"]) else ""


def _decided(
    root: Path, location: Location, session: str, folders: Folders
) -> tuple[Off | None, list[str]]:
    """With the names of the switches that cover where the session is."""
    reach = Reach(root, off_record.lasting(root))
    over = reach.over(location, folders()) if reach.switches else []
    if process_is_off():
        off: Off | None = Off.PROCESS
    elif any(switch.is_damaged for switch in reach.switches):
        off = Off.DAMAGED
    elif any(switch.is_named_for(EVERYWHERE) for switch in over):
        off = Off.EVERYWHERE
    elif over:
        off = Off.PROJECT
    else:
        off = _by_mark(off_record.mark(root, session), reach.switches)
    return off, [switch.name for switch in over]


def _by_mark(mark: Mark | None, lasting: list[Switch]) -> Off | None:
    if mark and (mark.is_off or mark.awaits_origin):
        return Off.CONVERSATION
    return Off.VISITED if mark and any(one.name in mark.visited for one in lasting) else None
