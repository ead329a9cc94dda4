import pytest

from khipu.reasons import Cause, Reason
from tests.support.disk import upgrade, write


def test_an_edit_leaves_an_archived_memory_archived(khipu, talk):
    memory = khipu("archive", khipu("add", "The cahce is Redis.")["id"])
    assert "stays archived" in khipu.text("edit", memory["id"], "--body", "The cache is Redis.")
    assert khipu("edit", memory["id"], "--tag", "old")["status"] == "archived"
    talk.say("The cache is Valkey.")
    talk.call("update", name=memory["id"], content="The cache is Valkey.", evidence="user said so")
    assert khipu("list") == []
    assert khipu("restore", memory["id"])["body"] == "The cache is Valkey."


def test_an_edited_replacement_still_waits_and_then_replaces(khipu):
    old = khipu("add", "The cache is Redis.", "--title", "Cache")
    new = khipu("--agent", "add", "The cache is Valky.", "--title", "Cache")
    assert khipu("edit", new["id"], "--body", "The cache is Valkey.")["status"] == "pending"
    assert (khipu("list"), len(khipu("review"))) == ([old], 1)
    khipu("accept", new["id"])
    assert [(m["id"], m["body"]) for m in khipu("list")] == [(old["id"], "The cache is Valkey.")]


@pytest.mark.parametrize("cause", Cause)
def test_a_reason_is_read_back_as_it_was_stored(cause):
    reason = Reason(cause, *['a | b "c" {0} 中'] * cause.value.count("{}"))
    assert Reason.read(reason.stored) == reason


def test_reasons_that_the_first_release_stored_as_sentences_keep_their_meaning(khipu, root, later):
    for name, why in (("kept", "its branch is gone without a merge"), ("old", "who knows {why}")):
        note = f"---\nid: {name}\nstatus: pending\nwaiting: {why}\n---\nText {name}."
        write(root / "global" / f"{name}.md", note)
    upgrade(root)
    assert "waiting: who knows {why}" in khipu.text("show", "old")
    later(31)
    assert khipu("maintain")["candidates_expired"] == ["old"]
