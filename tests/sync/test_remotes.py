"""Remotes that other programs have changed, and the user's own git settings."""

import pytest

from tests.support.disk import delete_folder, write
from tests.support.repositories import commit, git
from tests.sync.devices import bodies, settle

TEXTS = ["a", "b", "c", "d"]


@pytest.fixture
def laptop(devices):
    for text in TEXTS:
        write(devices[0].root / "global" / f"{text}.md", text)
    devices[0]("sync")
    return devices[0]


def push(clone, *command):
    git(clone, *command)
    git(clone, "commit", "-qm", "By hand")
    git(clone, "push", "-q")


@pytest.mark.parametrize("what", [".", "global"])
def test_an_emptied_remote_deletes_nothing_without_a_yes(laptop, khipu, clone, what):
    push(clone(), "rm", "-rq", what)
    assert "deleted 4 of your notes" in laptop("sync", how=khipu.fails)
    assert bodies(laptop) == TEXTS
    laptop("sync", "--yes")
    assert bodies(laptop) == []
    assert laptop("restore", "a")["body"] == "a"


def test_the_remedy_for_an_emptied_remote_fills_it_again(laptop, devices, khipu, clone):
    (desktop := devices[1])("sync")
    write(desktop.root / "global" / "d.md", "d, edited")
    desktop("sync")
    push(clone(), "rm", "-rq", ".")
    folder = laptop.root / ".local" / "sync.git"
    assert f"delete {folder}" in laptop("sync", how=khipu.fails)
    delete_folder(folder)
    settle(laptop, desktop)
    assert bodies(laptop) == ["a", "b", "c", "d, edited"]


def test_moving_files_in_a_clone_or_deleting_one_needs_no_yes(laptop, clone):
    (working := clone()).joinpath("global", "old").mkdir()
    push(working, "mv", "global/a.md", "global/b.md", "global/old")
    push(working, "rm", "-q", "global/c.md")
    laptop("sync")
    assert bodies(laptop) == ["a", "b", "d"]


@pytest.mark.parametrize("how", ["orphan", "branch deleted"])
def test_history_that_the_remote_has_dropped_does_not_return(devices, remote, clone, how):
    laptop, desktop = devices
    laptop("add", "The vendor's discount code is PLUM.", "--title", "Code")
    laptop("add", "kept")
    commit(working := clone(), "README.md", "PLUM")
    git(working, "push", "-q")
    settle(laptop, desktop)
    laptop("purge", "Code", "--yes")
    laptop("sync")
    if how == "orphan":
        git(working, "pull", "-q")
        git(working, "checkout", "-q", "--orphan", "x")
        git(working, "rm", "-qf", "README.md")
        git(working, "commit", "-qm", "Anew")
        git(working, "push", "-qf", "origin", "x:main")
    else:
        git(remote, "update-ref", "-d", "refs/heads/main")
    desktop("add", "unsent")
    settle(laptop, desktop)
    assert "PLUM" not in git(remote, "log", "-p", "main")
    assert bodies(laptop) == ["kept", "unsent"]


def test_a_text_that_was_purged_after_a_failed_push_never_reaches_the_remote(
    devices, khipu, remote
):
    laptop, _ = devices
    laptop("add", "The code is PLUM.", "--title", "Code")
    (hook := write(remote / "hooks" / "pre-receive", "#!/bin/sh\nexit 1\n")).chmod(0o755)
    laptop("sync", how=khipu.fails)
    hook.unlink()
    laptop("purge", "Code", "--yes")
    laptop("sync")
    assert "PLUM" not in git(remote, "log", "-p", "main")


def test_git_settings_that_are_meant_for_code_do_not_count(devices, home):
    laptop, desktop = devices
    for name in ("pre-push", "reference-transaction", "post-index-change", "pre-receive"):
        write(home / "hooks" / name, f"#!/bin/sh\ntouch '{home}/ran'\nexit 1\n").chmod(0o755)
    settings = {
        "core.hooksPath": home / "hooks",
        "core.ignoreStat": "true",
        "push.gpgSign": "true",
        "push.pushOption": "ci.skip",
        "commit.gpgSign": "true",
    }
    for key, value in settings.items():
        git(home, "config", "--global", key, value)
    # From git 2.54 on, a hook can also be a setting.
    git(home, "config", "--global", "hook.my lint.command", f"'{home}/hooks/pre-push'")
    for event in ("pre-push", "reference-transaction", "pre-receive"):
        git(home, "config", "--global", "--add", "hook.my lint.event", event)
    delete_folder(laptop.root / ".local")
    for text in ("first", "second"):
        write(laptop.root / "global" / "a.md", text)
        laptop("sync")
    desktop("sync")
    assert bodies(desktop) == ["second"] and not (home / "ran").exists()


def test_a_device_that_refills_the_remote_undoes_no_purge(laptop, devices, clone):
    (desktop := devices[1])("sync")
    desktop("purge", "a", "--yes")
    desktop("sync")
    push(clone(), "rm", "-rq", ".")
    delete_folder(laptop.root / ".local")
    write(laptop.root / "global" / "a.md", "a, edited")
    settle(laptop, desktop)
    assert bodies(laptop) == ["b", "c", "d"]


@pytest.mark.parametrize(("ours", "theirs"), [("sha1", "sha256"), ("sha256", "sha1")])
def test_the_remotes_hash_counts_and_not_gits_default(khipu, tmp_path, monkeypatch, ours, theirs):
    git(tmp_path, "init", "-q", "--bare", f"--object-format={theirs}", "other.git")
    monkeypatch.setenv("GIT_DEFAULT_HASH", ours)
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    for device, received in (("a", []), ("b", ["global/a.md"])):
        write(tmp_path / device / "global" / f"{device}.md", device)
        report = khipu("--store", tmp_path / device, "sync", tmp_path / "other.git")
        assert (report["sent"], report["received"]) == ([f"global/{device}.md"], received)


def test_a_lock_that_a_killed_git_left_goes_whatever_the_users_format(laptop, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")  # from git 2.45 on
    delete_folder(laptop.root / ".local")
    laptop("sync")
    lock = write(laptop.root / ".local" / "sync.git" / "reftable" / "tables.list.lock", "")
    write(laptop.root / "global" / "e.md", "e")
    assert laptop("sync")["sent"] == ["global/e.md"] and not lock.exists()
