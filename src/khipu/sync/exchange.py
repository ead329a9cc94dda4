"""One sync: fetch, merge into the store, push. Stopped at any point, the next one completes it."""

import os
import re
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from typing import Any

from khipu import clock, secrets
from khipu.config import FORMAT_VERSION
from khipu.errors import InvalidInput, KhipuError, StorageError
from khipu.files import guarded, incidents, layout, locks, rewriting, settings, side_files
from khipu.operations.workspace import Workspace
from khipu.privacy import guard, remote_history
from khipu.scope import hidden
from khipu.sync import guards, hand_edits, outgoing, purges
from khipu.sync.incoming import Incoming
from khipu.sync.repository import Difference, OtherHash, Repository

_TRIES = 3
_LAST_FILE = "last-sync.json"


@dataclass
class Report:
    remote: str
    at: str
    dry_run: bool
    #: The notes' paths.
    sent: list[str] = field(default_factory=list)
    received: list[str] = field(default_factory=list)
    #: Pairs of ids, which wait for review.
    conflicts: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@hidden.hiding()  # whoever starts it, it must see every note
def sync(
    workspace: Workspace,
    remote: str | None = None,
    *,
    dry_run: bool = False,
    may_ask: bool = False,
    may_delete: bool = False,
) -> Report:
    """`may_ask` lets git prompt for credentials. `may_delete` lets a mass deletion travel."""
    remote = _checked(remote) if remote else workspace.settings.sync_remote
    if not remote:
        raise InvalidInput("No remote is set. Name a private git repository: `khipu sync REMOTE`.")
    report = Report(secrets.mask(remote), clock.now(), dry_run)
    try:
        with locks.locked(workspace.root / layout.LOCAL / "sync.lock", timeout=120):
            exchange = _Sync(workspace, remote, report, may_ask, may_delete)
            exchange.run()
    except KhipuError as error:
        incidents.report(workspace.root, "sync", f"The last sync failed: {error}")
        raise
    report.notes += exchange.not_sent
    if not dry_run:
        incidents.clear(workspace.root, "sync")
        if exchange.not_sent:  # nobody reads the report of a sync in the background
            incidents.report(workspace.root, "sync", exchange.not_sent[0])
        file = workspace.root / layout.LOCAL / _LAST_FILE
        summary = asdict(report) | {"sent": len(report.sent), "received": len(report.received)}
        side_files.write(file, summary)
    return report


def last(workspace: Workspace) -> dict[str, Any]:
    """What the last complete sync moved, and its conflicts that still wait; empty before one."""
    kept = side_files.read(workspace.root / layout.LOCAL / _LAST_FILE)
    if pairs := kept.get("conflicts"):
        known = workspace.catalog.get_all([name for pair in pairs for name in pair]).values()
        waiting = {memory.id for memory in known if memory.conflicts and memory.status == "active"}
        kept["conflicts"] = [pair for pair in pairs if waiting.issuperset(pair)]
    return kept


