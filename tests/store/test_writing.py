import stat
import subprocess
import sys

import pytest

import khipu
from khipu import InvalidInput, NotFound, StorageError, Store
from tests.support.disk import snapshot, write


def test_a_memory_comes_back_as_it_was_saved(store, root, project):
    saved = store.add("Run `pnpm test`.", "Test command", "sop", ["Testing", "CI"], "high")
    with Store(root, project) as other:
        memory = other.get(saved.id)
    assert memory == saved
    assert (memory.title, memory.kind, memory.tags, memory.importance) == (
        "Test command",
        "sop",
        ["Testing", "CI"],
        "high",
    )
    assert (memory.scope, memory.status, memory.trust, memory.doubted) == (
        "project",
        "active",
        "stated",
        None,
    )
    assert memory.path.name == "test-command.md"
    assert memory.path.read_text("utf-8").endswith("---\nRun `pnpm test`.\n")


def test_reading_creates_nothing_and_the_first_write_is_for_the_owner_only(store, root):
    assert (store.list(), store.search("x"), store.recall("x")) == ([], [], [])
    assert not root.exists()
    store.add("text")
    assert "format = 2" in (root / "khipu.toml").read_text()
    assert sys.platform == "win32" or stat.S_IMODE(root.stat().st_mode) == 0o700


def test_the_same_title_updates_and_keeps_the_old_text(khipu):
    first = khipu("add", "Use rsync.", "--title", "Deploy Notes", "--tag", "ops")
    assert khipu.text("add", "Use helm.", "--title", "deploy  notes").startswith("Updated")
    assert khipu.text("add", "Use helm.", "--title", "deploy notes").startswith("Unchanged")
    assert [v["body"] for v in khipu("history", first["id"])] == ["Use rsync.", "Use helm."]
    assert khipu("show", first["id"])["tags"] == ["ops"]
    assert khipu.text("add", "cmake", "--title", "C++ build").startswith("Created")
    assert khipu.text("add", "msbuild", "--title", "C# build").startswith("Created")
    assert len(khipu("list")) == 3


def test_a_derived_title_matches_nothing_but_the_same_text_changes_nothing(store):
    first = store.add("Deploy\nwith rsync")
    assert store.add("Deploy\nwith helm").id != first.id
    assert store.add("by hand", "Deploy").id != first.id
    assert store.add("Deploy\nwith rsync") == first
    assert len(store.list()) == 3


@pytest.mark.parametrize(
    "title",
    [
        "Fix: DNS",
        "no",
        "1.10",
        "2026-01-02",
        "#ops",
        "- x",
        "[a]",
        "{b}",
        "a # b",
        "null",
        "'q'",
        '"',
        "*x",
        "CON",
        "../../x",
        "部署🎉",
        "a\x7fb",
        "\\",
    ],
)
def test_any_title_and_tag_comes_back_as_that_string(store, root, title):
    memory = store.add("text", title, tags=[title])
    assert (store.get(memory.id).title, store.get(memory.id).tags) == (title, [title])
    assert memory.path.parent.parent == root / "projects"
    assert memory.path.stem.lower() != "con"


@pytest.mark.parametrize(
    "body",
    [
        "a\n\n## b\n\n---\n\n```\n---\nid: x\n---\n```",
        "---\ntitle: x\n---\nrest",
        "    indented\nnext",
        "a\u2028b\x00c\x85d",
        "x" * 200 * 1024,
    ],
    ids=["headings", "header", "indent", "separators", "200 KiB"],
)
def test_any_body_is_one_memory_unchanged(store, body):
    store.add(body)
    assert [memory.body for memory in store.list()] == [body]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"body": " \n"}, "blank"),
        ({"body": "x" * 300 * 1024}, "256 KiB"),
        ({"body": "汉" * 100 * 1024}, "256 KiB"),
        ({"body": "\ud800"}, "Unicode"),
        ({"body": 5}, "not text"),
        ({"title": "t" * 301}, "300"),
        ({"tags": [str(n) for n in range(51)]}, "50"),
        ({"kind": "note"}, "rule, fact, sop"),
        ({"importance": "top"}, "high, medium, low"),
        ({"scope": "all"}, "global, project, branch"),
    ],
)
def test_bad_input_is_refused_with_its_cause(store, root, given, message):
    with pytest.raises(InvalidInput, match=message):
        store.add(**{"body": "text"} | given)
    assert not root.exists()


def test_update_changes_only_what_is_given(store):
    memory = store.add("old", "Title", tags=["a"])
    updated = store.update(memory.id, body="new")
    assert (updated.id, updated.title, updated.tags, updated.body) == (
        memory.id,
        "Title",
        ["a"],
        "new",
    )
    assert store.update(memory.id, tags=[]).tags == []
    with pytest.raises(NotFound, match="nothing"):
        store.update("nothing", body="x")


def test_a_store_of_a_newer_format_is_refused_untouched(store, root, project):
    store.add("text")
    write(root / "khipu.toml", "format = 3\n")
    before = snapshot(root, skip="")
    with pytest.raises(StorageError, match="newer"):
        store.add("more")
    with pytest.raises(StorageError, match="Upgrade"):
        Store(root, project)
    assert snapshot(root, skip="") == before


def test_the_store_is_found_by_the_documented_order(home, tmp_path, monkeypatch):
    def store_of_a_new_memory():
        with Store(cwd=home) as store:
            return store.add("text").path.parent.parent

    assert store_of_a_new_memory() == home / ".dsh" / "khipu"
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "dsh"))
    assert store_of_a_new_memory() == tmp_path / "dsh" / "khipu"
    monkeypatch.setenv("KHIPU_HOME", str(tmp_path / "own"))
    assert store_of_a_new_memory() == tmp_path / "own"


WRITER = """
import sys, khipu
root, cwd, writer, count = sys.argv[1:]
with khipu.Store(root, cwd) as store:
    for number in range(int(count)):
        store.add(f"note {number} of writer {writer}")
"""


@pytest.mark.parametrize(("writers", "each"), [(8, 50), (4, 100)])
def test_processes_that_write_at_once_lose_nothing_nor_does_an_editor(root, project, writers, each):
    edited = write(root / "global" / "mine.md", "first")
    running = [
        subprocess.Popen([sys.executable, "-c", WRITER, root, project, str(n), str(each)])
        for n in range(writers)
    ]
    write(edited, "edited meanwhile")
    assert [process.wait() for process in running] == [0] * writers
    with khipu.Store(root, project) as store:
        bodies = sorted(memory.body for memory in store.list())
    assert bodies == sorted(
        [
            "edited meanwhile",
            *(f"note {n} of writer {w}" for n in range(each) for w in range(writers)),
        ]
    )
