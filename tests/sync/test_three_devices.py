"""Three devices add, edit, archive, fail and sync in any order."""

import itertools
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest import mock

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from khipu import StorageError
from khipu.files import guarded
from khipu.operations import lifecycle, saving
from khipu.operations.drafts import PERSON, Draft
from khipu.operations.scoped_store import scoped_to
from khipu.operations.workspace import Workspace
from khipu.search.catalog import EVERYTHING
from khipu.sync import exchange
from khipu.sync.repository import Repository
from tests.support.disk import snapshot
from tests.support.machines import run_machine
from tests.support.repositories import git

devices, picks = st.integers(0, 2), st.integers(0, 5)


class Killed(BaseException):
    pass


class ThreeDevices(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.top = Path(self.scratch.name)
        git(self.top, "init", "-q", "--bare", "remote.git")
        self.stores = [Workspace(self.top / f"device{number}") for number in range(3)]
        self.numbers = itertools.count()
        #: Lines that were acknowledged, and that nobody has knowingly replaced.
        self.alive = set()
        self.add(0, "Deploy")
        for device in range(3):
            self.sync(device)

    def line(self):
        self.alive.add(text := f"line{next(self.numbers)}")
        return text

    def pick(self, device, pick):
        memories = self.stores[device].catalog.select(EVERYTHING)
        return memories[pick % len(memories)]

    @rule(device=devices, title=st.sampled_from(["Deploy", "deploy!", "Ports"]))
    def add(self, device, title):
        draft = Draft(
            "\n\n".join(self.line() for _ in range(3)), title, id=f"id{next(self.numbers)}"
        )
        saving.save(scoped_to(self.stores[device], self.top), draft, PERSON)

    @rule(device=devices, pick=picks, where=st.sampled_from([0, -1]), by_hand=st.booleans())
    def edit(self, device, pick, where, by_hand):
        memory = self.pick(device, pick)
        old = memory.body.split()[where]
        self.alive.discard(old)
        body = "\n\n".join(self.line() if line == old else line for line in memory.body.split())
        if by_hand:
            memory.path.write_text(memory.path.read_text().replace(memory.body, body))
        else:
            saving.save(
                scoped_to(self.stores[device], self.top), Draft(body), PERSON, target=memory
            )

    @rule(device=devices, pick=picks, promote=st.booleans())
    def archive_or_promote(self, device, pick, promote):
        memory = self.pick(device, pick)
        if promote and memory.project:
            lifecycle.promote(scoped_to(self.stores[device], self.top), memory, PERSON)
        else:
            lifecycle.archive(self.stores[device], memory, PERSON)

    @rule(device=devices)
    def sync(self, device):
        exchange.sync(self.stores[device], str(self.top / "remote.git"))

    @rule(device=devices)
    def push_fails(self, device):
        with (
            mock.patch.object(Repository, "push", side_effect=StorageError("offline")),
            suppress(StorageError),
        ):
            self.sync(device)

    @rule(device=devices, after=st.integers(1, 5))
    def killed_while_merging(self, device, after):
        writes, write = itertools.count(), guarded.write

        def dying(*arguments, **options):
            if next(writes) >= after:
                raise Killed
            return write(*arguments, **options)

        with mock.patch.object(guarded, "write", dying), suppress(Killed):
            self.sync(device)
        self.stores[device].live_index.expire()

    def teardown(self):
        try:
            for device in (0, 1, 2, 0, 1, 2):
                self.sync(device)
            first, *others = (snapshot(store.root) for store in self.stores)
            assert others == [first, first]
            memories = self.stores[0].catalog.select(EVERYTHING)
            assert self.alive <= {line for memory in memories for line in memory.body.split()}
            assert not any("<<<" in memory.body for memory in memories)
            assert self.stores[0].catalog.problems() == []
        finally:
            for store in self.stores:
                store.close()
            self.scratch.cleanup()


def test_the_devices_converge_and_lose_no_acknowledged_text():
    run_machine(ThreeDevices, examples=12, steps=20)
