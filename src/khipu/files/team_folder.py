"""The folder `.khipu/` of a checkout. Whoever can commit there wrote it, so none of it is trusted.

Where the store's notes go by a relative path, a team note goes by its absolute one.
"""

import os
import re
from dataclasses import replace
from pathlib import Path

from khipu import clock
from khipu.config import SETTINGS_FILE
from khipu.errors import InvalidInput, disk_errors
from khipu.files import guarded, header, layout, note
from khipu.memory import LESSON, TEAM, Memory, derived_id

NAME = ".khipu"
MAX_NOTE_BYTES = 32 * 1024
MAX_NOTES = 2000
MAX_TOTAL_BYTES = 4 * 1024 * 1024
_MAX_ENTRIES = 5 * MAX_NOTES

#: All that a header can say here, and all that Khipu writes into one.
KEYS = ("title", "title_from", "kind", "tags", "importance", "commands", "paths", "until", "source")
PREFIX = f"{TEAM}:"
_CONFLICT = re.compile(rb"^<{7} .*\n(?:.*\n)*?={7}\r?$", re.MULTILINE)


class Listing:
    def __init__(self) -> None:
        #: The signature of each note, by its path.
        self.notes: dict[str, str] = {}
        #: The same for the folders, which change when a note comes or goes.
        self.folders: dict[str, str] = {}
        #: What is not read, and why.
        self.problems: list[str] = []
        self.size = 0

    def has_room_for(self, size: int) -> bool:
        return len(self.notes) < MAX_NOTES and self.size + size <= MAX_TOTAL_BYTES


def is_usable(folder: Path, store: Path | None = None) -> bool:
    """Not a link, and not a store that happens to have this name."""
    if os.path.realpath(folder) != str(folder) or os.path.lexists(folder / SETTINGS_FILE):
        return False
    return not store or not Path(os.path.realpath(store)).is_relative_to(folder)


def as_project(folder: Path) -> str:
    """What its notes have as `project`. No folder of the store can have this name."""
    return PREFIX + folder.as_posix()


def is_project(project: str) -> bool:
    return project.startswith(PREFIX) and "/" in project


def is_note(path: str) -> bool:
    return os.path.isabs(path)


def scan(folder: Path) -> Listing:
    """Hidden files and links are no notes. Past a limit, those first by name are read."""
    listing = Listing()
    for entry in _entries(folder, listing):
        try:
            stat = entry.stat(follow_symlinks=False)
        except OSError:  # deleted during the scan
            continue
        if not listing.has_room_for(size := min(stat.st_size, MAX_NOTE_BYTES)):
            listing.problems.append(
                f"{entry.path} and the notes after it are over the limit of 2,000 notes or 4 MiB, "
                "and are not read. Delete some."
            )
            break
        listing.size += size
        listing.notes[entry.path] = layout.signature(stat)
    return listing


def unread(folder: Path) -> list[str]:
    """A problem for each thing that may be a note or hold some, and that is left alone."""
    if folder.is_symlink():
        return [f"{folder} is a link, and is not read."]
    return scan(folder).problems if is_usable(folder) else []


def _entries(top: Path, listing: Listing) -> list[os.DirEntry[str]]:
    found, folders, seen = [], [str(top)], 0
    while folders:
        folder = folders.pop()
        try:
            stat = os.stat(folder)
            listing.folders[folder] = layout.signature(stat) if layout.settled(stat) else ""
            with os.scandir(folder) as listed:
                entries = [entry for entry, _ in zip(listed, range(_MAX_ENTRIES), strict=False)]
        except OSError:  # absent, or closed to us: it offers no notes
            continue
        for entry in entries:
            if entry.name.startswith((".", "~$")) or not layout.can_be_listed(entry.name):
                continue
            if entry.is_symlink() or (entry.is_dir() and not _is_real(entry.path)):
                listing.problems.append(f"{entry.path} is a link, and is not read. Copy the text.")
            elif entry.is_dir():
                folders.append(entry.path)
            elif entry.name[-3:].lower() == ".md" and entry.is_file():
                found.append(entry)
        if (seen := seen + len(entries)) >= _MAX_ENTRIES:
            message = f"{top} has over {_MAX_ENTRIES:,} files, and not all are read. Delete some."
            listing.problems.append(message)
            break
    return sorted(found, key=lambda entry: entry.path)


def _is_real(path: str) -> bool:
    return os.path.realpath(path) == path


def read(path: str) -> tuple[bytes, os.stat_result]:
    """A change of branch may have put a link where the scan saw a file."""
    if not _is_real(path):
        raise InvalidInput(f"{path} is a link, and is not read. Copy the text.")
    with disk_errors("read", path), open(path, "rb") as file:
        return file.read(MAX_NOTE_BYTES + 1), os.fstat(file.fileno())


def write(file: Path, data: bytes, *, expected: bytes | None) -> bool:
    """Any file of a checkout: with the rights that git would give it, and without what a killed
    writer left beside it, which git would commit. The caller holds the store's lock."""
    with disk_errors("write", file):
        file.parent.mkdir(exist_ok=True)
        for left in Path(os.path.realpath(file)).parent.glob(f".*{guarded.SCRATCH_SUFFIX}"):
            left.unlink(missing_ok=True)
        mode = file.parent.stat().st_mode & 0o666
    return guarded.write(file, data, expected=expected, new_mode=mode)


def parse(data: bytes, path: str, modified: float) -> note.Note:
    """A broken note is refused whole: half of a rule may say the opposite."""
    file = Path(path)
    folder = next(parent for parent in file.parents if parent.name == NAME)
    relative = file.relative_to(folder).as_posix()
    if len(data) > MAX_NOTE_BYTES:
        raise InvalidInput(f"{path} is over the limit of 32 KiB for a team note. Split it.")
    if b"\n=======" in data and _CONFLICT.search(data):
        raise InvalidInput(f"{path} holds a merge conflict, and is skipped. Resolve it.")
    parsed = note.parse(data, folder, f"./{relative}", modified)
    if faults := [p for p in parsed.problems if not p.startswith(note.HOLDS_SECRET)]:
        cause = faults[0].replace(" and was read line by line", "")
        raise InvalidInput(f"{path} is skipped: {cause}.")
    given, changed = parsed.memory, clock.stamp(modified)
    memory = Memory(
        id=derived_id(f"{NAME}/{relative}"),
        body=given.body,
        **{key: getattr(given, key) for key in KEYS},
        scope=TEAM,
        project=as_project(folder),
        status="active" if given.status == "active" else "archived",
        trust="claimed",
        created=changed,
        updated=changed,
        path=file,
    )
    return note.Note(replace(memory, source=shared_source(memory)), parsed.problems)


def only_by_git(note: Memory) -> str:
    return f"{note.id} is the team's. A person edits or deletes {note.path}, and commits that."


def shared_source(memory: Memory) -> str:
    """That it is a lesson is worth knowing. Where it was imported from is private."""
    return LESSON if memory.source == LESSON else ""


def render(memory: Memory, old: bytes | None = None) -> bytes:
    """No id, date or default, so equal notes are equal files and a diff shows only the text."""
    usual = Memory("", "", "")
    values = {key: getattr(memory, key) for key in KEYS}
    values = {key: None if value == getattr(usual, key) else value for key, value in values.items()}
    return header.edit((old or b"").decode(), values, memory.body).encode()
