"""Which folder is the archive. A few places are tried in order, and nothing is scanned."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from khipu import clock
from khipu.config import Settings, dsh_home
from khipu.files import guarded, side_files
from khipu.journal import names
from khipu.journal.errors import JournalError

_STATE_FILE = "memory-panel.json"
_SYSTEM = "etc usr bin sbin boot dev proc sys var library system applications"
_WINDOWS_SYSTEM = ("windows", "program files", "program files (x86)", "programdata", "$recycle.bin")


@dataclass(frozen=True)
class Candidate:
    source: str
    origin: str
    path: Path

    @property
    def missing(self) -> list[str]:
        return names.missing_markers(self.path)


def candidates(settings: Settings) -> list[Candidate]:
    given = (
        ("state", "state", chosen().get("root")),
        ("config.root", "config", settings.root),
        ("DSH_MEMORY_ROOT", "env", os.environ.get("DSH_MEMORY_ROOT")),
        ("default", "detected", str(dsh_home() / "memory")),
    )
    return [Candidate(source, origin, absolute(path)) for source, origin, path in given if path]


def find(settings: Settings) -> Candidate | None:
    return next((candidate for candidate in candidates(settings) if not candidate.missing), None)


def require(settings: Settings, given: str | None = None) -> Path:
    if given:
        return _require_archive(absolute(given))
    if found := find(settings):
        return found.path
    tried = ", ".join(str(candidate.path) for candidate in candidates(settings))
    raise JournalError(
        "no-archive-root",
        f"No journal archive was found (tried {tried}). Run `khipu journal adopt DIR` or "
        "`init DIR`.",
    )


def kind_of(folder: Path) -> str:
    """`archive`, `empty` (or absent), or `partial` for anything else."""
    if not names.missing_markers(folder):
        return "archive"
    with suppress(OSError):
        if not os.path.lexists(folder) or (folder.is_dir() and not any(folder.iterdir())):
            return "empty"
    return "partial"


def adopt(given: str, device: str = "") -> dict[str, Any]:
    """Make a folder the first to be tried. Nothing in it changes."""
    root, file = _require_archive(safe(given)), state_file()
    state = {
        "root": str(root),
        "device": device or chosen().get("device"),
        "updatedAt": clock.now(),
    }
    text = json.dumps(state, indent=2, ensure_ascii=False).replace("\n", "\r\n") + "\r\n"
    guarded.overwrite(file, text.encode())
    return state


def state_file() -> Path:
    return dsh_home() / _STATE_FILE


def chosen() -> dict[str, str]:
    """Without DSH_HOME, dsh-memory-board kept its file in the home folder."""
    files = [state_file(), *([] if os.environ.get("DSH_HOME") else [Path.home() / _STATE_FILE])]
    state = next(filter(None, map(side_files.read, files)), {})
    return {key: value for key, value in state.items() if isinstance(value, str)}


def absolute(path: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path.strip().replace("\0", ""))))


def safe(given: str) -> Path:
    if not given.strip():
        raise JournalError("root-required", "No folder is named. Give its path.")
    if ".." in PureWindowsPath(given).parts:
        raise JournalError("path-escape", f"{given} holds `..`. Give the whole path.")
    path = absolute(given)
    for form in (path, path.resolve()):
        if form == form.parent:
            raise JournalError(
                "drive-root", f"{path} is the top of a disk. Choose a folder of its own."
            )
        is_ours = any(form.is_relative_to(own) for own in _users_folders())
        if (
            form.parts[1].lower() in (_WINDOWS_SYSTEM if form.drive else _SYSTEM.split())
            and not is_ours
        ):
            raise JournalError(
                "system-dir", f"{path} is in a system folder. Choose one of your own."
            )
    return path


def _users_folders() -> list[Path]:
    """On macOS the temporary folder is below /var, and on some systems the home folder is."""
    import tempfile

    return [
        folder for folder in (Path.home(), Path(tempfile.gettempdir())) if len(folder.parts) > 2
    ]


def _require_archive(root: Path) -> Path:
    if missing := names.missing_markers(root):
        message = (
            f"{root} is no journal archive: it lacks {', '.join(missing)}. Choose another folder."
        )
        raise JournalError("not-archive", message, missing=missing)
    return root
