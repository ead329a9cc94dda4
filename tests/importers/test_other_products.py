import json
import re
import shutil
from pathlib import Path

import pytest

from tests.support.disk import as_windows_saves, snapshot, write
from tests.support.repositories import git

SAMPLES = Path(__file__).parents[1] / "samples" / "products"


@pytest.fixture(params=["clean", "windows"])
def samples(request, tmp_path):
    folder = Path(shutil.copytree(SAMPLES, tmp_path / "samples"))
    for name, data in snapshot(folder).items() if request.param == "windows" else ():
        write(folder / name, as_windows_saves(data))
    return folder


def imported(khipu, path, *names):
    """Those attributes of all that arrived, without a complaint, and only once."""
    assert khipu.run("import", path).err == ""
    assert all(t["new"] == t["updated"] == 0 for t in khipu("import", path))
    return sorted(tuple(memory[name] for name in names) for memory in khipu("export"))


def first_hit(khipu, query):
    return khipu("search", query)[0]["title"]


def test_cursors_globs_become_triggers_and_what_always_applies_a_rule(khipu, samples):
    rules = samples / "app" / ".cursor" / "rules"
    khipu("import", rules / "api.mdc")
    assert imported(khipu, rules, "title", "kind", "trust", "paths") == [
        ("Tone", "rule", "stated", []),
        ("api", "fact", "stated", ["**/*.{ts,tsx}", "src/api/**"]),
    ]
    assert first_hit(khipu, "endpoints") == "api"


@pytest.mark.parametrize(
    "globs",
    [
        "*.py, db/**",
        '"*.py,db/**"',
        '"*.py", "db/**"',
        '["*.py", "db/**"]',
        "[*.py, db/**]",
        "\n  - *.py\n  - db/**",
        '\n  - "*.py"\n  - ./db/**',
        "*.py，db\\** # the back end",
    ],
)
def test_cursors_globs_as_people_type_them(khipu, tmp_path, globs):
    rule = write(tmp_path / "db.mdc", f"---\ndescription: Use: SQL\nGlobs: {globs}\n---\nNo ORM.")
    assert imported(khipu, rule, "body", "paths") == [("Use: SQL\n\nNo ORM.", ["*.py", "db/**"])]


def test_a_glob_that_cannot_be_a_trigger_is_named_and_the_others_stay(khipu, tmp_path):
    rule = write(tmp_path / "db.mdc", "---\nglobs: *.py, !tests/**\n---\nNo ORM.")
    assert "'!tests/**'" in khipu.run("import", rule).err
    assert khipu("list")[0]["paths"] == ["*.py"]


def test_what_a_model_kept_in_a_project_is_claimed_however_it_is_reached(khipu, samples):
    app = samples / "app"
    write(app / ".cursorrules", "Tabs, not spaces.")
    write(app / ".cursor" / "plans" / "old.md", "Not a rule.")
    write(app / "NOTES.md", "By hand.")
    for file in (".serena/memories/code/style.md", "memory-bank/techContext.md"):
        assert khipu("import", app / file)[0]["new"] == 1
    assert imported(khipu, app, "title", "trust", "tags") == [
        (".cursorrules", "stated", []),
        ("Brief", "claimed", []),
        ("NOTES", "stated", []),
        ("Tone", "stated", []),
        ("api", "stated", []),
        ("style", "claimed", ["code"]),
        ("techContext", "claimed", []),
    ]


def test_serenas_global_topic_is_global(khipu, home):
    write(home / ".serena" / "memories" / "global" / "shell.md", "The shell is fish.")
    assert imported(khipu, home / ".serena", "scope", "trust") == [("global", "claimed")]


@pytest.mark.parametrize("path", ["", "memories"])
def test_each_entry_of_hermes_is_a_memory(khipu, samples, path):
    write(samples / "hermes" / "SOUL.md", "Be kind.")
    assert imported(khipu, samples / "hermes" / path, "body", "trust", "scope") == [
        ("CI needs Java 21.\nSee § 4 of the handbook.", "claimed", "global"),
        ("Prefers metric units.", "claimed", "global"),
        ("The NAS is slow.", "claimed", "global"),
    ]


def test_an_obsidian_note_is_found_by_its_alias_and_keeps_its_properties(khipu, samples):
    assert imported(khipu, samples / "obsidian", "body", "tags") == [
        ("It ends all TLS.\n\naliases: Bifrost\nowner: Marta", ["network"])
    ]
    assert first_hit(khipu, "Bifrost") == "Gateway"


