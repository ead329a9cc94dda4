"""What a purge takes along, and what it leaves."""

import shutil
from pathlib import Path

from tests.support.disk import files_holding, write


def propose(khipu, text):
    khipu("--agent", "add", text, "--title", "Door")
    return khipu("list", "--status", "pending")[0]["id"]


def test_an_accepted_replacement_goes_with_its_memory(khipu, root):
    khipu("add", "The door code is PLUM.", "--title", "Door")
    khipu("accept", propose(khipu, "The door code is QUINCE."))
    assert khipu("show", "Door")["body"] == "The door code is QUINCE."
    khipu("purge", "Door", "--yes")
    assert [files_holding(root, word) for word in ("PLUM", "QUINCE", "quince")] == [[], [], []]


def test_a_replacement_that_still_waits_is_named(khipu):
    door = khipu("add", "The door code is PLUM.", "--title", "Door")
    candidate = propose(khipu, "The door code is QUINCE.")
    assert f"{candidate} was to replace it" in khipu.text("purge", door["id"], "--yes")
    assert khipu("show", candidate)["status"] == "pending"


def test_a_copy_with_the_same_text_stays_and_is_named(khipu):
    memory = khipu("add", "The door code is PLUM.", "--title", "Door")
    copy = shutil.copy(memory["path"], Path(memory["path"]).with_name("a.md"))
    assert str(copy) in khipu.text("purge", memory["id"], "--yes")
    (left,) = khipu("list")
    assert left["path"] == str(copy) and left["id"] != memory["id"]


def test_a_new_note_at_the_old_path_of_a_moved_one_is_purged_alone(khipu):
    folder = Path(khipu("add", "Plain.")["path"]).parent
    write(folder / "notes.md", "Moved.")
    moved = khipu("promote", "notes")
    write(folder / "notes.md", "New.")
    (new,) = (memory for memory in khipu("list") if memory["body"] == "New.")
    khipu("purge", new["id"], "--yes")
    assert khipu("show", moved["id"])["body"] == "Moved."
    assert sorted(memory["body"] for memory in khipu("list")) == ["Moved.", "Plain."]


def test_a_copy_at_the_old_path_of_a_moved_note_outlives_that_note(khipu):
    plain = Path(khipu("add", "Plain.", "--title", "Plain")["path"])
    file = write(plain.with_name("notes.md"), "Moved.")
    moved = khipu("promote", "notes")
    write(file, plain.read_text().replace("Plain", "Copied"))
    khipu("purge", moved["id"], "--yes")
    assert sorted(memory["body"] for memory in khipu("list")) == ["Copied.", "Plain."]
