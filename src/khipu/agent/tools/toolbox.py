"""A set of tools: which of them a model is offered, and how one is called."""

import json
from collections.abc import Iterable

from pydantic import ValidationError

from khipu.agent.conversation import Conversation
from khipu.agent.host import HostServices
from khipu.agent.tools.definition import Arguments, Result, Tool, tool
from khipu.errors import InvalidInput, NotFound, Refused
from khipu.operations.workspace import Workspace


class Activate(Arguments):
    mode: str | None = None


class Toolbox:
    def __init__(self, tools: Iterable[Tool]) -> None:
        """Of two tools with one name, the later is used, in the place of the earlier."""
        self.by_name = {found.name: found for found in (*tools, self._activation())}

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
        if found.writes and conversation.subagent and not workspace.settings.subagent_writes:
            raise Refused("A subagent cannot change memory. Put what you found into your report.")
        result = found.run(conversation, _validated(found, arguments))
        return json.dumps(result, ensure_ascii=False).encode("utf-8", "replace").decode()

    def _activation(self) -> Tool:
        @tool("core")
        def memory_activate(conversation: Conversation, given: Activate) -> Result:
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


def _validated(called: Tool, arguments: object) -> Arguments:
    try:
        return called.arguments.model_validate({} if arguments is None else arguments)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, e['loc']))[:60] or 'arguments'}: {e['msg']}"
            for e in error.errors()
        ]
        takes = ", ".join(called.schema()["properties"]) or "no arguments"
        raise InvalidInput(f"{'; '.join(faults[:4])}. {called.name} takes: {takes}.") from None
