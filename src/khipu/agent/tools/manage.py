"""The tools for looking after memory, which a model gets when it asks."""

import re
from contextlib import suppress
from dataclasses import asdict

from pydantic import Field

from khipu import secrets
from khipu.agent import briefing
from khipu.agent.conversation import Conversation
from khipu.agent.tools import results
from khipu.agent.tools.arguments import Browsing, Cited, InNamespace, Kind, Selection, author
from khipu.agent.tools.definition import Result, tool
from khipu.errors import InvalidInput, KhipuError, NotFound
from khipu.memory import Memory, one_line
from khipu.operations import lifecycle, maintenance, reading, review, statistics
from khipu.operations.drafts import Draft
from khipu.operations.scoped_store import namespace_of
from khipu.search.catalog import Filter

_PAGE = 100


class Listing(Browsing):
    tag: str | None = Field(None, description="")
    offset: int = Field(0, ge=0, le=10**9, description="For the next page.")


@tool("manage", "markdown")
def memory_list(conversation: Conversation, given: Listing) -> Result:
    """List memories, newest first."""
    scoped, view, only = given.scoped(conversation), given.view(conversation), Filter(tag=given.tag)
    found = reading.listing(scoped, view, only, limit=_PAGE, offset=given.offset)
    listed = [
        results.describe(conversation, m, given) | {"summary": results.snippet(m)} for m in found
    ]
    result: Result = {"memories": listed, "total": scoped.workspace.catalog.count(view, only)}
    if results.wants_old_fields(conversation, given):
        result["entries"] = [
            {k: m[k] for k in ("entry", "title", "archived", "revision")} for m in listed
        ]
        result |= {
            f"{kind}s": [m["name"] for m in listed if m["kind"] == kind] for kind in ("fact", "sop")
        }
        waiting = scoped.workspace.catalog.select(scoped.view("pending"), limit=_PAGE)
        result |= {"pending": [m.id for m in waiting], "index_lines": len(listed)}
        result |= {
            "namespaces": sorted({m["namespace"] for m in listed}),
            "namespace": given.namespace,
        }
    return result


class Archive(Selection):
    unarchive: bool = Field(False, description="Bring it back instead.")
    replacement: object = None


@tool("manage", removes=True)
def memory_archive(conversation: Conversation, given: Archive) -> Result:
    """Take a memory out of use. It can be brought back."""
    try:
        memory = given.memory(conversation)
    except NotFound as missing:
        return {"archived": False, "not_found": True, "note": str(missing)}
    if isinstance(given.replacement, dict):
        other = Selection.model_validate({"entry": given.replacement}).memory(conversation)
        if other.id == memory.id or other.status != "active":
            raise InvalidInput("The replacement must be another active memory. Name one, or none.")
    if given.unarchive:
        memory = lifecycle.restore(conversation.workspace, memory)
    else:
        memory = lifecycle.withdraw(conversation.workspace, memory, author(conversation))
    return results.describe(conversation, memory, given) | {"archived": memory.status == "archived"}


@tool("manage")
def memory_history(conversation: Conversation, given: Selection) -> Result:
    """List the versions of a memory."""
    memory = given.memory(conversation)
    snapshots = [
        {"version": v.number, "saved": v.saved, "status": v.memory.status, "trust": v.memory.trust}
        | {"content": results.preview(v.memory, 300)}
        | ({"snapshot_id": str(v.number)} if results.wants_old_fields(conversation, given) else {})
        for v in lifecycle.versions(conversation.workspace, memory)[-20:]
    ]
    return results.describe(conversation, memory, given) | {"snapshots": snapshots}


class Rollback(Selection):
    version: int | None = Field(None, description="Default: the text before this one.")
    snapshot_id: int | None = None


@tool("manage", writes=True)
def memory_rollback(conversation: Conversation, given: Rollback) -> Result:
    """Return a memory to an earlier version."""
    version = given.snapshot_id if given.version is None else given.version
    memory = given.memory(conversation)
    memory = lifecycle.rollback(conversation.workspace, memory, author(conversation), version)
    conversation.wrote(memory)
    content = results.preview(memory, 2000)
    return results.describe(conversation, memory, given) | {"restored": True, "content": content}


@tool("manage")
def memory_pending(conversation: Conversation, given: InNamespace) -> Result:
    """List the candidates that wait for review."""
    scoped = given.scoped(conversation)
    waiting = scoped.workspace.catalog.select(scoped.view("pending"), limit=_PAGE)
    listed = [
        {"name": m.id, "title": m.title, "content": results.preview(m, 600), "waiting": m.waiting}
        for m in waiting
    ]
    return {"pending": listed}


class Accept(Selection, Cited):
    topic: str | None = Field(None, description="A better title.")
    content: str | None = Field(None, description="A better text.")
    evidence: str = Field("", description="Needed unless the candidate was captured.")
    kind: Kind | None = None


