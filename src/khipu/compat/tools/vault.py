"""The tools of dsh-memory-vault. Like the original they write to the global scope."""

from pydantic import Field

from khipu.agent.conversation import Conversation
from khipu.agent.tools.arguments import Tags, author
from khipu.agent.tools.definition import Arguments, Result, tool
from khipu.compat import settings as plugin_settings
from khipu.errors import InvalidInput
from khipu.memory import Memory
from khipu.operations import lifecycle, reading, saving
from khipu.operations.drafts import AGENT, Draft
from khipu.operations.permissions import Action
from khipu.search import terms
from khipu.search.catalog import Filter

_POOL = 200


class Remember(Arguments):
    content: str = Field(description="")
    tags: Tags | None = Field(None, description="")


@tool("vault", writes=True, only_adds=True)
def memory_remember(conversation: Conversation, given: Remember) -> Result:
    """Save a note that every project will see. It counts as claimed: memory_write can verify."""
    scoped = conversation.scoped
    saved = saving.save(scoped, Draft(given.content, tags=given.tags, scope="global"), AGENT)
    conversation.wrote(saved.memory)
    result = {"id": saved.memory.id, "count": scoped.workspace.catalog.count(scoped.view())}
    return result | ({"note": " ".join(saved.notes)} if saved.notes else {})


class Recall(Arguments):
    query: str = Field(description="")
    limit: int | None = Field(None, description="")


@tool("vault")
def memory_recall(conversation: Conversation, given: Recall) -> Result:
    """Find notes by words. A word in a tag counts double."""
    if not given.query.strip():
        raise InvalidInput("The query is blank. Send the words to look for.")
    cap = plugin_settings.among(conversation.workspace.settings).recall_limit
    wanted = set(terms.analyse(given.query))

    def matches(memory: Memory) -> int:
        in_tags, in_text = (
            wanted.intersection(terms.analyse(t)) for t in (" ".join(memory.tags), memory.text)
        )
        return 2 * len(in_tags) + len(in_text)

    found = [hit.memory for hit in reading.search(conversation.scoped, given.query, _POOL)]
    entries = [
        {"id": m.id, "content": m.body, "tags": m.tags, "createdAt": m.created, "trust": m.trust}
        | ({"doubted": m.doubted} if m.doubted else {})
        for m in sorted(found, key=matches, reverse=True)[: max(1, min(cap, given.limit or cap))]
    ]
    return {"entries": entries, "count": len(entries)}


class Forget(Arguments):
    id: str | None = Field(None, description="")
    tag: str | None = Field(None, description="Every note with exactly this tag.")


@tool("vault", writes=True)
def memory_forget(conversation: Conversation, given: Forget) -> Result:
    """Archive notes, by id or by tag."""
    scoped, catalog = conversation.scoped, conversation.workspace.catalog
    if given.id:
        found = [m for m in [catalog.get(given.id)] if m and m.status != "archived"]
    elif given.tag:
        found = [
            m
            for m in catalog.select(scoped.own_view(), Filter(tag=given.tag))
            if given.tag in m.tags
        ]
    else:
        raise InvalidInput("Nothing is named. Send `id` or `tag`.")
    by = author(conversation)
    for memory in found:  # a refusal comes before any change
        by.require(scoped.workspace, Action.ARCHIVE, memory)
    for memory in found:
        lifecycle.archive(scoped.workspace, memory, by)
    return {"deleted": len(found)}


TOOLS = (memory_remember, memory_recall, memory_forget)
