"""The queue of memories that wait for a person. It holds each once, and it is bounded."""

from dataclasses import replace
from typing import TYPE_CHECKING

from khipu import clock
from khipu.memory import STATUSES, Memory, derived_id, digest, fold, new_id, title_from_body
from khipu.operations import lifecycle
from khipu.operations.scoped_store import ScopedStore
from khipu.operations.workspace import Workspace
from khipu.reasons import Cause, Reason
from khipu.search.catalog import CANDIDATES
from khipu.search.index import View
from khipu.sessions.session import Session

if TYPE_CHECKING:
    from khipu.trust.capture import Captured

MAX_WAITING = 50
EXPIRY_DAYS = 30
#: In a receipt: whether the candidate is a `draft` of the memory that it replaces, or its `own`.
_ROLE = "role"


def propose(scoped: ScopedStore, candidate: Memory, retried: Memory | None = None) -> Memory:
    """Queue a write that did not pass. A retry replaces it; a discarded text stays discarded."""
    workspace = scoped.workspace
    view = _scope_of(candidate, "pending", "archived")
    earlier = [m for m in workspace.catalog.with_body(candidate.body, view) if m.waiting]
    if earlier and all(memory.status == "archived" for memory in earlier):
        return earlier[0]
    rivals = [*earlier, *workspace.catalog.titled(candidate.title, view)]
    retried = retried or next(
        (m for m in rivals if m.status == "pending" and m.trust != "stated"), None
    )
    if not retried:
        return _add(scoped, replace(candidate, id=new_id()))
    changes = lifecycle.content_of(candidate) | {"waiting": candidate.waiting}
    changes["replaces"] = candidate.replaces or retried.replaces
    if candidate.body != retried.body:
        changes["updated"] = clock.now()
    return workspace.change(retried, **changes)


def capture_turn(scoped: ScopedStore, turn: Session) -> list[Memory]:
    """Queue what the turn taught and nobody saved."""
    from khipu.trust import capture  # a write does not need it

    workspace, queued = scoped.workspace, []
    for captured in capture.unsaved(turn, workspace.settings.capture):
        home = scoped.home(None)
        memory_id = derived_id(f"{home['project']} {captured.source} {captured.key}")
        with workspace.writing():
            if _is_known(scoped, memory_id, captured, turn):
                continue
            candidate = Memory(
                memory_id,
                captured.title or title_from_body(captured.body),
                captured.body,
                trust="claimed",
                title_from="" if captured.title else "body",
                receipt={"session": turn.id, "body": digest(captured.body)},
                receipts=captured.receipts,
                waiting=Reason(Cause.CAPTURED).stored,
                source=captured.source,
                **home,  # type: ignore[arg-type]
            )
            queued.append(_add(scoped, candidate))
    return queued


def withdraw_for(workspace: Workspace, memory: Memory) -> None:
    """A write that passed settles the failed tries at it, and the captured wish that it meets."""
    if memory.quote:
        for waiting in workspace.catalog.select(_scope_of(memory, "pending"), CANDIDATES):
            is_captured = waiting.wait_reason == Reason(Cause.CAPTURED)
            if is_captured and fold(waiting.body) in fold(memory.quote):
                settle_into(workspace, waiting, memory)
    for tried in workspace.catalog.titled(memory.title, _scope_of(memory, "pending")):
        if tried.replaces == memory.id:
            workspace.change(tried, status="archived")


def standing_apart(candidate: Memory) -> Memory:
    """Marks one that was written as a memory of its own, though it would supersede another."""
    return replace(candidate, receipt=candidate.receipt | {_ROLE: "own"})


def settle_into(workspace: Workspace, candidate: Memory, memory: Memory) -> None:
    """That memory has taken over what the candidate says, so a purge of it takes both."""
    receipt = candidate.receipt | {_ROLE: "draft"}
    workspace.change(candidate, status="archived", replaces=memory.id, receipt=receipt)


def settled_drafts(workspace: Workspace, memory_id: str, bodies: set[str]) -> list[Memory]:
    """The candidates that were new texts for that memory, and wait no longer.

    `bodies` are the texts that it has had.
    """
    catalog, history = workspace.catalog, workspace.history

    def is_draft(candidate: Memory) -> bool:
        # An edit gives a candidate a new receipt, so its history is asked too.
        versions = [*(version.memory for version in history.versions(candidate.id)), candidate]
        roles = [version.receipt[_ROLE] for version in versions if _ROLE in version.receipt]
        return roles[-1:] != ["own"] or candidate.body in bodies

    archived = catalog.replacing(memory_id, View(statuses=("archived",)))
    deleted = [m for m in history.latest(other_than=catalog.ids()) if m.replaces == memory_id]
    return [m for m in (*archived, *deleted) if m.waiting and m.id != memory_id and is_draft(m)]


def expire(workspace: Workspace) -> list[Memory]:
    horizon = clock.stamp(clock.seconds() - EXPIRY_DAYS * clock.DAY)
    old = [
        m
        for m in _expirable(workspace, View(statuses=("pending",), with_expired=True))
        if m.updated < horizon
    ]
    return [workspace.change(memory, status="archived") for memory in old]


def _is_known(scoped: ScopedStore, memory_id: str, captured: "Captured", turn: Session) -> bool:
    workspace = scoped.workspace
    if workspace.catalog.get(memory_id) or workspace.history.was_purged(memory_id):
        return True
    if workspace.catalog.with_body(captured.body, scoped.own_view(*STATUSES)):
        return True
    near = workspace.searcher.similar(captured.body, scoped.own_view(), 5)
    saved = workspace.catalog.get_all(turn.saved).values()
    return any(fold(captured.body) in fold(memory.body) for memory in (*near, *saved))


def _add(scoped: ScopedStore, candidate: Memory) -> Memory:
    workspace, now = scoped.workspace, clock.now()
    scoped.establish(candidate.project)
    fresh = replace(candidate, status="pending", created=now, updated=now, order=clock.tick())
    memory = workspace.create(replace(fresh, conflicts=[], distinct=[], imported=""))
    for oldest in _expirable(workspace, _scope_of(memory, "pending"))[MAX_WAITING:]:
        workspace.change(oldest, status="archived")
    return memory


def _expirable(workspace: Workspace, view: View) -> list[Memory]:
    """What a vanished branch left was active once, so it waits for as long as it takes."""
    waiting = [m for m in workspace.catalog.select(view, CANDIDATES) if not m.imported]
    return [m for m in waiting if m.wait_reason and m.wait_reason.cause is not Cause.BRANCH_GONE]


def _scope_of(memory: Memory, *statuses: str) -> View:
    return View((memory.project,), memory.branch, statuses, not memory.project, with_expired=True)