GRAPH = [
    ("Ledger", "- Runs on port 7001\n- Written in Go\n- Ledger depends on Postgres", "claimed"),
    ("Postgres", "Postgres", "claimed"),
]


@pytest.mark.parametrize("name", ["memory.jsonl", "memory.json"])
def test_an_entity_of_the_mcp_memory_server_is_a_memory(khipu, samples, name):
    file = (samples / "memory.jsonl").rename(samples / name)
    assert imported(khipu, file, "title", "body", "trust") == GRAPH
    assert first_hit(khipu, "Ledger") == "Ledger"
    write(file, file.read_bytes().replace(b"7001", b"7002") + b'{"type": "entity"}\n')
    (tally,) = khipu("import", file)
    assert (tally["new"], tally["updated"]) == (0, 1) and "line 4" in tally["problems"][0]


def test_the_graph_as_read_graph_answers_it(khipu, tmp_path):
    *entities, relation = map(json.loads, (SAMPLES / "memory.jsonl").read_text().splitlines())
    file = write(tmp_path / "g.json", json.dumps({"entities": entities, "relations": [relation]}))
    assert imported(khipu, file, "title", "body", "trust") == GRAPH


def test_each_record_of_mem0_is_a_memory(khipu, samples):
    assert imported(khipu, samples / "mem0.json", "body", "trust", "tags", "until", "created") == [
        ("Is on call this spring", "claimed", ["work"], "2099-06-01", "2026-03-03T08:00:00.000Z"),
        ("Likes green tea", "claimed", [], None, "2026-03-02T17:29:36.630Z"),
    ]
    assert khipu("export")[0]["evidence"] == "user_id: ana\norigin: chat"
    records = json.loads((SAMPLES / "mem0.json").read_text().replace("green", "black"))["results"]
    (tally,) = khipu("import", write(samples / "later.json", json.dumps(records)))
    assert (tally["new"], tally["updated"], tally["known"]) == (0, 1, 1)


def test_mem0s_relations_arrive_and_a_further_page_is_named(khipu, tmp_path):
    page = {
        "next": "?page=2",
        "results": [{"id": "1", "memory": "Likes tea"}],
        "relations": [{"source": "ana", "relationship": "lives_in", "target": "porto"}],
    }
    assert "one page" in khipu.text("import", write(tmp_path / "p.json", json.dumps(page)))
    assert [m["body"] for m in khipu("export")] == ["Likes tea", "- ana lives in porto"]


def test_what_is_left_out_is_named(khipu, tmp_path):
    write(tmp_path / "vault" / "a.md", "A note.")
    write(tmp_path / "vault" / "map.canvas", "{}")
    assert "map.canvas" in khipu.run("import", tmp_path / "vault").err
    assert "no `body`" in khipu.fails("import", write(tmp_path / "x.json", '{"name": "x"}'))


@pytest.mark.parametrize(
    "line", ["- Update CHANGES.md with every release.", "- [Gone](gone.md) - use pnpm"]
)
def test_a_line_of_claudes_index_that_points_to_no_note_is_kept(khipu, tmp_path, line):
    folder = tmp_path / "projects" / "-app" / "memory"
    write(folder / "db.md", "Postgres 16.")
    write(folder / "MEMORY.md", f"- [DB](db.md)\n{line}")
    khipu("import", folder)
    assert any(line in memory["body"] for memory in khipu("export"))


def test_mem0s_typescript_client_spells_every_key_in_camel_case(khipu, tmp_path):
    record = {"memory": "On call", "expirationDate": "2099-06-01", "createdAt": "2026-03-03"}
    file = write(tmp_path / "all.json", json.dumps([record]))
    assert imported(khipu, file, "until", "created") == [("2099-06-01", "2026-03-03T00:00:00.000Z")]


def test_a_memory_of_serena_that_is_named_as_hermes_would_stays_in_its_project(khipu, project):
    write(project / ".serena" / "memories" / "user.md", "A user has one cart.")
    assert imported(khipu, project / ".serena", "title", "scope") == [("user", "project")]


def test_claudes_memory_serves_every_worktree_and_keeps_its_date(khipu, home, project, tmp_path):
    name = re.sub("[^A-Za-z0-9]", "-", str(project.resolve()))
    text = "---\ntype: project\nmodified: 2026-03-02T08:00:00.000Z\n---\nNo merges in March."
    write(home / ".claude" / "projects" / name / "memory" / "freeze.md", text)
    git(project, "worktree", "add", "-q", tmp_path / "fix")
    khipu("import", home / ".claude", at=home)
    assert [m["updated"] for m in khipu("list", at=tmp_path / "fix")] == [
        "2026-03-02T08:00:00.000Z"
    ]
