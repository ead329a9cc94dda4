"""Where things lie in a store, and what its files are called."""

import os
import re
import sys
import time
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from khipu.config import FORMAT_VERSION, SETTINGS_FILE
from khipu.files import guarded, policy
from khipu.memory import digest, new_id

GLOBAL = "global"
PROJECTS = "projects"
HISTORY = ".history"
USAGE = ".usage"
PURGED = ".purged"
LOCAL = ".local"
SYNC_REPOSITORY = "sync.git"

_ON_WINDOWS = sys.platform == "win32"
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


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
    path = root / LOCAL / "device"
    if not (known := guarded.read(path)):
        with guarded.locked(root / LOCAL / "device.lock"):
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
    stem = f"{folder_of(project)}/{slug(title)}"
    relative = f"{stem}.md"
    while os.path.lexists(root / relative):
        memory_id = digest(memory_id)
        relative = f"{stem}-{memory_id[:6]}.md"
    return relative


def can_exist(relative: str) -> bool:
    """Another system may send a name that Windows forbids, or takes for a device or a stream."""
    return not _ON_WINDOWS or not any(
        re.search(r'[<>:"|?*]|[. ]$', part)
        or _RESERVED_ON_WINDOWS.fullmatch(part.partition(".")[0].lower())
        for part in relative.split("/")
    )


def is_note(relative: str) -> bool:
    parts = relative.split("/")
    in_scope = len(parts) > {GLOBAL: 1, PROJECTS: 2}.get(parts[0], len(parts))
    hidden = any(part.startswith((".", "~$")) for part in parts)
    return in_scope and not hidden and relative.lower().endswith(".md")


def scan(root: Path) -> Iterator[tuple[str, str]]:
    """Every note's relative path and signature."""
    folders = [GLOBAL, PROJECTS]
    while folders:
        folder = folders.pop()
        try:
            entries = list(os.scandir(root / folder))
        except OSError:  # absent, or closed to us: it offers no notes
            continue
        for entry in entries:
            relative = f"{folder}/{entry.name}"
            try:
                if entry.name[-3:].lower() == ".md" and entry.is_file():
                    if is_note(relative):
                        yield relative, signature(entry.stat())
                elif entry.name[0] != "." and entry.is_dir(follow_symlinks=False):
                    folders.append(relative)
            except OSError:  # deleted during the scan
                continue


def clear_scratch(root: Path) -> None:
    """Delete what killed writers left beside notes. The caller holds the store's lock."""
    for folder in (GLOBAL, PROJECTS):
        for file in (root / folder).rglob(f".*{guarded.SCRATCH_SUFFIX}"):
            with suppress(OSError):
                file.unlink()


def signature(stat: os.stat_result) -> str:
    """Differs after any change, a restored older file included."""
    inode = 0 if _ON_WINDOWS else stat.st_ino  # a folder listing there has none
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}:{inode}"


def settled(stat: os.stat_result) -> bool:
    """Whether the file's clock has moved on, so that a further edit must change the signature."""
    tick = 0.05 if stat.st_mtime_ns % 1_000_000_000 else 2.0
    return abs(time.time() - max(stat.st_mtime, stat.st_ctime)) > tick
