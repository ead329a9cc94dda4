"""What tells the repository at a path from another that lay there before, or will."""

import os
from pathlib import Path

from khipu.frozen import frozen
from khipu.scope import landmarks
from khipu.scope.git import Repository

_KIND = "checkout"
_PLAIN = "folder-"


@frozen
class Checkout:
    path_key: str
    #: `Repository.made`, or for a folder outside git its inode. Empty for one that is gone.
    made: str = ""
    #: The oldest commit that it knew, which shows a copy of it to be the same repository.
    commit: str = ""

    @classmethod
    def of_folder(cls, folder: Path, path_key: str) -> "Checkout":
        try:
            return cls(path_key, f"{_PLAIN}{os.stat(folder).st_ino}-{landmarks.generation(folder)}")
        except OSError:
            return cls(path_key)

    @classmethod
    def of_key(cls, key: str) -> "Checkout | None":
        match key.split(":", 3):
            case [kind, made, commit, path] if kind == _KIND:
                return cls(f"path:{path}", made, commit)
        return None

    @property
    def key(self) -> str:
        return f"{_KIND}:{self.made}:{self.commit}:{self.path_key.removeprefix('path:')}"

    @property
    def lasting_key(self) -> str:
        """It is the same before the first commit and after."""
        return Checkout(self.path_key, self.made).key

    @property
    def is_repository(self) -> bool:
        return bool(self.made) and not self.made.startswith(_PLAIN)

    @property
    def seconds(self) -> float:
        """When it was made; 0 where that is not known."""
        nanoseconds = self.made.partition("-")[0]
        return int(nanoseconds) / 1e9 if nanoseconds.isdecimal() and len(nanoseconds) < 30 else 0

    def is_same(self, other: "Checkout", repository: Repository | None = None) -> bool:
        """`repository` is this one's, if it is still there. Outside git a folder is its path."""
        if self.path_key != other.path_key:
            return False
        if not other.is_repository:
            return not self.is_repository or (
                repository is not None
                and other == Checkout.of_folder(repository.main_worktree, self.path_key)
                and not repository.was_cloned()
            )
        if self.made == other.made or (other.commit and self.commit == other.commit):
            return True
        # An archive such as tar's keeps only the whole seconds of a file's time.
        is_restored = self.seconds == int(other.seconds) != other.seconds and not other.commit
        return is_restored or (repository is not None and repository.holds(other.commit))

    def is_stranger_to(self, other: "Checkout", repository: Repository | None = None) -> bool:
        """For certain: both have commits, and nothing shows them to be one."""
        return bool(self.commit and other.commit) and not self.is_same(other, repository)
