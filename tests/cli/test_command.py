import json
import os
import shutil
import sys

import pytest

from khipu.cli.app import khipu as group
from tests.support.command import spawn
from tests.support.disk import fill, snapshot, write

FIELDS = [
    "id",
    "title",
    "body",
    "kind",
    "tags",
    "importance",
    "scope",
    "status",
    "trust",
    "doubted",
    "created",
    "updated",
    "path",
]
FIELDS += ["commands", "paths", "hold", "until", "quote"]


def test_json_has_the_fixed_shape(khipu):
    memory = khipu("add", "-", "--tag", "a", "--tag", "B", stdin="\ufeff部署 zebra\r\n".encode())
    assert (list(memory), memory["body"]) == (FIELDS, "部署 zebra")
    assert khipu("list", "--tag", "b") == [memory] == [khipu("show", memory["id"][:6])]
    for command in ("search", "recall"):
        assert list(khipu(command, "zebra")[0]) == [*FIELDS, "score"]


def test_every_command_has_help(khipu):
    for name in group.list_commands(None):
        assert group.get_command(None, name).help
        assert "Usage:" in khipu.text(name, "--help")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show", "nothing"], "No memory has the id or title 'nothing'"),
        (["show", "ab"], "starts several ids"),
        (["show", "a"], "starts several ids"),
        (["show", ""], "No memory"),
        (["add", " "], "blank"),
        (["add", "x", "--kind", "note"], "khipu add --help"),
        (["add", "x", "--titel", "t"], "--titel"),
        (["edit", "ab1"], "--body"),
        (["edit", "ab1", "--body", ""], "blank"),
        (["search", "x", "--limit", "0"], "--limit"),
        (["import", "nowhere"], "There is no"),
        (["frobnicate"], "No such command"),
    ],
)
def test_a_failure_is_one_line_and_changes_nothing(
    khipu, root, project, monkeypatch, arguments, message
):
    fill(root, project, [{"id": "ab1", "body": "one"}, {"id": "ab2", "body": "two"}])
    for name in ("EDITOR", "VISUAL"):
        monkeypatch.delenv(name, raising=False)
    before = snapshot(root)
    assert message in khipu.fails(*arguments)
    assert snapshot(root) == before


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("maxIndexLines = 'many'", "maxIndexLines in"),
        ("capture = 'some'", "fixes, all, off"),
        ("progressive = ", "not valid TOML"),
        ("toolsets = ['x']", "vault"),
    ],
)
def test_a_bad_setting_names_its_key_and_file(khipu, root, settings, message):
    write(root / "khipu.toml", settings)
    for command in ("list", "doctor"):
        said = khipu.fails(command)
        assert message in said and "khipu.toml" in said


def test_an_unknown_setting_is_named_by_doctor(khipu, root):
    write(
        root / "khipu.toml", b"\xef\xbb\xbfSearch_Default_Limit = '1'\r\nheatHalfLifeDays = 3\r\n"
    )
    khipu("add", "zebra one")
    khipu("add", "zebra crossing")
    assert len(khipu("search", "zebra")) == 1
    assert khipu.text("doctor").count("heatHalfLifeDays") == 1


def test_edit_opens_the_editor_and_keeps_the_text_if_saving_fails(khipu, monkeypatch, tmp_path):
    memory = khipu("add", "old", "--title", "T")
    editor = write(
        tmp_path / "editor.py",
        "import sys, os\nopen(sys.argv[1], 'w').write('new')\n"
        "if 'ALSO' in os.environ: open(os.environ['ALSO'], 'a').write('!')",
    )
    monkeypatch.setenv("VISUAL", f'"{sys.executable}" "{editor}"')
    assert khipu("edit", "T")["body"] == "new"
    monkeypatch.setenv("ALSO", memory["path"])
    kept = khipu.fails("edit", "T").rpartition("Your text is in ")[2].strip().rstrip(".")
    with open(kept) as file:
        assert file.read() == "new"
    os.unlink(kept)


