"""A set of tools: which of them a model is offered, and how one is called."""

import json
from collections.abc import Iterable

from khipu.agent.conversation import Conversation
from khipu.agent.host import HostServices
from khipu.agent.tools.definition import Arguments, Result, Tool, tool
from khipu.errors import NotFound
from khipu.operations import switch
from khipu.operations.drafts import SUBAGENT
from khipu.operations.permissions import Action
from khipu.operations.workspace import Workspace


class Toolbox:
    def __init__(self, tools: Iterable[Tool]) -> None:
        self.by_name: dict[str, Tool] = {}
        self.add(*tools, self._activation())

    def add(self, *tools: Tool) -> None:
        """One whose name is known takes that tool's place."""
        self.by_name.update((added.name, added) for added in tools)

    def offered(
        self, workspace: Workspace, host: HostServices, toolsets: Iterable[str]
    ) -> list[Tool]:
        wanted = set(toolsets)
        return [
            found
            for found in self.by_name.values()
            if wanted.intersection(found.toolsets) and found.available(workspace, host)
        ]

    def call(self, conversation: Conversation, name: str, arguments: object) -> str:
        """Raises `KhipuError`, whose message tells the model what to send next."""
        found, workspace = self.by_name.get(name), conversation.workspace
        if not found or not found.available(workspace, conversation.host):
            raise NotFound(f"There is no tool {name[:60]!r} here. Use one from the list of tools.")
        conversation.require_on()
        if found.writes and conversation.subagent:
            SUBAGENT.require(workspace, Action.WRITE)
        arguments = conversation.without_secrets(arguments) if found.writes else arguments
        with switch.hiding(workspace.root, conversation.scoped.location):
            result = found.run(conversation, found.arguments.checked(arguments, name))
        return json.dumps(result, ensure_ascii=False).encode("utf-8", "replace").decode()

    def _activation(self) -> Tool:
        @tool("core")
        def memory_activate(conversation: Conversation, given: Arguments) -> Result:
            """Get more memory tools: list, archive, history, rollback, review of candidates,
            promote."""
            already = conversation.has_unlocked_tools()
            conversation.unlock_tools()
            offered = self.offered(conversation.workspace, conversation.host, ["manage"])
            return {"activated": True, "already": already, "tools": [t.name for t in offered]}

        return memory_activate


def from_the_start(workspace: Workspace) -> tuple[str, ...]:
    """The toolsets that a model has before it asks for more."""
    settings = workspace.settings
    return ("core", "journal", *settings.toolsets, *(() if settings.progressive else ("manage",)))
