"""Khipu as a memory provider of Hermes. Only Hermes imports this module.

A provider sees prompts and whole turns. To see each call too, it adds Hermes' plugin hooks.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from agent.memory_provider import MemoryProvider
from agent.runtime_cwd import resolve_agent_cwd
from hermes_cli import plugins  # type: ignore[import-not-found]

from khipu.agent import offer, owed_turns
from khipu.agent.conversation import Conversation, Reply
from khipu.agent.host import HostServices
from khipu.compat import tools
from khipu.errors import InvalidInput, KhipuError
from khipu.files import incidents
from khipu.hosts import ended_sessions, last_heard
from khipu.hosts.descriptions.hermes import HOST
from khipu.operations import switch
from khipu.operations.workspace import Workspace
from khipu.sessions.calls import excerpt
from khipu.sessions.dialect import RawCall
from khipu.sessions.events import AgentSaid, Compacted, Started, TurnEnded
from khipu.sessions.speakers import MAX_CHARS
from khipu.sessions.transcripts.hermes import CONTEXT_KEY, with_result
from khipu.sync import background

_LOCK_TIMEOUT = 2.0

#: By Hermes' id of a session or subagent. Hooks are the process's, and a gateway has many chats.
_providers: "WeakValueDictionary[str, KhipuProvider]" = WeakValueDictionary()


class KhipuProvider(MemoryProvider):  # type: ignore[misc]
    name = "khipu"

    def __init__(self, store: str | None = None) -> None:
        self._store = store
        self._opened: Workspace | None = None
        self._is_primary = True
        #: Ours, and the one that Hermes has for it now.
        self._session = self._hosts_id = ""
        self._directory = str(resolve_agent_cwd())
        self._subagents: set[str] = set()

    def is_available(self) -> bool:
        try:
            return bool(self._workspace)
        except KhipuError:
            return False

    def initialize(self, session_id: str, **given: Any) -> None:
        self._is_primary = given.get("agent_context", "primary") == "primary"
        self._directory = str(given.get("cwd") or resolve_agent_cwd())
        self.on_session_switch(session_id)
        _add_hooks()
        self._workspace.embeddings.start()
        self._sync()

    def on_session_switch(self, new_session_id: str, **given: Any) -> None:
        """Compression may change Hermes' id. Ours stays, since the evidence is kept under it."""
        _providers[new_session_id], before = self, self._session
        has_lost_view = given.get("reason") == "compression" or given.get("rewound")
        self._hosts_id = new_session_id
        if not has_lost_view:
            self._session = new_session_id
        with self._quietly():
            if given.get("reason") == "branch":
                switch.begin_fork(self._workspace.root, new_session_id, [before])
            conversation = self._conversation()
            if has_lost_view:
                conversation.record(Compacted())
                conversation.told.note("fresh")
                self._mark_hosts_id()
            else:
                conversation.record(Started(self._directory))

    def system_prompt_block(self) -> str:
        return offer.policy(self._workspace)

    def on_turn_start(self, turn_number: int, message: str, **_: Any) -> None:
        """Only this thread knows the session's folder: `prefetch` runs on another."""
        self._directory = str(resolve_agent_cwd())
        _add_hooks()

    def prefetch(self, query: str, *, session_id: str = "") -> str:
        return self._prompted(query, "")

    def sync_turn(self, user_content: str, assistant_content: str, **_: Any) -> None:
        self._turn_ended(assistant_content, "")

    def on_session_end(self, messages: object) -> None:
        if self._is_primary and not self._conversation().off:
            ended_sessions.add(self._workspace, HOST.name)

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        """Hermes asks once, so no tool can be added later."""
        offered = tools.offered(
            self._workspace, HostServices(), tools.from_the_start(self._workspace)
        )
        return [
            {"name": tool.name, "description": tool.description, "parameters": tool.schema()}
            for tool in offered
            if tool.name != "memory_activate"
        ]

    def handle_tool_call(self, tool_name: str, args: dict[str, Any], **_: Any) -> str:
        try:
            return tools.call(self._conversation(), tool_name, args)
        except KhipuError as error:
            return json.dumps({"error": str(error)}, ensure_ascii=False)

    def shutdown(self) -> None:
        for name in [name for name, provider in _providers.items() if provider is self]:
            del _providers[name]
        self._sync()
        self._workspace.close()

    def subagent_start(self, child_session_id: str, **_: Any) -> None:
        self._subagents.add(child_session_id)
        _providers[child_session_id] = self

    def pre_llm_call(self, session_id: str, user_message: object, **_: Any) -> str | None:
        """A subagent has no provider, so this is its `prefetch`."""
        if session_id not in self._subagents:
            return None
        return self._prompted(str(user_message), session_id) or None

    def post_llm_call(self, session_id: str, assistant_response: str, **_: Any) -> None:
        if session_id in self._subagents:
            self._turn_ended(assistant_response, session_id)

    def pre_tool_call(self, session_id: str, **call: Any) -> dict[str, str] | None:
        reply = Reply()
        with self._quietly():
            reply = self._conversation(session_id).handle(HOST.dialect.requested(self._raw(call)))
        return {"action": "block", "message": "\n".join(reply.blocks)} if reply.refuses else None

    def transform_tool_result(self, session_id: str, result: object, **call: Any) -> str | None:
        if not isinstance(result, str):  # a picture
            return None
        raw, blocks = with_result(self._raw(call), result), list[str]()
        with self._quietly():
            conversation = self._conversation(session_id)
            try:
                events = HOST.dialect.finished(raw, subagent=conversation.subagent)
            except InvalidInput as shape:
                conversation.result_unreadable(raw.tool, str(shape))
                return None
            blocks = [*conversation.opening_if_lost(None), *conversation.handle(*events).blocks]
        if not blocks:
            return None
        if isinstance(raw.result, dict):  # Hermes goes on to parse it
            return json.dumps(raw.result | {CONTEXT_KEY: "\n".join(blocks)}, ensure_ascii=False)
        return "\n".join([f"{result}\n", *blocks])

    @property
    def _workspace(self) -> Workspace:
        if not self._opened:
            self._opened = Workspace(self._store, lock_timeout=_LOCK_TIMEOUT, semantic="background")
        return self._opened

    def _conversation(self, speaker: str = "") -> Conversation:
        """`speaker` is Hermes' id of the session in which the event happened."""
        last_heard.note(self._workspace.root, HOST.name)
        is_child = speaker in self._subagents
        session = f"{self._session}/{speaker}" if is_child else self._session
        subagent = is_child or not self._is_primary
        return Conversation(self._workspace, session, self._directory, subagent=subagent)

    def _raw(self, call: dict[str, Any]) -> RawCall:
        call_id = str(call.get("tool_call_id", ""))
        return HOST.dialect.raw(call_id, call["tool_name"], call["args"], self._directory)

    def _prompted(self, prompt: str, speaker: str) -> str:
        with self._quietly():
            conversation = self._conversation(speaker)
            event = HOST.dialect.prompted(prompt, subagent=conversation.subagent)
            return "\n".join(conversation.handle(event).blocks)
        return ""

    def _turn_ended(self, answer: str, speaker: str) -> None:
        with self._quietly():
            conversation = self._conversation(speaker)
            conversation.handle(AgentSaid(excerpt(answer, MAX_CHARS)), TurnEnded())
            self._mark_hosts_id()
            if not conversation.off and owed_turns.learn(conversation):
                background.detach(self._workspace, "-C", self._directory, "maintain")

    def _mark_hosts_id(self) -> None:
        """A later process resumes the conversation under that id, and knows no other."""
        switch.copy_conversation(self._workspace.root, self._session, self._hosts_id)

    def _sync(self) -> None:
        if self._is_primary and not self._conversation().off:
            background.sync_if_wanted(self._workspace)

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        try:
            yield
        except KhipuError as error:
            incidents.report(
                self._workspace.root, "hermes", f"A turn went on without memory: {error}"
            )


def register(context: Any, store: str | None = None) -> None:
    context.register_memory_provider(KhipuProvider(store))


#: Each is a method of the provider.
_HOOKS = (
    "subagent_start",
    "pre_llm_call",
    "post_llm_call",
    "pre_tool_call",
    "transform_tool_result",
)
_adding_hooks = threading.Lock()
_hooks_added = threading.Event()


def _add_hooks() -> None:
    """The context that `register` gets drops hooks. Hermes drops all when it reloads plugins."""
    with _adding_hooks:
        if _hooks_added.is_set() and all(map(plugins.has_hook, _HOOKS)):
            return
        manifest = plugins.PluginManifest(name=KhipuProvider.name)
        context = plugins.PluginContext(manifest, plugins.get_plugin_manager())
        for name in _HOOKS:
            context.register_hook(name, partial(_dispatch, name))
        _hooks_added.set()


def _dispatch(hook: str, **given: Any) -> object:
    provider = _providers.get(given.get("session_id") or given.get("parent_session_id") or "")
    return getattr(provider, hook)(**given) if provider else None
