"""What waits for a decision, and the decisions: candidates, conflicts and doubts."""

from dataclasses import dataclass, replace

from khipu.errors import EditConflict, InvalidInput, Refused
from khipu.memory import Memory, fold
from khipu.operations import candidates, doubts, lifecycle, planning, reading, revisions, saving
from khipu.operations.differences import Effect
from khipu.operations.drafts import PERSON, Author, Draft, Saved
from khipu.operations.permissions import Action
from khipu.operations.scoped_store import ScopedStore
from khipu.operations.workspace import Workspace
from khipu.reasons import Cause, Reason
from khipu.search.catalog import CANDIDATES, Filter
from khipu.search.index import View
from khipu.sessions import records
from khipu.sessions.session import Session


@dataclass(frozen=True)
class Item:
    #: `candidate`, `conflict` or `doubt`.
    kind: str
    memory: Memory
    #: What the candidate would replace, or the older side of the conflict.
    other: Memory | None = None


def first(scoped: ScopedStore, view: View, limit: int = -1) -> tuple[list[Item], int]:
    """Up to `limit` items of each kind, and how many there are in all."""
    catalog, waiting, doubted = (
        scoped.workspace.catalog,
        replace(view, statuses=("pending",), with_expired=True),
        Filter(doubted=True),
    )
    reading.recheck_all(scoped)
    items = [
        *(
            Item("candidate", m, catalog.get(m.replaces) if m.replaces else None)
            for m in catalog.select(waiting, CANDIDATES, limit=limit)
        ),
        *(Item("conflict", newer, older) for newer, older in catalog.conflicting(view, limit)),
        *(Item("doubt", memory) for memory in catalog.select(view, doubted, limit=limit)),
    ]
    return items, count(scoped.workspace, view)


def count(workspace: Workspace, view: View) -> int:
    """How many items there are, by the doubts that are known: it checks no cited file."""
    catalog = workspace.catalog
    waiting = catalog.count(replace(view, statuses=("pending",), with_expired=True), CANDIDATES)
    return waiting + catalog.count_conflicting(view) + catalog.count(view, Filter(doubted=True))


def accept(
    scoped: ScopedStore, candidate: Memory, author: Author, edits: Draft | None = None
) -> Saved:
    """Make a candidate active. If the gate refuses a model, nothing at all has changed."""
    _require_candidate(candidate)
    workspace, edits = scoped.workspace, edits or Draft()
    if not author.may(workspace, Action.VOUCH, candidate):
        if author.happened is None:
            raise Refused(
                "Only a person can accept a candidate here. Ask them to run `khipu review`."
            )
        author = replace(author, happened=_with_receipts(author.happened, candidate))
    with workspace.writing():
        proposed, rewrites = _proposal(workspace, candidate)
        draft = replace(
            proposed,
            body=proposed.body if edits.body is None else edits.body,
            title=edits.title or proposed.title,
            kind=edits.kind or proposed.kind,
            evidence=edits.evidence
            or candidate.evidence
            or (None if author.is_person else _carried(candidate)),
            related=edits.related,
        )
        saved = saving.save(scoped, draft, author, target=rewrites or candidate, accepting=True)
        if rewrites:
            candidates.settle_into(workspace, scoped.find(candidate.id), rewrites)
        return saved


def effects(workspace: Workspace, memory: Memory) -> list[Effect]:
    """All that keeping a memory changes: accepting a candidate, or its side of its conflicts."""
    if memory.status != "pending":
        rivals = workspace.catalog.get_all(memory.conflicts).values()
        return [Effect(rival, replace(rival, status="archived")) for rival in rivals]
    draft, rewrites = _proposal(workspace, memory)
    kept = replace(planning.with_draft(draft, rewrites or memory), status="active")
    found = [Effect(rewrites, kept)]
    if (old := draft.supersedes) and old.status == "active":
        found.append(Effect(old, replace(old, status="archived")))
    return found


def _proposal(workspace: Workspace, candidate: Memory) -> tuple[Draft, Memory | None]:
    """The write that accepts it, and the memory that this rewrites in the candidate's stead."""
    old = workspace.catalog.get(candidate.replaces) if candidate.replaces else None
    draft = Draft(
        body=candidate.body,
        title=None if candidate.title_from else candidate.title,
        kind=candidate.kind,
        tags=candidate.tags,
        importance=candidate.importance,
        commands=candidate.commands or None,
        paths=candidate.paths or None,
        until=candidate.until,
    )
    if not old or not _is_new_version(candidate, old):
        return replace(draft, supersedes=old), None
    if candidate.body == old.body:  # then to drop a trigger or the last day may be all it asks
        until = candidate.until or ""
        draft = replace(draft, commands=candidate.commands, paths=candidate.paths, until=until)
    return replace(draft, hold=None if candidate.kind == "rule" else False), old


