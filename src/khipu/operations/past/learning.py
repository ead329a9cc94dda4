"""Reads transcripts, oldest first, into digests and lessons. It may stop anywhere and run again."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath

from khipu import clock
from khipu.errors import InvalidInput, StorageError
from khipu.files.lines import Record
from khipu.operations import learning as lesson_learning
from khipu.operations import lessons, switch
from khipu.operations.past import while_off
from khipu.operations.past.finding import Found, Plan, as_it_was
from khipu.operations.past.ordering import Begun, Ordering
from khipu.operations.scoped_store import ScopedStore, scoped_at
from khipu.operations.workspace import Workspace
from khipu.past import consent, digests, entries, filing, masking, meaning
from khipu.past.archive import Archive
from khipu.past.digests import Head
from khipu.scope.location import Location, locate, locate_even_if_gone
from khipu.search.indexer import Progress
from khipu.sessions import forks, repeats
from khipu.sessions.events import CallFinished, CallRequested, Event, PersonSaid, Started
from khipu.sessions.log import SessionLog
from khipu.sessions.session import Session
from khipu.sessions.transcripts.reader import Transcript

#: Events are held up to about this much text, however long a transcript is.
_STRETCH_CHARS = 8_000_000
#: What an event weighs besides its text.
_EVENT_CHARS = 1000


@dataclass
class ProjectReport:
    name: str
    key: str
    #: Those that are new or have grown.
    sessions: int
    #: The new ones.
    lessons: int
    #: What builds, tests and lints there.
    commands: list[str]


@dataclass
class Report:
    projects: list[ProjectReport] = field(default_factory=list)
    #: Records that were torn, too long or of an unknown kind.
    unreadable: int = 0
    #: Transcripts of sessions that were forgotten, or during which Khipu was off.
    left_out: int = 0
    problems: list[str] = field(default_factory=list)


@dataclass
class _Project:
    scoped: ScopedStore
    sessions: set[str] = field(default_factory=set)
    lessons: int = 0
    #: Their lessons are still to be drawn, which is quicker for many at once.
    waiting: list[Session] = field(default_factory=list)

    def report(self) -> ProjectReport:
        location, commands = self.scoped.location, lessons.project_commands(self.scoped)
        return ProjectReport(
            location.name, location.key, len(self.sessions), self.lessons, commands
        )


def learn(workspace: Workspace, plan: Plan, progress: Progress | None = None) -> Report:
    """What the person has agreed to. From now on sessions are added as they end."""
    with workspace.writing():
        consent.give(workspace.root)
    report = carry_out(workspace, plan, progress)
    if report.projects and (encoder := workspace.embeddings.encoder()):
        with Archive(workspace.root) as archive:
            meaning.catch_up(archive, encoder, progress)
    return report


def carry_out(workspace: Workspace, plan: Plan, progress: Progress | None = None) -> Report:
    """It loads no model: the next search embeds the few sessions that have ended."""
    with Archive(workspace.root) as archive:
        run = _Run(workspace, archive, Report(problems=list(plan.problems)))
        todo = run.in_order(plan.found)
        for done, begun in enumerate(todo, 1):
            run.read(begun)
            if progress:
                progress("Reading", done, len(todo))
        return run.finished()


class _Run:
    def __init__(self, workspace: Workspace, archive: Archive, report: Report) -> None:
        self._workspace, self._archive, self._report = workspace, archive, report
        self._ordering = Ordering([])
        self._scopes: dict[str, ScopedStore] = {}
        self._projects: dict[str, _Project] = {}
        self._read: list[tuple[str, str, str]] = []
        self._waiting_chars = 0
        self._secrets = masking.SessionSecrets(archive)
        #: They are asked about again once the place that they have been in is on.
        self._off_for_now: set[str] = set()

    def in_order(self, found: list[Found]) -> list[Begun]:
        begun = [one for item in found if (one := self._begin(item))]
        self._ordering = Ordering(begun)
        self._off_for_now = while_off.judge(
            self._workspace.root, begun, lambda folder: self._scoped(folder).location
        )
        return self._ordering.in_order()

    def read(self, begun: Begun) -> None:
        root, found = self._workspace.root, begun.found
        start = self._ordering.owner_of(begun).start
        scoped = as_it_was(self._scoped(start.directory), found)
        head, is_done = self._head(begun, start, scoped.location), True
        if switch.was_off(root, begun.owner):
            self._report.left_out += 1
        elif begun.owner in self._off_for_now:
            self._report.left_out += 1
            is_done = False
        else:
            # A forgotten session is read too, so that its forks' copies are known.
            self._report.left_out += filing.is_forgotten(self._archive, head)
            is_done = self._digest(begun, scoped, head)
        if is_done:
            self._read.append((found.unread.address, found.extent, head.name))

    def finished(self) -> Report:
        self._teach()
        projects = [p.report() for p in self._projects.values() if p.sessions or p.lessons]
        self._report.projects = sorted(projects, key=lambda project: -project.sessions)
        return self._report

    def _teach(self) -> None:
        """A transcript counts as read only once its lessons are safe."""
        for project in self._projects.values():
            taught = lesson_learning.learn(project.scoped, project.waiting, self._is_forgotten)
            project.lessons += len(taught)
            project.waiting.clear()
        if self._read:
            self._archive.mark_read(self._read)
        self._read, self._waiting_chars = [], 0

    def _is_forgotten(self, session: Session) -> bool:
        self._archive.left_out.refresh()
        folder = next(event.directory for event in session.events if isinstance(event, Started))
        name, key = session.id.partition("/")[0], self._scoped(folder).location.key
        return self._archive.left_out.has_session(name, folder, key)

    def _head(self, begun: Begun, start: Started, location: Location) -> Head:
        def entry_ids(name: str) -> list[int]:
            events = self._events(self._ordering.owner_of(begun).found.opened(), begun.owner)
            return [entry.id for event in events if (entry := entries.of_event(event, name))]

        host, is_read = begun.found.source.host, self._ordering.has(begun.owner)
        head = Head(begun.owner, host, start.at, start.directory, location.name, location.own_key)
        return filing.named(self._archive, head, entry_ids if is_read else None)

    def _begin(self, found: Found) -> Begun | None:
        transcript, first = found.opened(), list[Record]()
        transcript.on_record = lambda record: first.append(forks.trace_in(record))
        try:
            start = transcript.beginning()
        except StorageError as error:
            self._report.problems.append(str(error))
            if not transcript.is_past_a_limit:
                return None
            start = None
        if not start:
            self._report.unreadable += transcript.skipped
            self._read.append((found.unread.address, found.extent, ""))
            return None
        start = Started(start.directory, at=start.at or clock.stamp(found.modified))
        owner = transcript.parent or transcript.session
        return Begun(found, transcript.session, owner, start, first)

    def _digest(self, begun: Begun, scoped: ScopedStore, head: Head) -> bool:
        """Say whether the transcript was read as far as it ever will be."""
        location, transcript = scoped.location, begun.found.opened()
        start = Started(head.directory, at=head.started)
        project = self._projects.setdefault(location.own_key, _Project(scoped))
        file = digests.file_of(self._workspace.root, head.name)
        before, problems = digests.signature(file), len(self._report.problems)
        switches = list[bool]()
        transcript.on_record = lambda record: switches.extend([True] * while_off.switches(record))
        for events in _stretches(self._events(transcript, begun.session)):
            said = (switch.typed(event.text) for event in events if isinstance(event, PersonSaid))
            if switches or "off" in said:
                switch.note_was_off(self._workspace.root, begun.owner)
                self._report.left_out += 1
                break
            own = self._keep(head, begun, events, transcript)
            project.waiting.append(Session(self._name_in_lessons(begun), [start, *own]))
            self._waiting_chars += sum(map(_size, own))
            if self._waiting_chars > _STRETCH_CHARS:
                self._teach()
        if digests.signature(file) != before:
            project.sessions.add(begun.owner)
        self._report.unreadable += transcript.skipped
        return len(self._report.problems) == problems or transcript.is_past_a_limit

    def _events(self, transcript: Transcript, session: str) -> Iterator[Event]:
        spans = self._archive.left_out.spans(session)
        try:
            for event in transcript:
                is_withheld = any(start <= event.at <= end for start, end in spans)
                if not (is_withheld or isinstance(event, Started | CallRequested)):
                    yield event
        except StorageError as error:  # its host has deleted it, or it is closed, or endless
            self._report.problems.append(str(error))

    def _keep(
        self, head: Head, begun: Begun, events: list[Event], transcript: Transcript
    ) -> list[Event]:
        """Add to the digest. Return the events without those that repeat another session's."""
        subagent = begun.session if begun.session != begun.owner else ""
        hidden = self._secrets.after(events, digests.file_of(self._workspace.root, head.name))
        made = [
            entries.of_event(event, subagent or head.name, subagent, hidden) for event in events
        ]
        started, title = max(head.started, transcript.forked), transcript.title
        head = replace(head, origin=transcript.origin, started=started)
        kept = [
            replace(entry, origin=head.origin) if event.record in transcript.copied else entry
            for event, entry in zip(events, made, strict=True)
            if entry
        ]
        is_unmarked = transcript.has_unmarked_copy
        if is_unmarked and filing.may_copy_the_forgotten(self._archive, head, kept):
            self._report.left_out += 1
            return []
        if kept and title and not subagent and not self._archive.left_out.spans(begun.session):
            kept.append(entries.of_title(title, head.session, head.started, hidden))
        foreign = filing.add(self._archive, head, kept, has_unmarked_copy=is_unmarked)
        pairs = zip(events, made, strict=True)
        own = (event for event, entry in pairs if not entry or entry.id not in foreign)
        return [repeats.masked(event, hidden) for event in own]

    def _name_in_lessons(self, begun: Begun) -> str:
        """A subagent counts as its parent, unless it has been counted live under its own id."""
        if begun.session.partition("/")[0] == begun.owner:
            return begun.session
        was_live = SessionLog(self._workspace.root, begun.session).exists()
        return begun.session if was_live else f"{begun.owner}/{begun.session}"

    def _scoped(self, directory: str) -> ScopedStore:
        if directory not in self._scopes:
            self._scopes[directory] = scoped_at(self._workspace, _located(directory))
        return self._scopes[directory]


def _located(directory: str) -> Location:
    """A path from another system names no folder here, least of all one in the current project."""
    home = os.path.expanduser("~")
    if directory and not os.path.isabs(directory):
        directory = "/" + PureWindowsPath(directory).as_posix().replace(":", "")
    try:
        return locate_even_if_gone(directory or home)
    except InvalidInput:
        return locate(home)


def _size(event: Event) -> int:
    if isinstance(event, CallFinished):
        return _EVENT_CHARS + len(event.call.output) + 3 * len(event.call.subject)
    return _EVENT_CHARS + len(getattr(event, "text", "")) + len(getattr(event, "pasted", ""))


def _stretches(events: Iterator[Event]) -> Iterator[list[Event]]:
    stretch, size = list[Event](), 0
    for event in events:
        stretch.append(event)
        size += _size(event)
        if size > _STRETCH_CHARS:
            yield stretch
            stretch, size = [], 0
    if stretch:
        yield stretch