@tool("manage", writes=True)
def memory_accept(conversation: Conversation, given: Accept) -> Result:
    """Make a candidate active. It has to pass the same check of evidence as a write."""
    edits = Draft(
        given.content,
        given.topic,
        given.kind or given.entry_type,
        evidence=given.with_ids(given.evidence),
        related=given.related_names(),
    )
    scoped, candidate = given.scoped(conversation), given.memory(conversation)
    saved = review.accept(scoped, candidate, author(conversation), edits)
    return results.of_write(conversation, saved, given) | {"accepted": True}


class Discard(Selection):
    reason: str | None = None


@tool("manage", removes=True)
def memory_discard(conversation: Conversation, given: Discard) -> Result:
    """Archive a candidate, so that it is not proposed again."""
    memory = review.discard(conversation.workspace, given.memory(conversation))
    return {"discarded": True, "id": memory.id}


class Promote(Selection):
    from_namespace: str | None = None
    to_namespace: str | None = None
    archive_source: bool = True


@tool("manage", writes=True)
def memory_promote(conversation: Conversation, given: Promote) -> Result:
    """Widen a memory's scope: from its branch to the project, or from the project to global."""
    named = given.model_copy(update={"namespace": given.from_namespace or given.namespace})
    memory, workspace = named.memory(conversation), conversation.workspace
    origin = namespace_of(workspace, memory)
    if given.uses_old_spelling and not given.id:
        target = conversation.scoped.in_namespace(given.to_namespace or "default")
        moved = lifecycle.move_to(target, memory, keep_source=not given.archive_source)
    else:
        moved = lifecycle.promote(conversation.scoped, memory)
    result = {"promoted": True, "from": origin, "to": namespace_of(workspace, moved)}
    return (
        results.describe(conversation, moved, given)
        | result
        | {"source_archived": moved.id == memory.id}
    )


class Expand(Selection):
    event_offset: int = Field(0, ge=0)
    from_line: int = Field(1, ge=1)
    max_events: int = Field(4, ge=1)
    max_chars: int = Field(12_000, ge=1)


@tool("manage")
def memory_expand(conversation: Conversation, given: Expand) -> Result:
    """Show the tool call or the user's words that a memory rests on."""
    memory = given.memory(conversation)
    receipt = {key: value for key, value in memory.receipt.items() if key not in ("body", "place")}
    events = _past_events(conversation, memory)[given.event_offset :]
    shown, room = [], min(given.max_chars, 50_000)
    for event in events[: given.max_events]:
        text = secrets.mask(str(event.get("text", ""))[:200_000])
        shown.append(event | {"text": text.split("\n", given.from_line - 1)[-1][: max(0, room)]})
        room -= len(text)
    result = {
        "id": memory.id,
        "available": bool(shown),
        "events": shown,
        "evidence": memory.evidence,
    }
    result |= {
        "receipt": receipt,
        "receipts": memory.receipts,
        "sourceSession": receipt.get("session"),
    }
    if not shown:
        result["message"] = "The original events cannot be read here. The stored receipt is above."
    return {key: value for key, value in result.items() if value or key == "available"}


def _past_events(conversation: Conversation, memory: Memory) -> list[Result]:
    session = memory.receipt.get("session")
    if conversation.host.past_events and session:
        with suppress(KhipuError):  # the session may be deleted, or lie on another device
            sought = memory.receipt.get("call") or one_line(memory.receipt.get("quote", ""))[:20]
            seqs = [int(seq) for seq in re.findall(r"\d{1,12}", memory.receipt.get("seqs", ""))]
            return conversation.host.past_events(session, sought, seqs)
    return []


@tool("manage")
def memory_index(conversation: Conversation, given: InNamespace) -> Result:
    """Show the index of memories as it now stands."""
    return {"index": briefing.index(given.scoped(conversation))}


@tool("manage")
def memory_stats(conversation: Conversation, given: InNamespace) -> Result:
    """Count the memories."""
    stats = statistics.gather(given.scoped(conversation))
    if results.wants_old_fields(conversation, given):
        stats |= {
            "facts": stats["kind"]["fact"],
            "sops": stats["kind"]["sop"],
            "size_bytes": stats["bytes"],
        }
        stats |= {status: stats["status"][status] for status in ("pending", "archived")}
    return {"stats": stats}


class Maintain(InNamespace):
    review: bool = False


@tool("manage", writes=True)
def memory_maintain(conversation: Conversation, given: Maintain) -> Result:
    """Archive exact duplicates; report conflicts, doubts and memories that could be merged."""
    report = asdict(maintenance.maintain(given.scoped(conversation)))
    return {"report": {key: v[:50] if isinstance(v, list) else v for key, v in report.items()}}


TOOLS = (
    *(memory_list, memory_archive, memory_history, memory_rollback, memory_pending, memory_accept),
    *(memory_discard, memory_promote, memory_expand, memory_index, memory_stats, memory_maintain),
)
