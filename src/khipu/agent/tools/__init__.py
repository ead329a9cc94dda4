"""The tools that a model can call, each defined once for every host."""

import json
from collections.abc import Iterable

from pydantic import ValidationError

from khipu.agent.conversation import Conversation
from khipu.agent.host import HostServices
from khipu.agent.tools import core, journal, manage, markdown, vault
from khipu.agent.tools.definition import Tool
from khipu.errors import InvalidInput, NotFound, Refused
from khipu.operations.workspace import Workspace

ALL = {
    tool.name: tool for module in (core, manage, vault, markdown, journal) for tool in module.TOOLS
}


def offered(workspace: Workspace, host: HostServices, toolsets: Iterable[str]) -> list[Tool]:
    wanted = set(toolsets)
    return [
        t for t in ALL.values() if wanted.intersection(t.toolsets) and t.available(workspace, host)
    ]


def from_the_start(workspace: Workspace) -> tuple[str, ...]:
    """The toolsets that a model has before it asks for more."""
    settings = workspace.settings
    return ("core", "journal", *settings.toolsets, *(() if settings.progressive else ("manage",)))


def call(conversation: Conversation, name: str, arguments: object) -> str:
    tool = ALL.get(name)
    if not tool or not tool.available(conversation.workspace, conversation.host):
        raise NotFound(f"There is no tool {name[:60]!r} here. Use one from the list of tools.")
    if (
        tool.writes
        and conversation.subagent
        and not conversation.workspace.settings.subagent_writes
    ):
        raise Refused("A subagent cannot change memory. Put what you found into your report.")
    try:
        given = tool.arguments.model_validate({} if arguments is None else arguments)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, e['loc']))[:60] or 'arguments'}: {e['msg']}"
            for e in error.errors()
        ]
        takes = ", ".join(tool.schema()["properties"]) or "no arguments"
        raise InvalidInput(f"{'; '.join(faults[:4])}. {name} takes: {takes}.") from None
    result = json.dumps(tool.run(conversation, given), ensure_ascii=False)
    return result.encode("utf-8", "replace").decode()
