import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest

from tests.support.disk import as_windows_saves, snapshot, write
from tests.support.repositories import new_repository

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture
def old(tmp_path):
    def copy(*samples):
        for sample in samples:
            shutil.copytree(SAMPLES / sample, tmp_path / "old", dirs_exist_ok=True)
        return tmp_path / "old"

    return copy


def everything(khipu):
    return khipu("export")


def counts(tallies):
    return [sum(tally[key] for tally in tallies) for key in ("new", "updated", "known")]


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("sample", ["layered", "markdown", "vault"])
def test_every_sample_entry_arrives(khipu, old, sample, windows):
    source = old(sample)
    for name, data in snapshot(source).items() if windows else ():
        write(source / name, as_windows_saves(data))
    before = snapshot(source)
    dry = khipu.run("import", source, "--dry-run")
    assert everything(khipu) == []
    real = khipu.run("import", source)
    assert (real.out, real.err) == (dry.out, "")
    memories, expected = (
        everything(khipu),
        json.loads((SAMPLES / sample / "expected.json").read_text("utf-8")),
    )
    assert len(memories) == len(expected)
    for entry in expected:
        (memory,) = [
            m
            for m in memories
            if entry["contains"] in m["body"] and entry["title"] in (None, m["title"])
        ]
        namespace = memory.get("project", {"name": "default"})["name"]
        assert (memory["status"], memory["tags"], namespace) == (
            entry["status"],
            entry["tags"],
            entry["namespace"],
        )
        assert memory["kind"] == entry.get("kind", "fact").replace("pending", "fact")
        assert "证据" not in memory["body"] and "\r" not in memory["body"]
        if "superseded" in entry:
            assert entry["superseded"] in khipu("rollback", memory["id"])["body"]
    assert counts(khipu("import", source)) == [0, 0, len(expected)]
    assert snapshot(source) == before


@pytest.mark.parametrize(("usual", "odd"), [("\n", "\r"), ("# ", "#\u00a0"), ("# ", "#\u3000")])
def test_odd_line_ends_and_spaces_hide_no_heading(khipu, old, usual, odd):
    source = old("layered")
    for file in source.rglob("*.md"):
        write(file, file.read_text("utf-8").replace(usual, odd).encode())
    assert khipu.run("import", source).err == ""
    expected = json.loads((source / "expected.json").read_text("utf-8"))
    titles = [memory["title"] for memory in everything(khipu)]
    assert len(titles) == len(expected) and {entry["title"] for entry in expected} <= {
        None,
        *titles,
    }


def test_line_ends_that_were_converted_twice_add_no_blank_lines(khipu, old):
    source = old("layered")
    khipu("import", source)
    clean = sorted(memory["body"] for memory in everything(khipu))
    for file in source.rglob("*.md"):
        write(file, file.read_text("utf-8").replace("\n", "\r\r\n").encode())
    khipu("import", source)
    assert sorted(memory["body"] for memory in everything(khipu)) == clean


def test_a_retyped_heading_keeps_its_metadata(khipu, old):
    facts = old("layered") / "memory" / "shop-api__main" / "facts.md"
    write(facts, facts.read_text("utf-8").replace("## Integration DB", "## integration\u00a0db"))
    khipu("import", facts.parents[1])
    (memory,) = [m for m in everything(khipu) if m["title"].startswith("integration")]
    assert memory["created"] == "2026-08-20T06:06:52.012Z"


def test_dates_trust_evidence_relations_and_heat_carry_over(khipu, old, talk, workspace):
    khipu("import", old("layered", "markdown"))
    by_title = {memory["title"]: memory for memory in everything(khipu)}
    assert by_title["Integration DB"]["created"] == "2026-08-20T06:06:52.012Z"
    assert by_title["时区约定"]["updated"] == "2026-09-02T16:16:50.960Z"
    assert by_title["代理设置"]["evidence"] == "改端口后 git fetch 成功"
    assert by_title["Deploy with rsync"]["related"] == ["Run a schema migration"]
    assert {(m["kind"] == "rule", m["trust"]) for m in by_title.values()} == {
        (True, "stated"),
        (False, "claimed"),
    }
    toolchain = by_title["Python toolchain"]["id"]
    assert workspace.catalog.uses([toolchain])[toolchain].uses == 2
    high = [m["id"] for m in by_title.values() if m["importance"] == "high"]
    assert high and all(memory.pinned for memory in workspace.catalog.get_all(high).values())


