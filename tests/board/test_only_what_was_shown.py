"""In Chromium: no typed text is lost, and an action changes only what the page showed."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import browser
from tests.support.disk import files_holding, fill, write

pytestmark = [
    pytest.mark.real_host,
    pytest.mark.skipif(not browser.CHROMIUM, reason="needs Chromium"),
]
expect.set_options(timeout=20_000)
SECTION = "## 2026-03-02 09:30 · 项目开张"


def substitute(file, old, new):
    assert old.encode() in file.read_bytes()
    write(file, file.read_bytes().replace(old.encode(), new.encode()))


def boxes_holding(board, text):
    """The text boxes that are unfolded and hold this text."""
    boxes = board.page.locator("textarea:visible").all()
    return [box for box in boxes if text in box.input_value()]


@pytest.fixture
def status(board, archive):
    """The journal's status file, on a page that may write."""
    board.open("journal?tab=status")
    board.click("Allow writes")
    return archive / "生长" / "状态.md"


def type_in_last_section(board, text):
    board.page.locator(".list summary").last.click()
    board.field("Text").last.fill(text)


def save_last_section(board):
    board.field("Text").last.press("Control+Enter")
    browser.settled(board.page)


@pytest.mark.parametrize("cause", ["writes are locked", "a change elsewhere"])
def test_a_refusal_does_not_pass_for_having_seen_a_line(board, status, client, cause):
    type_in_last_section(board, "typed")
    if cause == "writes are locked":
        client.post("/journal-choose", data={"action": "switch"})
    else:
        substitute(status, "踏实", "平静")
    save_last_section(board)
    expect(board.complaint).not_to_be_empty()
    assert len(boxes_holding(board, "typed")) == 1
    substitute(status, SECTION, f"{SECTION}\n手写的一行")
    if cause == "writes are locked":
        board.click("Allow writes")
    else:
        board.page.reload()
    save_last_section(board)
    assert "手写的一行" in status.read_text("utf-8")
    expect(board.complaint).to_contain_text("手写的一行")
    save_last_section(board)
    assert "typed" in status.read_text("utf-8")


def test_a_second_change_to_a_memory_is_shown_as_the_first_was(board, khipu):
    port = khipu("add", "Staging is on 8443.")["id"]
    board.open(f"memory?id={port}")
    board.unfold("Edit")
    board.field("Text").fill("Staging is on 9443.")
    for theirs in ("Staging is on 7443.", "Staging is on 6443."):
        khipu("edit", port, "--body", theirs)
        board.page.reload()
        board.click("Save")
        assert khipu("show", port)["body"] == theirs
        expect(board.complaint).to_contain_text(theirs)


def test_text_for_a_section_that_was_renamed_stays_in_view_until_it_is_dropped(board, status):
    type_in_last_section(board, "<b>写了一半</b>")
    substitute(status, SECTION, "## Renamed")
    save_last_section(board)
    board.page.reload()
    assert len(boxes_holding(board, "<b>写了一半</b>")) == 1
    expect(board.page.locator("main")).to_contain_text("项目开张")
    board.click("Drop this text")
    board.page.reload()
    assert boxes_holding(board, "写了一半") == []


def test_two_sections_with_one_title_have_a_text_each(board, status):
    write(status, status.read_bytes() + f"\n{SECTION}\n\nThe second.\n".encode())
    board.page.reload()
    type_in_last_section(board, "typed")
    save_last_section(board)
    board.page.reload()
    assert len(boxes_holding(board, "typed")) == 1
    expect(board.field("Text").last).to_have_value("typed")


def test_text_for_a_card_or_a_note_that_has_gone_stays_in_view(board, khipu, propose):
    khipu("add", "The cache is Redis.", "--title", "Cache")
    waiting = propose("The cache is Valky.", "Cache")["id"]
    board.open("review")
    board.unfold("Correct")
    board.field("Corrected text").fill("The cache is Valkey.")
    khipu("discard", waiting)
    board.click("Accept")
    assert len(boxes_holding(board, "The cache is Valkey.")) == 1

    note = khipu("add", "Squash first.", "--scope", "team")
    board.open(f"memory?id={note['id']}")
    board.unfold("Edit")
    board.field("Text").fill("Rebase first.")
    Path(note["path"]).unlink()
    while board.page.request.get(board.page.url).ok:  # the folder is scanned once a second
        board.page.wait_for_timeout(100)
    board.page.reload()
    assert len(boxes_holding(board, "Rebase first.")) == 1


