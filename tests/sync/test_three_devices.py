"""Three devices write, copy, share, purge, fail and sync in any order, and their remote is abused.

Every line is a word of its own, `m<memory>x<line>`, so any file tells whose text it holds. The
machine uses the command and the files, so any release that has a move can be tried with it.
"""

import io
import itertools
import json
import os
import re
import shutil
import tempfile
from collections import defaultdict
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest import mock

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from khipu import StorageError
from khipu.cli.app import run
from khipu.files import guarded
from khipu.sync.repository import Repository
from tests.support.disk import delete_folder, write
from tests.support.machines import run_machine
from tests.support.repositories import git
from tests.sync.devices import travelling

devices, picks = st.integers(0, 2), st.integers(0, 5)
names = st.sampled_from(["notes", "todo"])
LINE = re.compile(r"m(\d+)x\d+")


class Killed(BaseException):
    pass


def owners(text):
    return {int(number) for number in LINE.findall(text)}


class ThreeDevices(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.top = Path(tempfile.mkdtemp())
        self.remote = self.top / "remote.git"
        git(self.top, "init", "-q", "--bare", self.remote)
        self.roots = [self.top / f"device{number}" for number in range(3)]
        self.folders = [self.top / "work", self.top / "moved"]
        for folder in self.folders:
            folder.mkdir()
        self.numbers = itertools.count()
        #: Lines that were acknowledged, and that nobody has knowingly replaced.
        self.alive = set()
        self.purged = set()
        #: Two devices that edit a memory may split it in two, of which a purge takes one.
        self.editors = defaultdict(set)
        #: An import may make a second memory, or move a text into the history.
        self.imported = set()
        self.dropped_commits = set()
        #: Each team note as it was written. Only the project's own git changes or carries them.
        self.team_files = {}
        self.add(0, "Deploy")
        self.add(1, "Ports")
        self.write_by_hand(0, "notes", in_project=False, linked=False)
        for device in range(3):
            self.sync(device)

    def attempt(self, device, *arguments):
        options = ["-C", self.folders[device % 2], "--store", self.roots[device]]
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            status = run(list(map(str, [*options, *arguments])))
        return status, (err if status else out).getvalue()

    def khipu(self, device, *arguments):
        status, said = self.attempt(device, *arguments, "--json")
        assert status == 0, said
        return json.loads(said)

    def memories(self, device):
        listed = self.khipu(device, "list", "--all-scopes", "--status", "any")
        listed = [memory for memory in listed if memory["scope"] != "team"]
        return sorted(listed, key=lambda memory: memory["body"])

    def pick(self, device, pick):
        if not self.memories(device):
            self.add(device, "Deploy")
        memories = self.memories(device)
        return memories[pick % len(memories)]

    def line(self, owner):
        self.alive.add(text := f"m{owner}x{next(self.numbers)}")
        return text

    def new_text(self):
        owner = next(self.numbers)
        return "\n\n".join(self.line(owner) for _ in range(3))

    def free_file(self, folder, name):
        file = folder / f"{name}.md"
        return folder / f"{name}{next(self.numbers)}.md" if os.path.lexists(file) else file

    @rule(device=devices, title=st.sampled_from(["Deploy", "deploy!", "Ports"]))
    def add(self, device, title):
        if any(memory["title"].lower() == title.lower() for memory in self.memories(device)):
            title += str(next(self.numbers))
        self.khipu(device, "add", self.new_text(), "--title", title)

    @rule(device=devices, name=names, in_project=st.booleans(), linked=st.booleans())
    def write_by_hand(self, device, name, in_project, linked):
        projects = list((self.roots[device] / "projects").glob("*"))
        folder = projects[0] if in_project and projects else self.roots[device] / "global"
        file = self.free_file(folder, name)
        if linked and os.name != "nt":
            outside = write(self.top / f"outside{next(self.numbers)}.md", self.new_text())
            folder.mkdir(exist_ok=True)
            file.symlink_to(os.path.relpath(outside, folder))
        else:
            write(file, self.new_text())

    @rule(device=devices, pick=picks, name=names)
    def copy_a_file(self, device, pick, name):
        memory = self.pick(device, pick)
        original = Path(memory["path"])
        text = original.read_text().replace(memory["body"], self.new_text())
        text = re.sub(r"(?m)^title: .*", f"title: Copy {next(self.numbers)}", text)
        write(self.free_file(original.parent, name), text)

    @rule(device=devices, pick=picks, where=st.sampled_from([0, -1]), by_hand=st.booleans())
    def edit(self, device, pick, where, by_hand):
        memory = self.pick(device, pick)
        old = memory["body"].split()[where]
        (owner,) = owners(old)
        self.alive.discard(old)
        self.editors[owner].add(device)
        lines = [self.line(owner) if line == old else line for line in memory["body"].split()]
        if by_hand:
            file = Path(memory["path"])
            write(file, file.read_text().replace(memory["body"], "\n\n".join(lines)))
        else:
            self.khipu(device, "edit", memory["id"], "--body", "\n\n".join(lines))

    @rule(device=devices, pick=picks, promote=st.booleans())
    def archive_or_promote(self, device, pick, promote):
        memory = self.pick(device, pick)
        can_promote = memory["scope"] != "global"
        self.khipu(device, "promote" if promote and can_promote else "archive", memory["id"])

    @rule(device=devices, pick=picks, reuse_the_name=st.booleans())
    def purge(self, device, pick, reuse_the_name):
        memory = self.pick(device, pick)
        self.khipu(device, "purge", memory["id"], "--yes")
        self.purged |= owners(memory["body"])
        if reuse_the_name:
            write(Path(memory["path"]), self.new_text())

    @rule(source=devices, device=devices)
    def export_and_import(self, source, device):
        _, lines = self.attempt(source, "export")
        self.imported |= owners(lines)
        if lines:
            self.khipu(device, "import", write(self.top / "export.jsonl", lines))

    @rule(device=devices)
    def link_projects(self, device):
        """One device has the project in another folder than the other two."""
        for file in (self.roots[device] / "projects").glob("*/project.toml"):
            self.khipu(device, "projects", "link", file.parent.name)

    @rule(device=devices, pick=picks)
    def share(self, device, pick):
        memory = self.pick(device, pick)
        if memory["status"] == "active":
            file = Path(self.khipu(device, "share", memory["id"])["path"])
            self.team_files[file] = file.read_bytes()

    @rule(device=devices, pick=picks)
    def copy_a_note_to_the_team(self, device, pick):
        """With its id, which a purge may come to name."""
        memory = self.pick(device, pick)
        text = Path(memory["path"]).read_text().replace(memory["body"], "teamonly")
        text = re.sub(r"(?m)^title: .*", f"title: Team {next(self.numbers)}", text)
        file = self.folders[device % 2] / ".khipu" / f"team{next(self.numbers)}.md"
        self.team_files[file] = write(file, text).read_bytes()
        self.khipu(device, "list")

    @rule(device=devices)
    def lose_what_is_local(self, device):
        shutil.rmtree(self.roots[device] / ".local", ignore_errors=True)

    @rule(rewrite=st.booleans())
    def empty_or_rewrite_the_remote(self, rewrite):
        if rewrite:
            self.dropped_commits |= set(git(self.remote, "rev-list", "main").split())
            made_of = ["main^{tree}"]
        else:
            made_of = [git(self.remote, "hash-object", "-wt", "tree", os.devnull), "-p", "main"]
        commit = git(self.remote, "commit-tree", *made_of, "-m", f"By hand {next(self.numbers)}")
        git(self.remote, "update-ref", "refs/heads/main", commit)

    @rule(device=devices)
    def sync(self, device):
        status, said = self.attempt(device, "sync", self.remote)
        if status and "To keep them" in said:
            delete_folder(self.roots[device] / ".local" / "sync.git")
            status, said = self.attempt(device, "sync", self.remote)
        assert status == 0 or "offline" in said, said

    @rule(device=devices)
    def push_fails(self, device):
        with mock.patch.object(Repository, "push", side_effect=StorageError("offline")):
            self.sync(device)

    @rule(device=devices, after=st.integers(1, 5))
    def killed_while_merging(self, device, after):
        writes, real = itertools.count(), guarded.write

        def dying(*arguments, **options):
            if next(writes) >= after:
                raise Killed
            return real(*arguments, **options)

        with mock.patch.object(guarded, "write", dying), suppress(Killed):
            self.sync(device)

    def teardown(self):
        try:
            for device in (0, 1, 2, 0, 1, 2):
                self.sync(device)
            first, *others = map(travelling, self.roots)
            anywhere = b"\n".join(first.values()).decode()
            served = "\n".join(memory["body"] for memory in self.memories(0))
            self.nothing_is_lost(served, anywhere)
            split = {owner for owner, editors in self.editors.items() if len(editors) > 1}
            assert not owners(anywhere) & (self.purged - split - self.imported), "a purge is undone"
            history = git(self.remote, "rev-list", "main").split()
            assert self.dropped_commits.isdisjoint(history), "dropped history is back"
            assert others == [first, first]
            assert {file: file.read_bytes() for file in self.team_files} == self.team_files
            assert "teamonly" not in anywhere
            assert "<<<" not in served
            assert [f for f in self.khipu(0, "doctor") if f["subject"] == "notes"] == []
        finally:
            delete_folder(self.top)

    def nothing_is_lost(self, served, anywhere):
        for line in self.alive:
            if not owners(line) & self.purged:
                where = anywhere if owners(line) & self.imported else served
                assert re.search(rf"{line}\b", where), f"{line} is lost"


def test_links_made_on_several_devices_converge():
    state = ThreeDevices()
    state.write_by_hand(device=2, in_project=True, linked=False, name="todo")
    for device in (2, 1, 0):
        state.link_projects(device=device)
    state.teardown()


def test_the_devices_converge_and_lose_no_text_but_what_was_purged():
    run_machine(ThreeDevices, examples=8, steps=20)
