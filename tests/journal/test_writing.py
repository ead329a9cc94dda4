import sys
from pathlib import Path

import pytest

from khipu.journal import backups, merging
from tests.support.disk import snapshot, write

WHEN = ["--date", "2026/4/1", "--time", "9:05", "--device", "书房"]
SECTION = "【平板】2026-03-10 08:30 · 水泵限时"


@pytest.fixture
def changed(archive, journal):
    """Runs a write, checks the backup and every other file, and gives the old and new text."""
    for name in ("日记.md", "生长/状态.md"):  # a BOM, a bare LF and a bad byte must all survive
        write(
            archive / name,
            b"\xef\xbb\xbf\xff" + (archive / name).read_bytes().replace(b"\r\n", b"\n", 1),
        )

    def run(name, *arguments):
        before = snapshot(archive)
        result = journal(*arguments, "--yes")
        after = snapshot(archive)
        assert Path(result["backup"]).read_bytes() == before[name]
        assert {key: after[key] for key in before} == before | {name: after[name]}
        return [data[name].decode("utf-8", "surrogateescape") for data in (before, after)]

    return run


def counted(text, old, new):
    return text.replace(f"seq | {old} ", f"seq | {new} ").replace(
        f"count | {old} ", f"count | {new} "
    )


def test_appending_changes_the_counters_and_every_second_time_the_version(changed, journal):
    old, new = changed("日记.md", "append", "第一行\n\nsecond", *WHEN)
    assert (
        new
        == counted(old, 8, 9)
        + "\r\n### #9 ｜ 2026-04-01 ｜ 09:05 ｜ 【书房】 ｜ full\r\n\r\n第一行\r\n\r\n"
        "second\r\n\r\n"
    )
    assert journal("append", "第一行 \n\nsecond", *WHEN, "--yes")["changed"] is False
    old, new = changed(
        "日记.md", "append", "--segment", "mood_tags", "a, b", "--segment", "lively_details", "x\ny"
    )
    assert new.startswith(counted(old, 9, 10).replace("| 3.4 |", "| 3.5 |"))
    fields = journal("diary", 10)["fields"]
    assert (len(fields), fields["mood_tags"], fields["lively_details"]) == (6, "a、b", "- x\n- y")
    assert journal("append", "第一行\n\nsecond", "--yes")["seq"] == 11  # another day


def test_growth_edit_and_delete_touch_only_their_lines(changed, archive):
    old, new = changed("生长/生长记录.md", "growth", "2026-04-01 | 【书房】 | one\nline")
    assert new == old + "2026-04-01 | 【书房】 | one line\r\n"
    old, new = changed("生长/状态.md", "edit", SECTION, "- 新的\n- text")
    assert new == old.replace("- 单次最多十五秒。\r\n- 托盘容量约 600 毫升。", "- 新的\r\n- text")
    old, new = changed("生长/状态.md", "delete", SECTION, "--confirm", SECTION)
    assert new == old.replace(f"## {SECTION}\r\n\r\n- 新的\r\n- text\r\n\r\n", "")
    old, new = changed("日记.md", "delete", "#3", "--confirm", "#3")
    (kept,) = archive.glob("归档-旧版本与记录/删除内容/日记-3.*.txt")
    assert new == old.replace(kept.read_bytes().decode(), "") and "WAL" not in new


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["append", "text"], "read-only"),
        (["append", " ", "--yes"], "exactly one"),
        (["append", "text", "--date", "2026-02-30", "--yes"], "not a day"),
        (["append", "text", "--time", "25:00", "--yes"], "not a time"),
        (["append", "a\n### #3 | d | t | full", "--yes"], "heading"),
        (["append", "```\nopen", "--yes"], "fence"),
        (["append", "text", "--expect", "sha256:0", "--yes"], "changed since"),
        (["edit", SECTION, "## new", "--yes"], "other sections"),
        (["edit", "nothing", "text", "--yes"], "No section"),
        (["delete", "#3", "--yes"], "--confirm"),
        (["delete", "#3", "--confirm", "#4", "--yes"], "Nothing was deleted"),
        (["backups", "--restore", "../../身份.md", "--yes"], "no backup"),
        (["merge", "恢复", "--yes"], "never run"),
        (["merge", "合并日记"], "read-only"),
    ],
)
def test_a_refused_write_leaves_no_trace(journal, archive, arguments, message):
    before = snapshot(archive)
    assert message in journal(*arguments, fails=True)
    assert snapshot(archive) == before