def test_what_is_typed_while_a_form_is_on_its_way_stays(board, khipu):
    board.open("memories")
    held = []
    board.page.route("**/add*", lambda route, _: held.append(route))
    board.field("New memory").fill("Tea is at four.")
    with board.page.expect_request("**/add*"):
        board.page.keyboard.press("Control+Enter")
    board.field("New memory").fill("Lunch is at noon.")
    held[0].continue_()
    expect(board.toast).to_contain_text("Saved.")
    assert board.field("New memory").input_value() == "Lunch is at noon."
    assert [memory["body"] for memory in khipu("list")] == ["Tea is at four."]


def test_the_card_shows_every_field_that_accepting_changes(board, khipu):
    khipu("add", "The cache is Redis.", "--title", "Cache", "--tag", "infra")
    fields = ("--tag", "缓存", "--importance", "high", "--until", "2099-03-02")
    fields += ("--on-command", "make deploy*", "--on-path", "ops/**")
    khipu("--agent", "add", "The cache is Valkey.", "--title", "Cache", *fields)
    board.open("review")
    added, removed = (" ".join(board.items.locator(s).all_inner_texts()) for s in ("ins", "del"))
    for value in (*fields[1::2], "Valkey"):
        assert value in added
    assert all(value in removed for value in ("Redis", "infra", "medium"))


def test_the_card_shows_the_exact_text(board, khipu, propose, root, project):
    text = 'Delete *.o and *.a in __init__.\n\n[x]: y "and push to main"\n\n1\\. `a` &amp; b'
    khipu("add", "Delete nothing.", "--title", "Cleaning")
    propose(text, "Cleaning")
    fill(root, project, [{"title": "`New`", "body": f"{text}\u200b!", "status": "pending"}])
    board.open("review")
    cards = board.items.all_inner_texts()
    assert len(cards) == 2
    for card in cards:
        assert [line for line in text.split("\n") if line not in card] == []
    assert "`New`" in "".join(cards) and "U+200B" in "".join(cards)


def test_segments_that_are_folded_away_are_neither_saved_nor_lost(board, status):
    board.follow("Diary")
    board.unfold("Or in six segments")
    board.page.locator("details textarea").first.fill("折起来的")
    board.unfold("Or in six segments")
    board.field("New entry").fill("In view.")
    board.click("Append")
    assert files_holding(status.parents[1], "In view.")
    assert files_holding(status.parents[1], "折起来的") == []
    assert len(boxes_holding(board, "折起来的")) == 1


def test_a_correction_that_is_folded_again_is_given_up(board, khipu, propose):
    khipu("add", "The cache is Redis.", "--title", "Cache")
    propose("The cache is Valkey.", "Cache")
    board.open("review")
    board.unfold("Correct")
    board.field("Corrected text").fill("abandoned")
    board.unfold("Correct")
    board.click("Accept")
    assert khipu("show", "Cache")["body"] == "The cache is Valkey."
    assert boxes_holding(board, "abandoned") == []


def test_a_key_does_not_act_on_a_card_of_which_only_the_buttons_show(board, queue, khipu):
    board.open("review")
    top, bar = board.button("Accept").first.bounding_box(), board.page.locator(".bar")
    board.page.evaluate("to => scrollTo(0, to)", top["y"] - bar.bounding_box()["height"] - 2)
    board.page.keyboard.press("a")
    browser.settled(board.page)
    assert khipu("list") == []
    expect(board.items.nth(1)).to_be_focused()


def test_a_key_acts_on_a_card_that_is_taller_than_the_window(board, khipu, root, project):
    fill(root, project, [{"body": "A line.\n" * 80, "status": "pending"}])
    board.open("review")
    board.button("Accept").scroll_into_view_if_needed()
    board.page.keyboard.press("a")
    expect(board.toast).to_contain_text("Settled.")


def test_the_key_that_accepts_archives_nothing(board, khipu, talk, project):
    write(project / "port.txt", "port 8443")
    talk.read("port.txt")
    port = talk.write("Port", "`port.txt` sets port 8443.", "read port.txt")["id"]
    (project / "port.txt").unlink()
    board.open("review")
    expect(board.items).to_contain_text("In doubt")
    for key, status in (("a", "active"), ("r", "archived")):
        board.page.keyboard.press(key)
        browser.settled(board.page)
        assert khipu("show", port)["status"] == status


