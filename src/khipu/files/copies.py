"""Files that carry one id, as after `cp`: which keeps it, and what the others go by."""

from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from khipu.errors import KhipuError
from khipu.files import layout
from khipu.memory import derived_id, digest, fold

if TYPE_CHECKING:
    from khipu.files.history import History


class Claimant(NamedTuple):
    path: str
    #: None where the title is derived from the body.
    folded_title: str | None
    body_digest: str


def share_out(root: Path, header_id: str, claimants: list[Claimant]) -> dict[str, str]:
    """The id for each path. It stays with the file that is most like its newest version."""
    if len(claimants) < 2:
        return {claimant.path: header_id for claimant in claimants}
    from khipu.files.history import History  # copies are rare, and every reader loads this

    history, known = History(root), None
    with suppress(KhipuError):  # then the paths alone decide
        known = history.newest(header_id)

    def unlikeness(claimant: Claimant) -> tuple[list[bool], int, str]:
        differs = []
        if known:
            differs = [
                claimant.folded_title not in (None, fold(known.title)),
                PurePosixPath(claimant.path).stem != layout.slug(known.title),
                claimant.body_digest != digest(known.body),
            ]
        return differs, len(claimant.path), claimant.path

    original, *copies = (claimant.path for claimant in sorted(claimants, key=unlikeness))
    return {original: header_id} | {path: _free_id(history, path, header_id) for path in copies}


def _free_id(history: "History", path: str, header_id: str) -> str:
    """The path's own id may belong to a note that lay there before, and has moved or gone."""
    given = derived_id(path)
    while given == header_id or history.folder(given).exists() or history.was_purged(given):
        given = derived_id(given)
    return given
