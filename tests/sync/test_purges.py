"""A purge reaches that very memory on every device, and no other that has its id."""

from pathlib import Path

import pytest

from tests.support.disk import delete_folder, files_holding, write
from tests.sync.devices import bodies, settle


def test_a_new_note_under_a_purged_name_stays(devices):
    laptop, desktop = devices
    write(laptop.root / "global" / "notes.md", "Call quetzalcoatl.")
    settle(laptop, desktop)
    laptop("purge", "notes", "--yes")
    settle(laptop, desktop)
    write(laptop.root / "global" / "notes.md", "Lint with flake8.")
    laptop("edit", "notes", "--body", "Lint with ruff.")
    settle(laptop, desktop)
    for device in devices:
        assert bodies(device) == ["Lint with ruff."]
        assert device("history", "notes")[0]["body"] == "Lint with flake8."
        assert files_holding(device.root, "quetzalcoatl") == []


def test_a_name_that_is_reused_before_the_purge_has_travelled(devices):
    laptop, desktop = devices
    write(laptop.root / "global" / "notes.md", "Call quetzalcoatl.")
    settle(laptop, desktop)
    laptop("purge", "notes", "--yes")
    write(laptop.root / "global" / "notes.md", "Lint with ruff.")
    write(desktop.root / "global" / "notes.md", "Call quetzalcoatl twice.")
    settle(desktop, laptop)
    assert bodies(laptop) == ["Lint with ruff."]
    assert files_holding(desktop.root, "quetzalcoatl") == []


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("edited", [False, True])
def test_another_devices_note_of_that_name_stays(devices, first, edited):
    laptop, desktop = devices
    for device, text in ((laptop, "Try quetzalcoatl."), (desktop, "Renew the TLS cert.")):
        write(device.root / "global" / "scratch.md", text)
        if edited:
            device("edit", "scratch", "--tag", "todo")
    laptop("purge", "scratch", "--yes")
    settle(devices[first], devices[1 - first])
    assert bodies(laptop) == ["Renew the TLS cert."]
    assert files_holding(desktop.root, "quetzalcoatl") == []


def test_two_notes_that_met_under_one_name_are_purged_apart(devices):
    laptop, desktop = devices
    write(laptop.root / "global" / "scratch.md", "Try quetzalcoatl.")
    laptop("sync")
    write(desktop.root / "global" / "scratch.md", "Renew the TLS cert.")
    desktop("sync")
    assert [item["review"] for item in desktop("review")] == ["conflict"]
    laptop("purge", "scratch", "--yes")
    settle(laptop, desktop)
    assert bodies(laptop) == ["Renew the TLS cert."]
    assert files_holding(desktop.root, "quetzalcoatl") == []


@pytest.mark.parametrize(("name", "copier"), [("minio", 0), ("minio-port", 0), ("minio", 1)])
def test_a_copied_file_outlives_its_original(devices, name, copier):
    laptop, desktop = devices
    redis = laptop("add", "Redis runs on quetzalcoatl.", "--title", "Redis", "--scope", "global")
    settle(laptop, desktop)
    text = Path(redis["path"]).read_text().replace("Redis", "Minio").replace("quetzalcoatl", "9000")
    write(devices[copier].root / "global" / f"{name}.md", text)
    assert devices[copier]("show", "Redis")["id"] == redis["id"]
    laptop("purge", "Redis", "--yes")
    settle(laptop, desktop)
    for device in devices:
        assert bodies(device) == ["Minio runs on 9000."]
        assert files_holding(device.root, "quetzalcoatl") == []


def test_a_purge_finds_its_memory_without_the_sync_repository(devices):
    laptop, desktop = devices
    write(laptop.root / "global" / "notes.md", "Call quetzalcoatl.")
    settle(laptop, desktop)
    laptop("purge", "notes", "--yes")
    for device in devices:
        delete_folder(device.root / ".local")
    settle(desktop, laptop)
    assert files_holding(desktop.root, "quetzalcoatl") == []


def test_a_purge_finds_an_imported_copy_and_the_history_of_a_deleted_one(devices, khipu, tmp_path):
    laptop, desktop = devices
    record = '{"id": "door/code", "body": "The door code is quetzalcoatl."}'
    laptop("import", write(tmp_path / "one.jsonl", record))
    desktop("import", write(tmp_path / "all.jsonl", laptop("export", how=khipu.text)))
    Path(desktop("show", "door/code")["path"]).unlink()
    laptop("purge", "door/code", "--yes")
    settle(laptop, desktop)
    assert files_holding(desktop.root, "quetzalcoatl") == []


def test_two_copies_of_one_note_under_one_name_are_two_memories(devices, khipu, tmp_path):
    laptop, desktop = devices
    redis = laptop("add", "Redis", "--title", "Redis", "--scope", "global")
    settle(laptop, desktop)
    text = Path(redis["path"]).read_text()
    for device, name in ((laptop, "Minio"), (desktop, "Kafka")):
        write(device.root / "global" / "new.md", text.replace("Redis", name))
    desktop("import", write(tmp_path / "all.jsonl", laptop("export", how=khipu.text)))
    assert bodies(desktop) == ["Kafka", "Minio", "Redis"]
    laptop("purge", "Minio", "--yes")
    settle(laptop, desktop)
    assert {"Kafka", "Redis"} <= set(bodies(laptop))


def test_a_new_note_under_the_name_of_a_deleted_one_outlives_its_purge(devices):
    laptop, desktop = devices
    file = write(laptop.root / "global" / "notes.md", "Call quetzalcoatl.")
    laptop("sync")
    file.unlink()
    laptop("sync")
    desktop("sync")
    write(desktop.root / "global" / "notes.md", "Lint with ruff.")
    laptop("purge", "notes", "--yes")
    settle(laptop, desktop)
    assert bodies(laptop) == ["Lint with ruff."]
    assert files_holding(desktop.root, "quetzalcoatl") == []
