"""A path alone joins nothing: what lay there has to be the same."""

import os
import shutil
import time

import pytest

from khipu.cli import projects as commands
from khipu.files import projects
from khipu.scope.location import locate
from tests.support.disk import delete_folder, upgrade, write
from tests.support.hooks import Hooked
from tests.support.repositories import commit, git, new_repository
from tests.support.transcripts import Transcript, stumble

ONE, TWO = "https://git.invalid/client/one.git", "https://git.invalid/other/two.git"
#: Whether it is a repository, whether it has a commit, and whether it has a remote.
KINDS = {
    "plain": (False, False, False),
    "new": (True, False, False),
    "committed": (True, True, False),
    "remote": (True, True, True),
}


@pytest.fixture
def place(tmp_path):
    return tmp_path / "工作 space"


def make(folder, kind, remote):
    is_repository, has_commit, has_remote = KINDS[kind]
    folder.mkdir()
    if is_repository:
        git(folder, "init", "-q", "-b", "main")
    if has_commit:
        commit(folder, "README.md", remote)
    if has_remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def bodies(khipu, at):
    return sorted(memory["body"] for memory in khipu("list", at=at))


def served(khipu, at):
    found = [khipu(*command, at=at) for command in (["lessons"], ["past", "walrus"])]
    return f"{Hooked(at).start()} {found}"


def as_an_older_store(root, place, *remotes):
    old = projects.planned(place.name, *remotes, locate(place).path_key)
    write(root / "projects" / old.folder / "project.toml", projects.render(old).decode())
    write(root / "projects" / old.folder / "note.md", "kept")


@pytest.mark.parametrize(
    ("first", "second"), [(a, b) for a in KINDS for b in KINDS if {a, b} != {"plain"}]
)
def test_a_stranger_at_the_path_gets_nothing(khipu, home, place, tmp_path, first, second):
    make(place, first, ONE)
    khipu("add", "Client One pays 900.", at=place)
    stumble(Transcript(home, place).say("Tune the walrus."))
    khipu("learn", "--yes")
    words = ("pays 900", "--fast", "cargo build --release", "walrus")
    assert all(word in served(khipu, place) for word in words)
    [key] = (project["key"] for project in khipu("projects"))
    moved = place.rename(tmp_path / "elsewhere")

    make(place, second, TWO)
    assert not [word for word in words if word in served(khipu, place)]
    assert f"khipu projects link {key}" in khipu.text("list", at=place)
    khipu("add", "Its own.", at=place)
    assert bodies(khipu, place) == ["Its own."] and len(khipu("projects")) == 2
    assert "pays" not in served(khipu, new_repository(tmp_path / "clone", TWO))

    khipu("projects", "link", key, at=moved)
    assert all(word in served(khipu, moved) for word in words)
    assert bodies(khipu, place) == ["Its own."] and "walrus" not in served(khipu, place)


@pytest.mark.parametrize("first", ["plain", "committed"])
def test_nor_the_commands_and_sessions_of_one_that_had_no_memories(khipu, home, place, first):
    make(place, first, ONE)
    for _ in range(2):
        Transcript(home, place).say("Tune the walrus.").ran("make test", "3 passed")
    assert "make test" in khipu.text("learn", "--yes") and khipu("projects") == []
    if os.name == "nt":  # Wine, unlike NTFS, gives a new folder the number of a deleted one
        place.rename(place.with_name("away"))
    else:
        delete_folder(place)
    told = served(khipu, make(place, "committed", TWO))
    assert "walrus" not in told and "make test" not in told


@pytest.mark.parametrize("second", ["committed", "remote", None])
@pytest.mark.parametrize("first", ["committed", "remote"])
def test_a_session_learned_late_goes_to_the_project_that_had_the_path(
    khipu, home, place, tmp_path, first, second
):
    khipu("add", "text", at=make(place, first, ONE))
    stumble(Transcript(home, place).say("Tune the walrus."))
    [key] = (project["key"] for project in khipu("projects"))
    moved = place.rename(tmp_path / "elsewhere")
    time.sleep(0.02)  # a file's time is coarser than the clock
    if second:
        Transcript(home, make(place, second, TWO)).say("Feed the narwhal.")
    khipu("learn", "--yes")
    khipu("projects", "link", key, at=moved)
    assert "walrus" in served(khipu, moved) and "--fast" in served(khipu, moved)
    assert khipu("past", "narwhal", at=moved) == []
    if second:
        assert "walrus" not in served(khipu, place) and "--fast" not in served(khipu, place)
        assert len(khipu("past", "narwhal", at=place)) == 1


