"""One conversation: it takes a session's events, and answers with what the model is to be told."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, TypeGuard

from khipu.agent import briefing, frames, live, note_files, prompts
from khipu.agent.frames import Visible
from khipu.agent.host import HostServices
from khipu.agent.told import Told
from khipu.errors import EditConflict, StorageError
from khipu.files import incidents
from khipu.memory import Memory
from khipu.operations import beginnings, lessons, namesakes, switch
from khipu.operations.scoped_store import ScopedStore, scoped_at, scoped_to
from khipu.operations.workspace import Workspace
from khipu.scope.location import Location, locate
from khipu.sessions import announced, whereabouts
from khipu.sessions.calls import ToolCall
from khipu.sessions.events import (
    CallFinished,
    CallRequested,
    Compacted,
    Event,
    HostSaid,
    MemorySaved,
    PersonSaid,
    Started,
    TurnEnded,
)
from khipu.sessions.log import SessionLog
from khipu.sessions.session import Session
from khipu.sessions.shell import paths

if TYPE_CHECKING:
    from khipu.agent.at_calls import AtCall

#: Commands of Khipu's that read no memory and change nothing.
_HARMLESS = {"check", "doctor", "--help", "--version"}
_REQUESTS_TO_SAVE = 2
#: Of a reply's size, for that request.
_RESERVED_BYTES = 300


@dataclass
class Reply:
    #: To append to the conversation.
    blocks: list[str] = field(default_factory=list)
    #: The requested call is not to run, and the blocks say why.
    refuses: bool = False


class Conversation:
    """It keeps nothing in memory, so each event may arrive in a new object or a new process."""

    def __init__(
        self,
        workspace: Workspace,
        session: str,
        directory: str | os.PathLike[str] | None,
        *,
        subagent: bool = False,
        parent: str = "",
        host: HostServices | None = None,
        max_reply_bytes: int = briefing.NO_LIMIT,
    ) -> None:
        """An empty `session` means that no host is observing. `parent` is a subagent's."""
        self.workspace = workspace
        self.session = session
        self.subagent = subagent
        self.host = host or HostServices()
        self._max_bytes = max_reply_bytes
        self._top = parent or session
        self._shell_is_at = locate(os.getcwd() if directory is None else directory)
        self._open_logs()

    def start_anew(self) -> None:
        """The host says that it starts, and resumes nothing. Its id may still be another's."""
        if self.session and not self.subagent and not switch.process_is_off():
            namesakes.enter(self.workspace.root, self._top, self.scoped.location, self._shell_is_at)
            self._open_logs()

    def _open_logs(self) -> None:
        root, here = self.workspace.root, self._shell_is_at
        self._name = namesakes.name(root, self.session, here)
        self._top_name = namesakes.name(root, self._top, here)
        self.told, self._log = Told(root, self._name), SessionLog(root, self._name, self._top_name)
        self._enter(beginnings.location_of(root, self._top_name, here))

    def _enter(self, location: Location) -> None:
        scoped, files = scoped_at(self.workspace, location), self.host.instruction_files
        self.scoped: ScopedStore = replace(scoped, instruction_files=files, shell=self.host.shell)
        self.off = switch.state(self.workspace.root, location, self._top, self._folders)

    def _folders(self, event: Event | None = None) -> set[str]:
        """Where its shell is, where that event has been, and the project that it is set to use."""
        named = whereabouts.of_call(event.call) if _is_call(event) else set()
        if self.workspace.settings.default_namespace and self.scoped.projects:
            named |= set(self.scoped.projects[0].values("path"))
        return {str(self._shell_is_at.directory), *named}

    def switch(self, *, off: bool) -> str:
        """For this conversation and its subagents. The answer says how it now stands."""
        switch.set_conversation(self.workspace.root, self._top, off=off)
        self._enter(self.scoped.location)
        return self.off.value if self.off else "Khipu is on."

    def require_on(self) -> None:
        """For what a model asks."""
        self.decide()
        if self.off:
            raise switch.refusal(self.off)

    def decide(self, event: Event | None = None) -> None:
        """Something is happening in the conversation: learn whether it is off for that."""
        root, folders = self.workspace.root, partial(self._folders, event)
        self.off = switch.at_event(root, self.scoped.location, self._top, folders)

    def handle(self, *events: Event, visible: list[str] | None = None) -> Reply:
        """`visible` has our earlier blocks that the model can still see.

        Where the host cannot tell, that is all that were sent since the last start or compaction.
        """
        reply = Reply()
        for event in events:
            if isinstance(event, PersonSaid) and (typed := switch.typed(event.text)):
                reply.blocks.append(self.switch(off=typed == "off"))
                continue
            announced.follow(self.workspace.root, self.session, event)
            event = self.record(event)  # noqa: PLW2901
            if self.off:
                if self.off is not switch.Off.PROCESS and _runs_khipu(event):
                    reply = Reply([str(switch.refusal(self.off))], refuses=True)
                continue
            reply.blocks += note_files.follow(self.scoped, self.session, event)
            seen = None if visible is None else [*visible, *reply.blocks]
            if isinstance(event, CallRequested) and event.call.category != "memory":
                at_call = self._at(event.call, seen)
                block, reply.refuses = at_call.before(can_tell=self.host.tells_before_a_call)
                reply.blocks += filter(None, [block])
            else:
                reply.blocks += filter(None, self._answer(event, seen))
        return reply

    def record(self, event: Event) -> Event:
        """Log an event without answering it, and return it as logged.

        Recall goes on when the disk is full or read-only.
        """
        if isinstance(event, Started) and self.session and not (event.resumed or self.subagent):
            beginnings.begin(self.workspace.root, self._top_name, self._shell_is_at)
            self._enter(self._shell_is_at)
        self.decide(event)
        if self.off:
            if isinstance(event, Compacted):
                self.told.note("fresh")
        elif self.session and not self._is_khipus_own(event):
            with suppress(StorageError, EditConflict):
                event, late = self._log.add(event)
                if late:
                    from khipu.operations import late_secrets

                    late_secrets.mask(self.scoped, self._log.read(), late)
                if isinstance(event, TurnEnded) and prompts.wish_is_unsaved(self._log.read()):
                    self.told.note("unsaved correction")
        return event

    def without_secrets(self, arguments: object) -> object:
        """A tool's arguments, without the values that the session has masked."""
        return self._log.without_secrets(arguments) if self.session else arguments

    def opening_if_lost(self, visible: list[str] | None) -> list[str]:
        """For a host that says what the model sees, and not when it starts or compacts."""
        if self.off or self._visible(visible).has_index:
            return []
        return list(filter(None, [self._opening()]))

    def learn(self, session: Session | None = None) -> bool:
        """Keep what the session has taught, off the turn's path. Say whether upkeep is due."""
        from khipu.operations import candidates, learning, maintenance

        if self.off:
            return False
        session = session or self._log.read()
        turn = session.last_turn()
        if any(call.commands for call in turn.calls):
            learning.learn(self.scoped, [session])
        served = {name for names in self.told.values("warned") for name in names}
        lessons.count_service(self.scoped, self.session, served, {*self.told.values("came anyway")})
        if self.subagent and not self.workspace.settings.subagent_writes:
            return False
        candidates.capture_turn(self.scoped, turn)
        return not self.subagent and maintenance.is_due_after_turn(self.workspace)

    def observed(self) -> Session | None:
        return self._log.read() if self.session else None

    def directory_of(self, call_id: str) -> str:
        """Where that call was requested; empty if that was not seen."""
        found = self._log.latest_with(call_id) if call_id else []
        calls = [event.call for event in found if isinstance(event, CallRequested)]
        return next((call.directory for call in reversed(calls) if call.id == call_id), "")

    def result_unreadable(self, tool: str, why: str) -> None:
        message = (
            f"Tool results are not being read: {tool[:60]} sent {why}, so writes that cite it "
            "cannot be verified. Upgrade Khipu, or report the host's version."
        )
        if not self.off:
            incidents.report(self.workspace.root, "tool results", message)

    def wrote(self, memory: Memory) -> None:
        self.record(MemorySaved(memory.id))
        self.told.note("own", [memory.id, memory.revision])

    def begin_turn(self, number: int) -> None:
        if self.off:
            return
        self.told.note("turn", number)
        self.told.note("directory", str(self.scoped.location.directory))

    def last_scoped(self) -> ScopedStore:
        """Where its latest turn ran, for a caller who knows only the session."""
        known = self.told.values("directory")
        return scoped_to(self.workspace, str(known[-1])) if known else self.scoped

    def journal_notices(self) -> list[str]:
        """For the start of a turn: the resume queue, and once after a compaction, the reminder."""
        from khipu.agent import journal_notices

        if self.subagent or self.off:
            return []
        notices = journal_notices.resumed_tasks()
        if self.told.values("compacted")[-1:] == [True]:
            self.told.note("compacted", False)
            notices += journal_notices.after_compaction(self.workspace.settings)
        return [self.told.sent(notice) for notice in notices]

    def unlock_tools(self) -> None:
        self.told.note("unlocked")

    def has_unlocked_tools(self) -> bool:
        return bool(self.told.values("unlocked"))

    def _answer(self, event: Event, visible: list[str] | None) -> list[str]:
        match event:
            case Started(resumed=False) | Compacted():
                self.told.note("fresh")
                return [self._opening()]
            case PersonSaid():
                prompt = prompts.to_recall_by(event, self._log.read)
                return [*self._prompted(prompt, visible), self._request_to_save(visible)]
            case HostSaid(is_task=True):
                return self._prompted(event.text, visible)
            case HostSaid():
                return self.opening_if_lost(visible)
            case CallFinished() if not self._is_khipus_own(event):
                return self._at(event.call, visible).after()
        return []

    def _at(self, call: ToolCall, visible: list[str] | None) -> "AtCall":
        from khipu.agent.at_calls import AtCall  # a prompt's hook need not load it

        session = "" if self.subagent else self.session
        return AtCall(self.scoped, self.told, call, visible, self._max_bytes, session)

    def _opening(self) -> str:
        block, served = briefing.opening(self.scoped, self._max_bytes)
        if self.session and not self.subagent:
            live.enrol(self.workspace.root, self._name, self.scoped.own_folder)
        if block:
            self.told.note("fresh")
        return self.told.sent(block, served)

    def _prompted(self, prompt: str, visible: list[str] | None) -> list[str]:
        opening = self.opening_if_lost(visible)
        view = self.told.in_view()
        seen = Visible.of(view.blocks if visible is None else [*visible, *opening])
        room = self._max_bytes - _RESERVED_BYTES - sum(map(frames.size, opening))
        block, recalled = briefing.for_prompt(self.scoped, prompt, seen, view.own, room)
        self.workspace.record_use("recall", recalled)
        return [*opening, self.told.sent(block, recalled)]

    def _request_to_save(self, visible: list[str] | None) -> str:
        marks = self.told.values("unsaved correction")
        if marks[-1:] != [True] or marks.count(False) >= _REQUESTS_TO_SAVE:
            return ""
        self.told.note("unsaved correction", False)
        return self.told.sent(briefing.request_to_save(self._visible(visible)))

    def _is_khipus_own(self, event: Event) -> bool:
        """Its tools, and the store's files, only repeat what it knows."""
        if not _is_call(event):
            return False
        call = event.call
        return call.category == "memory" or paths.is_named_in(call.subject, self.workspace.root)

    def _visible(self, visible: list[str] | None) -> Visible:
        return Visible.of(self.told.in_view().blocks if visible is None else visible)


def _is_call(event: Event | None) -> TypeGuard[CallRequested | CallFinished]:
    return isinstance(event, CallRequested | CallFinished)


def _runs_khipu(event: Event) -> bool:
    """The command cannot tell from which conversation it is run, and so cannot refuse by itself."""
    commands = event.call.commands if isinstance(event, CallRequested) else ()
    return any(
        command.is_khipu and _HARMLESS.isdisjoint(command.words[1:2] + command.words[-1:])
        for command in commands
    )
