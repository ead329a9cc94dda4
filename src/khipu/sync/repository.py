"""The store's git repository. Git stores and carries files; it never changes one in the store."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from khipu import secrets
from khipu.errors import StorageError, disk_errors
from khipu.files import guarded, layout, policy
from khipu.files.projects import PROJECT_FILE
from khipu.scope.git import run_git

BRANCH = "refs/heads/main"
FORMAT_FILE = ".format"
_THEIRS = "refs/remotes/origin/main"
_OTHER_FILES = re.compile(
    rf"{layout.HISTORY}/\w+/\d[^/]*\.md|{layout.USAGE}/[\w-]+\.jsonl|{layout.PURGED}/\w+"
    rf"|{layout.PROJECTS}/[^./][^/]*/{PROJECT_FILE}|{policy.FILE}|{FORMAT_FILE}"
)
_SETTINGS = (
    "core.autocrlf=false",
    "core.fsmonitor=false",
    "gc.autoDetach=false",
    "commit.gpgSign=false",
    "core.precomposeUnicode=true",
)
_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "Khipu"), ("EMAIL", "khipu@localhost"))
}


@dataclass(frozen=True)
class Difference:
    path: str
    #: Blob ids; empty where there is no file.
    old: str
    new: str
    mode: str


def travels(path: str) -> bool:
    """Nothing else is sent, and nothing else that a remote holds is written to disk."""
    return (
        "\\" not in path
        and path.isprintable()
        and (layout.is_note(path) or _OTHER_FILES.fullmatch(path) is not None)
    )


class Repository:
    def __init__(self, root: Path, *, may_ask: bool) -> None:
        """The caller holds the sync lock. `may_ask`: git may prompt for credentials."""
        self._root, self._folder = root, root / layout.LOCAL / layout.SYNC_REPOSITORY
        self._environment = _IDENTITY | (
            {} if may_ask else {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
        )
        with disk_errors("write to", self._folder):
            for lock in (*self._folder.glob("*.lock"), *self._folder.glob("refs/**/*.lock")):
                lock.unlink()  # a killed git left it
            attributes = self._folder / "info" / "attributes"
            if not attributes.exists():
                run_git(
                    root, "init", "--quiet", "--bare", "--template=", str(self._folder), timeout=60
                )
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
        self._git("push", "--quiet", "--", remote, f"{BRANCH}:{BRANCH}", doing=f"push to {remote}")

    def snapshot(self, foreign: Iterable[Difference] = ()) -> str:
        """The store's files as a tree. The remote's `foreign` files are carried along."""
        if listed := b"".join(
            f"{d.mode if d.new else 0} {d.new or d.old}\t".encode() + os.fsencode(d.path) + b"\0"
            for d in foreign
        ):
            self._git("update-index", "-z", "--index-info", stdin=listed)
        staged = (os.fsdecode(path) for path in self._git("ls-files", "-z").split(b"\0"))
        paths = sorted(path for path in {*staged, *self._files()} if travels(path))
        self._git(
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
            stdin=b"".join(os.fsencode(p) + b"\0" for p in paths),
        )
        return self._git("write-tree").decode().strip()

    def commit(self, tree: str, parents: list[str]) -> str:
        """Move the branch to that tree. A parent that has it already is reused."""
        parents = [parent for parent in parents if parent]
        if len(parents) == 2 and self.base(*parents) == parents[0]:
            parents = parents[1:]
        if len(parents) == 1 and self._ask("rev-parse", f"{parents[0]}^{{tree}}") == tree:
            commit = parents[0]
        else:
            flags = [flag for parent in parents for flag in ("-p", parent)]
            message = f"Sync from {layout.device_id(self._root)}"
            commit = self._git("commit-tree", tree, *flags, "-m", message).decode().strip()
        self._git("update-ref", BRANCH, commit)
        return commit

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
            _, mode, *blobs, _ = about.decode().split()
            before, after = (blob if blob.strip("0") else "" for blob in blobs)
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
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            for name, text in {"ours": ours, "base": base, "theirs": theirs}.items():
                Path(scratch, name).write_bytes(f"{text}\n".encode())
            status, merged, _ = run_git(
                Path(scratch), "merge-file", "-p", "ours", "base", "theirs", timeout=60
            )
        return None if status else merged.decode().removesuffix("\n")

    def _files(self) -> Iterator[str]:
        yield from (policy.FILE, FORMAT_FILE)
        for top in (layout.GLOBAL, layout.PROJECTS, layout.HISTORY, layout.USAGE, layout.PURGED):
            for folder, _, files in os.walk(self._root / top):
                relative = folder[len(str(self._root)) + 1 :].replace(os.sep, "/")
                yield from (f"{relative}/{name}" for name in files)

    def _ask(self, *arguments: str) -> str:
        return self._run(arguments, b"")[1].decode().strip()

    def _git(self, *arguments: str, stdin: bytes = b"", doing: str = "") -> bytes:
        status, output, errors = self._run(arguments, stdin)
        if status:
            cause = " ".join(line for line in errors.splitlines() if not line.startswith("hint:"))[
                :400
            ]
            remedy = (
                "Check the remote and your access, then sync again"
                if doing
                else f"Delete {self._folder} and sync again"
            )
            raise StorageError(
                secrets.mask(
                    f"Cannot {doing or 'run git ' + arguments[0]} ({cause}). The store is "
                    f"intact. {remedy}."
                )
            )
        return output

    def _run(self, arguments: tuple[str, ...], stdin: bytes) -> tuple[int, bytes, str]:
        options = [
            f"--git-dir={self._folder}",
            *(flag for setting in _SETTINGS for flag in ("-c", setting)),
        ]
        options += [] if arguments[0] in ("fetch", "push") else [f"--work-tree={self._root}"]
        return run_git(
            self._root,
            *options,
            *arguments,
            timeout=600,
            stdin=stdin,
            environment=self._environment,
        )
