"""Two projects, with a word of its own in every input. Each may turn up only where it belongs."""

import itertools
import json
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from khipu import clock
from khipu.hosts import ended_sessions
from tests.support.disk import files_holding, jsonl, snapshot
from tests.support.hooks import Hooked
from tests.support.machines import run_machine
from tests.support.repositories import git, new_repository
from tests.support.transcripts import Transcript

projects = st.sampled_from(["shop", "blog"])
OTHER = {"shop": "blog", "blog": "shop"}
#: Where each kind of word may be, besides its own project's sessions.
ALLOWED = {
    "prompt": {"log", "digest"},
    "output": {"log"},
    "setting": {"log", "digest", "store", "remote", "export", "own opening"},
    "off": set(),
    "forgotten": set(),
}


@dataclass
class Word:
    kind: str
    project: str
    session: str = ""
    is_learned: bool = False
    #: Of a Codex session, the records that a fork repeats.
    talk: list = field(default_factory=list)


class Session:
    """Claude Code's hooks, and the transcript that it writes meanwhile."""

    def __init__(self, home, directory):
        self.transcript = Transcript(home, directory, days_ago=0)
        self.live = Hooked(directory, session_id=self.transcript.id)
        self.live.start()

    def move(self, directory):
        self.transcript.fixed["cwd"] = self.live.fixed["cwd"] = str(directory)

    def work(self, prompt, setting, output):
        name = f"{setting[-4:].upper()}_REGION"
        for side in (self.live, self.transcript):
            self.transcript.time = clock.seconds() - 0.05
            side.say(f"Why is the {prompt} invoice late?")
            side.ran(f"./{setting[-4:]}.sh", f"Error: {name} is not set", 1)
            side.ran(f"{name}={setting} ./{setting[-4:]}.sh", f"Marta Ruiz | {output}")
            side.ran(f"CLIENT={setting} make test", f"3 passed\n{output}")
        self.live.stop()


