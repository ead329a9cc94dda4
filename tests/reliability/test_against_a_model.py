"""The store against a dictionary."""

import itertools
import os
import shutil
import tempfile
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from khipu.files import header
from khipu.importers import discovery, importing, jsonl
from khipu.memory import tidy_body
from khipu.operations import lifecycle, reading, saving
from khipu.operations.drafts import PERSON, Draft
from khipu.operations.purge import purge_memory
from khipu.operations.scoped_store import scoped_to
from khipu.operations.workspace import Workspace
from khipu.search.catalog import EVERYTHING
from tests.support.disk import write
from tests.support.machines import run_machine

titles = st.sampled_from(["redis", "redis policy", "C++", "C#", "no", "部署: 一", "#ops"])
file_names = st.sampled_from(["ab", "scratch"])
pieces = st.sampled_from(["---", "\n", "# ", "id: x", "```", " ", "\t", "\u2028", "\ufeff", "é"])
bodies = st.lists(
    pieces | st.text(st.characters(codec="utf-8", exclude_characters="\r"), max_size=3), max_size=6
).map(lambda parts: tidy_body("".join(parts) + "."))
has_memories = precondition(lambda self: self.model)


class StoreAndModel(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.top = Path(tempfile.mkdtemp())
        self.workspace = Workspace(self.top / "store")
        #: By title: every body in order, and whether it is active.
        self.model = {}
        self.numbers = itertools.count()

    @property
    def scoped(self):
        return scoped_to(self.workspace, self.top)

    def pick(self, number):
        return sorted(self.model)[number % len(self.model)]

    @rule(title=titles, body=bodies)
    def write(self, title, body):
        saving.save(self.scoped, Draft(body, title), PERSON)
        self.model[title] = [*self.model.get(title, [[]])[0], body], True

    @has_memories
    @rule(number=st.integers(0, 9), active=st.booleans())
    def archive_or_restore(self, number, active):
        title = self.pick(number)
        (lifecycle.restore if active else lifecycle.archive)(
            self.workspace, self.scoped.find(title), PERSON
        )
        self.model[title] = self.model[title][0], active

    @has_memories
    @rule(number=st.integers(0, 9))
    def roll_back(self, number):
        texts = self.model[title := self.pick(number)][0]
        if earlier := [text for text in texts if text != texts[-1]]:
            lifecycle.rollback(self.workspace, self.scoped.find(title), PERSON)
            self.model[title] = [*texts, earlier[-1]], True

    @has_memories
    @rule(number=st.integers(0, 9))
    def purge(self, number):
        purge_memory(self.workspace, self.scoped.find(title := self.pick(number)), PERSON)
        del self.model[title]

    @rule(name=file_names, linked=st.booleans())
    def write_by_hand(self, name, linked):
        """Without a header, so a name that is used again brings the same id."""
        file = self.top / "store" / "global" / f"{name}.md"
        if name not in self.model and not os.path.lexists(file):
            body = f"text{next(self.numbers)}"
            if linked and os.name != "nt":
                file.parent.mkdir(parents=True, exist_ok=True)
                file.symlink_to(write(self.top / f"{body}.md", body))
            else:
                write(file, body)
            self.saved_by_hand(name, body)

    @has_memories
    @rule(number=st.integers(0, 9), name=file_names)
    def copy_a_file(self, number, name):
        """With its id, under another title and with another text."""
        original = self.scoped.find(self.pick(number)).path
        file, body = original.with_name(f"{name}.md"), f"text{next(self.numbers)}"
        if name not in self.model and not os.path.lexists(file):
            changes = {"title": name, "status": "active"}
            write(file, header.edit(original.read_bytes().decode(), changes, body))
            self.saved_by_hand(name, body)

    def saved_by_hand(self, title, body):
        self.model[title] = [body], True
        self.workspace.live_index.expire()

    @has_memories
    @rule()
    def export_and_import(self):
        file = write(self.top / "export.jsonl", "\n".join(jsonl.export(self.workspace)))
        importing.run(self.scoped, discovery.discover(file))

    @rule()
    def lose_the_index(self):
        shutil.rmtree(self.top / "store" / ".local", ignore_errors=True)

    @invariant()
    def agrees(self):
        found = {m.title: m for m in self.workspace.catalog.select(EVERYTHING)}
        assert {t: (m.body, m.status == "active") for t, m in found.items()} == {
            t: (texts[-1], active) for t, (texts, active) in self.model.items()
        }
        for title, (texts, active) in self.model.items():
            assert {v.memory.body for v in lifecycle.versions(self.workspace, found[title])} == set(
                texts
            )
            assert (
                title == "no"
                or (found[title] in [hit.memory for hit in reading.search(self.scoped, title)])
                == active
            )

    def teardown(self):
        self.workspace.close()
        shutil.rmtree(self.top)


def test_the_store_agrees_with_its_model():
    run_machine(StoreAndModel, examples=25, steps=25)
