"""Changes to a host's files: planned as data, shown, and then made through the guarded write."""

import codecs
import difflib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from khipu import clock, secrets
from khipu.errors import InvalidInput, decode, disk_errors
from khipu.files import guarded, locks
from khipu.hosts import own_files

#: In a host's home.
BACKUPS = "khipu-backups"
#: In MiB, where it is not 1. Claude Code keeps its history of prompts among its settings.
_LIMITS = {".claude.json": 32}
#: A host loads every file among its plugins, and an empty one is none.
_IDLE_PLUGIN = b"export default async () => ({});\n"


@dataclass(frozen=True)
class Change:
    path: Path
    #: None: no file.
    old: bytes | None
    new: bytes | None
    #: The user's own file, which is backed up and whose difference is worth showing.
    is_theirs: bool = False

    @property
    def verb(self) -> str:
        return "create" if self.old is None else "remove" if self.new is None else "change"

    def describe(self) -> str:
        return f"{self.verb} {self.path}"

    def difference(self) -> str:
        old, new = (
            (data or b"").decode("utf-8-sig", "replace").splitlines()
            for data in (self.old, self.new)
        )
        return secrets.mask("\n".join(list(difflib.unified_diff(old, new, n=1, lineterm=""))[2:]))


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    #: What the person should know.
    notes: list[str] = field(default_factory=list)
    #: What stands where something of Khipu's belongs, and is the person's.
    obstacles: list[str] = field(default_factory=list)

    def put(self, path: Path, data: bytes | None) -> None:
        """One of Khipu's own files. One that the person has linked is emptied, and not deleted."""
        old = guarded.read(path)
        if data is None and old is not None and _is_linked(path):
            data = _IDLE_PLUGIN if path.suffix == ".js" else b""
        if old != data:
            self.changes.append(Change(path, old, data))

    def leave(self, obstacle: str) -> None:
        self.obstacles.append(obstacle)
        self.notes.append(obstacle)

    def edit(self, file: "TextFile", text: str, *, may_go: bool = False) -> None:
        """One of the user's files. A byte order mark stays, and so does a link."""
        if may_go and file.data is not None and not _is_linked(file.path):
            self.changes.append(Change(file.path, file.data, None, is_theirs=True))
        elif text != file.text:
            mark = codecs.BOM_UTF8 if (file.data or b"").startswith(codecs.BOM_UTF8) else b""
            self.changes.append(Change(file.path, file.data, mark + text.encode(), is_theirs=True))

    def edit_or_remove(self, file: "TextFile", text: str, home: Path) -> None:
        """A file that exists only because of Khipu goes when nothing is left in it."""
        is_emptied = text != file.text and text.strip() in ("", "{}")
        self.edit(file, text, may_go=is_emptied and _absence(home, file.path).exists())

    def apply(self, home: Path) -> None:
        """The old bytes of the user's files are kept in the host's `home`."""
        if not self.changes:
            return
        with locks.locked(home / BACKUPS / "install.lock"):
            for change in self.changes:
                if change.is_theirs:
                    _back_up(home, change)
                elif change.new and change.path.parent != home / BACKUPS:
                    guarded.overwrite(own_files.record_of(home / BACKUPS, change.new), b"")
                if change.new is not None:
                    _write(change.path, change.new, change.old)
                else:
                    guarded.remove(change.path, expected=change.old)
                    _remove_if_empty(change.path.parent, home)


def theirs_among(home: Path, files: Mapping[Path, bytes]) -> list[Path]:
    """Of the files that Khipu would write with those bytes, those that it did not write."""
    return [
        path
        for path, data in files.items()
        if not own_files.is_own(home / BACKUPS, guarded.read(path), data)
    ]


def left_alone(path: Path) -> str:
    """What the person is told of a file from `theirs_among`."""
    return f"{path} is not as Khipu wrote it, and was left alone."


def _is_linked(path: Path) -> bool:
    with suppress(OSError):
        return path.is_symlink() or path.stat().st_nlink > 1
    return False


def _write(path: Path, data: bytes, expected: bytes | None) -> None:
    """Replacing a file would part it from its other names, so one that has any is written over."""
    with disk_errors("write", path):
        if expected is not None and path.stat().st_nlink > 1 and guarded.read(path) == expected:
            path.write_bytes(data)
        else:
            guarded.write(path, data, expected=expected)


def _absence(home: Path, path: Path) -> Path:
    """The backup of a file that was not there."""
    return home / BACKUPS / f"{path.name}.absent"


def _back_up(home: Path, change: Change) -> None:
    if change.old is None:
        guarded.overwrite(_absence(home, change.path), b"")
        return
    guarded.write(home / BACKUPS / f"{change.path.name}.{clock.tick()}", change.old, expected=None)
    if change.new is None:
        guarded.overwrite(_absence(home, change.path), None)


def _remove_if_empty(folder: Path, home: Path) -> None:
    if folder.name == "khipu":  # Python has left this beside the plugin that it loaded
        with suppress(OSError):
            for compiled in folder.glob("__pycache__/__init__*.pyc"):
                compiled.unlink()
            (folder / "__pycache__").rmdir()
    with suppress(OSError):  # it holds something else
        while home in folder.parents:
            folder.rmdir()
            folder = folder.parent


@dataclass(frozen=True)
class TextFile:
    path: Path
    data: bytes | None
    text: str

    @classmethod
    def read(cls, path: Path) -> "TextFile":
        mebibytes = _LIMITS.get(path.name, 1)
        data = guarded.read(path, mebibytes << 20)
        if data and len(data) > mebibytes << 20:
            raise InvalidInput(f"{path} is over the limit of {mebibytes} MiB. Shorten it.")
        return cls(path, data, decode(data or b"", path))
