"""The store's git repository. Git stores and carries files; it never changes one in the store."""

import os
import re
import shlex
import tempfile
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from khipu import secrets
from khipu.errors import StorageError, disk_errors
from khipu.files import guarded, layout
from khipu.scope.git import run_git
from khipu.sync import outgoing

BRANCH = "refs/heads/main"
_THEIRS = "refs/remotes/origin/main"
_EMAIL = "khipu@localhost"
#: The user's own settings are meant for code. Only those that reach the remote should count.
_SETTINGS = [
    flag
    for setting in (
        f"core.hooksPath={os.devnull}",
        *("core.autocrlf=false", "core.fsmonitor=false", "core.sparseCheckout=false"),
        *("core.ignoreStat=false", "core.checkStat=default", "core.trustctime=true"),
        *("core.ignoreCase=false", "core.precomposeUnicode=true"),
        *("core.longpaths=true", "core.protectNTFS=false"),  # git makes no file by these names
        *("commit.gpgSign=false", "push.gpgSign=false", "push.pushOption="),
        *("submodule.recurse=false", "gc.autoDetach=false"),
    )
    for flag in ("-c", setting)
]
_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "Khipu"), ("EMAIL", _EMAIL))
}
#: How git says that two repositories name their objects by different hashes.
_OTHER_HASH = re.compile(
    r"mismatched algorithms|repository.s hash algorithm|unexpected capabilities\^"
)


class OtherHash(StorageError):
    """One of the two repositories uses SHA-1, and the other SHA-256."""


@dataclass(frozen=True)
class Difference:
    path: str
    #: Blob ids; empty where there is no file.
    old: str
    new: str
    mode: str

    @property
    def is_file(self) -> bool:
        """Or a deletion; not a link or a submodule."""
        return not self.new or self.mode.startswith("100")