def test_an_explicit_setting_overrules_or_replaces_yes(journal, root):
    write(root / "khipu.toml", "readOnly = true")
    assert "read-only" in journal("append", "text", "--yes", fails=True)
    write(root / "khipu.toml", "readOnly = false")
    assert journal("append", "text")["changed"]


def test_an_append_is_refused_when_another_program_wrote_meanwhile(journal, archive, monkeypatch):
    keep = backups.keep
    monkeypatch.setattr(
        backups, "keep", lambda *args: write(archive / "日记.md", "theirs") and keep(*args)
    )
    assert "changed after it was read" in journal("append", "text", "--yes", fails=True)
    assert (archive / "日记.md").read_text() == "theirs"


def test_backups_are_unique_and_can_be_restored_and_pruned(journal, archive):
    original = (archive / "日记.md").read_bytes()
    for number in range(3):
        journal("append", f"entry {number}", "--yes")
    journal("backups", "--restore", journal("backups")[2]["name"], "--yes")
    assert (archive / "日记.md").read_bytes() == original
    newest = journal("backups")[0]
    assert len(journal("backups", "--prune", 1, "--yes")) == 3 and journal("backups") == [newest]


def test_a_new_archive_is_made_in_an_empty_folder_only(khipu, archive, tmp_path, home):
    refusals = {
        archive: "already",
        archive / "生长": "not empty",
        archive / "日记.md": "is a file",
        tmp_path / ".." / "x": "`..`",
        tmp_path.anchor: "top of a disk",
    }
    for folder, message in (
        refusals | ({} if sys.platform == "win32" else {"/etc/x": "system"})
    ).items():
        assert message in khipu.fails("journal", "init", folder, "--yes")
    write(home / ".dsh" / "memory-templates" / "身份.md", "I live on 【设备】.\n")
    assert len(khipu("journal", "init", tmp_path / "new", "--device", 'lap"top', "--yes")) == 6
    assert (tmp_path / "new" / "身份.md").read_bytes() == 'I live on 【lap"top】.\r\n'.encode()
    shown = khipu("journal", "show")
    assert [
        shown[part][key]
        for part, key in [("diary", "next_seq"), ("state", "count"), ("events", "valid")]
    ] == [1, 1, 1]
    khipu("journal", "append", "First.", "--yes")
    assert khipu("journal", "diary", 1)["device"] == '【lap"top】'


SCRIPT = """import os, sys, time
print("报告", sys.argv[1:])
{}
if "--apply" in sys.argv:
    open("../日记.md", "w").write("merged")
"""


@pytest.mark.parametrize(
    ("line", "confirm", "message"),
    [
        ("", "合并日记", None),
        ("", "yes", "Only the dry run"),
        ("sys.exit(3)", "合并日记", "exit code 3"),
        ("time.sleep(60)", "合并日记", "stopped after"),
    ],
)
def test_a_merge_script_runs_for_real_only_after_a_good_dry_run(
    journal, archive, monkeypatch, line, confirm, message
):
    monkeypatch.setattr(merging, "DRY_RUN_SECONDS", 1 if "sleep" in line else 60)
    write(archive / "生长" / "合并日记.py", SCRIPT.format(line))
    write(archive / "记忆" / "待合并日记" / "a.md", "")
    write(archive / "记忆" / "待合并日记" / "_b.md", "")
    assert [inbox["count"] for inbox in journal("merge")["inboxes"]] == [0, 1, 0]
    original = (archive / "日记.md").read_bytes()
    result = journal(
        "merge", "合并日记", "--apply", "--confirm", confirm, "--yes", fails=bool(message)
    )
    assert (
        message in result
        if message
        else [run["stdout"].strip() for run in result] == ["报告 []", "报告 ['--apply']"]
    )
    assert (archive / "日记.md").read_bytes() == (original if message else b"merged")
    assert [b.path.read_bytes() for b in backups.listed(archive) if b.of == "日记.md"] == [original]
