import time
from pathlib import Path

import pytest

from khipu.operations.workspace import Workspace
from khipu.sync import background, exchange
from tests.support.disk import delete_folder, files_holding, snapshot, write
from tests.support.repositories import commit, git
from tests.support.talk import Talk
from tests.sync.devices import bodies, settle


def test_two_stores_that_hold_memories_join_and_nothing_local_travels(khipu, remote, tmp_path):
    one, other = (["--store", tmp_path / name] for name in "ab")
    for store, text in ((one, "rsync"), (other, "helm")):
        khipu(*store, "add", f"Deploy with {text}", "--title", "Deploy")
    khipu(*one, "sync", remote)
    before = snapshot(tmp_path / "b"), git(remote, "rev-parse", "main")
    plan = khipu(*other, "sync", remote, "--dry-run")
    assert (len(plan["sent"]), len(plan["received"])) == (1, 1)
    assert (snapshot(tmp_path / "b"), git(remote, "rev-parse", "main")) == before
    khipu(*other, "sync", remote)
    khipu(*one, "sync")
    assert sorted(m["body"] for m in khipu(*one, "list")) == [
        "Deploy with helm",
        "Deploy with rsync",
    ]
    assert khipu.text(*one, "export") == khipu.text(*other, "export")
    assert not any(
        name in git(remote, "ls-tree", "-r", "main") for name in (".local", "khipu.toml")
    )


def test_a_hand_edit_travels_with_its_version(devices):
    laptop, desktop = devices
    memory = laptop("add", "first", "--title", "T")
    file = Path(memory["path"])
    for old, new in (("first", "second"), ("second", "third")):
        write(file, file.read_text().replace(old, new))
        laptop("sync")
        desktop("sync")
    assert snapshot(laptop.root) == snapshot(desktop.root)
    assert len(list((desktop.root / ".history" / memory["id"]).iterdir())) == 3


def test_edits_merge_by_field_and_by_line_even_across_a_move(devices):
    laptop, desktop = devices
    name = laptop("add", "one\n\ntwo\n\nthree", "--title", "T", "--tag", "old")["id"]
    settle(laptop, desktop)
    laptop("edit", name, "--body", "ONE\n\ntwo\n\nthree", "--tag", "old", "--tag", "a")
    laptop("promote", name)
    file = Path(
        desktop(
            "edit", name, "--body", "one\n\ntwo\n\nTHREE", "--tag", "b", "--importance", "high"
        )["path"]
    )
    write(file, file.read_text().replace("kind:", "owner: me\nkind:"))
    settle(desktop, laptop)
    (merged,) = desktop("list")
    assert (merged["body"], merged["tags"], merged["importance"], merged["scope"]) == (
        "ONE\n\ntwo\n\nTHREE",
        ["a", "b"],
        "high",
        "global",
    )
    assert "owner: me" in Path(merged["path"]).read_text()


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_true_conflict_keeps_both_texts_for_review(devices, by_hand):
    laptop, desktop = devices
    write(laptop.root / "global" / "deploy.md", "with make") if by_hand else laptop(
        "add", "with make", "--title", "deploy"
    )
    settle(laptop, desktop)
    for device, text in ((laptop, "with rsync"), (desktop, "with helm")):
        write(device.root / "global" / "deploy.md", text) if by_hand else device(
            "edit", "deploy", "--body", text
        )
    settle(laptop, desktop)
    assert bodies(laptop) == ["with helm", "with rsync"]
    assert [item["review"] for item in laptop("review")] == ["conflict"]


def test_the_last_sync_names_a_conflict_only_until_it_is_settled(devices):
    laptop, desktop = devices
    laptop("add", "with make", "--title", "deploy")
    settle(laptop, desktop)
    laptop("edit", "deploy", "--body", "with rsync")
    desktop("edit", "deploy", "--body", "with helm")
    laptop("sync")
    ((_, copy),) = desktop("sync")["conflicts"]
    with Workspace(desktop.root) as workspace:
        assert len(exchange.last(workspace)["conflicts"]) == 1
        desktop("archive", copy)
        assert exchange.last(workspace)["conflicts"] == []


def test_archives_deletions_and_purges_travel(devices, khipu):
    laptop, desktop = devices
    archived, deleted, purged = (laptop("add", text) for text in ("old", "deleted", "quetzalcoatl"))
    settle(laptop, desktop)
    laptop("archive", archived["id"])
    Path(deleted["path"]).unlink()
    assert "other devices" in laptop("purge", purged["id"], "--yes", how=khipu.text)
    desktop("edit", purged["id"], "--body", "quetzalcoatl, edited")
    settle(laptop, desktop)
    assert [(m["body"], m["status"]) for m in desktop("list", "--status", "any")] == [
        ("old", "archived")
    ]
    assert (
        files_holding(desktop.root, "quetzalcoatl")
        == files_holding(laptop.root, "quetzalcoatl")
        == []
    )
    assert desktop("restore", deleted["id"])["body"] == "deleted"


