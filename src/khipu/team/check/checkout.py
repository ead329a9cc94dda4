"""The files of a checkout, and which of those that are absent nobody expects there."""

import os
import posixpath
import re
from functools import cached_property
from pathlib import Path

from pathspec import GitIgnoreSpec

from khipu.files import guarded
from khipu.scope.location import Location

#: What builds and package managers make, whether or not the project ignores it.
_GENERATED = (
    *(".git", "node_modules", ".venv", "venv", "__pycache__", "dist", "build", "target", "out"),
    *("coverage", "htmlcov", ".next", ".cache", ".tox", "tmp", "vendor", "generated"),
)
_MAX_FILE_BYTES = 1024 * 1024
#: Matching backtracks at each star, so a rule with more is left out, and so is a longer path.
_MAX_STARS, _MAX_PATH_CHARS = 3, 300
_ANY_FOLDERS = r"(?<![^/!])\*\*(?![^/])"


class Checkout:
    """Paths are relative to its top, with `/`; the top itself is the empty path."""

    def __init__(self, location: Location) -> None:
        self.root, self._repository = location.root, location.repository
        self._ignores: dict[str, GitIgnoreSpec] = {}
        self._by_name: dict[str, list[str]] = {}
        self.files: list[str] = []
        self._submodules = re.findall(
            r"(?m)^[ \t]*path[ \t]*=[ \t]*(\S(?:.*\S)?)", self.text(".gitmodules")
        )
        self._walk()

    def has(self, path: str) -> bool:
        return os.path.lexists(self.root / path)

    def ending_in(self, path: str) -> list[str]:
        """Its files and folders whose path ends so: writers leave out the folders above."""
        named = self._by_name.get(posixpath.basename(path), [])
        return [found for found in named if f"/{found}".endswith(f"/{path}")]

    def may_lack(self, path: str) -> bool:
        """Whether it is generated, ignored, or in a submodule, which may not be checked out."""
        parts = path.split("/")
        if any(part in _GENERATED and not self.ending_in(part) for part in parts):
            return True
        in_submodule = any(f"{path}/".startswith(f"{top}/") for top in self._submodules)
        return in_submodule or self._is_ignored(path) or self._is_ignored(f"{path}/")

    def once_had(self, path: str) -> bool:
        """Whether git remembers that a file or folder of that path was deleted."""
        return f"\n{path}\n" in self._deleted or f"\n{path}/" in self._deleted

    def text(self, path: str) -> str:
        """Empty for what is no file of this checkout."""
        file = Path(os.path.realpath(self.root / path))
        if not (file.is_relative_to(self.root) and os.path.isfile(file)):
            return ""
        return (guarded.read(file, _MAX_FILE_BYTES) or b"").decode("utf-8-sig", "replace")

    @cached_property
    def _deleted(self) -> str:
        asked = ("log", "-n2000", "--diff-filter=D", "--no-renames", "--name-only", "--format=")
        if not self._repository:
            return ""
        staged = self._repository.ask("ls-tree", "-r", "--name-only", "HEAD")
        return f"\n{self._repository.ask(*asked)}\n{staged}\n"

    def _walk(self) -> None:
        for top, folders, files in os.walk(self.root):
            folder = Path(top).relative_to(self.root).as_posix()
            prefix = "" if folder == "." else f"{folder}/"
            if ".gitignore" in files:
                self._ignores[prefix] = _ignore_rules(self.text(f"{prefix}.gitignore"))
            folders[:] = sorted(name for name in folders if self._is_own(prefix + name))
            self.files += [prefix + name for name in sorted(files)]
            for name in (*folders, *files):
                self._by_name.setdefault(name, []).append(prefix + name)

    def _is_own(self, folder: str) -> bool:
        if posixpath.basename(folder) in (".git", "node_modules", ".venv"):
            return False
        return not self.has(f"{folder}/.git") and not self._is_ignored(f"{folder}/")

    def _is_ignored(self, path: str) -> bool:
        return len(path) > _MAX_PATH_CHARS or any(
            path.startswith(prefix) and rules.match_file(path.removeprefix(prefix))
            for prefix, rules in self._ignores.items()
        )


def _ignore_rules(text: str) -> GitIgnoreSpec:
    def is_valid(line: str) -> bool:
        if line.count("**") > _MAX_STARS or re.sub(_ANY_FOLDERS, "", line).count("*") > _MAX_STARS:
            return False
        try:
            GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):  # git skips such a line too
            return False
        return True

    return GitIgnoreSpec.from_lines(filter(is_valid, text.splitlines()))
