"""Turns each request of the plugin into a call on a conversation."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from khipu.agent import command, offer
from khipu.agent.conversation import Conversation
from khipu.agent.host import HostServices
from khipu.agent.tools.definition import Tool
from khipu.compat import tools
from khipu.errors import InvalidInput, StorageError
from khipu.files import incidents
from khipu.hosts import ended_sessions
from khipu.hosts.descriptions.dsh import HOST
from khipu.hosts.dsh import calls
from khipu.hosts.dsh.home import ROW_ORIGIN
from khipu.hosts.dsh.wire import Message
from khipu.language import ENGLISH, Words
from khipu.operations import maintenance, switch
from khipu.operations.workspace import Workspace
from khipu.sessions.calls import excerpt
from khipu.sessions.events import AgentSaid, Compacted, Started, TurnEnded
from khipu.sessions.speakers import MAX_CHARS
from khipu.sync import background

_LOCK_TIMEOUT = 20.0


class Handlers:
    def __init__(
        self,
        store: str | None,
        hello: Message,
        host: HostServices,
        later: Callable[[Callable[[], object]], None],
    ) -> None:
        """`later` runs work off the turn's path."""
        settings = dict(_typed(hello, "settings", dict, {}))
        store = settings.pop("store", None) or store
        if home := _typed(hello, "home", str, ""):
            os.environ["DSH_HOME"] = home
        self.workspace = Workspace(
            store and str(store),
            overrides=settings,
            origin=ROW_ORIGIN,
            lock_timeout=_LOCK_TIMEOUT,
            semantic="background",
        )
        for session in _typed(hello, "off", list, []):
            with suppress(StorageError):  # each of its events says so again
                switch.set_conversation(self.workspace.root, str(session), off=True)
        #: The folder of each conversation of the person's that has not ended.
        self._open: dict[str, str] = {}
        self._host, self._later = host, later
        self._maintaining, self._opening_web = threading.Lock(), threading.Lock()
        self._web: Callable[[Message], Message] | None = None
        #: The host tells only its page which language it speaks, and the page tells us.
        self._words = ENGLISH
        #: In the order in which they arrive.
        self.events = {
            "ready": lambda _: {},
            "started": self.started,
            "prompted": self.prompted,
            "toolRequested": self.tool_requested,
            "toolFinished": self.tool_finished,
            "turnEnded": self.turn_ended,
            "compacted": self.compacted,
            "ended": self.ended,
        }
        #: These may wait for a lock or for the host, so they run beside the events.
        self.calls = {"tool": self.tool, "command": self.command, "http": self.http}

    def offer(self) -> Message:
        workspace = self.workspace
        first = tools.offered(workspace, self._host, tools.from_the_start(workspace))
        locked = [t for t in tools.offered(workspace, self._host, ["manage"]) if t not in first]
        self._later(workspace.catalog.last_change)  # opens the index before the first prompt does
        workspace.embeddings.start()
        return {
            "policy": offer.policy(workspace),
            "tools": [self._spec(tool) for tool in first],
            "lockedTools": [self._spec(tool) for tool in locked],
            "skill": {
                "name": offer.SKILL_NAME,
                "description": offer.SKILL_DESCRIPTION,
                "content": offer.skill(),
            },
        }

    def started(self, params: Message) -> Message:
        conversation = self._conversation(params)
        self._at_start_or_end(conversation)
        if params.get("source") == "resume":
            conversation.record(Started(_directory(params), resumed=True))
        elif params.get("source") != "compact":
            conversation.start_anew()
        return {"unlocked": conversation.has_unlocked_tools()}

    def prompted(self, params: Message) -> Message:
        prompt = _typed(params, "prompt", str, "")
        conversation = self._conversation(params)
        if not prompt:
            return {"blocks": conversation.opening_if_lost(_visible(params))}
        turn = _typed(params, "turn", int, 0)
        if turn <= 1 and not conversation.told.values("turn"):
            conversation.record(
                Started(_directory(params))
            )  # until now, its folder could be chosen
        conversation.begin_turn(turn)
        event = HOST.dialect.prompted(prompt, subagent=conversation.subagent)
        blocks = conversation.handle(event, visible=_visible(params)).blocks
        return {"blocks": blocks + conversation.journal_notices()}

    def compacted(self, params: Message) -> Message:
        conversation = self._conversation(params)
        conversation.record(Compacted())  # the next step finds that the opening is gone
        conversation.told.note("compacted")
        return {}

    def ended(self, params: Message) -> Message:
        conversation = self._conversation(params)
        self._open.pop(conversation.session, None)
        self._at_start_or_end(conversation)
        return {}

    def close(self) -> None:
        """A headless run ends without saying so. One sync does for all that are still open."""
        conversations = (
            Conversation(self.workspace, session, directory)
            for session, directory in list(self._open.items())
        )
        if last := next((each for each in conversations if not each.off), None):
            self._at_start_or_end(last)
        self.workspace.close()

    def _at_start_or_end(self, conversation: Conversation) -> None:
        if not (conversation.subagent or conversation.off):
            background.sync_if_wanted(self.workspace)
            ended_sessions.add(self.workspace, HOST.name)

    def tool_requested(self, params: Message) -> Message:
        raw = calls.requested(_typed(params, "call", dict, {}), _directory(params))
        event = HOST.dialect.requested(raw)
        reply = self._conversation(params).handle(event, visible=_visible(params))
        return {"refusal": "\n".join(reply.blocks)} if reply.refuses else {}

    def tool_finished(self, params: Message) -> Message:
        conversation, call = self._conversation(params), _typed(params, "call", dict, {})
        if call.get("name") == "skill" and call.get("args") == {"name": offer.SKILL_NAME}:
            conversation.unlock_tools()
            return {"unlocked": True}
        try:
            raw = calls.finished(call, params.get("result"), _directory(params))
            events = HOST.dialect.finished(raw, subagent=conversation.subagent)
        except InvalidInput as shape:
            conversation.result_unreadable(str(call.get("name")), str(shape))
            return {}
        return {"blocks": conversation.handle(*events, visible=_visible(params)).blocks}

    def turn_ended(self, params: Message) -> Message:
        conversation = self._conversation(params)
        if answer := _typed(params, "answer", str, ""):
            conversation.record(AgentSaid(excerpt(answer, MAX_CHARS)))
        conversation.record(TurnEnded())
        session = conversation.observed()  # before the next turn adds to it

        def afterwards() -> None:
            if conversation.learn(session) and self._maintaining.acquire(blocking=False):
                try:
                    maintenance.maintain(conversation.scoped)
                finally:
                    self._maintaining.release()

        self._later(afterwards)
        return {}

    def tool(self, params: Message) -> Message:
        conversation = self._conversation(params)
        text = tools.call(conversation, _typed(params, "name", str, ""), params.get("args"))
        return {"text": text, "unlocked": conversation.has_unlocked_tools()}

    def command(self, params: Message) -> Message:
        conversation, typed = self._conversation(params), _typed(params, "text", str, "")
        return {"text": command.run(conversation, typed, self._words)}

    def http(self, params: Message) -> Message:
        with self._opening_web:
            if not self._web:
                from khipu.hosts.dsh.web import Web  # most hosts have no page, and need not load it

                self._web = Web(self.workspace).answer
        self._words = Words.wished(str(params.get("language")))
        return self._web(params)

    def report(self, what: str, error: BaseException) -> None:
        message = f"In DSH, {what} failed and the turn went on without memory: {error}"
        incidents.report(self.workspace.root, "dsh bridge", message)

    def _conversation(self, params: Message) -> Conversation:
        session = _typed(params, "session", str, "")
        directory, subagent = _directory(params), bool(params.get("subagent"))
        root, parent = self.workspace.root, _typed(params, "parent", str, "")
        if origin := _typed(params, "origin", str, ""):
            switch.begin_fork(root, parent or session, [origin])
        if params.get("off"):
            switch.set_conversation(root, parent or session, off=True)
        if session and not subagent:
            self._open[session] = directory
        return Conversation(
            self.workspace, session, directory, subagent=subagent, parent=parent, host=self._host
        )

    def _spec(self, tool: Tool) -> Message:
        spec: Message = {
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.schema(),
        }
        if extra := tool.extra_ms(self.workspace):
            spec["extraMs"] = extra
        return spec


def _directory(params: Message) -> str:
    return str(_typed(params, "cwd", str, "") or os.path.expanduser("~"))


def _visible(params: Message) -> list[str]:
    return [text for text in _typed(params, "visible", list, []) if isinstance(text, str)]


def _typed(params: Message, name: str, kind: type, default: Any) -> Any:
    value = params.get(name)
    if value is not None and not isinstance(value, kind):
        raise InvalidInput(
            f"`{name}` is not a {kind.__name__}. Run `khipu install` to renew the plugin."
        )
    return default if value is None else value