@pytest.mark.parametrize("given", [".", "memory"])
def test_two_plugins_and_a_journal_can_share_a_folder(khipu, old, given):
    source = old("layered", "markdown")
    shutil.copytree(SAMPLES / "journal" / "archive", source / "memory", dirs_exist_ok=True)
    assert [(t["source"], t["new"]) for t in khipu("import", source / given)] == [
        ("dsh-layered-memory", 7),
        ("dsh-layered-memory", 6),
        ("dsh-memory", 12),
    ]


def test_importing_again_picks_up_news_and_undoes_nothing(khipu, old):
    source = old("markdown")
    khipu("import", source)
    khipu("edit", "test-command", "--body", "Edited here.")
    khipu("archive", "log-format")
    khipu("purge", "preferred-editor", "--yes")
    for name in ("test-command", "release-checklist"):
        with open(source / "memory" / f"{name}.md", "a", encoding="utf-8") as file:
            file.write("Added there.\n")
    write(source / "memory" / "facts.md", "---\ntitle: Facts\n---\nNew there.")
    assert counts(khipu("import", source)) == [1, 1, 11]
    assert khipu("show", "test-command")["body"] == "Edited here."
    assert khipu("show", "release-checklist")["body"].endswith("Added there.")
    assert khipu("show", "log-format")["status"] == "archived"
    khipu.fails("show", "preferred-editor")


def test_a_damaged_file_is_named_and_the_rest_is_imported(khipu, old):
    source = old("layered", "markdown", "vault")
    write(source / "storages" / "dsh_memory.json", '{"tables": {')
    write(source / "memory" / "memory-meta.json", "[")
    write(source / "memory" / "memory.md", b"---\nid: x\n---\n\xff")
    said = khipu.text("import", source)
    assert all(
        name in said
        for name in (
            "dsh_memory.json is not valid JSON",
            "memory-meta.json is not valid",
            "memory.md is not UTF-8",
        )
    )
    assert len(everything(khipu)) == 24


def test_a_namespace_attaches_to_the_first_project_of_its_name(khipu, old, tmp_path):
    khipu("import", old("layered"))
    first, second = (new_repository(tmp_path / owner / "Shop-API") for owner in "ab")
    assert [
        len(khipu("search", "citext", at=scoped)) for scoped in (None, first, second, first)
    ] == [
        0,
        1,
        0,
        1,
    ]


def test_the_formats_of_later_releases(khipu, tmp_path, project):
    mark = hashlib.sha512(os.path.normcase(project.resolve()).encode()).hexdigest()[:12]
    folder = tmp_path / "memory" / f"api-{mark}"
    write(folder / "index.txt", "[RULES]\n- Be brief.\n")
    write(
        folder / "rules.md",
        "# Rules\n\n## tone\n<!-- memory-rule -->\nBe brief.\n## Not a rule\nmore\n\n"
        "> 证据: asked\n> twice\n",
    )
    write(
        folder / "facts.md",
        "# Facts\n## Script\n```sh\n## a comment\n```\n"
        "## Old\n> [已归档 2026-01-02] gone\nText.\n\n> 证据: a\n\n> 证据: b\n## Old\nAgain.\n",
    )
    write(folder / "sops" / "readme.md", "Not an entry.")
    related = [{"namespace": "default", "kind": "fact", "key": "Old"}]
    write(
        folder / "memory-meta.json",
        json.dumps({"facts": {"Old": {"archived": True}, "Script": {"related": related}}}),
    )
    saved = {
        "format": "memory-snapshot-v2",
        "kind": "rule",
        "key": "tone",
        "createdAt": "2026-01-01",
        "raw": "## tone\n<!-- memory-rule -->\nBe long.",
    }
    write(folder / ".history" / "123e4567-e89b-12d3-a456-426614174000.json", json.dumps(saved))
    other = new_repository(tmp_path / "renamed")
    write(
        tmp_path / "memory" / "x" / ".namespace.json",
        json.dumps({"namespace": "x", "workspace": str(other)}),
    )
    write(tmp_path / "memory" / "x" / "facts.md", "# Facts\n## Elsewhere\nThere.")
    khipu("import", tmp_path / "memory")
    assert [(m["title"], m["body"], m["status"], m.get("evidence")) for m in everything(khipu)] == [
        ("Script", "```sh\n## a comment\n```", "active", None),
        ("Old", "Text.", "archived", "a\nb"),
        ("Old", "Again.", "archived", None),
        ("tone", "Be brief.\n## Not a rule\nmore", "active", "asked\ntwice"),
        ("Elsewhere", "There.", "active", None),
    ]
    assert khipu("history", "tone")[0]["body"] == "Be long."
    assert [memory["title"] for memory in khipu("list", at=other)] == ["Elsewhere"]