@pytest.mark.parametrize("seen_at_each_step", [True, False])
def test_a_folder_keeps_everything_as_it_grows(khipu, home, place, seen_at_each_step):
    khipu("add", "kept", at=make(place, "plain", ONE))
    Transcript(home, place).say("Tune the walrus.")
    khipu("learn", "--yes")
    steps = [
        ("init", "-q"),
        ("commit", "-q", "--allow-empty", "-m", "First"),
        ("commit", "-q", "--allow-empty", "--amend", "-m", "Rewritten"),
        ("reflog", "expire", "--expire=now", "--all"),
        ("gc", "-q", "--prune=now"),
        ("remote", "add", "origin", ONE),
    ]
    for step in steps:
        git(place, *step)
        if seen_at_each_step or step is steps[-1]:
            assert bodies(khipu, place) == ["kept"] and khipu("past", "walrus", at=place)
    git(place, "remote", "remove", "origin")
    assert bodies(khipu, place) == ["kept"] and len(khipu("projects")) == 1


@pytest.mark.parametrize("packed", [False, True])
def test_a_copy_at_the_path_is_known_by_its_first_commit_without_git(
    khipu, place, tmp_path, monkeypatch, packed
):
    khipu("add", "kept", at=make(place, "new", ONE))
    commit(place, "a")
    assert bodies(khipu, place) == ["kept"]
    commit(place, "b")
    if packed:
        git(place, "gc", "-q")
    git(tmp_path, "clone", "-q", place.rename(tmp_path / "backup"), place)
    git(place, "remote", "remove", "origin")
    monkeypatch.setenv("PATH", "")
    assert bodies(khipu, place) == ["kept"]


@pytest.fixture
def starter(tmp_path):
    return make(tmp_path / "starter", "committed", ONE)


def clone(source, folder, *, keeps_remote=True):
    git(source, "clone", "-q", source, folder)
    if not keeps_remote:
        git(folder, "remote", "remove", "origin")
    return folder


def work_for_a_client(khipu, home, place):
    """Returns words that only this project may be served."""
    khipu("add", "Client One pays 900.", at=place)
    stumble(Transcript(home, place).say("Tune the walrus."))
    khipu("learn", "--yes")
    return ["pays 900", "--fast", "walrus"]


@pytest.mark.parametrize("next_keeps_remote", [True, False])
@pytest.mark.parametrize("is_at_same_path", [True, False])
@pytest.mark.parametrize("was_seen_with_remote", [True, False])
def test_work_begun_from_a_template_does_not_reach_its_next_clone(
    khipu, home, starter, place, tmp_path, was_seen_with_remote, is_at_same_path, next_keeps_remote
):
    clone(starter, place)
    if was_seen_with_remote:
        khipu("add", "The template needs Node 22.", at=place)
    git(place, "remote", "remove", "origin")
    words = work_for_a_client(khipu, home, place)
    for step in (("status",), ("reflog", "expire", "--expire=now", "--all"), ("status",)):
        git(place, *step)
        assert all(word in served(khipu, place) for word in words)
        assert bodies(khipu, place) == ["Client One pays 900."]
    if is_at_same_path:
        place.rename(tmp_path / "elsewhere")
    fresh = clone(
        starter, place if is_at_same_path else tmp_path / "next", keeps_remote=next_keeps_remote
    )
    assert not [word for word in words if word in served(khipu, fresh)]
    assert len(bodies(khipu, fresh)) == (was_seen_with_remote and next_keeps_remote)


def test_work_begun_from_a_template_follows_it_to_its_own_remote(
    khipu, home, starter, place, tmp_path
):
    khipu("add", "The template needs Node 22.", at=clone(starter, place))
    git(place, "remote", "remove", "origin")
    words = work_for_a_client(khipu, home, place)
    git(place, "remote", "add", "origin", TWO)
    for folder in (place, new_repository(tmp_path / "second checkout", TWO)):
        assert all(word in served(khipu, folder) for word in words)
    told = served(khipu, clone(starter, tmp_path / "next"))
    assert "Node 22" in told and not [word for word in words if word in told]


@pytest.mark.parametrize("is_linked", [True, False])
def test_a_clone_that_lost_its_remote_returns_by_a_link_or_that_remote(
    khipu, starter, place, is_linked
):
    khipu("add", "before", at=clone(starter, place))
    [key] = (project["key"] for project in khipu("projects"))
    git(place, "remote", "remove", "origin")
    assert f"khipu projects link {key}" in Hooked(place).start()
    khipu("add", "meanwhile", at=place)
    if is_linked:
        khipu("projects", "link", key, at=place)
    else:
        git(place, "remote", "add", "origin", starter)
    assert bodies(khipu, place) == ["before", "meanwhile"]


