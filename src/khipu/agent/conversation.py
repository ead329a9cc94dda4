"""One conversation: it takes a session's events, and answers with what the model is to be told."""

import os
from contextlib import suppress
from dataclasses import dataclass, field

from khipu.agent import briefing
from khipu.agent.frames import Visible
from khipu.agent.host import HostServices
from khipu.agent.told import Told
from khipu.errors import EditConflict, StorageError
from khipu.files import incidents
from khipu.memory import Memory
from khipu.operations import doubts
from khipu.operations.scoped_store import ScopedStore, scoped_to
from khipu.operations.workspace import Workspace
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
)
from khipu.sessions.log import SessionLog
from khipu.sessions.session import Session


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
        host: HostServices | None = None,
    ) -> None:
        """An empty `session` means that no host is observing."""
        self.workspace = workspace
        self.session = session
        self.subagent = subagent
        self.host = host or HostServices()
        self.scoped: ScopedStore = scoped_to(workspace, directory)
        self.told = Told(workspace.root, session)
        self._log = SessionLog(workspace.root, session)

    def handle(self, *events: Event, visible: list[str] | None = None) -> Reply:
        """`visible` has our earlier blocks that the model can still see.

        Where the host cannot tell, that is all that were sent since the last start or compaction.
        """
        reply = Reply()
        for event in events:
            self.record(event)
            seen = None if visible is None else [*visible, *reply.blocks]
            reply.blocks += [block for block in self._answer(event, seen) if block]
        return reply

    def record(self, event: Event) -> None:
        """Log an event without answering it. Recall goes on when the disk is full or read-only."""
        if self.session and not self._is_khipus_own(event):
            with suppress(StorageError, EditConflict):
                self._log.add(event)

    def opening_if_lost(self, visible: list[str] | None) -> list[str]:
        """For a host that says what the model sees, and not when it starts or compacts."""
        return [] if self._visible(visible).has_index else list(filter(None, [self._opening()]))

    def learn(self, session: Session | None = None) -> bool:
        """Capture what the last turn taught, off the turn's path. Say whether upkeep is due."""
        from khipu.operations import candidates, maintenance

        if self.subagent and not self.workspace.settings.subagent_writes:
            return False
        candidates.capture_turn(self.scoped, (session or self._log.read()).last_turn())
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
        incidents.report(self.workspace.root, "tool results", message)

    def wrote(self, memory: Memory) -> None:
        self.record(MemorySaved(memory.id))
        self.told.note("own", [memory.id, memory.revision])

    def begin_turn(self, number: int) -> None:
        self.told.note("turn", number)
        self.told.note("directory", str(self.scoped.location.directory))

    def last_scoped(self) -> ScopedStore:
        """Where its latest turn ran, for a caller who knows only the session."""
        known = self.told.values("directory")
        return scoped_to(self.workspace, str(known[-1])) if known else self.scoped

    def activity(self, turn: int) -> dict[str, list[Memory]]:
        """What was saved, queued and recalled in that turn."""
        records, find = list(self.told.during(turn)), self.workspace.catalog.get_all
        own = find([record["own"][0] for record in records if "own" in record]).values()
        recalled = find([name for record in records for name in record.get("recalled", ())])
        lists = {
            "saved": [memory for memory in own if memory.status == "active"],
            "queued": [memory for memory in own if memory.status == "pending"],
            "recalled": list(recalled.values()),
        }
        return {verb: memories for verb, memories in lists.items() if memories}

    def journal_notices(self) -> list[str]:
        """For the start of a turn: the resume queue, and once after a compaction, the reminder."""
        from khipu.agent import journal_notices

        if self.subagent:
            return []
        notices = journal_notices.resumed_tasks()
        if self.told.values("compacted")[-1:] == [True]:
            self.told.note("compacted", False)
            notices += journal_notices.after_compaction(self.workspace.settings)
        return notices

    def unlock_tools(self) -> None:
        self.told.note("unlocked")

    def has_unlocked_tools(self) -> bool:
        return bool(self.told.values("unlocked"))

    def _answer(self, event: Event, visible: list[str] | None) -> list[str]:
        match event:
            case Started(resumed=False) | Compacted():
                self.told.note("fresh")
                return [self._sent(briefing.index(self.scoped))]
            case PersonSaid():
                return self._prompted(f"{event.text}\n{event.pasted}".strip(), visible)
            case HostSaid(is_task=True):
                return self._prompted(event.text, visible)
            case HostSaid():
                return self.opening_if_lost(visible)
            case CallFinished() if not self._is_khipus_own(event):
                return [self._call_finished(event.call, visible)]
        return []

    def _opening(self) -> str:
        if block := briefing.index(self.scoped):
            self.told.note("fresh")
        return self._sent(block)

    def _prompted(self, prompt: str, visible: list[str] | None) -> list[str]:
        opening = self.opening_if_lost(visible)
        view = self.told.in_view()
        seen = Visible.of(view.blocks if visible is None else [*visible, *opening])
        block, recalled = briefing.for_prompt(self.scoped, prompt, seen, view.own)
        return [*opening, self._sent(block, recalled)]

    def _call_finished(self, call: ToolCall, visible: list[str] | None) -> str:
        """After a failure, the memory that matches it."""
        doubts.after_call(self.scoped, call)
        if not call.failed:
            return ""
        from khipu.operations import remedies

        memory = remedies.for_failure(self.scoped, call)
        if not memory:
            return ""
        texts = self.told.in_view().blocks if visible is None else visible
        if Visible.of([text for text in texts[-1:] if 'kind="remedy"' in text]).has_text(memory):
            return ""
        return self._sent(briefing.for_failure(self.scoped, memory, Visible.of(texts)), [memory])

    def _is_khipus_own(self, event: Event) -> bool:
        """Its tools, and the store's files, only repeat what it knows."""
        if not isinstance(event, CallRequested | CallFinished):
            return False
        return event.call.category == "memory" or str(self.workspace.root) in event.call.subject

    def _visible(self, visible: list[str] | None) -> Visible:
        return Visible.of(self.told.in_view().blocks if visible is None else visible)

    def _sent(self, block: str, recalled: list[Memory] | None = None) -> str:
        if block:
            self.told.note("sent", block)
        if recalled:
            self.workspace.record_use("recall", recalled)
            self.told.note("recalled", [memory.id for memory in recalled])
        return block
