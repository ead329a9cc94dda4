"""Which of the store's files go to the other devices."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from khipu.errors import Refused, disk_errors
from khipu.files import layout, policy
from khipu.files.projects import PROJECT_FILE
from khipu.memory import Memory

_FOLDERS = (layout.GLOBAL, layout.PROJECTS, layout.HISTORY, layout.USAGE, layout.PURGED)
_FILES = (policy.FILE, layout.FORMAT_FILE)
_NOT_EVERYWHERE = re.compile(r"[\\\x00-\x1f\x7f]")
_BESIDE_NOTES = re.compile(
    rf"{layout.HISTORY}/\w+/\d[^/]*\.md|{layout.USAGE}/[\w-]+\.jsonl|{layout.PURGED}/\w+"
    rf"|{layout.PROJECTS}/[^./][^/]*/{PROJECT_FILE}"
)


def travels(path: str) -> bool:
    """Nothing else is sent, and nothing else that a remote holds is written to disk."""
    if path.partition("/")[0] not in _FOLDERS:
        return path in _FILES
    if _NOT_EVERYWHERE.search(path) or not layout.can_be_listed(path):
        return False
    if layout.is_note(path):  # it is renamed if it must be, but its project's folder cannot be
        return layout.can_exist(layout.project_of(path))
    return _BESIDE_NOTES.fullmatch(path) is not None and layout.can_exist(path)


def is_shared(root: Path, memory: Memory) -> bool:
    return memory.path.is_relative_to(root) and travels(memory.path.relative_to(root).as_posix())


@dataclass(frozen=True)
class Listing:
    #: As the disk spells them, each with whether a link leads to it.
    files: dict[str, bool]
    #: Notes with a name that cannot travel.
    misnamed: list[str]


def listing(root: Path) -> Listing:
    files = {name: os.path.islink(root / name) for name in _FILES if os.path.isfile(root / name)}
    misnamed = []
    for path, entry, in_linked_folder in layout.walk(root, *_FOLDERS):
        if not travels(path):
            misnamed += [path] * layout.is_note(path)
        elif os.path.isfile(entry) if entry.is_symlink() else entry.is_file():
            files[path] = in_linked_folder or entry.is_symlink()
    return Listing(files, misnamed)


def require_deleted(root: Path, paths: Iterable[str]) -> None:
    """A file behind a broken link or in a closed folder is out of reach, and not deleted."""
    for relative in sorted({step for path in paths for step in (Path(path), *Path(path).parents)}):
        if problem := layout.broken_link(root, str(relative)):
            raise Refused(f"Nothing was synced. {problem}")
        if os.path.isdir(root / relative):
            with disk_errors("read", root / relative):
                os.scandir(root / relative).close()
