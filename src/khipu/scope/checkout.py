"""What tells the repository at a path from another that lay there before, or will."""

import os
from dataclasses import replace
from pathlib import Path

from khipu.frozen import frozen
from khipu.scope import landmarks
from khipu.scope.git import Repository

_KIND = "checkout"
_PLAIN = "folder-"
_WITH_REMOTE, _WITHOUT_REMOTE = "clone", "detached"


@frozen
class Checkout:
    path_key: str
    #: `Repository.made`, or for a folder outside git its inode. Empty for one that is gone.
    made: str = ""
    #: The oldest commit that it knew, which shows a copy of it to be the same repository.
    commit: str = ""
    #: Set for a clone, whose oldest commit shows nothing: every clone of its source has it too.
    cloned: str = ""

    @classmethod
    def of_repository(cls, repository: Repository, path_key: str, remote: str) -> "Checkout":
        cloned = (_WITH_REMOTE if remote else _WITHOUT_REMOTE) if repository.was_cloned() else ""
        return cls(path_key, repository.made(), repository.oldest_commit(), cloned)

    @classmethod
    def of_folder(cls, folder: Path, path_key: str) -> "Checkout":
        try:
            return cls(path_key, f"{_PLAIN}{os.stat(folder).st_ino}-{landmarks.generation(folder)}")
        except OSError:
            return cls(path_key)

    @classmethod
    def of_key(cls, key: str) -> "Checkout | None":
        match key.split(":", 3):
            case [kind, made, start, path] if kind == _KIND:
                cloned, _, commit = start.rpartition("-")
                return cls(f"path:{path}", made, commit, cloned)
        return None

    @property
    def key(self) -> str:
        start = f"{self.cloned}-{self.commit}" if self.cloned else self.commit
        return f"{_KIND}:{self.made}:{start}:{self.path_key.removeprefix('path:')}"

    @property
    def lasting_key(self) -> str:
        """It is the same before the first commit and after."""
        return Checkout(self.path_key, self.made).key

    @property
    def is_repository(self) -> bool:
        return bool(self.made) and not self.made.startswith(_PLAIN)

    @property
    def goes_by_remote(self) -> bool:
        """Without that remote it may be new work begun from a template, so it matches nothing."""
        return self.cloned == _WITH_REMOTE

    @property
    def seconds(self) -> float:
        """When it was made; 0 where that is not known."""
        nanoseconds = self.made.partition("-")[0]
        return int(nanoseconds) / 1e9 if nanoseconds.isdecimal() and len(nanoseconds) < 30 else 0

    def is_same(self, other: "Checkout", repository: Repository | None = None) -> bool:
        """`repository` is this one's, if it is still there. Outside git a folder is its path."""
        if self.path_key != other.path_key or other.goes_by_remote:
            return False
        if not other.is_repository:
            return not self.is_repository or (
                repository is not None
                and other == Checkout.of_folder(repository.main_worktree, self.path_key)
                and not repository.was_cloned()
            )
        commit = "" if other.cloned else other.commit
        if self.made == other.made or (commit and self.commit == commit):
            return True
        # An archive such as tar's keeps only the whole seconds of a file's time.
        is_restored = self.seconds == int(other.seconds) != other.seconds and not commit
        return is_restored or (repository is not None and repository.holds(commit))

    def is_stranger_to(self, other: "Checkout", repository: Repository | None = None) -> bool:
        """For certain: both have commits, and nothing ties them, not even a common source."""
        is_related = self.is_same(replace(other, cloned=""), repository)
        return bool(self.commit and other.commit) and not is_related
