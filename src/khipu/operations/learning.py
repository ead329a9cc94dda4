"""Turns sessions into lessons. Reading a session again, or more of it, counts nothing twice."""

import itertools
import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from khipu import clock
from khipu.errors import InvalidInput
from khipu.files import layout
from khipu.lessons import forms, project_commands, sightings, wording
from khipu.lessons.causes import Cause
from khipu.lessons.cures import Ending
from khipu.lessons.failures import PLAIN_CAUSES
from khipu.lessons.ledger import Ledger
from khipu.lessons.runs import Run
from khipu.lessons.sightings import Reading, Sighting
from khipu.memory import DEVICE_PREFIX, Memory, derived_id, digest, fold
from khipu.operations import lessons
from khipu.operations.lesson_batch import LessonBatch
from khipu.operations.scoped_store import ScopedStore
from khipu.privacy import guard
from khipu.reasons import Cause as WaitingCause
from khipu.reasons import Reason
from khipu.sessions import records
from khipu.sessions.calls import ToolCall
from khipu.sessions.events import CallFinished, Started
from khipu.sessions.session import Session
from khipu.sessions.shell.command import Outcome, SimpleCommand

#: A scope keeps this many. Beyond that the least likely retire.
MAX_LESSONS = 200
_SESSIONS_NAMED = 50
_SESSIONS_AT_ONCE = 100


def learn(
    scoped: ScopedStore,
    sessions: Iterable[Session],
    is_forgotten: Callable[[Session], bool] | None = None,
) -> list[Memory]:
    """The sessions are one project's, oldest first. Return the lessons that are new.

    `is_forgotten` is asked under the store's lock, which forgetting holds too.
    """
    workspace, created = scoped.workspace, []
    if workspace.settings.capture == "off":
        return []
    unread = iter(sessions)
    while some := list(itertools.islice(unread, _SESSIONS_AT_ONCE)):
        rooted = [(session, project_root(scoped, session)) for session in some]
        read = [(session, root, sightings.read(session, root)) for session, root in rooted]
        if not (telling := [each for each in read if each[2].runs]):
            continue
        may_write = is_forgotten or any(r.sightings for *_, r in telling) or lessons.all_of(scoped)
        # Everyone takes the store's lock before a ledger's, so nobody waits in a circle.
        with (
            workspace.writing() if may_write else nullcontext(),
            lessons.changing_ledger(scoped) as book,
        ):
            batch = LessonBatch(scoped)
            for session, root, reading in telling:
                if not (is_forgotten and is_forgotten(session)):
                    created += _Learning(scoped, session, root, book, batch).run(reading)
            batch.write()
    return created


def project_root(scoped: ScopedStore, session: Session) -> str:
    """As the session spelled it. It may have run in a worktree, or a folder that is gone."""
    starts = (event.directory for event in session.events if isinstance(event, Started))
    start = next(starts, "") or next((call.directory for call in session.calls), "")
    real, root = PurePath(os.path.realpath(start)), scoped.location.root
    if not real.is_relative_to(root):
        return start if session.events and isinstance(session.events[0], Started) else str(root)
    depth = len(real.relative_to(root).parts)
    return start if not depth else str(PurePath(start).parents[depth - 1])


def _as_receipt(
    call: ToolCall, command: SimpleCommand, outcome: Outcome, error: str = ""
) -> dict[str, str]:
    """The one command that the lesson is about, without the rest of its line."""
    code = call.exit_code if call.outcome == outcome else None
    alone = replace(call, subject=command.source or command.text, outcome=outcome, exit_code=code)
    return records.as_receipt(alone, error)


def _quotes(lesson: Memory, sighting: Sighting) -> bool:
    """A lesson that has no key is known by the calls that it quotes."""
    quoted = (f"`{run.call.subject}`" for run in (sighting.run, sighting.cure.run) if run)
    return "key" not in lesson.receipt and all(call in lesson.body for call in quoted)


