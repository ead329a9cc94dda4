"""One conversation. Every host turns its events into these few calls."""

import os
from collections.abc import Callable
from contextlib import suppress

from khipu.agent import briefing
from khipu.agent.frames import Visible
from khipu.agent.host import HostServices
from khipu.errors import EditConflict, StorageError
from khipu.files import incidents
from khipu.memory import Memory
from khipu.operations import doubts
from khipu.operations.scoped_store import ScopedStore, scoped_to
from khipu.operations.workspace import Workspace
from khipu.trust.calls import ToolCall
from khipu.trust.session_log import Happenings, SessionLog, bounded

_ASKS_THE_PERSON = ("ask_user_question", "AskUserQuestion")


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
        self._log = SessionLog(workspace.root, session)
        self._shown = SessionLog(workspace.root, f"{session}/shown")

    def started(self) -> str:
        """For a host that says when the model's view begins anew: the index."""
        self._note("fresh", True)
        return self._sent(briefing.index(self.scoped), remember=True)

    def prompted(self, prompt: str, visible: list[str] | None = None) -> list[str]:
        """The blocks to append. `visible` has our earlier ones that the model can still see.

        Where the host cannot tell, that is all that were sent since `started`. The prompt is empty
        in a step without one, which only needs the index again after a compaction.
        """
        if prompt and not self.subagent:  # a subagent's prompt is a model's words
            self._keep(lambda: self._log.add_said(prompt))
        sent, own = self._recollect()
        texts = sent if visible is None else visible
        blocks = [] if Visible.of(texts).has_index else [briefing.index(self.scoped)]
        if blocks and blocks[0]:
            self._note("fresh", True)
            own = {}
        if prompt:
            block, recalled = briefing.for_prompt(
                self.scoped, prompt, Visible.of([*texts, *blocks]), own
            )
            self._recalled(recalled)
            blocks.append(block)
        return [self._sent(block, remember=visible is None) for block in blocks if block]

    def tool_finished(self, call: ToolCall, visible: list[str] | None = None) -> str:
        """Keep the receipt. After a failure, return the block with the memory that matches."""
        from khipu.operations import remedies

        if (
            call.tool.rpartition("__")[2].startswith(("memory_", "journal_"))
            or call.tool.lower() == "skill"
        ):
            return ""
        if str(self.workspace.root) in call.subject:  # the store's files are Khipu's own output
            return ""
        call = bounded(call)
        if call.tool in _ASKS_THE_PERSON and call.outcome == "ok" and not self.subagent:
            self._keep(lambda: self._log.add_said(call.output))
            return ""
        self._keep(lambda: self._log.add_call(call))
        doubts.after_call(self.scoped, call)
        memory = remedies.for_failure(self.scoped, call)
        if not memory:
            return ""
        texts = self._recollect()[0] if visible is None else visible
        if Visible.of([text for text in texts[-1:] if 'kind="remedy"' in text]).has_text(memory):
            return ""
        self._recalled([memory])
        block = briefing.for_failure(self.scoped, memory, Visible.of(texts))
        return self._sent(block, remember=visible is None)

    def result_unreadable(self, tool: str, why: str) -> None:
        message = (
            f"Tool results are not being read: {tool[:60]} sent {why}, so writes that cite it "
            "cannot be verified. Upgrade Khipu, or report the host's version."
        )
        incidents.report(self.workspace.root, "tool results", message)

    def turn_ended(self) -> Happenings:
        """Close the turn, quickly. Give the result to `learn`, off the turn's path."""
        turn = self._log.read(this_turn=True)
        self._keep(lambda: self._log.mark("turn"))
        return turn

    def learn(self, turn: Happenings) -> bool:
        """Capture what the turn taught. Say whether maintenance is due."""
        from khipu.operations import candidates, maintenance

        if self.subagent and not self.workspace.settings.subagent_writes:
            return False
        candidates.capture_turn(self.scoped, turn)
        return not self.subagent and maintenance.is_due_after_turn(self.workspace)

    def happenings(self) -> Happenings | None:
        return self._log.read() if self.session else None

    def wrote(self, memory: Memory) -> None:
        self._keep(lambda: self._log.mark("saved", memory.id))
        self._note("own", [memory.id, memory.revision])

    def begin_turn(self, number: int) -> None:
        self._note("turn", number)
        self._note("directory", str(self.scoped.location.directory))

    def last_scoped(self) -> ScopedStore:
        """Where its latest turn ran, for a caller who knows only the session."""
        known = [record["directory"] for record in self._shown.records() if "directory" in record]
        return scoped_to(self.workspace, str(known[-1])) if known else self.scoped

    def activity(self, turn: int) -> dict[str, list[Memory]]:
        """What was saved, queued and recalled in that turn."""
        current, done = None, dict[str, list[str]]()
        for record in self._shown.records():
            current = record.get("turn", current)
            for name in (record.keys() & {"own", "recalled"}) if current == turn else ():
                done.setdefault(name, []).extend(record[name][: 1 if name == "own" else None])
        own, recalled = (
            list(self.workspace.catalog.get_all(done.get(n, [])).values())
            for n in ("own", "recalled")
        )
        lists = {
            "saved": [memory for memory in own if memory.status == "active"],
            "queued": [memory for memory in own if memory.status == "pending"],
            "recalled": recalled,
        }
        return {verb: memories for verb, memories in lists.items() if memories}

    def compacted(self) -> None:
        self._note("compacted", True)

    def journal_notices(self) -> list[str]:
        """For the start of a turn: the resume queue, and once after a compaction, the reminder."""
        from khipu.agent import journal_notices

        if self.subagent:
            return []
        marks = [record["compacted"] for record in self._shown.records() if "compacted" in record]
        notices = journal_notices.resumed_tasks()
        if marks and marks[-1]:
            self._note("compacted", False)
            notices += journal_notices.after_compaction(self.workspace.settings)
        return notices

    def unlock_tools(self) -> None:
        self._note("unlocked", True)

    def has_unlocked_tools(self) -> bool:
        return any("unlocked" in record for record in self._shown.records())

    def _recalled(self, memories: list[Memory]) -> None:
        if memories:
            self.workspace.record_use("recall", memories)
            self._note("recalled", [memory.id for memory in memories])

    def _recollect(self) -> tuple[list[str], dict[str, str]]:
        """The blocks sent and the revisions written since the model's view began anew."""
        sent: list[str] = []
        own: dict[str, str] = {}
        for record in self._shown.records():
            if "fresh" in record:
                sent, own = [], {}
            elif isinstance(record.get("sent"), str):
                sent.append(record["sent"])
            elif isinstance(pair := record.get("own"), list) and len(pair) == 2:
                own[str(pair[0])] = str(pair[1])
        return sent, own

    def _sent(self, block: str, *, remember: bool) -> str:
        if block and remember:
            self._note("sent", block)
        return block

    def _note(self, name: str, value: object) -> None:
        self._keep(lambda: self._shown.mark(name, value))

    def _keep(self, write: Callable[[], object]) -> None:
        """Recall goes on when the disk is full or read-only."""
        if self.session:
            with suppress(StorageError, EditConflict):
                write()
