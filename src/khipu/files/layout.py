"""Where things lie in a store, and what its files are called."""

import os
import re
import sys
import time
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from stat import S_ISLNK

from khipu.config import FORMAT_VERSION, SETTINGS_FILE
from khipu.files import guarded, locks, policy
from khipu.memory import DEVICE_PREFIX, digest, new_id

GLOBAL = "global"
PROJECTS = "projects"
DEVICE = "device"
NOTE_FOLDERS = (GLOBAL, PROJECTS, DEVICE)
HISTORY = ".history"
USAGE = ".usage"
PURGED = ".purged"
LOCAL = ".local"
SYNC_REPOSITORY = "sync.git"
#: Sync writes it, so that a device with an older release knows to upgrade.
FORMAT_FILE = ".format"
#: The marks of purges that do not travel.
PURGED_HERE = f"{DEVICE}/{PURGED}"
LESSON_SEED = f"{DEVICE}/.seed"

_ON_WINDOWS = sys.platform == "win32"
_RESERVED_ON_WINDOWS = re.compile(r"con(in\$|out\$)?|prn|aux|nul|(com|lpt)[\d¹²³]")
_JUNCTION = 0xA0000003


def exists(root: Path) -> bool:
    """Until it does, reading creates nothing."""
    return any(os.path.exists(root / name) for name in (SETTINGS_FILE, GLOBAL, PROJECTS))


def create(root: Path) -> None:
    """Mark the folder as a store of this format. The caller holds the store's lock."""
    if not (root / SETTINGS_FILE).exists():
        if not (root / policy.FILE).exists():
            guarded.write(root / policy.FILE, f"{policy.default()}\n".encode(), expected=None)
        text = f"# Khipu's settings: `khipu doctor` checks them.\nformat = {FORMAT_VERSION}\n"
        guarded.write(root / SETTINGS_FILE, text.encode(), expected=None)


def device_id(root: Path) -> str:
    """Names this copy of the store. It lies in `.local`, so no other copy shares it."""
    return _kept_id(root, root / LOCAL / "device")


def lesson_seed(root: Path) -> str:
    """The ids of lessons about this machine follow from it. It lasts, so a ban on one does too."""
    return _kept_id(root, root / LESSON_SEED)


def _kept_id(root: Path, path: Path) -> str:
    if not (known := guarded.read(path)):
        with locks.locked(root / LOCAL / "device.lock"):
            if not (known := guarded.read(path)):
                guarded.write(path, fresh := new_id().encode(), expected=known)
                known = fresh
    return slug(known.decode("ascii", "ignore"))


def folder_of(project: str) -> str:
    return f"{PROJECTS}/{project}" if project else GLOBAL


def project_of(relative: str) -> str:
    parts = relative.split("/")
    return parts[1] if parts[0] == PROJECTS else ""


def slug(title: str, limit: int = 48) -> str:
    """A readable name that is safe on every file system."""
    words = re.sub(r"[\W_]+", "-", unicodedata.normalize("NFKC", title).casefold())
    encoding = sys.getfilesystemencoding()
    words = words.encode(encoding, "ignore").decode(encoding)
    name = words.strip("-")[:limit].strip("-") or "note"
    return f"{name}-note" if _RESERVED_ON_WINDOWS.fullmatch(name) else name


def free_path(root: Path, project: str, title: str, memory_id: str) -> str:
    """A new note's relative path."""
    stays_here = memory_id.startswith(DEVICE_PREFIX) and not project
    stem = f"{DEVICE if stays_here else folder_of(project)}/{slug(title)}"
    relative = f"{stem}.md"
    while os.path.lexists(root / relative):
        memory_id = digest(memory_id)
        relative = f"{stem}-{memory_id[:6]}.md"
    return relative


def can_exist(relative: str) -> bool:
    """Another system may send a name that Windows forbids, or takes for a device or a stream."""
    return not _ON_WINDOWS or not any(
        re.search(r'[<>:"|?*]|[. ]$', part)
        or _RESERVED_ON_WINDOWS.fullmatch(part.partition(".")[0].rstrip().lower())
        for part in relative.split("/")
    )


def is_note(relative: str) -> bool:
    top, below, rest = relative.partition("/")
    in_scope = "/" in rest if top == PROJECTS else below != "" and top in (GLOBAL, DEVICE)
    hidden = "/." in relative or "/~$" in relative
    return in_scope and not hidden and relative[-3:].lower() == ".md"


