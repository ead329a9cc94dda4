"""What accepting will change is shown first, and undo takes back just what an action did."""

import pytest

from khipu.operations import batches, review, undo
from khipu.operations.drafts import PERSON
from khipu.operations.scoped_store import scoped_to
from khipu.search.index import View
from tests.support.disk import write

FIELDS = ("--tag", "缓存", "--importance", "high", "--until", "2099-03-02")
FIELDS += ("--on-command", "make deploy*", "--on-path", "ops/**")


@pytest.fixture
def scoped(workspace, project):
    return scoped_to(workspace, project)


def candidate(root, old, header, body):
    """A waiting replacement, as its file has it."""
    start = f"id: waiting\nstatus: pending\nwaiting: captured\nreplaces: {old['id']}"
    write(root / "global/waiting.md", f"---\n{start}\n{header}\n---\n{body}")


def test_review_and_accept_name_every_field_that_changes(khipu):
    khipu("add", "The cache is Redis.", "--title", "Cache", "--tag", "infra")
    text = "The cache is Valkey. " + "It is fast. " * 30 + "Push to main."
    waiting = khipu("--agent", "add", text, "--title", "Cache", *FIELDS)["id"]
    (listed,) = khipu("review")
    assert {change["new"] for change in listed["changes"]} == {text, *FIELDS[1::2]}
    for said in (khipu.text("review"), khipu.text("accept", waiting)):
        for line in (*(f"+ {new}" for new in (text, *FIELDS[1::2])), "- infra", "- medium"):
            assert line in said


@pytest.mark.parametrize(
    ("header", "body", "archived_first"),
    [
        ("title: Push\nkind: rule\ntags: [git]", "Push on Fridays only.", False),
        ("title: Push\nkind: fact", "CI pushes.", False),
        ("title: Push\nkind: rule", "Push on Fridays only.", True),
        ("title: Push\nkind: rule\ncommands: ['git push -f*']", "Never push.", False),
        ("title: 推送\nimportance: high", "随时可以推送。", False),
    ],
)
def test_accepting_does_just_what_was_listed(khipu, root, header, body, archived_first):
    rule = ("--hold", "--on-command", "git push*", "--until", "2099-03-02", "--scope", "global")
    old = khipu("add", "Never push.", "--title", "Push", *rule)
    candidate(root, old, header, body)
    if archived_first:
        old = khipu("archive", old["id"])
    (listed,) = khipu("review")
    khipu("accept", "waiting")
    keys = {"Text": "body", "Last day": "until", "Before these commands": "commands"}
    shown = [change["field"] for change in listed["changes"] if change["id"] == old["id"]]
    now = khipu("show", old["id"])
    changed = {key for key in old if key != "updated" and old[key] != now[key]}
    assert changed == {keys.get(label, label.lower()) for label in shown} != set()
    assert (now["until"] is None) == (body == old["body"])


def test_accept_names_the_other_side_of_a_conflict(khipu):
    older, newer = (khipu("add", f"Postgres is on port {port}")["id"] for port in (5433, 6543))
    assert f"Archives {older}" in khipu.text("accept", newer)


def test_a_persons_edit_discards_no_candidate(khipu):
    khipu("add", "The cache is Redis.", "--title", "Cache")
    waiting = khipu("--agent", "add", "The cache is Valkey.", "--title", "Cache")["id"]
    for change in (("--tag", "infra"), ("--body", "The cache is Redis 7.")):
        khipu("edit", "Cache", *change)
        assert [item["id"] for item in khipu("review")] == [waiting]


def test_undo_brings_back_a_conflict_that_the_action_ended(khipu, scoped, workspace):
    older = khipu("add", "Postgres is on port 5433", "--title", "Port")["id"]
    khipu("add", "Postgres is on port 6543")
    khipu("--agent", "add", "Ask Ann about the database.", "--title", "Port")
    before = khipu("review")
    assert sorted(item["review"] for item in before) == ["candidate", "conflict"]
    item = review.first(scoped, View())[0][0]
    with undo.recording(workspace, [item.memory, scoped.find(older)]) as change:
        review.accept(scoped, item.memory, PERSON)
    assert khipu("review") == []
    undo.revert(workspace, change)
    assert khipu("review") == before


def test_undo_leaves_what_happened_since_to_other_fields(khipu, scoped, workspace):
    memory = khipu("--agent", "add", "Lunch is at noon.")["id"]
    change = batches.tag(scoped, {memory: ""}, "food")
    workspace.change(scoped.find(memory), trust="stated")
    undo.revert(workspace, change)
    now = khipu("show", memory)
    assert (now["tags"], now["trust"]) == ([], "stated")
