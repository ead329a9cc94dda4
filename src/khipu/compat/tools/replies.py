"""The fields that the replaced plugins answered with, for callers who may expect them."""

from khipu.agent.conversation import Conversation
from khipu.agent.tools.definition import Arguments, Result
from khipu.compat.tools.spellings import uses_old_spelling
from khipu.files import layout
from khipu.memory import Memory
from khipu.operations.scoped_store import GLOBAL_NAMESPACE
from khipu.operations.workspace import Workspace

_AS_THEY_ARE = ("tags", "importance", "created", "updated", "revision")


def are_expected(conversation: Conversation, given: Arguments) -> bool:
    """A takeover sets `toolsets`."""
    return uses_old_spelling(given) or bool(conversation.workspace.settings.toolsets)


def namespace_of(workspace: Workspace, memory: Memory) -> str:
    return workspace.projects.get(memory.project).name if memory.project else GLOBAL_NAMESPACE


def extended(workspace: Workspace, described: Result) -> Result:
    """A reply, or a part of one. If it describes a memory, it gains that memory's old fields."""
    memory = workspace.catalog.get(described["id"]) if "trust" in described else None
    if not memory:
        return described
    namespace = namespace_of(workspace, memory)
    key = layout.slug(memory.title) if memory.kind == "sop" else memory.title
    old: Result = {
        "entry": {"namespace": namespace, "kind": memory.kind, "key": key},
        "namespace": namespace,
        "name": key,
        "topic": memory.title,
        "entry_type": memory.kind,
        "archived": memory.status == "archived",
        **{name: getattr(memory, name) for name in _AS_THEY_ARE},
    }
    if action := described.get("action"):
        old |= {"changed": action != "unchanged", "path": str(memory.path)}
    return described | old


def completed(conversation: Conversation, given: Arguments, reply: Result) -> Result:
    return extended(conversation.workspace, reply) if are_expected(conversation, given) else reply