def test_text_makes_an_exact_round_trip_under_the_c_locale(project):
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}
    text = "部署Đ🎉\u2028end"
    assert spawn("-C", project, "add", text, "--title", "部署", env=env).status == 0
    assert (
        json.loads(spawn("-C", project, "search", "部署", "--json", env=env).out)[0]["body"] == text
    )
    assert "not UTF-8" in spawn("add", "-", stdin=b"\xff", env=env).err


def test_the_shell_completes_commands_and_ids(khipu):
    memory = khipu("add", "text")
    assert "_KHIPU_COMPLETE" in khipu.text("completion", "bash")
    for words, expected in {
        "khipu rol": "rollback",
        f"khipu show {memory['id'][:2]}": memory["id"],
    }.items():
        env = os.environ | {
            "_KHIPU_COMPLETE": "bash_complete",
            "COMP_WORDS": words,
            "COMP_CWORD": str(words.count(" ")),
        }
        assert spawn(env=env).out.strip() == f"plain,{expected}"


@pytest.mark.skipif(not shutil.which("bwrap"), reason="mounts need bubblewrap")
@pytest.mark.parametrize("disk", ["read-only", "full"])
def test_on_a_read_only_or_full_disk_reads_work_and_a_write_says_why(
    khipu, root, project, tmp_path, disk
):
    khipu("add", "zebra")
    write(root / "global" / "new.md", "zebra crossing")
    shutil.copytree(root, tmp_path / "copy")
    sandbox = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", root, root]
    if disk == "full":
        fill_up = 'cp -r "$0"/. "$1"; cat /dev/zero > "$1/filler" 2>/dev/null; shift; exec "$@"'
        sandbox = [
            "bwrap",
            "--dev-bind",
            "/",
            "/",
            "--size",
            1 << 20,
            "--tmpfs",
            root,
            "sh",
            "-c",
            fill_up,
            tmp_path / "copy",
            root,
        ]
    assert (
        len(json.loads(spawn("-C", project, "search", "zebra", "--json", prefix=sandbox).out)) == 2
    )
    refused = spawn("-C", project, "add", "more", prefix=sandbox)
    assert refused.status == 1 and len(refused.err.splitlines()) == 1
    assert ("Read-only" if disk == "read-only" else "No space") in refused.err


@pytest.mark.parametrize(
    ("typed", "meant"), [("recal", "recall"), ("remember", "add"), ("delete", "archive")]
)
def test_an_unknown_command_names_the_one_that_is_meant(khipu, typed, meant):
    assert f"`khipu {meant}`" in khipu.fails(typed, "x")
    assert "Did you mean" not in khipu.fails("kumquat")


def test_a_lesson_is_not_counted_as_waiting(khipu, talk):
    talk.say("Remember that lunch ends at one.")
    talk.ran("tool run --fast", "error: unknown option '--fast'", 2)
    talk.end_turn()
    assert "0 active, 1 pending" in khipu.text("stats") and "came anyway" in khipu.text("stats")
    assert "Memories: 1. Lessons: 1." in khipu.text("doctor")
    assert [project["lessons"] for project in khipu("projects")] == [1]


def test_an_order_that_is_saved_as_a_fact_says_how_to_make_it_a_rule(khipu):
    assert "--kind rule" in khipu.text("add", "Always answer in Chinese.")
    assert "--kind rule" in khipu.text("add", "以后提交前先跑测试")
    quiet = (
        ["Staging is on port 8443."],
        ["Never skip a review.", "--kind", "fact"],
        ["Never edit it.", "--on-path", "schema.sql"],
    )
    assert not any("--kind" in khipu.text("add", *arguments) for arguments in quiet)


def test_a_memory_without_a_title_goes_by_the_text_that_is_listed(khipu):
    saved = khipu("add", "Never force-push.")
    assert khipu("show", "Never force-push.") == saved
    assert "No memory has" in khipu.fails("archive", "Never")