class _Sync:
    def __init__(
        self, workspace: Workspace, remote: str, report: Report, may_ask: bool, may_delete: bool
    ) -> None:
        self.workspace, self.remote, self.report, self.may_delete = (
            workspace,
            remote,
            report,
            may_delete,
        )
        self.repository = Repository(workspace.root, may_ask=may_ask)
        #: As of the last snapshot.
        self.files: dict[str, bool] = {}
        self.not_sent: list[str] = []

    def run(self) -> None:
        try:
            self._exchange()
        except OtherHash:
            self.repository.take_other_hash()
            self._exchange()

    def _exchange(self) -> None:
        theirs = self.repository.fetch(self.remote)
        for tries_left in reversed(range(_TRIES)):
            with nullcontext() if self.report.dry_run else self.workspace.writing():
                head = self._merge(theirs)
            if self.report.dry_run or head == theirs:
                return
            try:
                self.repository.push(self.remote)
                return
            except StorageError:
                before, theirs = theirs, self.repository.fetch(self.remote)
                if theirs == before or not tries_left:  # else another device was just quicker
                    raise

    def _merge(self, theirs: str) -> str:
        workspace, repository, report = self.workspace, self.repository, self.report
        head = repository.head()
        guards.refuse_secrets(workspace)
        if not report.dry_run:
            self._prepare()
        tree, base = self._snapshot(), repository.base(head, theirs)
        ours = self._differences(base, tree)
        arriving = self._arriving(base, theirs)
        guards.refuse_newer_format(repository, arriving)
        report.sent = [d.path for d in ours if layout.is_note(d.path)]
        report.received += [d.path for d in arriving if layout.is_note(d.path)]
        if report.dry_run:
            return head
        is_changed = any(d.old for d in arriving)
        deleted = repository.deleted_by_others(base, theirs) if is_changed else set()
        if not self.may_delete:
            guards.refuse_mass_deletion(ours)
            guards.refuse_emptied_remote(repository, arriving, deleted)
        parted = purges.part_from_deleted(workspace, ours)
        if hand_edits.keep_all(workspace, ours) or parted:
            tree = self._snapshot()
            ours = self._differences(base, tree)
        if len(deleted) > 1:
            # What a device has put back since may be older than ours, so the two join anew.
            gone = [d for d in arriving if not d.new and layout.is_note(d.path)]
            arriving, ours = [*self._arriving("", theirs), *gone], self._differences("", tree)
        superseded = {d.path for d in arriving}
        if arriving:
            self._receive(arriving, ours)
            tree = self._snapshot(superseded)
        while self._clear(self._differences(theirs, tree)):
            tree = self._snapshot(superseded)
        commit = repository.commit(tree, theirs)
        if remote_history.warning(workspace.root) and not repository.had_other_format(commit):
            remote_history.withdraw(workspace.root)
        return commit

    def _clear(self, leaving: list[Difference]) -> bool:
        """Pass the very bytes to be pushed through the guard. Say whether it changed any."""
        root, changed = self.workspace.root, False
        blobs = self.repository.read(d.new for d in leaving)
        for path, data in ((d.path, blobs[d.new]) for d in leaving if d.new):
            if (cleared := guard.file_for_devices(root, path, data)) != data:
                rewriting.replace(root, path, data, cleared)
                self.workspace.live_index.expire()
                changed = True
        return changed

    def _prepare(self) -> None:
        workspace = self.workspace
        guarded.overwrite(workspace.root / layout.FORMAT_FILE, b"%d\n" % FORMAT_VERSION)
        if workspace.settings.sync_remote != self.remote:
            settings.save(workspace.root, {"syncRemote": self.remote})
        purges.settle_ids(workspace)

    def _receive(self, arriving: list[Difference], ours: list[Difference]) -> None:
        incoming = Incoming(self.workspace, self.repository, arriving, ours, self.files)
        with guarded.in_bulk() if len(arriving) > 200 else nullcontext():
            incoming.apply()
        self.report.conflicts += incoming.conflicts
        self.report.notes += incoming.notes

    def _snapshot(self, superseded: Collection[str] = ()) -> str:
        """A file that cannot be read cannot be searched for secrets, so it stays here.

        The remote keeps what it had under that name, unless that is `superseded`.
        """
        root, catalog = self.workspace.root, self.workspace.catalog
        listing = outgoing.listing(root)
        self.files = listing.files
        held = self.repository.never_seen([p for p in catalog.unreadable() if p in listing.files])
        problems = catalog.problems_by_path() if held else {}
        reasons = [problem for path in sorted(held) for problem in problems.get(path, ())]
        for path in listing.misnamed:
            reasons.append(f"{str(root / path)!r} has a name that some systems forbid. Rename it.")
        self.not_sent = [f"Not sent: {reason}" for reason in reasons]
        files = {path: linked for path, linked in listing.files.items() if path not in held}
        return self.repository.snapshot(files, untouched=held.difference(superseded))

    def _arriving(self, base: str, theirs: str) -> list[Difference]:
        return [d for d in self._differences(base, theirs) if d.is_file] if theirs else []

    def _differences(self, old: str, new: str) -> list[Difference]:
        found = self.repository.differences(old, new)
        projects = {layout.project_of(d.path) for d in found if d.new and layout.is_note(d.path)}
        for name in sorted(name for name in projects if not layout.can_exist(name)):
            said = f"Windows forbids the name {name!r}, so that project's notes stay on the remote."
            self.report.notes += [said] * (said not in self.report.notes)
        return [d for d in found if outgoing.travels(d.path)]


def _checked(remote: str) -> str:
    if remote.startswith("-") or not remote.isprintable():
        raise InvalidInput(f"{remote[:80]!r} is no git remote. Give a URL or a path.")
    is_url = re.match(r"[^/\\]{2,}:", remote)
    return remote if is_url else os.path.abspath(os.path.expanduser(remote))
