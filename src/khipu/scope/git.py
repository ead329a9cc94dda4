"""What a git repository says about itself, read from its files so that git need not exist."""

import errno
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from khipu.errors import StorageError
from khipu.frozen import frozen
from khipu.scope import landmarks

_MAIN_NAMES = ("main", "master", "trunk")
_INDIRECT = re.compile(r"(?im)^[^#;\n]*(?:\binsteadof|\[\s*include)")
_COMMIT = re.compile(r"(?!0+$)(?:[0-9a-f]{40}|[0-9a-f]{64})")
_REDIRECTING = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
)
#: Answers are read by a program, whatever the user has set for their own eyes.
_PLAINLY = ("core.quotePath=false", "log.showSignature=false", "i18n.logOutputEncoding=UTF-8")
#: A partial clone would ask its remote for each object that it lacks.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


@frozen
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

    def remote_urls(self) -> tuple[str, list[str]]:
        """Of `origin`, else of the first remote: the URL that git fetches from, and all as written.

        Git is asked only where a setting may change the answer, since every hook waits for it.
        """
        own = _text(self.common_dir / "config")
        name, written = _remote_in(own)
        first = written[0] if written else ""
        is_alias = re.match(r"[\w-]{2,}:(?!//)", first)
        settings = "\n".join([own, *map(_text, _shared_settings())])
        if is_alias or "GIT_CONFIG_COUNT" in os.environ or _INDIRECT.search(settings):
            return self.ask("remote", "get-url", "--", name) or first, written
        return first, written

    def made(self) -> str:
        """When `git init` or `git clone` ran, in nanoseconds. Git writes that file only then."""
        for path in (self.common_dir / "description", self.common_dir):
            with suppress(OSError):
                found = os.lstat(path)
                time = found.st_mtime_ns if path != self.common_dir else 0
                # An image may give every file of every repository one round time.
                if time % 10**9:
                    return str(time)
                return f"{time}-{found.st_ino}-{landmarks.generation(self.common_dir)}"
        return "0"

    def oldest_commit(self) -> str:
        """The first in the log of its head, which is the root commit unless it was cloned."""
        logged = self._first_logged().partition(" ")[2].partition(" ")[0]
        if _COMMIT.fullmatch(logged):
            return logged
        head = _text(self.common_dir / "HEAD")
        if head.startswith("ref: ") and not head.endswith("/.invalid"):
            head = self.commit_of(head.removeprefix("ref: "))
        return head if _COMMIT.fullmatch(head) else ""

    def was_cloned(self) -> bool:
        return "\tclone: " in self._first_logged()

    def _first_logged(self) -> str:
        with suppress(OSError), open(self.common_dir / "logs/HEAD", "rb") as log:
            return log.readline(4096).decode("utf-8", "replace")
        return ""

    def holds(self, commit: str) -> bool:
        if not _COMMIT.fullmatch(commit):
            return False
        objects = self.common_dir / "objects"
        return os.path.isfile(objects / commit[:2] / commit[2:]) or any(
            _is_in_pack(index, bytes.fromhex(commit)) for index in objects.glob("pack/*.idx")
        )

    def records_worktree(self, folder: Path) -> bool:
        """Git keeps the record of one that was deleted, until it is pruned."""
        records = self.common_dir.glob("worktrees/*/gitdir")
        tops = (Path(os.path.realpath(file.parent / _text(file))).parent for file in records)
        return folder in tops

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
        """The remote's default branch, else one with a usual name, else the one it began with."""
        if named := self._remote_head():
            return named
        for names in (lambda: _MAIN_NAMES, self._first_branches):
            if found := next((name for name in names() if name and self.tips(name)), ""):
                return found
        return ""

    def _remote_head(self) -> str:
        remote = _remote_in(_text(self.common_dir / "config"))[0]
        ref = f"refs/remotes/{remote}/HEAD"
        if (self.common_dir / "reftable").is_dir():
            target = self.ask("symbolic-ref", "--quiet", ref)
        else:
            target = _text(self.common_dir / ref).removeprefix("ref: ")
        prefix = ref.removesuffix("HEAD")
        return target.removeprefix(prefix) if target.startswith(prefix) else ""

    def _first_branches(self) -> list[str]:
        """The likeliest first. The log of the head forgets, so it comes after the usual names."""
        left = re.search(r"\tcheckout: moving from (\S+)", _text(self.common_dir / "logs/HEAD"))
        only = _text(self.common_dir / "HEAD").removeprefix("ref: refs/heads/")
        return [self.ask("config", "init.defaultBranch"), "develop", left[1] if left else only]

    def tips(self, branch: str) -> list[str]:
        """The branch's commit here and on `origin`, where it exists."""
        refs = (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}")
        return [commit for ref in refs if (commit := self.commit_of(ref))]

    def ask(self, *arguments: str) -> str:
        """Git's answer; empty when it has none or is not installed."""
        settings = (flag for setting in _PLAINLY for flag in ("-c", setting))
        try:
            status, output, _ = run_git(
                self.worktree, *settings, *arguments, timeout=20, environment=_OFFLINE
            )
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
            [_program(), "-C", str(folder), *arguments],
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


def _program() -> str:
    """Left to itself, Windows would first try the current folder, which is anybody's checkout."""
    if sys.platform != "win32":
        return "git"
    for folder in os.get_exec_path():
        program = os.path.join(folder.strip('"'), "git.exe")
        if os.path.isabs(program) and os.path.isfile(program):
            return program
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))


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


def _is_in_pack(index: Path, name: bytes) -> bool:
    """After 8 bytes, an index counts the names up to each first byte, and then lists them."""
    with suppress(OSError), open(index, "rb") as file:
        counts = bytes(4) + file.read(8 + 256 * 4)[8:]
        first, last = (int.from_bytes(counts[4 * n : 4 * n + 4]) for n in (name[0], name[0] + 1))
        if first < last <= os.fstat(file.fileno()).st_size:
            file.seek(first * len(name), os.SEEK_CUR)
            return name in file.read((last - first) * len(name))
    return False


def _remote_in(settings: str) -> tuple[str, list[str]]:
    """The name and the URLs of `origin`, else of the first remote."""
    remotes: dict[str, list[str]] = {}
    name = None
    for line in settings.split("\n"):
        section = re.match(r'\s*\[(?:remote\s+"(.*?)"\]|.*?\])', line, re.IGNORECASE)
        name = section[1] if section else name
        setting = line[section.end() :] if section else line
        url = re.match(r'\s*url\s*=\s*(?:"(.+?)"|([^#;]*[^#;\s]))', setting, re.IGNORECASE)
        if name and url:
            remotes.setdefault(name, []).append((url[1] or url[2]).replace("\\\\", "\\"))
    chosen = "origin" if "origin" in remotes else next(iter(remotes), "origin")
    return chosen, remotes.get(chosen, [])


def _shared_settings() -> list[Path]:
    home = Path(os.path.expanduser("~"))
    return [
        Path(os.environ.get("GIT_CONFIG_GLOBAL") or home / ".gitconfig"),
        Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "git" / "config",
        Path(os.environ.get("GIT_CONFIG_SYSTEM") or "/etc/gitconfig"),
    ]


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace").strip()
    except (OSError, ValueError):  # absent, a folder, or not ours to read: it says nothing
        return ""
