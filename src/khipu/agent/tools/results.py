"""What tools answer."""

from khipu import clock
from khipu.agent import marks
from khipu.agent.conversation import Conversation
from khipu.agent.tools import advice
from khipu.agent.tools.definition import Result
from khipu.memory import Memory, one_line
from khipu.operations.drafts import Saved
from khipu.search import passages
from khipu.trust import evidence


def describe(memory: Memory) -> Result:
    unusual = {
        "tags": memory.tags,
        "importance": memory.importance if memory.importance != "medium" else None,
        "status": memory.status if memory.status != "active" else None,
        "doubted": memory.doubted,
        **{name: getattr(memory, name) for name in ("commands", "paths", "hold", "until")},
        "conflicts_with": memory.conflicts,
    }
    result: Result = {
        name: getattr(memory, name) for name in ("id", "title", "kind", "scope", "trust")
    }
    return result | {"age": clock.age(memory.updated)} | {k: v for k, v in unusual.items() if v}


def preview(memory: Memory, limit: int, query: str = "") -> str:
    """Of a long memory, the passage that matches the query, or else its start."""
    if len(memory.body) <= limit:
        return memory.body
    shown = passages.excerpt(memory.body, query, limit) if query else f"{memory.body[:limit]}…"
    return f"{shown} [cut: memory_read has the rest]"


def snippet(memory: Memory) -> str:
    return one_line(memory.body[:2000], 160)


def of_write(conversation: Conversation, saved: Saved) -> Result:
    conversation.wrote(saved.memory)
    result = {"action": saved.action, **describe(saved.memory)}
    del result["age"]
    result["checked"] = marks.checked(saved.memory)
    notes = [*saved.notes, *advice.next_step(saved)]
    if advice.needs_a_call(saved) and (happened := conversation.observed()):
        result["calls_you_could_cite"] = evidence.suggestions(happened)
    return result | ({"note": " ".join(notes)} if notes else {})
