"""One sync: fetch, merge into the store, push. Stopped at any point, the next one completes it."""

import os
import re
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from typing import Any

from khipu import clock, secrets
from khipu.config import FORMAT_VERSION
from khipu.errors import InvalidInput, KhipuError, Refused, StorageError
from khipu.files import guarded, incidents, layout, note, policy, settings, side_files
from khipu.operations.workspace import Workspace
from khipu.sync import hand_edits
from khipu.sync.incoming import Incoming
from khipu.sync.repository import FORMAT_FILE, Difference, Repository, travels

_TRIES = 3
_MASS_DELETION = 20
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
        with guarded.locked(workspace.root / layout.LOCAL / "sync.lock", timeout=120):
            _Sync(workspace, remote, report, may_ask, may_delete).run()
    except KhipuError as error:
        incidents.report(workspace.root, "sync", f"The last sync failed: {error}")
        raise
    if not dry_run:
        incidents.clear(workspace.root, "sync")
        file = workspace.root / layout.LOCAL / _LAST_FILE
        summary = asdict(report) | {"sent": len(report.sent), "received": len(report.received)}
        side_files.write(file, summary)
    return report


def last(workspace: Workspace) -> dict[str, Any]:
    """What the last complete sync moved; empty before the first."""
    return side_files.read(workspace.root / layout.LOCAL / _LAST_FILE)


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

    def run(self) -> None:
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
        repository, report, head = self.repository, self.report, self.repository.head()
        self._refuse_secrets()
        if not report.dry_run:
            self._prepare()
        tree, base = repository.snapshot(), repository.base(head, theirs)
        ours = repository.differences(base, tree)
        arriving = repository.differences(base, theirs) if theirs else []
        self._refuse_newer_format(arriving)
        report.sent = [d.path for d in ours if layout.is_note(d.path)]
        report.received += [d.path for d in arriving if layout.is_note(d.path)]
        if report.dry_run:
            return head
        self._refuse_mass_deletion(ours)
        if hand_edits.keep_all(self.workspace, ours):
            tree = repository.snapshot()
        if not arriving and base == theirs:
            return repository.commit(tree, [head])
        taken = [d for d in arriving if travels(d.path) and (d.mode.startswith("100") or not d.new)]
        incoming = Incoming(self.workspace, repository, taken, ours)
        with guarded.in_bulk() if len(taken) > 200 else nullcontext():
            incoming.apply()
        report.conflicts += incoming.conflicts
        report.notes += incoming.notes
        self._refuse_secrets(arrived=report.received)
        return repository.commit(
            repository.snapshot(d for d in arriving if not travels(d.path)), [head, theirs]
        )

    def _prepare(self) -> None:
        workspace, marker = self.workspace, self.workspace.root / FORMAT_FILE
        guarded.overwrite(marker, b"%d\n" % FORMAT_VERSION)
        if workspace.settings.sync_remote != self.remote:
            settings.save(workspace.root, {"syncRemote": self.remote})

    def _refuse_secrets(self, arrived: list[str] | None = None) -> None:
        """Before a commit: once git has the text, every later push would carry it."""
        root = self.workspace.root
        self.workspace.live_index.expire()
        found = [p for p in self.workspace.catalog.problems() if note.HOLDS_SECRET in p]
        found = [
            p for p in found if not any(p.startswith(f"{root / path}:") for path in arrived or ())
        ]
        if secrets.kinds_found(
            (guarded.read(root / policy.FILE) or b"").decode("utf-8", "replace")
        ):
            found.append(f"{root / policy.FILE}: {note.HOLDS_SECRET}. Remove it from the file.")
        if found:
            raise Refused(f"Nothing was pushed. {found[0]}")

    def _refuse_newer_format(self, arriving: list[Difference]) -> None:
        for text in self.repository.read(d.new for d in arriving if d.path == FORMAT_FILE).values():
            if text.strip()[:9].isdigit() and int(text.strip()[:9]) > FORMAT_VERSION:
                raise StorageError(
                    "The remote's store has a newer format. Upgrade Khipu, then sync."
                )

    def _refuse_mass_deletion(self, ours: list[Difference]) -> None:
        changed = [d for d in ours if layout.is_note(d.path)]
        purged = sum(d.path.startswith(layout.PURGED) for d in ours)
        gone = sum(not d.new for d in changed) - sum(not d.old for d in changed) - purged
        if gone >= _MASS_DELETION and not self.may_delete:
            raise Refused(
                f"{gone} notes were deleted here by hand. To delete them on every device, "
                "sync with --yes; else put the files back."
            )


def _checked(remote: str) -> str:
    if remote.startswith("-") or not remote.isprintable():
        raise InvalidInput(f"{remote[:80]!r} is no git remote. Give a URL or a path.")
    is_url = re.match(r"[^/\\]{2,}:", remote)
    return remote if is_url else os.path.abspath(os.path.expanduser(remote))
