import os
import shutil
import time

import pytest

from khipu import EditConflict, Store
from khipu.files import guarded
from tests.support.disk import as_windows_saves, snapshot, write

CLEAN = """---
id: abc
title: Proxy
tags: [Net, 代理]
importance: high
created: 2026-03-02
---
Use port 7897.

Always.
"""


def within_two_seconds(holds):
    """Generous: this checks that the change arrives, and the benchmark how soon."""
    deadline = time.monotonic() + 20
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    "saved",
    [
        as_windows_saves(CLEAN.encode()),
        "\n\n" + CLEAN + "\n\n",
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("Use port", "\n\ufeffUse port"),
        CLEAN.replace("title", "Title").replace("importance: high", "IMPORTANCE: High"),
        CLEAN.replace("[Net, 代理]", "Net, 代理"),
        CLEAN.replace("[Net, 代理]", "Net，代理"),
        CLEAN.replace("[Net, 代理]", "\n  - Net\n\n  - 代理"),
        CLEAN.replace("2026-03-02", "2026/3/2"),
        CLEAN.replace("2026-03-02", "2 March 2026"),
        CLEAN.replace("2026-03-02", "2026年3月2日"),
        CLEAN.replace("---\n", "---  \n"),
        CLEAN.replace("title: ", "title："),
        CLEAN.replace("title: ", "title:"),
        CLEAN.replace("id: abc", "id: abc\nsummary: a: b: ["),
    ],
)
def test_a_note_as_people_save_it_reads_like_a_clean_one(khipu, root, saved):
    file = write(root / "global" / "n.md", CLEAN)
    clean = khipu("list")
    assert (clean[0]["tags"], clean[0]["created"]) == (["Net", "代理"], "2026-03-02T00:00:00.000Z")
    write(file, saved)
    assert khipu("list") == clean


def test_any_markdown_file_is_a_memory_and_reading_changes_no_byte(khipu, root):
    write(root / "global" / "My Note.MD", "no header at all")
    write(root / "global" / "deep" / "b.md", "```\n# not this\n```\n# Heading\ntext")
    write(root / "global" / "c.md", "---\ntitle: #ops\n---\nhash")
    write(root / "global" / "d.md", "---\ntitle: never closed\nfindable zebra")
    write(root / "global" / ".hidden.md", "no")
    before = snapshot(root)
    assert sorted(m["title"] for m in khipu("list")) == ["#ops", "Heading", "My Note", "d"]
    assert khipu("search", "zebra")[0]["title"] == "d"
    assert snapshot(root) == before


def test_bare_carriage_returns_are_named(khipu, root):
    write(root / "global" / "n.md", b"---\rtitle: Proxy\r---\rUse the proxy.\r")
    assert "n.md: its lines end in a bare CR" in khipu.text("doctor")


def test_a_time_of_too_many_digits_is_named_and_the_note_read(khipu, root):
    write(root / "global" / "n.md", f"---\ncreated: 2026-03-02 09:{'1' * 40}\n---\ntext\n")
    assert khipu("list")[0]["body"] == "text"
    assert "is not a date" in khipu.text("doctor")


def test_an_edit_that_mends_a_header_changes_no_other_key(khipu, root):
    write(root / "global" / "n.md", '---\nid: "abc\nowner: me"\ntitle: Fix: DNS\n---\ntext\n')
    khipu("edit", "abc", "--title", "DNS")
    assert [(m["id"], m["title"]) for m in khipu("list")] == [("abc", "DNS")]


@pytest.mark.parametrize("tail", ["\u3000# 中文空格", " # a bell \a"])
def test_what_yaml_takes_for_no_comment_does_not_spoil_a_new_value(khipu, root, tail):
    write(root / "global" / "n.md", f"---\nid: abc\ntitle: Old{tail}\n---\ntext\n")
    khipu("edit", "abc", "--title", "Fix: DNS")
    assert khipu("list")[0]["title"] == "Fix: DNS"


def test_khipus_edit_keeps_unknown_keys_comments_and_line_ends(khipu, root):
    text = "---\n# mine\nTitle: Proxy\nowner: me  # who\n"
    text += "importance: low # for now\nnested:\n  a: 1\n---\nold\n"
    file = write(root / "global" / "n.md", as_windows_saves(text.encode()))
    (memory,) = khipu("list")
    edited = khipu("edit", memory["id"], "--body", "new\nlines", "--importance", "high")
    data = file.read_bytes()
    assert data.startswith(
        as_windows_saves(text.replace("low", "high").partition("---\nold")[0].encode())
    )
    assert data.endswith(b"---\r\nnew\r\nlines\r\n") and data.count(b"\n") == data.count(b"\r\n")
    assert (edited["id"], edited["created"]) == (memory["id"], memory["created"])


def test_a_hand_edit_destroys_no_version(khipu):
    memory = khipu("add", "first", "--title", "T")
    with open(memory["path"], "a") as file:
        file.write("by hand\n")
    khipu("edit", memory["id"], "--body", "third")
    assert [v["body"] for v in khipu("history", memory["id"])] == [
        "first",
        "first\nby hand",
        "third",
    ]


