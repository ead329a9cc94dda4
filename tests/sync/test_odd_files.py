"""Links, unusual names and other encodings: each travels, or is named."""

import os

import pytest

from tests.support.disk import delete_folder, files_holding, write
from tests.support.repositories import git
from tests.sync.devices import bodies, settle

TOKEN = "ghp_" + "FAKE" + "a1B2c3D4" * 4
needs_posix = pytest.mark.skipif(os.name == "nt", reason="needs links and any file name")


@needs_posix
def test_the_text_of_a_linked_note_travels_both_ways(devices, tmp_path):
    laptop, desktop = devices
    outside = write(tmp_path / "dotfiles" / "style.md", "Use tabs.")
    (laptop.root / "global").mkdir()
    (laptop.root / "global" / "style.md").symlink_to(outside)
    settle(laptop, desktop)
    desktop("edit", "style", "--body", "Use spaces.")
    settle(desktop, laptop)
    assert "Use spaces." in outside.read_text()
    desktop("purge", "style", "--yes")
    desktop("sync")
    assert str(outside) in laptop("sync")["notes"][0]


@needs_posix
def test_a_linked_folder_syncs_and_a_broken_link_deletes_nothing(devices, khipu, tmp_path):
    laptop, desktop = devices
    write(laptop.root / "global" / "a.md", "one")
    settle(laptop, desktop)
    (laptop.root / "global").rename(away := tmp_path / "away")
    (laptop.root / "global").symlink_to(away)
    write(away / "b.md", "two")
    desktop("add", "three", "--scope", "global")
    for device in (desktop, laptop, desktop):
        device("sync")
    assert bodies(laptop) == bodies(desktop) == ["one", "three", "two"]
    away.rename(tmp_path / "unmounted")
    assert f"links to {away}, which is not there" in laptop("sync", how=khipu.fails)
    (tmp_path / "unmounted").rename(away)
    (away / "a.md").unlink()
    laptop("sync")
    desktop("sync")
    assert bodies(desktop) == ["three", "two"]


def test_names_with_any_kind_of_space_are_listed_and_synced(devices):
    laptop, desktop = devices
    names = ["build\u00a0flags", "周报\u3000模板", "10.05\u202fPM", "👩\u200d💻"]
    for name in names:
        write(laptop.root / "global" / f"{name}.md", name)
    settle(laptop, desktop)
    assert bodies(desktop) == sorted(names)


@needs_posix
def test_a_name_that_cannot_travel_is_named(devices, khipu):
    laptop, _ = devices
    write(laptop.root / "global" / "a\\b.md", "text")
    assert "Rename it" in laptop("sync")["notes"][0]
    assert "Not sent" in laptop("doctor", how=khipu.text)


@pytest.mark.parametrize(
    "data",
    [
        f"测试库 {TOKEN}".encode("gbk"),
        TOKEN.encode("utf-16-le"),
        TOKEN.encode("utf-16"),
        f"{TOKEN} {'x' * 300_000}".encode(),
    ],
    ids=["GBK", "UTF-16LE", "UTF-16", "too long"],
)
def test_a_file_that_cannot_be_read_never_reaches_git(devices, data):
    laptop, _ = devices
    file = write(laptop.root / "global" / "db.md", data)
    write(laptop.root / "global" / "other.md", "text")
    for options in (["--dry-run"], []):
        report = laptop("sync", *options)
        assert report["sent"] == ["global/other.md"] and str(file) in report["notes"][0]
    blob = git(laptop.root, "hash-object", file).strip()
    held = git(
        laptop.root / ".local" / "sync.git", "cat-file", "--batch-all-objects", "--batch-check"
    )
    assert blob not in held and files_holding(laptop.root / ".history", TOKEN) == []


def test_a_secret_that_was_appended_in_utf16_stops_the_push(devices, khipu):
    laptop, _ = devices
    write(laptop.root / "global" / "db.md", b"---\ntitle: DB\n---\n" + TOKEN.encode("utf-16-le"))
    assert "db.md: it holds a secret" in laptop("sync", how=khipu.fails)


def test_a_note_that_is_saved_in_another_encoding_is_not_taken_for_deleted(devices):
    laptop, desktop = devices
    file = write(laptop.root / "global" / "db.md", "测试库")
    settle(laptop, desktop)
    write(file, "测试库在三楼".encode("gbk"))
    laptop("sync")
    desktop("sync")
    assert bodies(desktop) == ["测试库"]
    desktop("edit", "db", "--body", "测试库在二楼")
    for device in (desktop, laptop, desktop):
        device("sync")
    assert bodies(laptop) == bodies(desktop) == ["测试库在二楼"]
    assert file.read_bytes().decode("gbk") == "测试库在三楼"


def test_an_unreadable_file_that_the_remote_has_stays_there(devices, clone, remote):
    laptop, _ = devices
    write((working := clone()) / "global" / "old.md", "旧".encode("gbk"))
    git(working, "add", ".")
    git(working, "commit", "-qm", "By hand")
    git(working, "push", "-q")
    laptop("sync")
    delete_folder(laptop.root / ".local")
    laptop("sync")
    assert "global/old.md" in git(remote, "ls-tree", "-r", "main")


@pytest.mark.parametrize(
    ("data", "arrives"),
    [(b"Be brief.", True), ("简短".encode("gbk"), False), (b"x" * 20_000, False)],
    ids=["text", "GBK", "too long"],
)
def test_a_policy_arrives_or_is_set_aside(device, clone, data, arrives):
    laptop = device("laptop")
    write((working := clone()) / "policy.md", data)
    git(working, "commit", "-qam", "By hand")
    git(working, "push", "-q")
    assert bool(laptop("sync")["notes"]) != arrives
    assert (laptop.root / ("policy.md" if arrives else "policy.other.md")).read_bytes() == data