class _Learning:
    def __init__(
        self, scoped: ScopedStore, session: Session, root: str, book: Ledger, batch: LessonBatch
    ) -> None:
        self.scoped, self.workspace, self.root, self.book = scoped, scoped.workspace, root, book
        self.session, self.name = session, lessons.session_mark(session.id)
        self.batch, self.live = batch, {m.receipt.get("key", m.id): m for m in batch.live()}

    def run(self, reading: Reading) -> list[Memory]:
        self.book.enter(self.name)
        broken = [s.run for s in reading.sightings.values() if s.failure.cause in PLAIN_CAUSES]
        project_commands.note(self.book, self.name, reading.runs, broken)
        created = []
        for sighting in reading.sightings.values():
            key = forms.mark(sighting.failure.key)
            if sighting.sessions_needed or self._recurs(key, sighting):
                met = self.book.add("met", key, self.name)
                self.book.clear("worked", key)
                if key in self.live:
                    self._meet_again(self.live[key], sighting)
                elif met >= sighting.sessions_needed and (lesson := self._create(key, sighting)):
                    created.append(lesson)
            elif key in self.live and lessons.sessions_of(self.live[key]) == [self.name]:
                self._retire(self.live.pop(key))  # the rest of the session has explained it
        self._follow(reading)
        if created and len(live := self.batch.live()) > MAX_LESSONS:
            for unlikely in lessons.ranked(self.scoped, live, self.book)[MAX_LESSONS:]:
                self._retire(unlikely.memory)
        return created

    def _recurs(self, key: str, sighting: Sighting) -> bool:
        """What only a cure could make a lesson needs none to count again."""
        if key not in self.live or sighting.cure.ending is not Ending.OPEN:
            return False
        return lessons.sessions_of(self.live[key]) != [self.name]

    def _create(self, key: str, sighting: Sighting) -> Memory | None:
        words = self._wording(sighting)
        home = self.scoped.home("global" if words.about_machine else "project")
        if words.about_machine:
            seed = layout.lesson_seed(self.workspace.root)
            lesson_id = DEVICE_PREFIX + derived_id(f"{seed} {key}")[:6]
        else:
            lesson_id = derived_id(f"{home['project']} lesson {key}")
        with self.workspace.writing():
            if known := self.batch.get(lesson_id):
                if known.status == "archived" and "retired" in known.receipt:
                    self._meet_again(known, sighting)
                return None  # else it was accepted or discarded
            if self._is_banned(lesson_id, key, sighting) or self._is_known(sighting, words):
                return None
            now, names = self._time_of(sighting), self.book.counts["met"][key][1]
            lesson = Memory(
                lesson_id,
                **self._content(sighting, words, names),
                kind="sop",
                status="pending",
                trust="claimed",
                waiting=Reason(WaitingCause.CAPTURED).stored,
                source="lesson",
                created=now,
                updated=now,
                order=clock.tick(),
                project=home["project"],
            )
            self.scoped.establish(lesson.project)
            self.live[key] = self.batch.create(lesson)
            self._retire_those_without_cause(sighting)
            return self.live[key]

    def _meet_again(self, lesson: Memory, sighting: Sighting) -> None:
        names = list(dict.fromkeys([*lessons.sessions_of(lesson), self.name]))[-_SESSIONS_NAMED:]
        words = self._wording(sighting)
        same_kind = words.about_machine == (lesson.scope == "device")
        # A session that goes on may yet show a better cure than the one that it gave first.
        known = len(lesson.receipt.get("works", "").split()) + ("setup" in lesson.receipt)
        improves = sighting.cure.rank > (0 if names == [self.name] else known)
        if lesson.is_as_saved and same_kind and improves:
            changes = self._content(sighting, words, names)
        else:
            kept = {key: value for key, value in lesson.receipt.items() if key != "retired"}
            changes = {"receipt": kept | {"sessions": " ".join(names)}}
        if replace(lesson, **changes, status="pending") != lesson:
            updated = max(lesson.updated, self._time_of(sighting))
            lesson = self.batch.change(lesson, **changes, status="pending", updated=updated)
        self.live[forms.mark(sighting.failure.key)] = lesson

    def _content(
        self, sighting: Sighting, words: wording.Wording, names: list[str]
    ) -> dict[str, Any]:
        failure, cure = sighting.failure, sighting.cure
        receipt = {
            "key": forms.mark(failure.key),
            "cause": failure.cause.value,
            "fails": forms.failing(sighting),
            "works": " ".join(forms.working(sighting)),
            "setup": "true" if cure.setup else "",
            "sessions": " ".join(names),
            "body": digest(words.body),
        }
        calls = [_as_receipt(failure.call, failure.command, "failed", failure.error)]
        calls += [_as_receipt(r.call, r.command, "succeeded") for r in (*cure.setup, cure.run) if r]
        return {
            "title": words.title,
            "body": words.body,
            "commands": [words.trigger] if words.trigger else [],
            "receipt": {key: value for key, value in receipt.items() if value},
            "receipts": [] if words.about_machine else guard.calls_for_devices(calls, words.body),
        }

    def _wording(self, sighting: Sighting) -> wording.Wording:
        general = wording.about_machine(sighting)
        if general and guard.suits_every_project(general.body):
            return general
        return wording.of(sighting, self.root)

    def _is_banned(self, lesson_id: str, key: str, sighting: Sighting) -> bool:
        """A discarded lesson is known by its cause too, since linking projects changes the id."""
        ended = self.workspace.catalog.select(self.scoped.own_view("archived"))
        same = (m for m in ended if m.receipt.get("key") == key or _quotes(m, sighting))
        return any(m.is_banned for m in same) or self.workspace.history.was_purged(lesson_id)

    def _follow(self, reading: Reading) -> None:
        """Keep warm the lessons that the session heeded, and retire those that it disproved."""
        ran: dict[str, list[Run]] = {}
        for run in (run for run in reading.runs if run.worked) if self.live else ():
            for form in forms.of_run(run):
                ran.setdefault(form, []).append(run)
        failed_at = {forms.mark(key): position for key, position in reading.last_failed.items()}
        for key, lesson in self.live.items():
            receipt = lesson.receipt
            heeded = any(form in ran for form in receipt.get("works", "").split())
            if heeded:
                self.book.add("heeded", key, self.name)
            later = (
                r
                for r in ran.get(receipt.get("fails", ""), ())
                if r.position > failed_at.get(key, -1)
            )
            if not any(run.command.outcome == "succeeded" for run in later):
                continue
            if (
                receipt.get("cause") in (Cause.USAGE.value, Cause.MISSING_PROGRAM.value)
                and "setup" not in receipt
            ):
                self._retire(lesson)
                continue
            # What comes and goes with the surroundings must stay away as often as it came.
            unaided = key not in failed_at and not (heeded and "setup" in receipt)
            sessions = len(lessons.sessions_of(lesson))
            if unaided and self.book.add("worked", key, self.name) >= sessions:
                self._retire(lesson)

    def _retire(self, lesson: Memory) -> None:
        self.batch.change(lesson, status="archived", receipt=lesson.receipt | {"retired": "true"})

    def _retire_those_without_cause(self, sighting: Sighting) -> None:
        """They say the same as the new lesson, at greater length."""
        for key, old in list(self.live.items()) if sighting.cure.run else ():
            is_here = old.project == self.scoped.own_folder  # a global one serves others too
            if is_here and _quotes(old, sighting):
                self._retire(self.live.pop(key))

    def _is_known(self, sighting: Sighting, words: wording.Wording) -> bool:
        """Another lesson has the same form and cure, or a memory names what the cure adds."""
        cure, pair = sighting.cure, (forms.failing(sighting), " ".join(forms.working(sighting)))
        if any(
            (m.receipt.get("fails"), m.receipt.get("works")) == pair for m in self.live.values()
        ):
            return True
        if not cure.run:  # it would hide the team's, which may know the cure
            return bool(self.workspace.catalog.titled(words.title, self.scoped.team_view()))
        if cure.setup:
            return False
        working = cure.run.command.text
        added = " ".join(w for w in working.split() if w not in sighting.run.command.text.split())
        if not added:
            return False
        near = self.workspace.searcher.similar(working, self.scoped.own_view(), 5)
        return any(fold(added if len(added) > 9 else working) in fold(m.body) for m in near)

    def _time_of(self, sighting: Sighting) -> str:
        finished = (e for e in self.session.events if isinstance(e, CallFinished))
        at = next((event.at for event in finished if event.call is sighting.failure.call), "")
        with suppress(InvalidInput):
            return clock.parse(at)
        return clock.now()