def _is_new_version(candidate: Memory, old: Memory) -> bool:
    """A text for one project never becomes the text of an untitled memory elsewhere."""
    if old.title_from:
        return (old.project, old.branch) == (candidate.project, candidate.branch)
    return fold(old.title) == fold(candidate.title)


def discard(workspace: Workspace, candidate: Memory, author: Author) -> Memory:
    _require_candidate(candidate)
    author.require(workspace, Action.ARCHIVE, candidate)
    waiting = candidate.waiting or Reason(Cause.DISCARDED).stored
    return workspace.change(candidate, status="archived", waiting=waiting)


def refreshed(workspace: Workspace, item: Item) -> Item | None:
    """The item as it now stands; None if it has been settled meanwhile."""
    memory = workspace.catalog.get(item.memory.id)
    other = item.other and workspace.catalog.get(item.other.id)
    if not memory or memory.status != ("pending" if item.kind == "candidate" else "active"):
        return None
    if item.kind == "conflict" and not (other and other.id in memory.conflicts):
        return None
    return Item(item.kind, memory, other) if item.kind != "doubt" or memory.doubted else None


def decide(scoped: ScopedStore, item: Item, decision: str, edits: Draft | None = None) -> None:
    """A person's answer to one item as they saw it. `edits` correct a text that they keep."""
    with scoped.workspace.writing():
        now = refreshed(scoped.workspace, item)
        if not now:
            raise EditConflict("That has been settled meanwhile. Nothing was changed.")
        revisions.require(now.memory, revisions.stamp(item.memory))
        if now.other and item.other:
            revisions.require(now.other, revisions.stamp(item.other))
        _decide(scoped, now, decision, edits)


def _decide(scoped: ScopedStore, item: Item, decision: str, edits: Draft | None) -> None:
    workspace, memory, other = scoped.workspace, item.memory, item.other
    match item.kind, decision:
        case "candidate", "accept":
            accept(scoped, memory, PERSON, edits)
        case "candidate", "discard":
            discard(workspace, memory, PERSON)
        case "conflict", "newer" if other:
            lifecycle.archive(workspace, other, PERSON)
        case "conflict", "both" if other:
            _keep_both(workspace, memory, other)
        case ("conflict", "older") | ("doubt", "archive"):
            lifecycle.archive(workspace, memory, PERSON)
        case "doubt", "keep":
            vouched = _vouch(workspace, memory)
            if edits:
                saving.save(scoped, edits, PERSON, target=vouched)
        case _:
            raise InvalidInput(f"{decision[:40]!r} does not settle a {item.kind}. Choose again.")


def settle(scoped: ScopedStore, memory: Memory, author: Author, *, keep: bool) -> Memory:
    """Keep or drop a memory, whichever of the three it is waiting as."""
    workspace = scoped.workspace
    if memory.status != "active" or not (memory.conflicts or memory.doubted):
        return accept(scoped, memory, author).memory if keep else discard(workspace, memory, author)
    if not keep:
        return lifecycle.archive(workspace, memory, author)
    author.require(workspace, Action.VOUCH, memory)
    for other in workspace.catalog.get_all(memory.conflicts).values():
        lifecycle.archive(workspace, other, author)
    return _vouch(workspace, memory) if memory.doubted else scoped.find(memory.id)


def _keep_both(workspace: Workspace, newer: Memory, older: Memory) -> None:
    """They are about different things, and are not flagged again."""
    with workspace.writing():
        for one, other in ((newer, older), (older, newer)):
            conflicts = [name for name in one.conflicts if name != other.id]
            distinct = [*one.distinct, other.id] if one is newer else one.distinct
            workspace.change(one, conflicts=conflicts, distinct=distinct)


def _vouch(workspace: Workspace, memory: Memory) -> Memory:
    """A person says that a doubted memory still holds, so it now rests on their word."""
    workspace.record([doubts.event(memory, None)])
    return workspace.change(memory, trust="stated", receipt={}, evidence="", quote=None)


def _require_candidate(memory: Memory) -> None:
    if memory.status != "pending":
        raise InvalidInput(f"{memory.id} is {memory.status}, not a candidate. Review lists those.")


def _with_receipts(now: Session, candidate: Memory) -> Session:
    carried = filter(None, map(records.from_receipt, candidate.receipts))
    return Session(now.id, [*carried, *now.events])


def _carried(candidate: Memory) -> str:
    """The evidence that a captured candidate brings along."""
    last = candidate.receipts[-1] if candidate.receipts else {}
    if "said" in last:
        return "the user asked for it to be remembered"
    failed = any(record.get("outcome") == "failed" for record in candidate.receipts)
    return f"{'after the failure, ' * failed}ran `{last['subject']}`" if "subject" in last else ""
