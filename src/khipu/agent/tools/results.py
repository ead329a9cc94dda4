"""What tools answer. The older plugins' fields are added only for callers who may expect them."""

from khipu import clock
from khipu.agent.conversation import Conversation
from khipu.agent.tools.definition import Arguments, Result
from khipu.files import layout
from khipu.memory import Memory, one_line
from khipu.operations.drafts import Saved
from khipu.operations.scoped_store import namespace_of
from khipu.trust import evidence


def wants_old_fields(conversation: Conversation, given: Arguments) -> bool:
    return given.uses_old_spelling or bool(conversation.workspace.settings.toolsets)


def describe(conversation: Conversation, memory: Memory, given: Arguments) -> Result:
    unusual = {
        "tags": memory.tags,
        "importance": memory.importance if memory.importance != "medium" else None,
        "status": memory.status if memory.status != "active" else None,
        "doubted": memory.doubted,
        "conflicts_with": memory.conflicts,
    }
    result: Result = {
        name: getattr(memory, name) for name in ("id", "title", "kind", "scope", "trust")
    }
    result |= {"age": clock.age(memory.updated)} | {k: v for k, v in unusual.items() if v}
    if not wants_old_fields(conversation, given):
        return result
    namespace = namespace_of(conversation.workspace, memory)
    key = layout.slug(memory.title) if memory.kind == "sop" else memory.title
    return result | {
        "entry": {"namespace": namespace, "kind": memory.kind, "key": key},
        "namespace": namespace,
        "name": key,
        "topic": memory.title,
        "entry_type": memory.kind,
        "archived": memory.status == "archived",
        **{
            name: getattr(memory, name)
            for name in ("tags", "importance", "created", "updated", "revision")
        },
    }


def preview(memory: Memory, limit: int) -> str:
    if len(memory.body) <= limit:
        return memory.body
    return f"{memory.body[:limit]}… [cut: memory_read has the rest]"


def snippet(memory: Memory) -> str:
    return one_line(memory.body[:2000], 160)


def of_write(conversation: Conversation, saved: Saved, given: Arguments) -> Result:
    conversation.wrote(saved.memory)
    result = {"action": saved.action, **describe(conversation, saved.memory, given)}
    del result["age"]
    if wants_old_fields(conversation, given):
        result |= {"changed": saved.action != "unchanged", "path": str(saved.memory.path)}
    notes = list(saved.notes)
    if saved.action == "pending":
        notes.append(
            "It waits for the user's review. To make it active, send it again with `evidence` that "
            "names a successful call or quotes the user; run the check first if you have not."
        )
        if happened := conversation.happenings():
            result["calls_you_could_cite"] = evidence.citable(happened)
    return result | ({"note": " ".join(notes)} if notes else {})