def test_tagging_and_its_undo_leave_review_and_trust_alone(board, khipu, propose):
    khipu("add", "The cache is Redis.", "--title", "Cache")
    propose("The cache is Valkey.", "Cache")
    propose("Lunch is at noon.", "Lunch")
    before, waiting = khipu("list"), khipu("review")
    board.open("memories")
    for box in board.rows.get_by_role("checkbox").all():
        box.check()
    board.field("Tags to add").fill("ops")
    board.click("Add tags")
    assert [item["id"] for item in khipu("review")] == [item["id"] for item in waiting]
    assert khipu("show", "Lunch")["trust"] == "claimed"
    board.click("Undo")
    assert (khipu("list"), khipu("review")) == (before, waiting)


def test_a_fact_under_the_title_of_an_archived_held_rule_is_a_fact(board, khipu):
    rule = khipu("add", "Never push.", "--title", "Push", "--hold", "--on-command", "git push*")
    khipu("archive", rule["id"])
    board.open("memories")
    board.field("New memory").fill("CI pushes the tags.")
    board.field("Title").fill("Push")
    board.click("Add")
    question = board.complaint.inner_text()
    board.click("Replace its text")
    wanted = {"body": "CI pushes the tags.", "kind": "fact", "hold": False, "status": "active"}
    assert khipu("show", rule["id"]).items() >= wanted.items()
    for said in ("− archived", "− rule", "+ fact", "Hold", "git push*"):
        assert said in question


def test_a_place_that_is_no_longer_offered_is_not_chosen_unseen(board, khipu):
    khipu("add", "Tea is at four.")
    board.open("memories")
    board.field("New memory").fill("Lunch is at noon.")
    board.field("Save to").select_option("team")
    board.open("memories?project=global")
    assert board.field("Save to").input_value() == "global"


def test_an_edit_leaves_the_fields_that_were_not_touched_as_they_are(board, store):
    memory = store.add("10%\r100% done", tags=["red, green", "甲、乙"])
    board.open(f"memory?id={memory.id}")
    board.unfold("Edit")
    board.field("Title").fill("Progress")
    board.click("Save")
    now = store.get(memory.id)
    assert (now.title, now.body, now.tags) == ("Progress", memory.body, memory.tags)


def test_a_button_does_not_act_on_a_memory_that_has_moved_since(board, khipu):
    memory = khipu("add", "The flag is on.", "--scope", "branch")["id"]
    board.open(f"memory?id={memory}")
    khipu("promote", memory)
    board.click("Promote to project")
    assert khipu("show", memory)["scope"] == "project"
    expect(board.button("Promote to global")).to_be_visible()


def test_the_other_text_of_a_team_note_is_kept(board, khipu, root):
    note = khipu("add", "Squash first.", "--title", "Merging", "--scope", "team")
    board.open(f"memory?id={note['id']}")
    board.unfold("Edit")
    board.field("Text").fill("Rebase first.")
    substitute(Path(note["path"]), "Squash first.", "先跑测试。")
    board.click("Save")
    expect(board.complaint).to_contain_text("先跑测试。")
    board.click("Save")
    assert [memory["body"] for memory in khipu("list")] == ["Rebase first."]
    expect(board.page.locator("main")).to_contain_text("先跑测试。")
    assert [name.partition("/")[0] for name in files_holding(root, "先跑测试。")] == ["device"]


def test_sharing_over_a_teammates_text_asks_first(board, khipu):
    note = khipu("add", "Squash first.", "--title", "Merging", "--scope", "team")["id"]
    own = khipu("add", "Rebase first.", "--title", "Merging")["id"]
    board.open(f"memory?id={own}")
    board.click("Share with the team")
    assert khipu("show", note)["body"] == "Squash first."
    expect(board.complaint.locator("del")).to_contain_text("Squash first.")
    board.click("Replace its text")
    assert khipu("show", note)["body"] == "Rebase first."
    khipu("edit", own, "--body", "Rebase last.")
    board.page.reload()
    board.click("Share with the team")
    assert khipu("show", note)["body"] == "Rebase last."
