"""Notes and folders of notes that are symbolic links."""

import errno
import os
import shutil
from pathlib import Path

import pytest

from tests.support.disk import write

pytestmark = pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")


@pytest.fixture
def folder(khipu):
    """The project's, with one note."""
    return Path(khipu("add", "Plain.")["path"]).parent


def bodies(khipu):
    return sorted(memory["body"] for memory in khipu("list"))


def test_a_purge_names_the_file_that_a_link_led_to(khipu, folder, tmp_path):
    (folder / "style.md").symlink_to(outside := write(tmp_path / "style.md", "Use tabs."))
    assert f"{outside} still holds the text" in khipu.text("purge", "style", "--yes")
    assert bodies(khipu) == ["Plain."] and outside.read_text() == "Use tabs."


def test_a_relative_link_still_leads_to_its_file_after_a_move(khipu, folder, root):
    outside = write(root.parent / "style.md", "Use tabs.")
    (folder / "style.md").symlink_to("../../../style.md")
    promoted = khipu("promote", "style")
    assert (promoted["scope"], Path(promoted["path"]).resolve()) == ("global", outside)
    assert bodies(khipu) == ["Plain.", "Use tabs."]


def test_a_note_moves_out_of_a_folder_on_another_disk(khipu, folder, monkeypatch):
    replace = os.replace

    def within_one_folder(source, target):
        if Path(source).parent != Path(target).parent:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        replace(source, target)

    monkeypatch.setattr(os, "replace", within_one_folder)
    khipu("promote", khipu("list")[0]["id"])
    assert [(m["body"], m["scope"]) for m in khipu("list")] == [("Plain.", "global")]


def test_linked_folders_are_read_and_each_only_once(khipu, folder, root, tmp_path):
    folder.symlink_to(folder.rename(tmp_path / "away"))
    shutil.rmtree(root / ".local")
    team = write(tmp_path / "team" / "a.md", "Shared.").parent
    (root / "global").mkdir()
    for name, target in {"team": team, "twice": team, "up": tmp_path, "self": "self"}.items():
        (root / "global" / name).symlink_to(target)
    (team / "again").symlink_to(".")
    assert bodies(khipu) == ["Plain.", "Shared."]


def test_doctor_names_a_broken_link_and_a_name_that_is_not_unicode(khipu, folder):
    (folder / "style.md").symlink_to("nowhere.md")
    assert "style.md links to nowhere.md, which is not there" in khipu.text("doctor")
    try:
        write(folder / os.fsdecode("周报.md".encode("gbk")[1:]), "text")
    except OSError:
        pytest.skip("this disk takes only Unicode names")
    assert "is not UTF-8, so the note is not read" in khipu.text("doctor")