def is_version(relative: str) -> bool:
    return relative.removeprefix(f"{DEVICE}/").startswith(f"{HISTORY}/") and relative[-3:] == ".md"


def can_be_listed(relative: str) -> bool:
    """A name whose bytes are not Unicode cannot be stored or shown."""
    return relative.isascii() or not re.search("[\ud800-\udfff]", relative)


def scan(root: Path) -> Iterator[tuple[str, str]]:
    """Every note's relative path and signature."""
    for relative, entry, _ in walk(root, *NOTE_FOLDERS):
        try:
            if is_note(relative) and entry.is_file():
                yield relative, signature(entry.stat())
        except OSError:  # deleted during the scan
            continue


def walk(root: Path, *tops: str) -> Iterator[tuple[str, os.DirEntry[str], bool]]:
    """Every entry but the folders: its relative path, and whether a linked folder leads to it.

    Links are followed last, and only to a folder that has not been seen, so none is read twice.
    """
    folders = [(top, is_link(root / top)) for top in tops]
    links: list[str] = []
    seen: set[tuple[int, int]] = set()
    while folders or links:
        if not folders:
            links.sort(reverse=True)
            folders.append((links.pop(), True))
        folder, linked = folders.pop()
        try:
            stat = os.stat(root / folder)
            if linked and ((stat.st_dev, stat.st_ino) in seen or _leads_back(root, folder)):
                continue
            seen.add((stat.st_dev, stat.st_ino))
            entries = list(os.scandir(root / folder))
        except OSError:  # absent, or closed to us: it offers no notes
            continue
        for entry in entries:
            relative = f"{folder}/{entry.name}"
            if not _is_folder(entry):
                yield relative, entry, linked
            elif entry.name[0] == ".":
                continue
            elif entry.is_symlink() or (_ON_WINDOWS and is_link(entry)):
                links.append(relative)
            else:
                folders.append((relative, linked))


def is_link(path: os.PathLike[str]) -> bool:
    """Or a junction, with which Windows links a folder without a privilege."""
    try:
        found = os.lstat(path)
    except OSError:
        return False
    return S_ISLNK(found.st_mode) or getattr(found, "st_reparse_tag", 0) == _JUNCTION


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads to itself
        return False


def _leads_back(root: Path, folder: str) -> bool:
    """Whether it is the store, or holds it."""
    return Path(os.path.realpath(root)).is_relative_to(os.path.realpath(root / folder))


def broken_link(root: Path, relative: str) -> str:
    """The problem, if this is a link whose file or folder is not there."""
    path = root / relative
    if not is_link(path) or os.path.exists(path):
        return ""
    return f"{path} links to {os.readlink(path)}, which is not there. Mend or delete the link."


def unread(root: Path) -> list[str]:
    """A problem for each thing that may be a note or hold some, and that `scan` cannot use."""
    problems = [broken_link(root, top) for top in (GLOBAL, PROJECTS)]
    for relative, entry, _ in walk(root, *NOTE_FOLDERS):
        if entry.is_symlink() and entry.name[0] != ".":
            problems.append(broken_link(root, relative))
        if is_note(relative) and not can_be_listed(relative):
            name = repr(str(root / relative))
            problems.append(f"The name {name} is not UTF-8, so the note is not read. Rename it.")
    return sorted(filter(None, problems))


def clear_scratch(root: Path) -> None:
    """Delete what killed writers left beside notes. The caller holds the store's lock."""
    for _, entry, _ in walk(root, *NOTE_FOLDERS):
        if entry.name[0] == "." and entry.name.endswith(guarded.SCRATCH_SUFFIX):
            with suppress(OSError):
                os.unlink(entry)


def signature(stat: os.stat_result) -> str:
    """Differs after any change, a restored older file included."""
    inode = 0 if _ON_WINDOWS else stat.st_ino  # a folder listing there has none
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}:{inode}"


def settled(stat: os.stat_result) -> bool:
    """Whether the file's clock has moved on, so that a further edit must change the signature."""
    tick = 0.05 if stat.st_mtime_ns % 1_000_000_000 else 2.0
    return abs(time.time() - max(stat.st_mtime, stat.st_ctime)) > tick
