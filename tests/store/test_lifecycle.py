from pathlib import Path

from tests.support.disk import files_holding


def test_rollback_changes_one_memory_and_loses_no_version(khipu):
    for title, bodies in {
        "redis": ("one", "two"),
        "redis-password-policy": ("short", "long"),
    }.items():
        for body in bodies:
            khipu("add", body, "--title", title)
    assert khipu("rollback", "redis")["body"] == "one"
    assert khipu("rollback", "redis")["body"] == "two"
    assert [v["body"] for v in khipu("history", "redis")] == ["one", "two", "one", "two"]
    assert khipu("rollback", "redis", "--to", 1)["body"] == "one"
    assert khipu("show", "redis-password-policy")["body"] == "long"
    assert "versions 1 to 5" in khipu.fails("rollback", "redis", "--to", 0)


def test_archive_hides_and_restore_or_a_write_brings_back(khipu):
    memory = khipu("add", "zebra", "--title", "T")
    assert "no earlier version" in khipu.fails("rollback", "T")
    for undo in (["restore", "T"], ["rollback", "T"], ["add", "zebra", "--title", "T"]):
        assert khipu("archive", memory["id"])["status"] == "archived"
        assert khipu("list") == khipu("search", "zebra") == []
        assert len(khipu("list", "--status", "archived")) == 1
        assert khipu(*undo)["id"] == khipu("list")[0]["id"] == memory["id"]


def test_a_file_deleted_by_hand_can_be_restored_into_its_scope(khipu, tmp_path):
    memory = khipu("add", "precious")
    Path(memory["path"]).unlink()
    assert khipu("list") == []
    assert khipu("restore", memory["id"], at=tmp_path) == memory


def test_purge_leaves_the_word_in_no_file(khipu, talk, root):
    talk.say("Remember that the vault is called quetzalcoatl.")
    talk.shell("ls # the vault is called quetzalcoatl")
    saved = talk.write(
        "quetzalcoatl vault", "The vault is called quetzalcoatl.", "the user said so"
    )
    other = khipu("add", "Another vault.")
    khipu("edit", saved["id"], "--body", "The vault quetzalcoatl moved.")
    talk.call("read", name=saved["id"])
    talk.anew().say("Where is the vault?")
    assert len(files_holding(root, "quetzalcoatl")) >= 5
    assert "--yes" in khipu.fails("purge", saved["id"])
    assert "Only a person" in khipu.fails("--agent", "purge", saved["id"], "--yes")
    khipu("purge", saved["id"], "--yes")
    assert files_holding(root, "quetzalcoatl") == []
    assert [memory["id"] for memory in khipu("search", "vault")] == [other["id"]]
    khipu.fails("restore", saved["id"])


def test_rollback_undoes_a_promotion(khipu):
    khipu("add", "Use Parquet.", "--title", "Format")
    assert khipu("promote", "Format")["scope"] == "global"
    assert khipu("rollback", "Format")["scope"] == "project"


def test_a_deleted_file_is_restored_by_its_title(khipu, store):
    store.add("Read in chunks.", "Pandas memory").path.unlink()
    assert khipu("restore", "pandas memory")["body"] == "Read in chunks."


def test_a_purge_clears_what_a_killed_writer_left(khipu, store):
    memory = store.add("zebrafish")
    leftover = memory.path.with_name(".0123.khipu-tmp")
    leftover.write_text("zebrafish")
    khipu("purge", memory.id, "--yes")
    assert not leftover.exists()


def test_any_unique_start_of_an_id_names_its_memory(store):
    memory = store.add("Staging is on port 8443.")
    assert [store.get(memory.id[:length]).id for length in (1, 3, 6)] == [memory.id] * 3