def test_a_secret_stops_the_push_and_never_enters_git(devices, khipu, remote):
    laptop, _ = devices
    note = write(laptop.root / "global" / "db.md", "postgres://app:FAKEpw123@db.invalid/x")
    assert "db.md: it holds a secret" in laptop("sync", how=khipu.fails)
    write(note, "in the vault")
    laptop("sync")
    assert "FAKEpw123" not in git(remote, "log", "-p", "--all")


def test_failures_leave_a_working_store_and_the_next_sync_completes(devices, khipu, remote):
    laptop, desktop = devices
    laptop("add", "kept")
    remote.rename(away := remote.with_name("away"))
    assert "Cannot reach" in laptop("sync", how=khipu.fails)
    assert "The last sync failed" in laptop("doctor", how=khipu.text)
    away.rename(remote)
    hook = write(remote / "hooks" / "pre-receive", "#!/bin/sh\necho not today\nexit 1\n")
    hook.chmod(0o755)
    assert "not today" in laptop("sync", how=khipu.fails)
    hook.unlink()
    write(laptop.root / ".local" / "sync.git" / "index.lock", "left by a killed git")
    settle(laptop, desktop)
    desktop("edit", desktop("list")[0]["id"], "--body", "kept, and edited")
    delete_folder(laptop.root / ".local")
    settle(desktop, laptop)
    assert bodies(laptop) == ["kept, and edited"] and "failed" not in laptop(
        "doctor", how=khipu.text
    )


def test_a_mass_deletion_needs_a_yes(devices, khipu):
    laptop, desktop = devices
    for number in range(25):
        write(laptop.root / "global" / f"{number}.md", "text")
    settle(laptop, desktop)
    delete_folder(laptop.root / "global")
    assert "25 notes were deleted" in laptop("sync", how=khipu.fails)
    laptop("sync", "--yes")
    desktop("sync")
    assert bodies(desktop) == []


def test_a_remotes_other_files_stay_there_and_a_newer_format_is_refused(
    devices, khipu, remote, tmp_path
):
    laptop, _ = devices
    git(tmp_path, "clone", "-q", remote, clone := tmp_path / "clone")
    commit(clone, "README.md")
    commit(clone, "khipu.toml", "readOnly = false")
    git(clone, "push", "-q")
    laptop("add", "text")
    laptop("sync")
    git(clone, "pull", "-q")
    assert (clone / "README.md").exists() and not (laptop.root / "README.md").exists()
    assert "readOnly" not in (laptop.root / "khipu.toml").read_text()
    commit(clone, ".format", "3")
    git(clone, "push", "-q")
    assert "Upgrade" in laptop("sync", how=khipu.fails)


def test_background_sync_is_off_until_it_is_set(khipu, workspace, remote, root, monkeypatch):
    khipu("sync", remote)
    khipu("add", "zebra")
    with monkeypatch.context() as patched:
        patched.setattr(background, "detach", lambda *_: pytest.fail("it is off"))
        background.sync_if_wanted(workspace)
    write(root / "khipu.toml", (root / "khipu.toml").read_text() + "autoSync = true\n")
    background.sync_if_wanted(workspace)
    deadline = time.monotonic() + 60
    while "zebra" not in git(remote, "ls-tree", "-r", "main"):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_two_texts_saved_under_one_title_wait_for_review(devices):
    for device, owner in zip(devices, ("Li", "Wang"), strict=True):
        device("add", f"Ask {owner}.", "--title", "Owner")
    settle(*devices)
    assert all([item["review"] for item in device("review")] == ["conflict"] for device in devices)


def test_a_lesson_that_both_devices_have_learned_stays_one(devices, project):
    for device, task in zip(devices, "ab", strict=True):
        with Workspace(device.root) as workspace:
            talk = Talk(workspace, project)
            talk.ran(f"tool run {task} --fast", "error: unknown option '--fast'", 2)
            talk.ran(f"tool run {task}")
            talk.end_turn()
    learned = [device("lessons")[0]["body"] for device in devices]
    settle(*devices)
    (lesson,) = devices[0]("lessons")
    assert learned[0] != learned[1] == lesson["body"]


def test_a_lesson_keeps_its_cure_when_another_device_met_only_the_error(devices, project):
    for device, tries in zip(devices, (["tool run"], []), strict=True):
        with Workspace(device.root) as workspace:
            talk = Talk(workspace, project)
            talk.ran("tool run --fast", "error: unknown option '--fast'", 2)
            for command in tries:
                talk.ran(command)
            talk.end_turn()
    cured, uncured = (device("lessons")[0]["body"] for device in devices)
    settle(*devices)
    assert "Works" in cured and "Works" not in uncured
    assert [[lesson["body"] for lesson in device("lessons")] for device in devices] == [[cured]] * 2