class Repository:
    def __init__(self, root: Path, *, may_ask: bool) -> None:
        """The caller holds the sync lock. `may_ask`: git may prompt for credentials."""
        self._root, self.folder = root, root / layout.LOCAL / layout.SYNC_REPOSITORY
        self._environment = {
            **_IDENTITY,
            "LANGUAGE": "en",  # its errors are read
            **({} if may_ask else {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}),
        }
        self._no_hooks = _without_configured_hooks(root)
        with disk_errors("write to", self.folder):
            for pattern in ("*.lock", "refs/**/*.lock", "reftable/*.lock"):
                for lock in list(self.folder.glob(pattern)):
                    lock.unlink()  # a killed git left it
            self._create()

    def take_other_hash(self) -> None:
        """Begin anew. A remote with another hash shares no commit with this repository."""
        other = "sha1" if self._ask("rev-parse", "--show-object-format") == "sha256" else "sha256"
        with disk_errors("write to", self.folder):
            with tempfile.TemporaryDirectory(dir=self.folder.parent) as discarded:
                self.folder.rename(Path(discarded, self.folder.name))
            self._create(f"--object-format={other}")

    def _create(self, *options: str) -> None:
        attributes = self.folder / "info" / "attributes"
        if not attributes.exists():
            create = ("init", "--quiet", "--bare", "--template=", *options, str(self.folder))
            run_git(self._root, *_SETTINGS, *self._no_hooks, *create, timeout=60)
            guarded.write(
                attributes, b"* -text -filter -ident -working-tree-encoding\n", expected=None
            )

    def head(self) -> str:
        return self._ask("rev-parse", "--verify", "--quiet", BRANCH)

    def fetch(self, remote: str) -> str:
        """The remote's commit; empty if it has none yet."""
        self._git(
            "fetch",
            "--quiet",
            "--prune",
            "--no-tags",
            "--",
            remote,
            "+refs/heads/main*:refs/remotes/origin/main*",
            doing=f"reach {remote}",
        )
        return self._ask("rev-parse", "--verify", "--quiet", _THEIRS)

    def push(self, remote: str) -> None:
        options = ("--quiet", *self._with_its_own_hooks(remote))
        self._git("push", *options, "--", remote, f"{BRANCH}:{BRANCH}", doing=f"push to {remote}")

    def snapshot(self, files: dict[str, bool], untouched: Collection[str] = ()) -> str:
        """A tree of the store's `files`, and of the `untouched` ones as they last were.

        Of a file that a link leads to, which `files` says, the tree has the text.
        """
        staged = _paths(self._git("ls-files", "-z"))
        gone = [p for p in staged if p not in files and p not in untouched and outgoing.travels(p)]
        outgoing.require_deleted(self._root, gone)
        self._stage(Difference(path, "", "", "") for path in gone)
        paths = sorted(files)
        linked = [path for path in paths if files[path]]
        blobs = self._hashes(linked, "-w")
        self._stage(Difference(p, "", b, "100644") for p, b in zip(linked, blobs, strict=True))
        plain = _listed(path for path in paths if not files[path])
        self._git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=plain)
        return self._git("write-tree").decode().strip()

    def never_seen(self, paths: Sequence[str]) -> set[str]:
        """The files whose present bytes git does not hold. Asking stores none of them."""
        if not paths:
            return set()
        asked = "".join(f"{blob}\n" for blob in self._hashes(paths)).encode()
        answers = self._git("cat-file", "--batch-check", stdin=asked).splitlines()
        return {path for path, said in zip(paths, answers, strict=True) if b"missing" in said}

    def commit(self, tree: str, theirs: str) -> str:
        """Move the branch to that tree, with the remote's own files as the remote has them.

        The only parent is the remote's commit, so no history that it has dropped returns to it.
        """
        changes = self.differences(tree, theirs)
        if foreign := [d for d in changes if not outgoing.travels(d.path)]:
            self._stage(foreign)
            tree = self._git("write-tree").decode().strip()
        if theirs and len(foreign) == len(changes):
            commit = theirs
        else:
            parent = ("-p", theirs) if theirs else ()
            message = f"Sync from {layout.device_id(self._root)}"
            commit = self._git("commit-tree", tree, *parent, "-m", message).decode().strip()
        self._git("update-ref", BRANCH, commit)
        return commit

    def deleted_by_others(self, base: str, theirs: str) -> set[str]:
        """The store's files that commits of other programs than Khipu have deleted, not moved."""
        listed = self._git("rev-list", "--format=%H %ce", f"{base}..{theirs}").splitlines()[1::2]
        others = [line.split()[0] for line in listed if line.split()[1:] != [_EMAIL.encode()]]
        if not others:
            return set()
        options = ("-r", "-m", "-z", "-M100%", "--no-commit-id", "--name-only")
        commits = b"".join(commit + b"\n" for commit in others)
        deleted = self._git("diff-tree", "--stdin", *options, "--diff-filter=D", stdin=commits)
        return set(filter(outgoing.travels, _paths(deleted)))

    def had_other_format(self, commit: str) -> bool:
        """Whether its history began in another format than it has now."""
        return self._ask("rev-list", "--count", commit, "--", layout.FORMAT_FILE) != "1"

    def base(self, one: str, other: str) -> str:
        return self._ask("merge-base", one, other) if one and other else ""

    def differences(self, old: str, new: str) -> list[Difference]:
        """An empty name is an empty tree."""
        old, new = (
            name or self._ask("hash-object", "-t", "tree", "--stdin") for name in (old, new)
        )
        fields = self._git("diff-tree", "-r", "-z", "--no-renames", old, new).split(b"\0")
        found = []
        for about, path in zip(fields[::2], fields[1::2], strict=False):
            old_mode, mode, before, after, _ = about.decode().split()
            before = before if old_mode.startswith(":100") else ""  # a link holds no note's text
            after = after if after.strip("0") else ""
            found.append(Difference(os.fsdecode(path), before, after, mode))
        return found

    def read(self, blobs: Iterable[str]) -> dict[str, bytes]:
        wanted = [blob for blob in dict.fromkeys(blobs) if blob]
        output, at, found = (
            self._git("cat-file", "--batch", stdin="".join(f"{b}\n" for b in wanted).encode()),
            0,
            {},
        )
        for blob in wanted:
            start = output.index(b"\n", at) + 1
            size = output[at:start].split()[-1]
            at = start + int(size) + 1 if size.isdigit() else start
            found[blob] = output[start : at - 1]
        return found

    def merge_text(self, base: str, ours: str, theirs: str) -> str | None:
        """None where both changed the same lines."""
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            for name, text in {"ours": ours, "base": base, "theirs": theirs}.items():
                Path(scratch, name).write_bytes(f"{text}\n".encode())
            status, merged, _ = run_git(
                Path(scratch), "merge-file", "-p", "ours", "base", "theirs", timeout=60
            )
        return None if status else merged.decode().removesuffix("\n")

    def _hashes(self, paths: Sequence[str], *options: str) -> list[str]:
        """Unlike the index, this follows links."""
        if not paths:
            return []
        listed = b"".join(os.fsencode(path) + b"\n" for path in paths)
        hashing = ("hash-object", *options, "--no-filters", "--stdin-paths")
        return self._git(*hashing, stdin=listed).decode().split()

    def _stage(self, changes: Iterable[Difference]) -> None:
        changes = list(changes)
        if gone := _listed(d.path for d in changes if not d.new):
            self._git("update-index", "--force-remove", "-z", "--stdin", stdin=gone)
        if entries := _listed(f"{d.mode} {d.new}\t{d.path}" for d in changes if d.new):
            self._git("update-index", "--replace", "-z", "--index-info", stdin=entries)

    def _with_its_own_hooks(self, remote: str) -> list[str]:
        """A remote on this machine reads the user's settings too, and would run their hooks."""
        folder = Path(remote.removeprefix("file://"))
        if not folder.is_absolute():
            return []
        asking = ("config", "--local", "--path", "core.hooksPath")
        hooks = os.fsdecode(run_git(folder, *asking, timeout=60)[1]).strip() or "hooks"
        receiver = ["git", "-c", f"core.hooksPath={hooks}", *self._no_hooks, "receive-pack"]
        return [f"--receive-pack={shlex.join(receiver)}"]

    def _ask(self, *arguments: str) -> str:
        return self._run(arguments, b"")[1].decode().strip()

    def _git(self, *arguments: str, stdin: bytes = b"", doing: str = "") -> bytes:
        status, output, errors = self._run(arguments, stdin)
        if status:
            said = " ".join(line for line in errors.splitlines() if not line.startswith("hint:"))
            cause = secrets.mask(said)[-400:]  # a server's banner or a shell's warning comes first
            remedy = (
                "Check the remote and your access, then sync again"
                if doing
                else f"Delete {self.folder} and sync again"
            )
            raise (OtherHash if doing and _OTHER_HASH.search(errors) else StorageError)(
                secrets.mask(
                    f"Cannot {doing or 'run git ' + arguments[0]} ({cause}). The store is "
                    f"intact. {remedy}."
                )
            )
        return output

    def _run(self, arguments: tuple[str, ...], stdin: bytes) -> tuple[int, bytes, str]:
        options = [f"--git-dir={self.folder}", *_SETTINGS, *self._no_hooks]
        options += [] if arguments[0] in ("fetch", "push") else [f"--work-tree={self._root}"]
        return run_git(
            self._root,
            *options,
            *arguments,
            timeout=600,
            stdin=stdin,
            environment=self._environment,
        )


def _without_configured_hooks(folder: Path) -> list[str]:
    """From git 2.54 on a hook can be a setting, on which `core.hooksPath` has no effect."""
    asking = ("config", "--name-only", "-z", "--get-regexp", r"^hook\..+\.event$")
    keys = _paths(run_git(folder, f"--git-dir={os.devnull}", *asking, timeout=60)[1])
    names = dict.fromkeys(key.removesuffix(".event") for key in keys)
    return [flag for name in names for flag in ("-c", f"{name}.enabled=false")]


def _listed(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def _paths(listed: bytes) -> list[str]:
    return [os.fsdecode(path) for path in listed.split(b"\0")[:-1]]
