"""Upkeep. It archives and flags, and never deletes a memory."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from typing import Any

from khipu import clock
from khipu.errors import EditConflict
from khipu.files import guarded, layout, locks, side_files
from khipu.memory import IMPORTANCES, TRUSTS, Memory, fold
from khipu.operations import candidates, lifecycle, pairs, reading, statistics
from khipu.operations.scoped_store import ScopedStore
from khipu.operations.workspace import Workspace
from khipu.reasons import Cause, Reason
from khipu.scope import merges
from khipu.search import live_index
from khipu.search.catalog import Filter
from khipu.search.index import View, body_key
from khipu.trust import similarity, wording

_LISTED = 20
#: Each flag is a write. What one run leaves, the next finds.
_FLAGGED_A_RUN = 100
_PAIRS_COMPARED = 5000


@dataclass
class Report:
    """Memories by id."""

    at: str
    duplicates_archived: list[str] = field(default_factory=list)
    merge_candidates: list[tuple[str, str]] = field(default_factory=list)
    conflicts: list[tuple[str, str]] = field(default_factory=list)
    doubted: list[str] = field(default_factory=list)
    candidates_expired: list[str] = field(default_factory=list)
    branches_merged: list[str] = field(default_factory=list)
    branches_vanished: list[str] = field(default_factory=list)
    hottest: list[str] = field(default_factory=list)
    statistics: dict[str, Any] = field(default_factory=dict)


def maintain(scoped: ScopedStore) -> Report:
    """Branches and cited files are checked for this project; the rest for the whole store."""
    workspace, report = scoped.workspace, Report(clock.now())
    if layout.exists(workspace.root):
        workspace.live_index.expire()
        _follow_branches(scoped, report)
        report.candidates_expired = [memory.id for memory in candidates.expire(workspace)]
        active = _archive_duplicates(workspace, _all_active(workspace), report)
        _compare_similar(workspace, active, report)
        reading.recheck_all(scoped)
    catalog = workspace.catalog
    report.conflicts = [(newer.id, older.id) for newer, older in catalog.conflicting(View())]
    report.doubted = [memory.id for memory in catalog.select(View(), Filter(doubted=True))]
    report.hottest = [memory.id for memory in catalog.by_use(scoped.view(), 10, most=True)]
    report.statistics = statistics.gather(scoped)
    if layout.exists(workspace.root):
        workspace.embeddings.prune()
        with workspace.writing():
            layout.clear_scratch(workspace.root)
            live_index.delete_outdated(workspace.root)
            side_files.write(workspace.root / layout.LOCAL / "maintenance.json", asdict(report))
    return report


def is_due_after_turn(workspace: Workspace) -> bool:
    """Count one turn. The count is shared by all sessions and processes."""
    every = workspace.settings.maintain_every_turns
    if not every or not layout.exists(workspace.root):
        return False
    file = workspace.root / layout.LOCAL / "turns"
    with locks.locked(file.with_suffix(".lock"), timeout=2):
        old = guarded.read(file)
        turns = (int(old[:9]) if old and old[:9].isdigit() else 0) + 1
        guarded.write(file, str(turns % every if turns < 2 * every else 0).encode(), expected=old)
    return turns >= every


def _all_active(workspace: Workspace) -> list[Memory]:
    """In pages, so that a turn that needs the index never waits long."""
    found: dict[str, Memory] = {}
    while page := workspace.catalog.select(View(), limit=1000, offset=len(found)):
        before = len(found)
        found |= {memory.id: replace(memory, receipts=[]) for memory in page}
        if len(found) == before:
            break
    return list(found.values())


def _follow_branches(scoped: ScopedStore, report: Report) -> None:
    workspace, repository = scoped.workspace, scoped.location.repository
    folders = {project.folder for project in scoped.projects if project.is_at(scoped.location)}
    fates: dict[tuple[str, str, str], merges.Fate] = {}
    for memory in workspace.catalog.select(View(), Filter(scope="branch")):
        if not repository or memory.project not in folders:
            continue
        key = memory.branch, memory.commit, memory.base
        fates[key] = fates.get(key) or merges.fate(repository, *key)
        if fates[key] == "merged":
            report.branches_merged.append(lifecycle.move(workspace, memory, memory.project).id)
        elif fates[key] == "vanished":
            home = lifecycle.home_of(None) | {"project": memory.project}
            waiting = Reason(Cause.BRANCH_GONE).stored
            workspace.change(memory, **home, status="pending", waiting=waiting)
            report.branches_vanished.append(memory.id)


def _archive_duplicates(workspace: Workspace, active: list[Memory], report: Report) -> list[Memory]:
    """Equal text, served alike in one scope. Two titles, or two lines of a chat, stay two."""
    groups = defaultdict(list)
    for memory in active:
        title = "" if memory.title_from else fold(memory.title)
        line = memory.order if memory.session else 0
        when = repr((memory.commands, memory.paths, memory.hold, memory.until))
        text = body_key(memory.body), *wording.indents(memory.body)
        groups[memory.project, memory.branch, title, text, line, when].append(memory)
    kept = []
    for group in groups.values():
        best, *copies = sorted(
            group,
            key=lambda m: (
                m.trust != "stated",
                not m.pinned,
                m.kind != "rule",
                TRUSTS.index(m.trust),
                m.created,
                m.order,
            ),
        )
        kept.append(best)
        with suppress(EditConflict):  # it is being edited, and so may be a duplicate no more
            if copies:
                tags = list(dict.fromkeys(tag for memory in (best, *copies) for tag in memory.tags))
                vouched = (m.importance for m in (best, *copies) if m is best or m.pinned)
                importance = min(vouched, key=IMPORTANCES.index)
                kept[-1] = workspace.change(best, tags=tags, importance=importance)
            for copy in copies:
                report.duplicates_archived.append(workspace.change(copy, status="archived").id)
    return kept


def _compare_similar(workspace: Workspace, active: list[Memory], report: Report) -> None:
    flagged = 0
    unflagged = (
        pair for pair in pairs.likely_duplicates(active) if not any(m.conflicts for m in pair)
    )
    for newer, older in islice(unflagged, _PAIRS_COMPARED):
        if older.id in newer.distinct or newer.id in older.distinct:
            continue
        relation = similarity.relate(newer.body, older.body)
        if relation == "conflicts" and flagged < _FLAGGED_A_RUN:
            flagged += 1
            with suppress(EditConflict), workspace.writing():
                current = workspace.catalog.get(newer.id) or newer
                workspace.change(newer, conflicts=[*current.conflicts, older.id])
        elif relation in ("repeats", "overlaps") and len(report.merge_candidates) < _LISTED:
            report.merge_candidates.append((newer.id, older.id))
