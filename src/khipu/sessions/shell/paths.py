"""Where a path in a command leads."""

import os
import re
import sys
from pathlib import Path

_HOME = ("~", "$HOME", "${HOME}")


def joined(folder: str, name: str) -> str:
    """With forward slashes. On Windows, Git Bash's `/c/x` becomes `C:/x`."""
    if sys.platform != "win32":
        return os.path.join(folder, name)
    return os.path.join(_with_drive(folder), _with_drive(name)).replace("\\", "/")


def real(start: str | os.PathLike[str], name: str) -> str:
    """Windows would take a word such as Bazel's `//src/app` for a server, and wait for it."""
    path = joined(os.fspath(start), name)
    drive, own = (os.path.normcase(os.path.splitdrive(each)[0]) for each in (path, start))
    is_on_a_server = drive.startswith("\\\\") and drive != own
    return os.path.normpath(path) if is_on_a_server else os.path.realpath(path)


def as_whole_name(folder: str) -> str:
    """A pattern for a folder in a text. That for `/a/b` finds `/a/b/c`, and not `/a/b-c`."""
    return rf"(?<![\w.-]){re.escape(folder)}(?![\w.-])"


def is_named_in(text: str, folder: Path) -> bool:
    """Whether the text has the folder or a path in it, in full or from the home folder."""
    if folder.name not in text:
        return False
    spellings, home = [folder.as_posix()], os.path.expanduser("~")
    if folder.is_relative_to(home):
        spellings += [f"{start}/{folder.relative_to(home).as_posix()}" for start in _HOME]
    return bool(re.search("|".join(map(as_whole_name, spellings)), text.replace("\\", "/")))


def _with_drive(path: str) -> str:
    return re.sub(r"^/([A-Za-z])/", lambda drive: f"{drive[1].upper()}:/", path)