def test_a_title_that_was_only_the_files_name_survives_a_rollback(khipu, root):
    write(root / "global" / "My Note.md", "first")
    khipu("edit", "My Note", "--body", "second")
    back = khipu("rollback", "My Note")
    assert (back["title"], back["body"]) == ("My Note", "first")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_a_mark_is_refused_and_named(khipu, root, encoding):
    write(root / "global" / "ports.md", data := "Grafana is on 3001.".encode(encoding))
    assert "ports.md is not UTF-8" in khipu.text("doctor")
    assert "UTF-16" in khipu.fails("add", "-", stdin=data)
    assert khipu("list") == []


def test_doctor_names_what_is_wrong_and_the_rest_stays_readable(khipu, root):
    original = khipu("add", "copied", "--title", "a", "--scope", "global")
    shutil.copy(original["path"], root / "global" / "a copy.md")
    write(root / "global" / "broken.md", "---\ntitle: Fix: DNS\n---\nbody")
    write(root / "global" / "gbk.md", "中文".encode("gbk"))
    write(root / "global" / "date.md", "---\ncreated: 03/04/2026\n---\nwhen")
    write(root / "global" / "huge.md", "x" * 300 * 1024)
    write(root / "global" / "deep.md", "---\na: " + "[" * 200 + "]" * 200 + "\n---\nnested")
    write(root / "global" / "alias.md", "---\na: &a [x, x]\ntags: [*a, *a]\n---\naliased")
    said = " ".join(finding["message"] for finding in khipu("doctor"))
    for expected in (
        "a copy.md repeats the id",
        "broken.md: its header is not valid",
        "gbk.md is not UTF-8",
        "day or month first",
        "huge.md is over the limit",
        "deeper than 20",
        "aliases",
    ):
        assert expected in said
    listed = khipu("list")
    assert len({memory["id"] for memory in listed}) == len(listed) == 6
    assert khipu("show", original["id"])["path"] == original["path"]
    assert khipu("show", "Fix: DNS")["body"] == "body"


def test_a_running_process_follows_the_disk(store, root):
    kept = store.add("alpha", "Kept", scope="global")
    doomed = store.add("beta", "Doomed", scope="global")
    time.sleep(1.1)
    store.list()  # from here on a watcher stands in for the scans
    time.sleep(1)
    store.list()
    write(root / "global" / "new.md", "gamma")
    doomed.path.unlink()
    write(kept.path.with_name(".kept.md.swp"), "junk")
    shutil.copy(kept.path, kept.path.with_name("kept.md~"))
    os.replace(write(root / "scratch", kept.path.read_text().replace("alpha", "delta")), kept.path)
    within_two_seconds(lambda: sorted(m.body for m in store.list()) == ["delta", "gamma"])
    assert [hit.memory.id for hit in store.search("delta")] == [kept.id]
    os.rename(write(root / "outside" / "moved.md", "epsilon").parent, root / "global" / "folder")
    within_two_seconds(lambda: store.search("epsilon"))


def test_a_hit_is_checked_against_its_file_even_if_size_and_time_are_unchanged(store):
    memory = store.add("port 1111")
    before = memory.path.stat()
    write(memory.path, memory.path.read_text().replace("1111", "2222"))
    os.utime(memory.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert store.get(memory.id).body == "port 2222"
    assert store.search("1111") == []


@pytest.mark.parametrize("harm", ["delete", "garbage", "truncate", "middle"])
def test_the_index_rebuilds_itself(root, project, harm):
    with Store(root, project) as store:
        saved = [store.add(f"word{number} text") for number in range(20)]
    (index,) = (root / ".local").glob("index-*.sqlite")
    data = index.read_bytes()
    if harm == "delete":
        shutil.rmtree(root / ".local")
    else:
        index.write_bytes(
            {
                "garbage": b"x" * 5000,
                "truncate": data[:6000],
                "middle": data[:4096] + b"\xff" * (len(data) - 4096),
            }[harm]
        )
    with Store(root, project) as store:
        assert store.search("word7")[0].memory == saved[7]
        assert store.list() == saved[::-1]


def test_the_guarded_write_leaves_a_file_that_changed_after_it_was_read(tmp_path):
    file = write(tmp_path / "f", "theirs")
    with pytest.raises(EditConflict):
        guarded.write(file, b"ours", expected=b"what we read")
    with pytest.raises(EditConflict):
        guarded.write(file, b"ours", expected=b"theirs", keep=lambda _: write(file, "just now"))
    assert snapshot(tmp_path) == {"f": b"just now"}


@pytest.mark.parametrize("header", ["title:Fix: DNS", "title：Fix: DNS", "title:Fix: DNS\ntags: ["])
def test_a_key_needs_no_space_after_its_colon(store, root, header):
    write(root / "global" / "a.md", f"---\n{header}\n---\ntext")
    assert store.update("Fix: DNS", tags=["net"]).title == "Fix: DNS"
