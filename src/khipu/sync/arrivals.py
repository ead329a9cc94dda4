"""Reads what other devices changed, as this format has it."""

from dataclasses import replace
from pathlib import Path

from khipu.files import rewriting
from khipu.privacy import remote_history
from khipu.sync.repository import Difference, Repository
from khipu.upgrade import migration


def read(
    root: Path, repository: Repository, theirs: list[Difference]
) -> tuple[list[Difference], dict[str, bytes]]:
    """The differences, and the bytes that their `old` and `new` name.

    Both sides are upgraded as this store's files were, so the upgrade itself is no change to merge.
    """
    sent = repository.read(blob for d in theirs for blob in (d.old, d.new))
    upgraded, blobs = [], {}
    for difference in theirs:
        path = difference.path
        # A note and its version may be one blob, yet only the version is masked.
        old, new = (blob and f"{blob} {path}" for blob in (difference.old, difference.new))
        if old:
            blobs[old], _ = migration.of_file(path, sent[difference.old])
        if new:
            blobs[new], was_cleared = migration.of_file(path, sent[difference.new])
            if blobs[new] != sent[difference.new]:
                path = rewriting.path_for(path, blobs[new])
            if was_cleared:
                remote_history.warn(root)
        upgraded.append(replace(difference, path=path, old=old, new=new))
    return upgraded, blobs
