"""Work of many steps is stopped at each. Nothing is torn, and doing it again finishes it."""

import json
import os
import shutil
import stat

import pytest

from khipu import KhipuError, Store
from khipu.hosts import catching_up, hooks
from khipu.lessons import ledger
from khipu.operations.scoped_store import scoped_to
from khipu.operations.workspace import Workspace
from tests.support.disk import files_holding, write
from tests.support.faults import command, each_fault
from tests.support.hooks import Hooked
from tests.support.repositories import git, new_repository
from tests.support.transcripts import Transcript, stumble

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="forks real writers")


@pytest.fixture
def project(home):
    return new_repository(home / "api")


@pytest.fixture
def again(home, project, root, khipu):
    """Runs a command under each fault and then once more. `seen` must always give the same."""

    def run(*arguments, seen, meanwhile=lambda: None, may_be_done=False):
        states = []
        for result in each_fault(home, command, "-C", project, *arguments):
            status, errors = result or (1, "khipu: killed")
            assert not status or errors.splitlines()[-1].startswith("khipu: ")
            assert problems(root, project) == []
            meanwhile()
            if status:
                assert khipu.run(*arguments).status == 0 or may_be_done
            states.append(seen())
            assert states[-1] == states[0]
        return states[0]

    return run


def problems(root, project):
    with Workspace(root) as workspace:
        scoped_to(workspace, project).view()
        return workspace.catalog.problems() + list(
            workspace.catalog.problems_by_path(of_teams=True)
        )


def learned(khipu, root):
    with Store(root, khipu.directory) as store:
        lessons = sorted(
            (m["body"], store.get(m["id"]).receipt["sessions"]) for m in khipu("lessons")
        )
    books = [ledger.read(root, name) for name in ledger.projects(root)]
    counts = [{key: book.count("met", key) for key in book.keys("met")} for book in books]
    return lessons, counts


def end_of_turn(event):
    catching_up.start = lambda *_: None  # the next turn's end is to do it
    try:
        return hooks.handle(None, event)
    except (KhipuError, OSError):
        return None


def test_the_end_of_a_turn(home, project, root, khipu):
    stumble(earlier := Hooked(project)), earlier.stop()
    session = stumble(stumble(Hooked(project)), "--turbo")
    session.ran("rg walrus", "bash: rg: command not found", 127)
    states = []
    for _ in each_fault(home, end_of_turn, session.fixed | {"hook_event_name": "Stop"}):
        assert problems(root, project) == []
        session.say("Thanks."), session.stop()
        states.append(learned(khipu, root))
        assert states[-1] == states[0]
    assert sorted(len(sessions.split()) for _, sessions in states[0][0]) == [1, 1, 2]


def transcripts(home, project):
    first, second = (Transcript(home, project, days_ago=days) for days in (9, 8))
    stumble(first.say("Feed the walrus.")).answer("It is fed. " + "It ate a fish. " * 1000)
    for number in range(8):
        first.answer(f"Step {number} is done. " + " " * 15_000 + "Next.")
    stumble(stumble(second.say("Wash the narwhal.")), "--narwhal").answer("It is clean.")
    return first.id, second.id


def test_learn(again, home, project, root, khipu):
    names = transcripts(home, project)

    def seen():
        shown = [khipu("past", "--show", name)["entries"] for name in names]
        found = [hit["session"] for hit in khipu("past", "narwhal")]
        return list(map(len, shown)), shown, found, learned(khipu, root)

    lengths, _, found, (lessons, _) = again("learn", "--yes", seen=seen)
    assert (lengths, found, len(lessons)) == ([12, 6], [names[1]], 2)


def test_forgetting_a_session(again, home, project, root, khipu):
    kept, forgotten = transcripts(home, project)
    khipu("learn", "--yes")

    def seen():
        khipu("learn", "--yes")
        traces = files_holding(root, "narwhal")
        stumble(session := Hooked(project), "--narwhal"), session.stop()
        taught_again = [m["title"] for m in khipu("lessons") if "narwhal" in m["body"]]
        return traces, len(taught_again), [hit["session"] for hit in khipu("past", "walrus")]

    assert again("past", "--forget", forgotten, seen=seen, may_be_done=True) == ([], 1, [kept])


def to_commit(project):
    """What `git add --all` would take, and whether teammates on this machine could read it."""
    names = git(project, "ls-files", "-z", "--others", "--modified", "--exclude-standard")
    files = [project / name for name in names.split("\0") if name]
    return {f.name: (f.read_text("utf-8"), stat.S_IMODE(f.stat().st_mode)) for f in files}


@pytest.mark.parametrize("how", ["share", "add", "edit"])
def test_a_team_note(again, project, khipu, how):
    text = "Run the linter first. " * 50
    own = khipu("add", text, "--title", "Lint")["id"]
    if how == "edit":
        khipu("add", "Lint later.", "--title", "Lint", "--scope", "team")
    arguments = ("add", text, "--title", "Lint", "--scope", "team")
    ((note, mode),) = again(
        *(("share", own) if how == "share" else arguments), seen=lambda: to_commit(project)
    ).values()
    assert text.strip() in note and mode == (project / "README.md").stat().st_mode & 0o777


@pytest.mark.parametrize("own", ["", "# Ours\n" * 100])
def test_the_block_of_instructions(again, project, khipu, own):
    khipu("add", "Never push to main.", "--kind", "rule", "--scope", "team")
    file = write(project / "AGENTS.md", own) if own else None

    def is_whole():
        assert not file or file.read_text("utf-8").removeprefix(own)[-4:] in ("", "-->\n")
        assert not file or file.read_text("utf-8").startswith(own)

    files = again("instructions", "--write", seen=lambda: to_commit(project), meanwhile=is_whole)
    assert len(files) == 2 and "Never push" in files["AGENTS.md"][0]


@pytest.mark.parametrize("name", ["aaa", "zzz"])
def test_linking_projects(again, home, project, khipu, name):
    moved = new_repository(home / name)
    for folder, heat in ((moved, 180), (project, 200)):
        khipu("add", f"Bake at {heat}.", "--title", "Oven", at=folder)
        khipu("add", f"Only in {folder.name}.", at=folder)
    shutil.rmtree(moved)
    (key,) = (found["key"] for found in khipu("projects") if not found["here"])

    def nothing_is_lost():
        assert len(khipu("list", "--all-scopes")) == 4
        assert {"Bake at 200.", "Only in api."} <= {m["body"] for m in khipu("list")}

    def seen():
        notes = sorted((m["body"], os.path.dirname(m["path"])) for m in khipu("list"))
        return notes, len(khipu("review")), json.dumps(khipu("projects"))

    notes, conflicts, _ = again("projects", "link", key, seen=seen, meanwhile=nothing_is_lost)
    assert (len(notes), len({folder for _, folder in notes}), conflicts) == (4, 1, 1)
