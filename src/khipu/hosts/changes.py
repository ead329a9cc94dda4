"""Changes to a host's files: planned as data, shown, and then made through the guarded write."""

import codecs
import difflib
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from khipu import clock, secrets
from khipu.errors import InvalidInput, decode
from khipu.files import guarded, locks

#: In a host's home.
BACKUPS = "khipu-backups"
#: In MiB, where it is not 1. Claude Code keeps its history of prompts among its settings.
_LIMITS = {".claude.json": 32}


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

    def put(self, path: Path, data: bytes | None) -> None:
        """One of Khipu's own files."""
        if (old := guarded.read(path)) != data:
            self.changes.append(Change(path, old, data))

    def edit(self, file: "TextFile", text: str | None) -> None:
        """One of the user's files. A byte order mark stays."""
        if text != file.text:
            mark = codecs.BOM_UTF8 if (file.data or b"").startswith(codecs.BOM_UTF8) else b""
            data = None if text is None else mark + text.encode()
            if data != file.data:
                self.changes.append(Change(file.path, file.data, data, is_theirs=True))

    def edit_or_remove(self, file: "TextFile", text: str, home: Path) -> None:
        """A file that exists only because of Khipu goes when nothing is left in it."""
        is_emptied = text != file.text and text.strip() in ("", "{}")
        self.edit(file, None if is_emptied and _absence(home, file.path).exists() else text)

    def apply(self, home: Path) -> None:
        """The old bytes of the user's files are kept in the host's `home`."""
        if not self.changes:
            return
        with locks.locked(home / BACKUPS / "install.lock"):
            for change in self.changes:
                if change.is_theirs:
                    _back_up(home, change)
                if change.new is not None:
                    guarded.write(change.path, change.new, expected=change.old)
                else:
                    guarded.remove(change.path, expected=change.old)
                    _remove_if_empty(change.path.parent, home)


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
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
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
