"""The tools that are always there."""

from dataclasses import replace

from pydantic import Field

from khipu.agent import briefing, offer
from khipu.agent.conversation import Conversation
from khipu.agent.tools import results
from khipu.agent.tools.arguments import (
    Browsing,
    Cited,
    Importance,
    InNamespace,
    Kind,
    Scope,
    Selection,
    Tags,
    author,
)
from khipu.agent.tools.definition import REQUIRED, Result, tool
from khipu.errors import InvalidInput, NotFound
from khipu.memory import fold
from khipu.operations import doubts, reading, saving
from khipu.operations.drafts import Draft
from khipu.operations.scoped_store import namespace_of
from khipu.search.catalog import Filter

_EVIDENCE = "The successful call that showed it (name its command or file), or the user, quoted."


class Search(Browsing):
    query: str = Field(description="Words or a question.")
    limit: int | None = Field(None, description="")
    tag: str | None = None


@tool("core")
def memory_search(conversation: Conversation, given: Search) -> Result:
    """Search long-term memory: this project's and the global."""
    if not given.query.strip():
        raise InvalidInput("The query is blank. Send the words to look for.")
    scoped, view = given.scoped(conversation), given.view(conversation)
    default = conversation.workspace.settings.search_default_limit
    limit = max(1, min(50, default if given.limit is None else given.limit))
    hits = reading.search(
        scoped, given.query, limit, view, Filter(given.tag) if given.tag else None
    )
    old = results.wants_old_fields(conversation, given)
    found = [
        results.describe(conversation, hit.memory, given)
        | {"content": results.preview(hit.memory, 4000 if old else 600)}
        | ({"score": hit.score, "snippet": results.snippet(hit.memory)} if old else {})
        for hit in hits
    ]
    result: Result = {"results": found}
    if not given.include_archived:
        archived = reading.search(scoped, given.query, 50, replace(view, statuses=("archived",)))
        result |= {"archived_matches": len(archived)} if archived else {}
    if old:
        names = sorted({namespace_of(scoped.workspace, hit.memory) for hit in hits})
        result |= {"query": given.query, "namespaces": names, "namespaces_searched": names}
    return result


class Read(Selection):
    from_line: int = Field(1, ge=1, description="")
    to_line: int | None = Field(None, ge=1)
    max_chars: int = Field(16_000, ge=1)
    full: bool = False


@tool("core")
def memory_read(conversation: Conversation, given: Read) -> Result:
    """Read one memory in full."""
    scoped = given.scoped(conversation)
    kind = given.entry.kind if given.entry else ""
    if kind in ("index", "policy", "rules"):
        return {"name": kind, "content": _overview(conversation, given, kind)}
    try:
        (memory,) = doubts.rechecked(scoped, [given.memory(conversation)])
    except NotFound as missing:
        if fold(given.key) in ("index", "l1", "索引"):
            return {"name": "index", "content": _overview(conversation, given, "index")}
        return {"not_found": True, "name": given.key[:200], "note": str(missing)}
    conversation.workspace.record_use("read", [memory])
    about = {"evidence": memory.evidence, "related": memory.related, "waiting": memory.waiting}
    result = results.describe(conversation, memory, given) | {k: v for k, v in about.items() if v}
    return result | _page(memory.body.split("\n"), given)


def _overview(conversation: Conversation, given: Read, kind: str) -> str:
    scoped = given.scoped(conversation)
    if kind == "rules":
        return "\n\n".join(
            m.text for m in reading.listing(scoped, scoped.view(), Filter(kind="rule"))
        )
    return offer.policy(conversation.workspace) if kind == "policy" else briefing.index(scoped)


def _page(lines: list[str], given: Read) -> Result:
    """Whole lines only, and always at least one, so that paging reaches every character."""
    page: list[str] = []
    room = float("inf") if given.full else given.max_chars
    for line in lines[given.from_line - 1 : given.to_line]:
        room -= len(line) + 1
        if page and room < -1:
            break
        page.append(line)
    last = given.from_line - 1 + len(page)
    result: Result = {"content": "\n".join(page)}
    if len(page) < len(lines):
        result |= {"complete": False, "from_line": given.from_line, "to_line": last}
        result |= {"total_lines": len(lines), "next_line": last + 1 if last < len(lines) else None}
    return result


class Write(InNamespace, Cited):
    topic: str = Field(description="A short title. An existing title updates that memory.")
    content: str = Field(description="Self-contained, with commands, paths and numbers exact.")
    evidence: str = Field("", description=_EVIDENCE, json_schema_extra=REQUIRED)
    kind: Kind | None = Field(
        None, description="sop: a procedure. rule: the user's standing order."
    )
    tags: Tags | None = Field(None, description="")
    importance: Importance | None = Field(None, description="high: shown in every session.")
    scope: Scope | None = Field(
        None, description="global: preferences and facts about this machine."
    )
    supersedes: str | None = Field(None, description="Id of a memory that this makes obsolete.")
    entry_type: Kind | None = None


@tool("core", writes=True)
def memory_write(conversation: Conversation, given: Write) -> Result:
    """Save something that later sessions will need."""
    if not given.topic.strip():
        raise InvalidInput("The topic is blank. Send a short title.")
    scoped = given.scoped(conversation)
    draft = Draft(
        given.content,
        given.topic,
        given.kind or given.entry_type,
        given.tags,
        given.importance,
        given.scope,
        given.with_ids(given.evidence),
        given.related_names(),
        scoped.find(given.supersedes, prefixes=False) if given.supersedes else None,
    )
    return results.of_write(conversation, saving.save(scoped, draft, author(conversation)), given)


class Update(Selection, Cited):
    content: str = Field(description="The whole new text.")
    evidence: str = Field("", description="As for memory_write.", json_schema_extra=REQUIRED)
    tags: Tags | None = None
    importance: Importance | None = None
    supersede: bool = True


@tool("core", writes=True)
def memory_update(conversation: Conversation, given: Update) -> Result:
    """Replace the text of a memory that is stale or wrong. Its history is kept."""
    draft = Draft(
        given.content,
        tags=given.tags,
        importance=given.importance,
        evidence=given.with_ids(given.evidence),
        related=given.related_names(),
    )
    try:
        target = given.memory(conversation)
    except NotFound:
        if not draft.evidence or not (given.topic or given.entry):
            raise
        kind = given.entry.kind if given.entry else given.entry_type
        target, draft = None, replace(draft, title=given.key, kind=kind or None)
    scoped, by = given.scoped(conversation), author(conversation)
    saved = saving.save(scoped, draft, by, target=target, if_revision=given.if_revision)
    return results.of_write(conversation, saved, given)


TOOLS = (memory_search, memory_read, memory_write, memory_update)
