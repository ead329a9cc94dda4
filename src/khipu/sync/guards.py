"""What stops a sync before it does harm. Each guard raises, or returns if all is well."""

from contextlib import suppress

from khipu.config import FORMAT_VERSION
from khipu.errors import InvalidInput, Refused, StorageError
from khipu.files import guarded, layout, note, policy
from khipu.operations.workspace import Workspace
from khipu.privacy import guard
from khipu.sync.outgoing import travels
from khipu.sync.repository import Difference, Repository

_MASS_DELETION = 20


def refuse_secrets(workspace: Workspace) -> None:
    """Before anything is merged or given to git, and in a dry run too."""
    workspace.live_index.expire()
    for path in workspace.catalog.problems_by_path():
        if travels(path) and (secret := _secret_in(workspace, path)):
            raise Refused(f"Nothing was pushed. {workspace.root / path}: {secret}.")
    guard.refuse_typed_secret(workspace.root / policy.FILE, policy.as_written(workspace.root))


def _secret_in(workspace: Workspace, path: str) -> str:
    data = guarded.read(workspace.root / path, note.MAX_FILE_BYTES + 1)
    with suppress(InvalidInput):  # what is no note does not travel
        return note.parse(data or b"", workspace.root, path, 0).secret
    return ""


def refuse_newer_format(repository: Repository, arriving: list[Difference]) -> None:
    for text in repository.read(d.new for d in arriving if d.path == layout.FORMAT_FILE).values():
        if text.strip()[:9].isdigit() and int(text.strip()[:9]) > FORMAT_VERSION:
            raise StorageError("The remote's store has a newer format. Upgrade Khipu, then sync.")


def refuse_mass_deletion(ours: list[Difference]) -> None:
    changed = [d for d in ours if layout.is_note(d.path)]
    purged = sum(d.path.startswith(layout.PURGED) and bool(d.new) for d in ours)
    gone = sum(not d.new for d in changed) - sum(not d.old for d in changed) - purged
    if gone >= _MASS_DELETION:
        raise Refused(
            f"{gone} notes were deleted here by hand. To delete them on every device, "
            "sync with --yes; else put the files back."
        )


def refuse_emptied_remote(
    repository: Repository, arriving: list[Difference], deleted_by_others: set[str]
) -> None:
    """Another device has asked before it deleted many notes. Other programs have not."""
    notes = set(filter(layout.is_note, deleted_by_others))
    count = sum(d.path in notes and not d.new for d in arriving)
    if count and (len(notes) > 1 or layout.FORMAT_FILE in deleted_by_others):
        raise Refused(
            f"A commit that Khipu did not make has deleted {count} of your notes from the remote. "
            "To delete them here too, sync with --yes. To keep them, revert that commit, or "
            f"delete {repository.folder} and sync again."
        )