def test_a_clone_of_a_project_that_is_off_stays_off_without_its_remote(
    khipu, starter, place, tmp_path
):
    khipu("add", "Client One pays 900.", at=clone(starter, place))
    khipu.text("off", at=clone(starter, tmp_path / "other"))
    git(place, "remote", "remove", "origin")
    assert "is off" in khipu.run("--agent", "add", "More.", at=place).err


def test_two_images_with_one_time_on_every_file_are_strangers(khipu, place, tmp_path):
    for remote in (ONE, TWO):
        os.utime(make(place, "committed", remote) / ".git/description", (1, 1))
        khipu("add", remote, at=place)
        assert bodies(khipu, place) == [remote]
        place.rename(tmp_path / remote[-7:])


def test_fresh_clones_do_not_make_the_projects_file_grow(khipu, root, place):
    khipu("add", "kept", at=make(place, "remote", ONE))
    [file] = root.glob("projects/*/project.toml")
    before = file.read_bytes()
    delete_folder(place)
    assert bodies(khipu, make(place, "remote", ONE)) == ["kept"] and file.read_bytes() == before


@pytest.mark.parametrize("remote", [None, "remote:git.invalid/client/one"])
def test_an_older_store_takes_what_lies_there_at_the_upgrade(khipu, root, place, remote):
    make(place, "remote" if remote else "committed", ONE)
    as_an_older_store(root, place, *filter(None, [remote]))
    for _ in range(2):
        upgrade(root)
    shutil.move(place, away := place.with_name("away"))
    assert bodies(khipu, make(place, "committed", TWO)) == []
    delete_folder(place)
    assert bodies(khipu, away.rename(place)) == ["kept"]


def test_an_older_project_waits_for_a_disk_that_is_away(khipu, root, home, place, tmp_path):
    as_an_older_store(root, make(place, "committed", ONE))
    Transcript(home, place).say("Tune the walrus.")
    away = place.rename(tmp_path / "away")
    khipu("learn", "--yes")
    assert bodies(khipu, away.rename(place)) == ["kept"] and khipu("past", "walrus", at=place)


def test_an_older_store_is_not_given_to_an_evident_stranger(khipu, root, project, place, tmp_path):
    as_an_older_store(root, make(place, "committed", TWO), "remote:git.invalid/client/one")
    as_an_older_store(root, clone := tmp_path / "clone")
    git(tmp_path, "clone", "-q", project, clone)
    for folder in (place, clone):
        assert bodies(khipu, folder) == [] and "projects link" in khipu.text("list", at=folder)


def test_a_deleted_worktree_joins_by_gits_record_or_the_persons_word(khipu, project, home):
    trees = home / "trees"
    for name in ("kept", "recorded"):
        git(project, "worktree", "add", "-q", trees / name)
    delete_folder(trees / "recorded")
    Transcript(home, trees / "recorded").say("Tune the walrus.")
    Transcript(home, trees / "unknown").say("Feed the narwhal.")
    assert "khipu projects link" in khipu.text("learn", "--yes")
    assert khipu("past", "walrus") and not khipu("past", "narwhal")
    khipu("projects", "link", trees / "unknown")
    assert khipu("past", "narwhal") and [p["name"] for p in khipu("projects")] == ["api"]


@pytest.mark.parametrize("name", ["aaa", "zzz"])
def test_link_names_both_first_and_the_live_name_stays(khipu, tmp_path, monkeypatch, name):
    old = new_repository(tmp_path / name)
    for text in ("one", "two"):
        khipu("add", text, at=old)
    delete_folder(old)
    khipu("add", "live")
    live, stranded = khipu("projects")
    monkeypatch.setattr(commands, "has_terminal", lambda: True)
    refused = khipu.run("projects", "link", name, stdin=b"n\n")
    assert f"{name} (memories: 2, lessons: 0) goes into api (memories: 1," in refused.err
    assert khipu("projects") == [live, stranded]

    assert "api (memories: 3," in khipu.text("projects", "link", name, stdin=b"y\n")
    khipu("add", "later")
    assert [(p["key"], p["name"], p["memories"]) for p in khipu("projects")] == [
        (live["key"], "api", 4)
    ]
    assert all(live["key"] in memory["path"] for memory in khipu("list"))
