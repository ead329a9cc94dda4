"""Khipu as a memory provider of Hermes. Only Hermes imports this module."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from agent.memory_provider import MemoryProvider

from khipu.agent import offer
from khipu.agent.conversation import Conversation
from khipu.agent.host import HostServices
from khipu.compat import tools
from khipu.errors import KhipuError
from khipu.files import incidents
from khipu.hosts.descriptions.hermes import HOST
from khipu.operations import maintenance
from khipu.operations.workspace import Workspace
from khipu.sync import background


class KhipuProvider(MemoryProvider):  # type: ignore[misc]
    """Hermes shows a provider no tool result until the turn is over, so writes are `claimed`."""

    name = "khipu"

    def __init__(self, store: str | None = None) -> None:
        self._store = store
        self._opened: Workspace | None = None
        self._is_primary = True

    def is_available(self) -> bool:
        try:
            return bool(self._workspace)
        except KhipuError:
            return False

    def initialize(self, session_id: str, **given: Any) -> None:
        self._is_primary = given.get("agent_context", "primary") == "primary"
        self._workspace.embeddings.start()
        self._sync()

    def system_prompt_block(self) -> str:
        return offer.policy(self._workspace)

    def prefetch(self, query: str, *, session_id: str = "") -> str:
        """Hermes does not say what the model still sees, so each turn gets the index afresh."""
        with self._quietly():
            event = HOST.dialect.prompted(query, subagent=not self._is_primary)
            return "\n".join(self._conversation().handle(event, visible=[]).blocks)
        return ""

    def sync_turn(self, user_content: str, assistant_content: str, **_: Any) -> None:
        with self._quietly():
            if self._is_primary and maintenance.is_due_after_turn(self._workspace):
                background.detach(self._workspace, "-C", _directory(), "maintain")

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
        self._sync()
        self._workspace.close()

    @property
    def _workspace(self) -> Workspace:
        self._opened = self._opened or Workspace(self._store, semantic="background")
        return self._opened

    def _conversation(self) -> Conversation:
        return Conversation(self._workspace, "", _directory(), subagent=not self._is_primary)

    def _sync(self) -> None:
        if self._is_primary:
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


def _directory() -> str:
    return os.environ.get("TERMINAL_CWD") or os.getcwd()
