import json
import re
import shutil
from pathlib import Path

from tests.support.disk import as_windows_saves, jsonl, write


def test_json_lines_keep_ids_order_and_equal_titles(khipu, tmp_path):
    records = [
        {"id": name, "title": "Same", "body": "same text", "created": "2026-03-02"}
        for name in ("z", "D1:3/x", "a")
    ]
    records += [
        {"body": "twice"},
        {"body": "twice"},
        {"id": "a", "body": "id taken"},
        {"id": 7, "title": "t" * 400, "body": "long"},
    ]
    file = jsonl(tmp_path / "in.jsonl", records)
    assert "title was shortened" in khipu.text("import", file)
    exported = khipu("export")
    assert [memory["id"] for memory in exported[:3]] == ["z", "D1:3/x", "a"]
    assert [memory["body"] for memory in exported[3:]] == [
        "twice",
        "twice",
        "id taken",
        "t" * 400 + "\n\nlong",
    ]
    write(
        file,
        as_windows_saves(file.read_bytes().replace(b"\n", b"\n\n").replace(b'"body"', b'"Body"')),
    )
    assert khipu("import", file)[0]["new"] == 0
    assert (
        khipu("import", jsonl(tmp_path / "other.jsonl", [{"id": "a", "body": "another a"}]))[0][
            "new"
        ]
        == 1
    )


def test_a_bad_line_is_named_and_the_rest_is_imported(khipu, tmp_path):
    lines = [
        b"{",
        b"[]",
        b'{"title": "t"}',
        b'{"body": " "}',
        b'{"body": 5}',
        b"\xff",
        b"[" * 100_000,
        b'{"body": "\\ud800"}',
    ]
    file = write(
        tmp_path / "in.jsonl", b"\n".join([b'{"body": "fine", "created": "soon"}', *lines])
    )
    assert re.findall(r"line (\d+)[: ]", re.sub(r"\(.*\)", "", khipu.text("import", file))) == list(
        "123456789"
    )
    assert [memory["body"] for memory in khipu("list")] == ["fine"]
    assert "UTF-8" in khipu.fails("import", write(file, '{"body": "x"}'.encode("utf-16")))
    assert "Nothing was imported" in khipu.fails("import", write(file, "not json"))


def test_an_export_restores_everything(khipu, talk, tmp_path, root):
    talk.ran("make check", "fine")
    talk.write("Checks", "Use `make check`.\u2028", "ran it", tags=["ci"])
    talk.write("Guess", "The cache is Redis.", "x")
    khipu("add", "on a branch", "--scope", "branch")
    khipu("add", "elsewhere", at=tmp_path)
    khipu("archive", khipu("add", "a rule", "--kind", "rule", "--scope", "global")["id"])
    exported = khipu.text("export")
    assert json.loads(exported.splitlines()[0])["receipt"]["command"] == "make check"
    as_list = as_windows_saves(json.dumps(khipu("export"), indent=2).encode())
    files = {"all.jsonl": exported, "list.json": as_list, "list.jsonl": as_list}
    for number, source in enumerate([*(write(tmp_path / n, d) for n, d in files.items()), root]):
        other = ["--store", tmp_path / f"store{number}"]
        khipu(*other, "import", source, at=root)
        assert khipu.text(*other, "export") == exported
        assert len(khipu(*other, "list")) == 2


def test_a_record_cannot_name_a_path(khipu, tmp_path, root):
    khipu(
        "import",
        jsonl(
            tmp_path / "in.jsonl",
            [{"id": "../../x", "body": "b", "project": {"folder": "../../out"}}],
        ),
    )
    (memory,) = khipu("list", "--all-scopes")
    assert memory["path"].startswith(str(root / "projects")) and ".." not in memory["path"]
    assert len(khipu("history", "../../x")) == 1


def test_a_folder_of_markdown(khipu, tmp_path):
    write(
        tmp_path / "vault" / "Daily" / "Standup.md",
        "---\ntags: work, 会议\nstatus: draft\ndate: 2 March 2026\n---\nAt ten.",
    )
    write(
        tmp_path / "vault" / "coffee.md",
        "---\ntitle: Coffee\npermalink: notes/coffee\n---\n- [method] pour over",
    )
    write(tmp_path / "vault" / ".obsidian" / "plugin.md", "no")
    assert khipu.run("import", tmp_path / "vault").err == ""
    coffee, standup = sorted(khipu("export"), key=lambda memory: memory["title"])
    assert (standup["title"], standup["tags"], standup["trust"], standup["created"][:10]) == (
        "Standup",
        ["work", "会议"],
        "stated",
        "2026-03-02",
    )
    assert (coffee["title"], coffee["trust"]) == ("Coffee", "claimed")


def test_claude_codes_memory_finds_its_project(khipu, home, project, tmp_path):
    folder = (
        home
        / ".claude"
        / "projects"
        / re.sub("[^A-Za-z0-9]", "-", str(project.resolve()))
        / "memory"
    )
    write(folder / "MEMORY.md", "# Memory\n- [Role](role.md) - who they are\n")
    write(folder / "role.md", "---\nname: Role\nmetadata:\n  type: user\n---\nA data engineer.")
    write(
        folder / "freeze.md",
        "---\nname: Freeze\ndescription: No merges in March\ntype: project\n---\nCut then.",
    )
    khipu("import", home / ".claude", at=home)
    assert sorted((m["title"], m["scope"]) for m in khipu("list")) == [
        ("Freeze", "project"),
        ("Role", "global"),
    ]
    assert len(khipu("list", at=tmp_path)) == 1
    assert khipu("show", "Freeze")["body"].startswith("No merges in March")


def test_stores_and_journals_inside_a_folder_are_not_taken_for_notes(khipu, tmp_path):
    samples = tmp_path / "samples"
    for name in ("journal", "layered", "markdown", "vault"):
        shutil.copytree(Path(__file__).parents[1] / "samples" / name, samples / name)
    assert "khipu journal adopt" in khipu.fails("import", samples / "journal")
    sources = {tally["source"] for tally in khipu("import", samples, "--dry-run")}
    assert sources == {"dsh-layered-memory", "dsh-memory", "dsh-memory-vault"}
