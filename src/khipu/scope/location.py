"""Which project and branch a directory belongs to."""

import hashlib
import os
import re
import sys
import unicodedata
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from khipu.errors import InvalidInput
from khipu.frozen import frozen
from khipu.scope.checkout import Checkout
from khipu.scope.git import Repository, find_repository
from khipu.scope.remotes import host_and_path, normalise_remote


@frozen
class Location:
    directory: Path
    #: The top of the checkout, else the directory itself.
    root: Path
    name: str
    path_key: str
    remote_key: str = ""
    branch: str = ""
    repository: Repository | None = None
    #: The home folder and file-system roots are no project, so they save to `global` by default.
    is_project: bool = True
    #: The key by the remote's last URL as it is written, which older stores go by.
    former_key: str = ""
    #: None for a place that is known only from what an older store says of it.
    checkout: Checkout | None = None

    @property
    def key(self) -> str:
        return self.remote_key or self.path_key

    @property
    def own_key(self) -> str:
        """Unlike `key`, it is never that of another repository that had the path."""
        return self.remote_key or (self.checkout.key if self.checkout else self.path_key)

    @property
    def top(self) -> Path:
        """The main worktree, else the folder."""
        return self.repository.main_worktree if self.repository else self.root

    def is_same(self, seen: Checkout) -> bool:
        return self.checkout is not None and self.checkout.is_same(seen, self.repository)

    def old_namespaces(self) -> set[str]:
        """What other products call this place: dsh-layered-memory 0.4 and 0.11, Claude Code."""
        names = set()
        for folder in (self.root, self.directory):
            name = clean_namespace(folder.name)
            real = str(folder).lower() if sys.platform == "win32" else str(folder)
            names |= {name, f"{name[:40]}-{hashlib.sha512(os.fsencode(real)).hexdigest()[:12]}"}
        # Claude Code keeps one memory for all worktrees, under the main one's path.
        for folder in (self.root, self.directory, self.top):
            names.add(hyphenated(str(folder)))
        return names - {"default"}


def locate(directory: str | os.PathLike[str]) -> Location:
    try:
        real = Path(os.path.realpath(os.path.expanduser(directory)))
    except ValueError:
        raise InvalidInput(f"{str(directory)[:80]!r} cannot be a path. Name a folder.") from None
    home = _home()
    repository = find_repository(real, ceiling=home)
    if repository is None:
        is_project, key = real not in (home, real.parent), _path_key(real)
        plain = Checkout.of_folder(real, key)
        return Location(real, real, _name(real), key, is_project=is_project, checkout=plain)
    main = repository.main_worktree
    url, written = repository.remote_urls()
    remote = normalise_remote(url, main)
    return Location(
        directory=real,
        root=repository.worktree,
        name=remote.rpartition("/")[2] or _name(main),
        path_key=_path_key(main),
        remote_key=remote and f"remote:{remote}",
        branch=repository.branch(),
        repository=repository,
        former_key=f"remote:{host_and_path(written[-1], main)}" if written else "",
        checkout=Checkout.of_repository(repository, _path_key(main), remote),
    )


def locate_even_if_gone(directory: str) -> Location:
    """A deleted worktree is still a repository's, if one beside it has git's record of it."""
    location = locate(directory)
    if location.repository or os.path.lexists(location.directory):
        return location
    with suppress(OSError):
        for folder in location.directory.parent.iterdir():
            found = find_repository(folder, ceiling=folder.parent)
            if found and found.records_worktree(location.directory):
                return replace(locate(folder), branch="")
    return location


def hyphenated(path: str) -> str:
    """As Claude Code spells a path in the name of its folder for that project."""
    return re.sub("[^A-Za-z0-9]", "-", path)


def clean_namespace(name: str) -> str:
    return re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-") or "default"


def _home() -> Path:
    return Path(os.path.realpath(os.path.expanduser("~")))


def _name(folder: Path) -> str:
    return _spelled(folder.name) or "root"


def _path_key(folder: Path) -> str:
    return "path:" + _spelled(os.path.normcase(folder))


def _spelled(name: str) -> str:
    return unicodedata.normalize("NFC", name.encode("utf-8", "backslashreplace").decode())
