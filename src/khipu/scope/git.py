"""What a git repository says about itself, read from its files so that git need not exist."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from khipu.errors import StorageError

_MAIN_NAMES = ("main", "master", "trunk")
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE")


@dataclass(frozen=True)
class Repository:
    worktree: Path
    git_dir: Path
    #: Shared by all worktrees.
    common_dir: Path

    @property
    def main_worktree(self) -> Path:
        if self.common_dir.name == ".git":
            return self.common_dir.parent
        return self.worktree if self.git_dir == self.common_dir else self.common_dir

    def remote_url(self) -> str:
        """The URL of `origin`, else of the first remote."""
        import configparser

        config = configparser.ConfigParser(strict=False, allow_no_value=True, interpolation=None)
        try:
            config.read_file(line.strip() for line in _text(self.common_dir / "config").split("\n"))
        except configparser.Error:
            return self.ask("config", "--get", "remote.origin.url")
        remotes = [name for name in config.sections() if name.lower().startswith('remote "')]
        remotes.sort(key=lambda name: not name.endswith('"origin"'))
        urls = (config[name].get("url") for name in remotes)
        return next((url.strip('"').replace("\\\\", "\\") for url in urls if url), "")

    def branch(self) -> str:
        """Empty when the head is detached."""
        head = _text(self.git_dir / "HEAD")
        if head.endswith("/.invalid"):  # the references are in a reftable
            return self.ask("branch", "--show-current")
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else ""

    def commit_of(self, ref: str) -> str:
        if (self.common_dir / "reftable").is_dir():
            return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", ref)
        if loose := _text(self.common_dir / ref):
            return loose if re.fullmatch(r"[0-9a-f]+", loose) else ""
        packed = _text(self.common_dir / "packed-refs")
        found = re.search(rf"^([0-9a-f]+) {re.escape(ref)}$", packed, re.MULTILINE)
        return found[1] if found else ""

    def main_branch(self) -> str:
        remote_head = _text(self.common_dir / "refs/remotes/origin/HEAD")
        if remote_head.startswith("ref: refs/remotes/origin/"):
            return remote_head.removeprefix("ref: refs/remotes/origin/")
        return next((name for name in _MAIN_NAMES if self.tips(name)), "")

    def tips(self, branch: str) -> list[str]:
        """The branch's commit here and on `origin`, where it exists."""
        refs = (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}")
        return [commit for ref in refs if (commit := self.commit_of(ref))]

    def ask(self, *arguments: str) -> str:
        """Git's answer; empty when it has none or is not installed."""
        try:
            status, output, _ = run_git(self.worktree, *arguments, timeout=20)
        except StorageError:
            return ""
        return "" if status else output.decode("utf-8", "replace").strip()


def run_git(
    folder: Path,
    *arguments: str,
    timeout: float,
    stdin: bytes = b"",
    environment: dict[str, str] | None = None,
) -> tuple[int, bytes, str]:
    """Exit status, output and error text."""
    import subprocess

    inherited = {name: value for name, value in os.environ.items() if name not in _REDIRECTING}
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *arguments],
            input=stdin,
            capture_output=True,
            timeout=timeout,
            env=inherited | (environment or {}),
            check=False,
        )
    except OSError as error:
        raise StorageError(f"Cannot run git: {error.strerror}. Install git.") from None
    except subprocess.TimeoutExpired:
        raise StorageError(f"git did not finish in {timeout:g} s. Try again.") from None
    return done.returncode, done.stdout, done.stderr.decode("utf-8", "replace")


def find_repository(directory: Path, *, ceiling: Path) -> Repository | None:
    """A repository at `ceiling` is skipped: one for dotfiles must not join all of a home."""
    for folder in (directory, *directory.parents):
        if folder == ceiling:
            break
        git_dir = folder / ".git"
        if (pointer := _text(git_dir)).startswith("gitdir:"):
            git_dir = (folder / pointer.removeprefix("gitdir:").strip()).resolve()
        if os.path.isfile(git_dir / "HEAD"):
            return Repository(folder, git_dir, (git_dir / _text(git_dir / "commondir")).resolve())
    return None


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace").strip()
    except (OSError, ValueError):  # absent, a folder, or not ours to read: it says nothing
        return ""
