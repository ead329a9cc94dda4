"""Khipu's own tools, widened to both dialects of dsh-layered-memory and to dsh-memory's."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, get_type_hints

from pydantic import Field

from khipu.agent import briefing, offer
from khipu.agent.conversation import Conversation
from khipu.agent.tools import core, manage, results
from khipu.agent.tools.arguments import Importance, Kind, Tags, author
from khipu.agent.tools.definition import Arguments, Result, Tool
from khipu.compat.tools import replies
from khipu.compat.tools.spellings import (
    Browsing,
    Cited,
    InNamespace,
    Selection,
    in_namespace,
    uses_old_spelling,
)
from khipu.errors import InvalidInput, NotFound
from khipu.memory import Hit, fold
from khipu.operations import lifecycle, reading, saving
from khipu.operations.drafts import Draft
from khipu.operations.scoped_store import ScopedStore
from khipu.search.catalog import Filter
from khipu.search.index import View

_Run = Callable[[Conversation, Any], Result]


def _widened(own: Tool, arguments: type[InNamespace], run: _Run | None = None) -> Tool:
    """It runs in the namespace that the call names, and its reply gains the old fields."""

    def widened(conversation: Conversation, given: InNamespace) -> Result:
        reply = (run or own.run)(given.seen_from(conversation), given)
        return replies.completed(conversation, given, reply)

    return replace(own, arguments=arguments, run=widened)


def _widens(own: Tool) -> Callable[[_Run], Tool]:
    return lambda run: _widened(own, get_type_hints(run)["given"], run)


class Search(Browsing, core.Search):
    tag: str | None = None
    _in_full: bool = False

    def among(self, scoped: ScopedStore) -> tuple[View, Filter | None]:
        return self.view(scoped), Filter(tag=self.tag) if self.tag else None

    def shown(self, hit: Hit) -> Result:
        shown = super().shown(hit)
        if self._in_full:  # dsh-memory has no tool that reads the rest
            shown["content"] = results.preview(hit.memory, 4000, self.query)
            shown |= {"score": hit.score, "snippet": results.snippet(hit.memory)}
        return shown


@_widens(core.memory_search)
def search(conversation: Conversation, given: Search) -> Result:
    given._in_full = replies.are_expected(conversation, given)
    reply = core.memory_search.run(conversation, given)
    if given.past or not given._in_full or "results" not in reply:
        return reply
    found = [replies.extended(conversation.workspace, hit) for hit in reply["results"]]
    names = _namespaces(found)
    old = {"query": given.query, "namespaces": names, "namespaces_searched": names}
    return reply | {"results": found} | old


class Read(Selection, core.Read):
    to_line: int | None = Field(None, ge=1)
    max_chars: int = Field(core.PAGE_CHARS, ge=1)
    full: bool = False

    def page(self, lines: list[str]) -> list[str]:
        wanted = lines[self.from_line - 1 : self.to_line]
        return wanted if self.full else core.lines_within(wanted, self.max_chars)


@_widens(core.memory_read)
def read(conversation: Conversation, given: Read) -> Result:
    if given.entry and given.entry.kind in ("index", "policy", "rules"):
        return _overview(conversation.scoped, given.entry.kind)
    reply = core.memory_read.run(conversation, given)
    if reply.get("not_found") and fold(given.key) in ("index", "l1", "索引"):
        return _overview(conversation.scoped, "index")
    return reply


def _overview(scoped: ScopedStore, kind: str) -> Result:
    if kind == "rules":
        rules = reading.listing(scoped, scoped.own_view(), Filter(kind="rule"))
        content = "\n\n".join(rule.text for rule in rules)
    else:
        content = offer.policy(scoped.workspace) if kind == "policy" else briefing.index(scoped)
    return {"name": kind, "content": content}


class Write(InNamespace, Cited, core.Write):
    entry_type: Kind | None = None

    def draft(self) -> Draft:
        return replace(self.cited_in(super().draft()), kind=self.kind or self.entry_type)


class Update(Selection, Cited, core.Update):
    tags: Tags | None = None
    importance: Importance | None = None
    supersede: bool = True

    def draft(self) -> Draft:
        return replace(self.cited_in(super().draft()), tags=self.tags, importance=self.importance)


@_widens(core.memory_update)
def update(conversation: Conversation, given: Update) -> Result:
    """The plugin creates an entry that is missing, and holds a write to the revision it names."""
    is_entry = bool(given.topic or given.entry)
    if not (is_entry or given.if_revision):
        return core.memory_update.run(conversation, given)
    draft = given.draft()
    try:
        target = given.memory(conversation)
    except NotFound:
        if not draft.evidence or not is_entry:
            raise
        target, draft = None, replace(draft, title=given.key, kind=given.named_kind)
    scoped, by = conversation.scoped, author(conversation)
    saved = saving.save(scoped, draft, by, target=target, if_revision=given.if_revision)
    return results.of_write(conversation, saved)


class Listing(Browsing, manage.Listing):
    pass


@_widens(replace(manage.memory_list, toolsets=(*manage.memory_list.toolsets, "markdown")))
def listing(conversation: Conversation, given: Listing) -> Result:
    reply = manage.memory_list.run(conversation, given)
    if not replies.are_expected(conversation, given):
        return reply
    listed = [replies.extended(conversation.workspace, memory) for memory in reply["memories"]]
    waiting = manage.memory_pending.run(conversation, Arguments())["pending"]
    return reply | {
        "memories": listed,
        "entries": [{k: m[k] for k in ("entry", "title", "archived", "revision")} for m in listed],
        "facts": [memory["name"] for memory in listed if memory["kind"] == "fact"],
        "sops": [memory["name"] for memory in listed if memory["kind"] == "sop"],
        "pending": [candidate["name"] for candidate in waiting],
        "index_lines": len(listed),
        "namespaces": _namespaces(listed),
        "namespace": given.namespace,
    }


def _namespaces(described: list[Result]) -> list[str]:
    return sorted({memory["namespace"] for memory in described if "namespace" in memory})


class Archive(Selection, manage.Archive):
    replacement: object = None


@_widens(manage.memory_archive)
def archive(conversation: Conversation, given: Archive) -> Result:
    if isinstance(given.replacement, dict):
        named = Selection.checked({"entry": given.replacement}, "replacement")
        other = named.memory(named.seen_from(conversation))
        with suppress(NotFound):  # the tool itself answers that
            if other.id == given.memory(conversation).id or other.status != "active":
                raise InvalidInput(
                    "The replacement must be another active memory. Name one, or none."
                )
    return manage.memory_archive.run(conversation, given)


@_widens(manage.memory_history)
def history(conversation: Conversation, given: Selection) -> Result:
    reply = manage.memory_history.run(conversation, given)
    if replies.are_expected(conversation, given):
        for snapshot in reply["snapshots"]:
            snapshot["snapshot_id"] = str(snapshot["version"])
    return reply


class Rollback(Selection, manage.Rollback):
    snapshot_id: int | None = None


@_widens(manage.memory_rollback)
def rollback(conversation: Conversation, given: Rollback) -> Result:
    if given.version is None:
        given.version = given.snapshot_id
    return manage.memory_rollback.run(conversation, given)


class Accept(Cited, manage.Accept, Selection):
    kind: Kind | None = None

    def draft(self) -> Draft:
        return replace(self.cited_in(super().draft()), kind=self.kind or self.entry_type)


class Discard(Selection):
    reason: str | None = None


class Promote(Selection):
    from_namespace: str | None = None
    to_namespace: str | None = None
    archive_source: bool = True

    def seen_from(self, conversation: Conversation) -> Conversation:
        """It has two namespaces, so `promote` enters each itself."""
        return conversation


@_widens(manage.memory_promote)
def promote(conversation: Conversation, given: Promote) -> Result:
    workspace = conversation.workspace
    origin = given.entry.namespace if given.entry else given.from_namespace or given.namespace
    memory = given.memory(in_namespace(conversation, origin))
    if uses_old_spelling(given) and not given.id:
        target = conversation.scoped.in_namespace(given.to_namespace or "default")
        moved = lifecycle.move_to(
            target, memory, author(conversation), keep_source=not given.archive_source
        )
        reply = results.describe(moved) | {"promoted": True}
    else:
        reply = manage.memory_promote.run(conversation, Selection(name=memory.id))
        moved = conversation.scoped.find(reply["id"])
    return reply | {
        "from": replies.namespace_of(workspace, memory),
        "to": replies.namespace_of(workspace, moved),
        "source_archived": moved.id == memory.id,
    }


class Expand(Selection, manage.Expand):
    event_offset: int = Field(0, ge=0)
    from_line: int = Field(1, ge=1)
    max_events: int = Field(manage.MOST_EVENTS, ge=1)
    max_chars: int = Field(manage.MOST_EVENT_CHARS, ge=1)

    def shown(self, events: list[Result]) -> list[Result]:
        wanted = events[self.event_offset :][: self.max_events]
        return manage.events_within(wanted, min(self.max_chars, 50_000), self.from_line)


@_widens(manage.memory_expand)
def expand(conversation: Conversation, given: Expand) -> Result:
    reply = manage.memory_expand.run(conversation, given)
    session = reply.get("receipt", {}).get("session")
    return reply | ({"sourceSession": session} if session else {})


@_widens(manage.memory_stats)
def stats(conversation: Conversation, given: InNamespace) -> Result:
    reply = manage.memory_stats.run(conversation, given)
    if replies.are_expected(conversation, given):
        counts = reply["stats"]
        counts |= {"facts": counts["kind"]["fact"], "sops": counts["kind"]["sop"]}
        counts |= {status: counts["status"][status] for status in ("pending", "archived")}
        counts["size_bytes"] = counts["bytes"]
    return reply


class Maintain(InNamespace):
    review: bool = False


class Activate(Arguments):
    mode: str | None = None


def activation(own: Tool) -> Tool:
    return replace(own, arguments=Activate)


TOOLS = (
    *(search, read, update, listing, archive, history, rollback, promote, expand, stats),
    _widened(core.memory_write, Write),
    _widened(manage.memory_pending, InNamespace),
    _widened(manage.memory_accept, Accept),
    _widened(manage.memory_discard, Discard),
    _widened(manage.memory_index, InNamespace),
    _widened(manage.memory_maintain, Maintain),
)
