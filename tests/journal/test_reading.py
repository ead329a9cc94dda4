import json
from pathlib import Path

import pytest

from tests.support.disk import snapshot, write

EXPECTED = json.loads(
    (Path(__file__).parents[1] / "samples/journal/expected.json").read_text("utf-8")
)
SAVED_AS = {
    "as it is": lambda data: data,
    "BOM and LF": lambda data: b"\xef\xbb\xbf" + data.replace(b"\r\n", b"\n"),
    "mixed line ends": lambda data: data.replace(b"\r\n", b"\n", 25).rstrip(),
}


def agree(found, expected):
    shared = found.keys() & expected.keys() - {"entries"}
    assert len(shared) >= 2
    assert {key: found[key] for key in shared} == {key: expected[key] for key in shared}


@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_the_sample_matches_its_expected_values(journal, archive, saved_as):
    for name, data in snapshot(archive).items():
        write(archive / name, SAVED_AS[saved_as](data))
    before, shown = snapshot(archive), journal("show")
    for part in ("diary", "state", "growth", "events"):
        agree(shown[part], EXPECTED[part])
    for found, expected in zip(journal("diary"), EXPECTED["diary"]["entries"], strict=True):
        agree(found, expected)
    assert [[s[key] for s in journal("state")] for key in ("title", "body")] == [
        EXPECTED["state"]["titles"],
        EXPECTED["state"]["bodies"],
    ]
    assert [event["id"] for event in journal("events", "--limit", 99)][::-1] == EXPECTED["events"][
        "ids"
    ]
    assert (shown["problems"], snapshot(archive)) == ([], before)
    assert (
        saved_as != "as it is"
        or shown["diary"]["fingerprint"] == EXPECTED["files"]["日记.md"]["fingerprint"]
    )


def test_search_is_ranked_over_the_values_of_all_four_files(journal):
    for query, ids in EXPECTED["substring_search_ids_in_file_order"].items():
        found = [hit["ref"] for hit in journal("search", query) if hit["kind"] == "event"]
        assert set(found[: len(ids)]) == set(ids) and bool(found) == bool(ids)
    assert {hit["kind"] for hit in journal("search", "水泵")} == {
        "diary",
        "state",
        "growth",
        "event",
    }
    assert journal("search", "schema") == []
    assert journal("search", "dropping clients")[0]["ref"] in ("#5", "diary-#5")


def test_what_cannot_be_read_is_named_and_the_rest_is_shown(journal, archive):
    def add(name, data):
        write(archive / name, (archive / name).read_bytes() + data)

    fenced = "```\n### #99 | 2026-01-01 | 10:00 | full\n```\n"
    add(
        "日记.md",
        f"\n### #8 | 2026-04-01 | 10:00 | full\n{fenced}\n###  #12｜d｜9:3x｜full\n".encode()
        + b"\xff",
    )
    add("记忆/事件流.jsonl", b'null\n\n[1]\n{"id": "torn')
    add("生长/状态.md", b"<!--\n## hidden\n-->\n```\n## fenced\n```\n")
    write(
        archive / "生长/状态.md",
        (archive / "生长/状态.md")
        .read_bytes()
        .replace(b"diagram page", b"diagram\r\n    # remark\r\n    page"),
    )
    (archive / "生长/生长记录.md").unlink()
    shown = journal("show")
    assert (shown["diary"]["count"], shown["diary"]["next_seq"], shown["diary"]["contiguous"]) == (
        10,
        13,
        False,
    )
    assert (shown["events"]["valid"], shown["events"]["broken"], shown["growth"]["records"]) == (
        40,
        3,
        0,
    )
    assert (shown["state"]["count"], shown["state"]["unfinished"]) == (
        5,
        EXPECTED["state"]["unfinished"],
    )
    assert all(
        text in " ".join(shown["problems"])
        for text in ("not UTF-8", "41, 43, 44", "share the number 8", "diary_count is 9")
    )
    assert "Several entries" in journal("delete", "#8", "--confirm", "#8", "--yes", fails=True)
    assert journal("append", "Still possible.", "--yes")["seq"] == 13


def test_an_entry_may_hold_a_carriage_return_unless_it_hides_a_heading(journal):
    assert journal("append", "50%\r100%", "--yes")["seq"] == 9
    assert "bare CR" in journal("append", "a\r## Notes", "--yes", fails=True)
    assert journal("append", "Still possible.", "--yes")["seq"] == 10


@pytest.mark.parametrize("tail", [b"", b"\nx\n"])
def test_bare_carriage_returns_are_named_and_not_written_to(journal, archive, tail):
    diary = archive / "日记.md"
    diary.write_bytes(data := diary.read_bytes().replace(b"\r\n", b"\r") + tail)
    assert "日记.md: its lines end in a bare CR" in journal("show")["problems"][0]
    assert "bare CR" in journal("append", "It would be #1 again.", "--yes", fails=True)
    assert diary.read_bytes() == data


def test_the_root_is_found_in_the_documented_order(
    khipu, archive, home, root, tmp_path, monkeypatch
):
    assert "No journal archive" in khipu.fails("journal", "show")
    folders = [home / ".dsh" / "memory", *(tmp_path / name for name in ("env", "config", "state"))]
    for folder in folders:
        for name, data in snapshot(archive).items():
            write(folder / name, data)
    found = [khipu("journal", "show")["root"]]
    monkeypatch.setenv("DSH_MEMORY_ROOT", str(folders[1]))
    found.append(khipu("journal", "show")["root"])
    write(root / "khipu.toml", f"root = '{folders[2]}'")
    found.append(khipu("journal", "show")["root"])
    write(home / "memory-panel.json", "\ufeff" + json.dumps({"root": str(folders[3])}))
    found.append(khipu("journal", "show")["root"])
    assert found == list(map(str, folders))
    khipu("journal", "adopt", archive)
    assert khipu("journal", "show")["root"] == str(archive)
    assert "身份.md" in khipu.fails("journal", "adopt", tmp_path)
