from contextlib import suppress

import pytest

from khipu import InvalidInput, Refused
from khipu.operations import permissions
from khipu.operations.permissions import Action, Role
from tests.support.disk import write

CARDS = "Never log card numbers."


@pytest.fixture
def rule(store):
    store.add("Always squash commits before merging.", kind="rule")
    return store.add(CARDS, kind="rule", tags=["pci"])


def test_the_table_answers_every_question_and_a_person_may_do_anything(rule):
    for action in Action:
        grants = {role: permissions.grant(role, action, rule) for role in Role}
        assert grants[Role.PERSON] is permissions.YES


@pytest.mark.parametrize(
    "said",
    [
        "remove the log line",
        "Remove the card numbers from the log.",
        "Delete the rule about squashing commits.",
        "Delete the eslint rule for console.log in the billing package.",
        "Don't delete the rule about card numbers.",
        "Why did you remove the card numbers rule?",
        "We no longer log card numbers.",
        "Drop that rule.",
        "Roll back the rule about card numbers.",
        "ok",
        "别删 card numbers 那条规则",
    ],
)
def test_an_unrelated_request_archives_no_rule(talk, store, rule, said):
    talk.say(said)
    with pytest.raises(Refused, match="have not asked"):
        talk.call("archive", name=rule.id)
    assert store.get(rule.id).status == "active"


@pytest.mark.parametrize(
    "said",
    [
        ["Remove the rule about card numbers."],
        ["Could you forget what I said about logging card numbers?"],
        ["The card numbers rule doesn't apply any more."],
        ["Why won't you log the card numbers?", "Drop that rule."],
        ["把 card numbers 那条规则删掉"],
        ["Lösche die Regel zu card numbers."],
        ["archive {}"],
    ],
)
def test_a_rule_is_archived_when_the_person_asks_for_that(talk, rule, said):
    for message in said:
        talk.say(message.format(rule.id))
    assert talk.call("archive", name=rule.id)["archived"]


@pytest.mark.parametrize(("answer", "status"), [("yes", "archived"), ("no", "active")])
def test_a_refusal_gives_the_question_whose_yes_allows_it(talk, store, rule, answer, status):
    with pytest.raises(Refused) as refusal:
        talk.call("archive", name=rule.id)
    talk.answer(str(refusal.value).split('"')[1])
    talk.say(answer)
    with suppress(Refused):
        talk.call("archive", name=rule.id)
    assert store.get(rule.id).status == status


def test_a_request_can_be_taken_back_and_is_not_a_subagents_to_follow(talk, root, rule):
    write(root / "khipu.toml", "subagentWrites = true")
    talk.say("Remove the rule about card numbers.")
    talk.options = {"subagent": True}
    with pytest.raises(Refused, match="Only a person"):
        talk.call("archive", name=rule.id)
    talk.options = {}
    talk.say("No, do not remove the card numbers rule after all.")
    with pytest.raises(Refused):
        talk.call("archive", name=rule.id)


def test_an_unasked_change_is_refused_and_an_asked_one_is_made(talk, store, khipu, rule):
    edited = store.update(rule.id, "Never log card numbers or IBANs.")
    talk.say("Revert the last commit, and move the parser to lib/.")
    for operation in ("rollback", "promote"):
        with pytest.raises(Refused, match="have not asked"):
            talk.call(operation, name=rule.id)
        assert "Only a person" in khipu.fails("--agent", operation, rule.id)
    assert store.get(rule.id) == edited
    talk.say("Revert the card numbers rule. Then make the card numbers rule global.")
    talk.call("rollback", name=rule.id)
    talk.call("promote", name=rule.id)
    assert (store.get(rule.id).body, store.get(rule.id).scope) == (CARDS, "global")


def test_a_rule_that_the_person_gave_up_does_not_return_unasked(talk, store, khipu, rule):
    khipu("archive", rule.id)
    with pytest.raises(Refused):
        talk.call("archive", name=rule.id, unarchive=True)
    khipu("restore", rule.id)
    store.update(rule.id, kind="fact")
    with pytest.raises(Refused):
        talk.call("rollback", name=rule.id)


def test_a_hold_makes_a_rule_and_needs_a_call_to_hold(khipu, store):
    held = khipu("add", "Run the linter first.", "--hold", "--on-command", "git push*")
    assert (held["kind"], held["hold"]) == ("rule", True)
    assert store.add("Never edit `db/schema.sql` by hand.", hold=True).kind == "rule"
    assert "this is a sop" in khipu.fails(
        "add", "x", "--hold", "--on-command", "ls", "--kind", "sop"
    )
    assert "names no command or file" in khipu.fails("add", "Be careful.", "--hold")
    assert "names no command or file" in khipu.fails("edit", held["id"], "--on-command", "")
    with pytest.raises(InvalidInput, match="Lift the hold"):
        store.update(held["id"], kind="fact")


@pytest.mark.parametrize(
    "change",
    [["--no-hold"], ["--on-command", "ls"], ["--on-path", "docs/**"], ["--until", "2020-01-01"]],
)
def test_a_model_cannot_defuse_a_rule(khipu, change):
    held = khipu("add", "Run the linter first.", "--hold", "--on-command", "git push*")
    assert "Only a person" in khipu.fails("--agent", "edit", held["id"], *change)
    assert khipu("list") == [held]


def test_a_model_neither_sets_a_hold_nor_rolls_one_away(talk, khipu):
    assert "Only a person" in khipu.fails("--agent", "add", "No `git push`.", "--hold")
    rule = khipu("add", "Lint before `git push`.", "--kind", "rule")
    khipu("edit", rule["id"], "--hold")
    talk.say("Revert the lint rule.")
    with pytest.raises(Refused, match="lift a hold"):
        talk.call("rollback", name=rule["id"])


def test_maintenance_does_not_take_a_held_rule_for_a_duplicate(khipu, root):
    write(root / "global" / "a.md", "---\ntitle: T\nkind: rule\n---\nLint first.")
    write(root / "global" / "b.md", "---\ntitle: T\nkind: rule\nhold: true\n---\nLint first.")
    assert khipu("maintain")["duplicates_archived"] == []
