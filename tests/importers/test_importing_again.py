import json
import re
from pathlib import Path

from tests.support.disk import jsonl, upgrade, write
from tests.support.repositories import new_repository


def counts(tallies):
    return [sum(tally[key] for tally in tallies) for key in ("new", "updated", "known")]


def bodies(khipu, *store, **where):
    return sorted(memory["body"] for memory in khipu(*store, "list", **where))


def test_the_same_file_serves_a_second_project(khipu, project, tmp_path):
    other = new_repository(tmp_path / "other")
    shared = write(tmp_path / "shared" / "STYLE.md", "Use tabs.")
    records = jsonl(tmp_path / "in.jsonl", [{"id": "a", "body": "A record."}])
    for expected in ([1, 0, 0], [0, 0, 1]):
        for place in (project, other):
            own = write(place / "AGENTS.md", "Squash before merging.")
            for file in (own, shared, records):
                assert counts(khipu("import", file, at=place)) == expected
    khipu("import", write(other / "AGENTS.md", "Never squash."), at=other)
    assert bodies(khipu) == ["A record.", "Squash before merging.", "Use tabs."]
    assert bodies(khipu, at=other) == ["A record.", "Never squash.", "Use tabs."]


def test_a_purge_in_one_project_blocks_no_namesake_in_another(khipu, project, tmp_path):
    other = new_repository(tmp_path / "other")
    khipu("import", write(project / "AGENTS.md", "Squash."))
    khipu("purge", "AGENTS", "--yes")
    assert "purged" in khipu.run("import", project / "AGENTS.md").err
    khipu("import", write(other / "AGENTS.md", "Rebase."), at=other)
    assert [memory["body"] for memory in khipu("export")] == ["Rebase."]


def test_a_renamed_source_makes_no_copy_and_is_still_followed(khipu, tmp_path):
    folder = write(tmp_path / "notes" / "vpn.md", "The VPN is WireGuard.").parent
    write(folder / "dns.md", "DNS is Unbound.")
    khipu("import", folder)
    khipu("edit", "dns", "--body", "DNS is Knot.")
    (folder / "vpn.md").rename(folder / "network.md")
    (folder / "dns.md").rename(folder / "names.md")
    assert counts(khipu("import", folder)) == [0, 1, 1]
    folder = folder.rename(tmp_path / "moved")
    assert counts(khipu("import", folder)) == [0, 0, 2]
    assert counts(khipu("import", write(folder / "network.md", "The VPN is Nebula."))) == [0, 1, 0]
    assert sorted((m["title"], m["body"]) for m in khipu("export")) == [
        ("dns", "DNS is Knot."),
        ("network", "The VPN is Nebula."),
    ]


def test_two_files_with_one_text_stay_two(khipu, tmp_path):
    folder = write(tmp_path / "notes" / "b.md", "Same.").parent
    khipu("import", folder)
    write(folder / "a.md", "Same.")
    assert [counts(khipu("import", folder)) for _ in range(2)] == [[1, 0, 1], [0, 0, 2]]


def test_a_change_at_the_source_undoes_no_edit_and_says_so(khipu, tmp_path):
    def again(globs, body):
        (tally,) = khipu("import", write(tmp_path / "db.mdc", f"---\nglobs: {globs}\n---\n{body}"))
        (memory,) = khipu("list")
        return memory["paths"], memory["body"], len(tally["problems"])

    again("a/**", "One.")
    assert again("b/**", "One.") == (["b/**"], "One.", 0)
    khipu("edit", "db", "--on-path", "mine/**")
    assert again("b/**", "Two.") == (["mine/**"], "Two.", 0)
    khipu("edit", "db", "--body", "Mine.")
    assert again("b/**", "Two.") == (["mine/**"], "Mine.", 0)
    assert again("b/**", "Three.") == (["mine/**"], "Mine.", 1)


def test_what_the_first_release_imported_is_followed(khipu, root, tmp_path):
    file = write(tmp_path / "notes" / "vpn.md", "WireGuard.")
    khipu("import", file)
    stored = Path(khipu("list")[0]["path"])
    # That release derived the id from the file's name alone, and kept no more than its folder.
    text = re.sub(r"(?m)^id: .*", "id: 9qkazhmzzb", stored.read_text("utf-8"))
    write(stored, re.sub(r"(Markdown \w{6}) \w{8} \w{6}", r"\1", text))
    upgrade(root)
    again = khipu("import", file)
    assert (counts(again), again[0]["problems"]) == ([0, 0, 1], [])
    assert counts(khipu("import", write(file, "Nebula."))) == [0, 1, 0]
    assert [(m["id"], m["body"]) for m in khipu("list")] == [("9qkazhmzzb", "Nebula.")]


def test_an_older_export_brings_no_purged_memory_back(khipu, tmp_path):
    memory = khipu("add", "Jenkins is on the old rack.")
    file = write(tmp_path / "old.jsonl", khipu.text("export"))
    khipu("purge", memory["id"], "--yes")
    assert "purged" in khipu.run("import", file).err
    assert khipu("export") == []


def test_a_newer_export_updates_the_memory_and_an_older_one_does_not(khipu, tmp_path):
    there = ("--store", tmp_path / "there")

    def exported(name):
        return write(tmp_path / name, khipu.text("export"))

    memory = khipu("add", "Node is pinned to 20.", "--title", "Node")
    khipu(*there, "import", older := exported("older.jsonl"))
    khipu("edit", memory["id"], "--body", "Node is pinned to 22.")
    assert counts(khipu(*there, "import", exported("newer.jsonl"))) == [0, 1, 0]
    assert counts(khipu(*there, "import", older)) == [0, 0, 1]
    assert bodies(khipu, *there) == ["Node is pinned to 22."]
    assert "pinned to 20" in json.dumps(khipu(*there, "history", memory["id"]))

    write(note := Path(memory["path"]), note.read_bytes().replace(b"to 22.", b"to 24."))
    khipu(*there, "import", exported("by-hand.jsonl"))
    assert bodies(khipu, *there) == ["Node is pinned to 24."]

    khipu("edit", memory["id"], "--body", "Node is pinned to 26.")
    khipu(*there, "edit", memory["id"], "--body", "Node is not pinned.")
    assert "later version" in khipu.run(*there, "import", exported("outrun.jsonl")).err
    assert bodies(khipu, *there) == ["Node is not pinned."]


def test_a_record_without_a_date_is_never_the_later_version(khipu, tmp_path):
    file = jsonl(tmp_path / "in.jsonl", [{"id": "a", "body": "Theirs.", "trust": "stated"}])
    khipu("import", file)
    khipu("edit", "a", "--body", "Mine.")
    assert counts(khipu("import", file)) == [0, 0, 1]
    assert bodies(khipu) == ["Mine."]


def test_only_an_export_carries_a_hold(khipu, tmp_path):
    rule = {"body": "No force.", "kind": "rule", "commands": ["git push -f*"], "hold": True}
    assert "holds no call" in khipu.text("import", jsonl(tmp_path / "in.jsonl", [rule]))
    khipu("add", "Never drop it.", "--kind", "rule", "--on-command", "dropdb*", "--hold")
    there = ("--store", tmp_path / "there")
    khipu(*there, "import", write(tmp_path / "all.jsonl", khipu.text("export")))
    assert [memory["hold"] for memory in khipu(*there, "export")] == [False, True]
