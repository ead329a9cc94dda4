"""Off, and what a project knows, follow the repository through moves, restores and successors."""

import json
import os
import shutil
import tarfile

import pytest

from khipu.scope.location import locate
from tests.support.disk import delete_folder, files_holding, write
from tests.support.hooks import Hooked
from tests.support.repositories import commit, git
from tests.support.transcripts import Transcript

FACT = "Client One pays 900 a day."


@pytest.fixture
def place(tmp_path):
    return tmp_path / "workspace"


def make(folder, name, *, remote=True, options=()):
    folder.mkdir(exist_ok=True)
    git(folder, "init", "-q", *options)
    commit(folder, name)
    if remote:
        git(folder, "remote", "add", "origin", f"https://git.invalid/{name}.git")
    return folder


def knows(folder):
    return FACT in Hooked(folder).start()


@pytest.mark.parametrize("remote", [True, False])
def test_on_in_a_successor_leaves_the_moved_project_off(khipu, place, remote):
    khipu("add", FACT, "--scope", "global", at=make(place, "one", remote=remote))
    khipu.text("off", at=place)
    moved = place.rename(place.with_name("one"))
    khipu.text("on", at=make(place, "two", remote=remote))
    assert (knows(moved), knows(place)) == (False, True)


def test_off_in_a_successor_is_not_the_moved_projects(khipu, place):
    khipu("add", FACT, at=make(place, "one"))
    moved = place.rename(place.with_name("one"))
    khipu.text("off", at=make(place, "two"))
    assert knows(moved)
    khipu.text("on", at=moved)
    assert "off for this project" in khipu.run("doctor", at=place).out


def test_an_unseen_session_in_a_removed_worktree_is_not_learned(khipu, root, home, project):
    worktree = project.with_name("fix")
    earlier = Transcript(home, project.with_name("gone")).say("The codename is walrus.")
    khipu.text("off")
    git(project, "worktree", "add", "-q", worktree)
    Transcript(home, worktree, days_ago=0).say("The codename is okapi.")
    git(project, "worktree", "remove", worktree)
    for _ in range(2):
        khipu("learn", "--yes")
        khipu.text("on")
    assert files_holding(root, "okapi") == []
    assert [hit["session"] for hit in khipu("past", "walrus", "--all-scopes")] == [earlier.id]


def test_a_new_folder_gets_nothing_of_one_that_became_a_repository(khipu, place):
    place.mkdir()
    khipu("add", "Plan first.", at=place)
    khipu("add", FACT, at=make(place, "one", remote=False))
    place.rename(place.with_name("one"))
    place.mkdir()
    assert not knows(place)


@pytest.mark.skipif(os.name == "nt", reason="Wine, unlike NTFS, uses a folder's number again")
def test_a_repository_without_a_template_is_told_from_its_successor(khipu, place):
    for name in ("one", "two", "three", "four"):
        make(place, name, remote=False, options=["--template="])
        assert not knows(place)
        khipu("add", FACT, at=place)
        delete_folder(place)


def test_a_project_that_began_before_its_first_commit_outlives_a_restore(khipu, place, tmp_path):
    git(tmp_path, "init", "-q", place)
    khipu("add", FACT, at=place)
    commit(place, "one")
    with tarfile.open(tmp_path / "backup.tar", "w", format=tarfile.GNU_FORMAT) as backup:
        backup.add(place, place.name)
    delete_folder(place)
    shutil.unpack_archive(tmp_path / "backup.tar", tmp_path)
    assert knows(place)


def test_off_of_format_1_outlives_a_move(khipu, root, project):
    span = {"keys": [locate(project).key], "since": "", "until": ""}
    write(root / ".off/spans.json", json.dumps({"spans": [span]}))
    khipu("add", FACT, "--scope", "global")
    assert not knows(project.rename(project.with_name("moved")))
