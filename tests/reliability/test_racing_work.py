"""Processes that learn, forget, share and link at once. None fails, and none undoes another."""

import os
import time

import pytest

from khipu.hosts import catching_up
from khipu.operations import learning
from khipu.past import digests
from tests.support.disk import delete_folder, files_holding
from tests.support.faults import Process, command
from tests.support.hooks import Hooked
from tests.support.machines import SOAK
from tests.support.repositories import new_repository
from tests.support.transcripts import Transcript, stumble

ROUNDS = 12 if SOAK else 3
pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="forks real writers")


def at_once(*orders):
    return [process.result() for process in [Process(*order) for order in orders]]


def commands(directory, *lines):
    """What went wrong."""
    results = (command("-C", directory, *line) for line in lines)
    return [errors for status, errors in results if status]


def sessions(directory, name):
    for number in range(ROUNDS):
        owed = []
        catching_up.start = lambda *_, owed=owed: owed.append(True)
        session = stumble(Hooked(directory, session_id=f"{name}-{number}"))
        session.ran("rg walrus", "bash: rg: command not found", 127)
        session.stop()
        while owed and owed.pop():  # the store was busy, so the session's end tries again
            session.send("SessionEnd")
    return []


def counts(khipu, store, **options):
    met = (store.get(lesson["id"]).receipt["sessions"] for lesson in khipu("lessons", **options))
    return sorted(len(names.split()) for names in met)


def test_sessions_of_two_projects_and_learn_count_each_sighting_once(
    khipu, home, project, root, store
):
    other = new_repository(project.with_name("web"))
    past = [stumble(Transcript(home, project).say("Build.")).id for _ in range(ROUNDS)]
    learn = (commands, project, ["learn", "--yes"])
    live = [(sessions, *each) for each in ((project, "a"), (project, "b"), (other, "c"))]
    assert not any(at_once(*live, learn, learn))
    assert counts(khipu, store) == [3 * ROUNDS] * 2
    assert all(len(khipu("past", "--show", name)["entries"]) == 3 for name in past)
    assert len(digests.all_files(root)) == ROUNDS


def slowly(flag, *order):
    """Dawdles between reading a session and keeping its lessons."""
    read = learning.sightings.read

    def dawdling(*arguments):
        flag.touch()
        while flag.exists():
            time.sleep(0.01)
        return read(*arguments)

    learning.sightings.read = dawdling
    return commands(*order)


def test_a_session_that_is_forgotten_while_it_is_learned_teaches_nothing(
    khipu, home, project, root, tmp_path
):
    name = stumble(Transcript(home, project), "--narwhal").id
    learner = Process(slowly, flag := tmp_path / "reading", project, ["learn", "--yes"])
    deadline = time.monotonic() + 60
    while not flag.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    try:
        khipu("past", "--forget", name)
    finally:
        flag.unlink()
    assert learner.result() == [] and files_holding(root, "narwhal") == []


def test_learning_beside_forgetting_and_purging_waits_for_nobody_in_vain(khipu, home, project):
    old = [stumble(Transcript(home, project), f"--old{'x' * n}").id for n in range(ROUNDS)]
    khipu("learn", "--yes")
    doomed = [khipu("add", f"Walrus {number}.")["id"] for number in range(ROUNDS)]
    for number in range(10 * ROUNDS):
        stumble(Transcript(home, project), f"--new{'x' * number}")
    assert not any(
        at_once(
            (commands, project, ["learn", "--yes"]),
            (commands, project, *(["past", "--forget", name] for name in old)),
            (commands, project, *(["purge", name, "--yes"] for name in doomed)),
        )
    )
    assert len(khipu("lessons")) == 10 * ROUNDS


def test_a_title_of_the_teams_stays_one_note_and_the_block_ends_current(khipu, project):
    def writer(name):
        notes = (
            ["add", f"{name} says {n}.", "--title", f"T{n}", "--kind", "rule", "--scope", "team"]
            for n in range(ROUNDS)
        )
        return (
            commands,
            project,
            *(x for note in notes for x in (note, ["instructions", "--write"])),
        )

    assert not any(at_once(*map(writer, "abc")))
    assert len(list((project / ".khipu").iterdir())) == ROUNDS
    assert "is current" in khipu.text("instructions", "--write")


def test_what_is_saved_on_either_side_of_a_link_is_in_the_joined_project(khipu, project):
    other = new_repository(project.with_name("web"))
    khipu("add", "first", at=other)
    (key,) = (found["key"] for found in khipu("projects"))

    def writer(folder):
        return commands, folder, *(["add", f"{folder.name} {n}"] for n in range(2 * ROUNDS))

    link = (commands, project, ["projects", "link", key])
    assert not any(at_once(writer(project), link, writer(other), link))
    delete_folder(other)
    assert len(khipu("list")) == 4 * ROUNDS + 1 and len(khipu("projects")) == 1