class PlantedWords(RuleBasedStateMachine):
    def __init__(self, khipu, monkeypatch):
        super().__init__()
        self.khipu, self.home = khipu, Path(tempfile.mkdtemp()).resolve()
        for name in ("HOME", "USERPROFILE"):
            monkeypatch.setenv(name, str(self.home))
        self.root, self.remote = self.home / ".dsh" / "khipu", self.home / "remote.git"
        self.folders = {
            name: new_repository(self.home / name, f"git@example.invalid:a/{name}.git")
            for name in OTHER
        }
        git(self.home, "init", "-q", "--bare", "-b", "main", self.remote)
        self.words, self.off = {}, set()
        self.names = ("zq" + "".join(each) for each in itertools.product("bcdfg", repeat=4))

    def run(self, project, *arguments):
        return self.khipu.text(*arguments, at=self.folders[project])

    def plant(self, kind, project, session="", **more):
        self.words[word := next(self.names)] = Word(kind, project, session, **more)
        return word

    def work_in(self, session, project, *, is_learnable=True):
        kinds = ["off"] * 3 if project in self.off else ["prompt", "setting", "output"]
        name = session.transcript.id if is_learnable else ""
        session.work(*(self.plant(kind, project, name) for kind in kinds))

    def rollout(self, project, records, parent=None):
        name = str(uuid4())
        head = {"id": name, "cwd": str(self.folders[project]), "source": "cli"}
        rows = [("session_meta", head | ({"forked_from_id": parent} if parent else {})), *records]
        lines = [{"timestamp": clock.now(), "type": kind, "payload": row} for kind, row in rows]
        jsonl(self.home / ".codex" / "sessions" / f"rollout-{name}.jsonl", lines)
        return name

    def talk_in_codex(self, project, parent=None):
        word = self.plant("off" if project in self.off else "prompt", project)
        content = [{"type": "input_text", "text": f"Where does the {word} report go?"}]
        said = ("response_item", {"type": "message", "role": "user", "content": content})
        planted = self.words[word]
        planted.talk = [*(parent.talk if parent else ()), said]
        planted.session = self.rollout(project, planted.talk, parent and parent.session)

    @initialize(project=projects)
    def begin(self, project):
        self.session(project)
        self.talk_in_codex(OTHER[project])

    @rule(project=projects)
    def session(self, project):
        self.work_in(Session(self.home, self.folders[project]), project)

    @precondition(lambda self: len(self.off) == 1)
    @rule()
    def wander_into_the_project_that_is_off(self):
        (project,) = self.off
        session = Session(self.home, self.folders[OTHER[project]])
        session.move(self.folders[project])
        self.work_in(session, project)

    @rule(project=projects)
    def codex_session(self, project):
        self.talk_in_codex(project)

    @rule(number=st.integers(0, 20))
    def fork(self, number):
        """The fork repeats its parent, whether that was said while off or has been forgotten."""
        parents = [word for word in self.words.values() if word.talk]
        parent = parents[number % len(parents)]
        self.talk_in_codex(parent.project, parent)
        if any(self.words[word].kind == "off" for word in self.words_in(parent.talk)):
            next(reversed(self.words.values())).session = ""  # it may be left out whole

    def words_in(self, talk):
        return [word for word in self.words if word in json.dumps(talk)]

    @rule(project=projects)
    def switch(self, project):
        self.run(project, "on" if project in self.off else "off")
        self.off ^= {project}

    @rule()
    def learn(self):
        self.run("shop", "learn", "--yes")
        for word in self.words.values():
            word.is_learned |= word.kind == "prompt" and word.project not in self.off

    @precondition(lambda self: any(w.is_learned and w.session for w in self.words.values()))
    @rule(number=st.integers(0, 20))
    def forget(self, number):
        learned = [word for word in self.words.values() if word.is_learned and word.session]
        word = learned[number % len(learned)]
        self.run(word.project, "past", "--forget", word.session)
        word.kind, word.is_learned = "forgotten", False

    @rule(project=projects)
    def purge_a_note_with_everyday_words(self, project):
        self.run(project, "add", "Her invoice and the report are late.", "--title", "Late")
        self.run(project, "purge", "Late", "--yes")

    @rule(project=projects)
    def publish(self, project):
        for lesson in self.khipu("lessons", at=self.folders[project])[:2]:
            if lesson["scope"] != "team":
                self.run(project, "share", lesson["id"])
        self.run(project, "instructions", "--write")

    @rule()
    def sync(self):
        self.run("shop", "sync", self.remote)

    @invariant()
    def no_word_is_where_it_may_not_be(self):
        openings = {name: Hooked(folder).start() for name, folder in self.folders.items()}
        shared = {
            "remote": git(self.remote, "log", "-p", "--all"),
            "export": self.run("shop", "export"),
            "checkout": str([snapshot(folder, skip=".git") for folder in self.folders.values()]),
        }
        for name, word in self.words.items():
            texts = shared | {
                "own opening": openings[word.project],
                "other opening": openings[OTHER[word.project]],
            }
            found = {place for place, text in texts.items() if name in text}
            found |= set(map(_place_of, files_holding(self.root, name)))
            assert found <= ALLOWED[word.kind], (name, word)

    @invariant()
    def what_was_learned_is_found_once_and_in_its_project_alone(self):
        learned = [(name, w) for name, w in self.words.items() if w.is_learned and w.session]
        for name, word in learned[:2] + learned[2:][-2:]:
            hits = self.khipu("past", name, at=self.folders[word.project])
            assert [hit["session"] for hit in hits] == [word.session], (name, word)
            assert self.khipu("past", name, at=self.folders[OTHER[word.project]]) == []

    def teardown(self):
        shutil.rmtree(self.home, ignore_errors=True)


def _place_of(file):
    if file.startswith(".local/sessions"):
        return "log"
    return "digest" if file.startswith((".past", ".local/past")) else "store"


def test_words_stay_where_they_belong(khipu, monkeypatch):
    # The machine has `learn` for a step, so no process adds sessions behind its back.
    monkeypatch.setattr(ended_sessions, "add", lambda *_: None)
    run_machine(lambda: PlantedWords(khipu, monkeypatch), examples=6, steps=14)
