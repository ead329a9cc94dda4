"""The tools for looking after memory, which a model gets when it asks."""

import re
from contextlib import suppress
from dataclasses import asdict

from pydantic import Field

from khipu import secrets
from khipu.agent import briefing
from khipu.agent.conversation import Conversation
from khipu.agent.tools import results
from khipu.agent.tools.arguments import Selection, author
from khipu.agent.tools.definition import Arguments, Result, tool
from khipu.errors import KhipuError, NotFound
from khipu.memory import Memory, one_line
from khipu.operations import lifecycle, maintenance, reading, review, statistics, switch
from khipu.operations.drafts import Draft
from khipu.operations.scoped_store import ScopedStore
from khipu.search.catalog import Filter
from khipu.search.index import View

_PAGE = 100
MOST_EVENTS = 4
MOST_EVENT_CHARS = 12_000


class Listing(Arguments):
    tag: str | None = Field(None, description="")
    offset: int = Field(0, ge=0, le=10**9, description="For the next page.")

    def view(self, scoped: ScopedStore) -> View:
        return scoped.view()


@tool("manage")
def memory_list(conversation: Conversation, given: Listing) -> Result:
    """List memories, newest first."""
    scoped = conversation.scoped
    view, only = given.view(scoped), Filter(tag=given.tag)
    found = reading.listing(scoped, view, only, limit=_PAGE, offset=given.offset)
    listed = [results.describe(memory) | {"summary": results.snippet(memory)} for memory in found]
    return {"memories": listed, "total": scoped.workspace.catalog.count(view, only)}


class Archive(Selection):
    unarchive: bool = Field(False, description="Bring it back instead.")


@tool("manage", writes=True)
def memory_archive(conversation: Conversation, given: Archive) -> Result:
    """Take a memory out of use. It can be brought back."""
    try:
        memory = given.memory(conversation)
    except NotFound as missing:
        return {"archived": False, "not_found": True, "note": str(missing)}
    if given.unarchive:
        memory = lifecycle.restore(conversation.workspace, memory, author(conversation))
    else:
        memory = lifecycle.archive(conversation.workspace, memory, author(conversation))
    return results.describe(memory) | {"archived": memory.status == "archived"}


@tool("manage")
def memory_history(conversation: Conversation, given: Selection) -> Result:
    """List the versions of a memory."""
    memory = given.memory(conversation)
    snapshots = [
        {"version": v.number, "saved": v.saved, "status": v.memory.status, "trust": v.memory.trust}
        | {"content": results.preview(v.memory, 300)}
        for v in lifecycle.versions(conversation.workspace, memory)[-20:]
    ]
    return results.describe(memory) | {"snapshots": snapshots}


class Rollback(Selection):
    version: int | None = Field(None, description="Default: the text before this one.")


@tool("manage", writes=True)
def memory_rollback(conversation: Conversation, given: Rollback) -> Result:
    """Return a memory to an earlier version."""
    memory = given.memory(conversation)
    memory = lifecycle.rollback(conversation.workspace, memory, author(conversation), given.version)
    conversation.wrote(memory)
    return results.describe(memory) | {"restored": True, "content": results.preview(memory, 2000)}


@tool("manage")
def memory_pending(conversation: Conversation, given: Arguments) -> Result:
    """List the candidates that wait for review."""
    scoped = conversation.scoped
    waiting = scoped.workspace.catalog.select(scoped.view("pending"), limit=_PAGE)
    listed = [
        {"name": m.id, "title": m.title, "content": results.preview(m, 600)}
        | {"waiting": str(m.wait_reason or "")}
        for m in waiting
    ]
    return {"pending": listed}


class Accept(Selection):
    topic: str | None = Field(None, description="A better title.")
    content: str | None = Field(None, description="A better text.")
    evidence: str = Field("", description="Needed unless the candidate was captured.")

    def draft(self) -> Draft:
        return Draft(self.content, self.topic, evidence=self.evidence)


@tool("manage", writes=True)
def memory_accept(conversation: Conversation, given: Accept) -> Result:
    """Make a candidate active. It has to pass the same check of evidence as a write."""
    candidate = given.memory(conversation)
    saved = review.accept(conversation.scoped, candidate, author(conversation), given.draft())
    return results.of_write(conversation, saved) | {"accepted": True}


@tool("manage", writes=True)
def memory_discard(conversation: Conversation, given: Selection) -> Result:
    """Archive a candidate, so that it is not proposed again."""
    memory = review.discard(
        conversation.workspace, given.memory(conversation), author(conversation)
    )
    return {"discarded": True, "id": memory.id}


@tool("manage", writes=True)
def memory_promote(conversation: Conversation, given: Selection) -> Result:
    """Widen a memory's scope: from its branch to the project, or from the project to global."""
    moved = lifecycle.promote(conversation.scoped, given.memory(conversation), author(conversation))
    return results.describe(moved) | {"promoted": True}


class Expand(Selection):
    def shown(self, events: list[Result]) -> list[Result]:
        return events_within(events[:MOST_EVENTS], MOST_EVENT_CHARS)


@tool("manage")
def memory_expand(conversation: Conversation, given: Expand) -> Result:
    """Show the tool call or the user's words that a memory rests on."""
    memory = given.memory(conversation)
    receipt = {key: value for key, value in memory.receipt.items() if key not in ("body", "place")}
    shown = given.shown(_past_events(conversation, memory))
    about = {
        "events": shown,
        "evidence": memory.evidence,
        "quote": memory.quote,
        "receipt": receipt,
        "receipts": memory.receipts,
    }
    if not shown:
        about["message"] = "The original events cannot be read here. The stored receipt is above."
    return {"id": memory.id, "available": bool(shown)} | {k: v for k, v in about.items() if v}


def events_within(events: list[Result], chars: int, from_line: int = 1) -> list[Result]:
    """Masked, and cut where together they pass that many characters."""
    shown = []
    for event in events:
        text = secrets.mask(str(event.get("text", ""))[:200_000])
        shown.append(event | {"text": text.split("\n", from_line - 1)[-1][: max(0, chars)]})
        chars -= len(text)
    return shown


def _past_events(conversation: Conversation, memory: Memory) -> list[Result]:
    session = memory.receipt.get("session")
    root = conversation.workspace.root
    if conversation.host.past_events and session and not switch.was_off(root, session):
        with suppress(KhipuError):  # the session may be deleted, or lie on another device
            quote = memory.quote or ""
            sought = memory.receipt.get("call") or one_line(quote.partition("\n")[0])[:20]
            seqs = [int(seq) for seq in re.findall(r"\d{1,12}", memory.receipt.get("seqs", ""))]
            return conversation.host.past_events(session, sought, seqs)
    return []


@tool("manage")
def memory_index(conversation: Conversation, given: Arguments) -> Result:
    """Show the index of memories as it now stands."""
    return {"index": briefing.index(conversation.scoped)}


@tool("manage")
def memory_stats(conversation: Conversation, given: Arguments) -> Result:
    """Count the memories."""
    return {"stats": statistics.gather(conversation.scoped)}


@tool("manage", writes=True)
def memory_maintain(conversation: Conversation, given: Arguments) -> Result:
    """Archive exact duplicates; report conflicts, doubts and memories that could be merged."""
    report = asdict(maintenance.maintain(conversation.scoped))
    return {"report": {key: v[:50] if isinstance(v, list) else v for key, v in report.items()}}


TOOLS = (
    *(memory_list, memory_archive, memory_history, memory_rollback, memory_pending, memory_accept),
    *(memory_discard, memory_promote, memory_expand, memory_index, memory_stats, memory_maintain),
)
