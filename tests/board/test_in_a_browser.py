"""The standalone board in Chromium."""

import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import browser, sample_week
from tests.support.browser import Board
from tests.support.disk import files_holding, fill, write

pytestmark = [
    pytest.mark.real_host,
    pytest.mark.skipif(not browser.CHROMIUM, reason="needs Chromium"),
]
AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
#: The rules of axe-core that the theme or the width can break.
BY_LOOKS = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
MARKUP = '<img src=x onerror="window.hacked=1"><script>window.hacked=1</script> '
MARKUP += "![x](http://a.invalid/x.png) [x](javascript:window.hacked=1) {{7*7}}"
expect.set_options(timeout=20_000)


def test_an_action_on_a_text_that_has_changed_shows_the_difference_and_does_nothing(
    board, khipu, propose
):
    khipu("add", "The cache is Redis.", "--title", "Cache")
    propose("The cache is Valkey.", "Cache")
    board.open("review")
    propose("The cache is Memcached.", "Cache")
    board.click("Accept")
    expect(board.complaint.locator("del")).to_contain_text("Valkey")
    expect(board.complaint.locator("ins")).to_contain_text("Memcached")
    expect(board.items).to_contain_text("Memcached")
    assert khipu("show", "Cache")["body"] == "The cache is Redis."

    board.click("Accept")
    khipu("edit", "Cache", "--body", "The cache is Dragonfly.", "--tag", "infra")
    board.click("Undo")
    expect(board.complaint).to_contain_text("Dragonfly")
    assert khipu("show", "Cache")["tags"] == ["infra"]

    board.open("memory?id=Cache")
    khipu("edit", "Cache", "--body", "The cache is gone.")
    board.click("Archive")
    expect(board.complaint.locator("ins")).to_contain_text("gone")
    assert khipu("show", "Cache")["status"] == "active"


def test_a_purge_clears_the_replacements_that_were_accepted(board, khipu, propose, root):
    door = khipu("add", "The door code is PLUM.", "--title", "Door")["id"]
    propose("The door code is QUINCE.", "Door")
    board.open("review")
    board.click("Accept")
    board.open(f"memory?id={door}")
    board.unfold("Purge")
    board.field(f"Type {door} to confirm").fill(door)
    board.click("Purge for good")
    expect(board.toast).to_contain_text("Purged.")
    assert files_holding(root, "PLUM") == files_holding(root, "QUINCE") == []


def test_a_title_in_use_asks_first(board, khipu):
    khipu("add", "Deploy on Fridays.", "--title", "Deploy", "--kind", "rule", "--tag", "ops")
    board.open("memories")
    board.field("New memory").fill("Use the blue cluster.")
    board.field("Title").fill("deploy")
    board.click("Add")
    expect(board.complaint).to_contain_text("Deploy on Fridays.")
    expect(board.field("New memory")).to_have_value("Use the blue cluster.")
    assert khipu("show", "Deploy")["body"] == "Deploy on Fridays."
    board.click("Replace its text")
    expect(board.field("New memory")).to_have_value("")
    assert khipu("show", "Deploy")["body"] == "Use the blue cluster."


def test_an_edit_changes_no_status_and_a_candidate_can_be_corrected(board, khipu, propose):
    def edit(memory_id, text):
        board.open(f"memory?id={memory_id}")
        board.page.keyboard.press("e")
        board.field("Text").fill(text)
        board.click("Save")
        return khipu("show", memory_id)

    old = khipu("archive", khipu("add", "Tea is at fuor.")["id"])["id"]
    assert edit(old, "Tea is at four.")["status"] == "archived"
    khipu("add", "The cache is Redis.", "--title", "Cache")
    assert edit(propose("The cache is Valky.", "Cache")["id"], "It is Valk.")["status"] == "pending"
    board.open("review")
    board.page.keyboard.press("e")
    board.field("Corrected text").fill("The cache is Valkey.")
    board.page.keyboard.press("Control+Enter")
    expect(board.toast).to_contain_text("Settled.")
    assert [memory["body"] for memory in khipu("list")] == ["The cache is Valkey."]


def test_an_edit_keeps_what_the_other_side_changed_even_across_a_reload(board, khipu):
    port = khipu("add", "Staging is on 8443.", "--title", "Port")["id"]
    board.open(f"memory?id={port}")
    board.unfold("Edit")
    board.field("Text").fill("Staging is on 9443.")
    theirs = ("--title", "Staging port", "--tag", "infra", "--kind", "rule", "--importance", "high")
    khipu("edit", port, *theirs, "--body", "Staging is on 7443.")
    board.page.reload()
    board.click("Save")
    for change in ("+ Staging port", "+ infra", "+ rule", "+ high", "− Staging is on 7443."):
        expect(board.complaint).to_contain_text(change)
    board.field("Before these commands").fill("kubectl apply*")
    board.field("Last day").fill("2 March 2099")
    board.page.get_by_label("Hold").check()
    board.click("Save")
    wanted = {"title": "Staging port", "body": "Staging is on 9443.", "tags": ["infra"]}
    wanted |= {"kind": "rule", "importance": "high", "hold": True, "until": "2099-03-02"}
    assert khipu("show", port).items() >= (wanted | {"commands": ["kubectl apply*"]}).items()
    board.click("Roll back to this")
    assert khipu("show", port)["body"] == "Staging is on 7443."


def test_a_key_acts_only_on_an_item_in_view_and_undo_is_in_view(board, queue):
    board.open("review")
    first = board.items.first.get_attribute("aria-label")
    board.page.evaluate("scrollTo(0, 1400)")
    board.page.keyboard.press("d")
    chosen = board.page.locator("article:focus")
    expect(chosen).to_be_in_viewport()
    expect(board.items).to_have_count(20)
    title = chosen.get_attribute("aria-label")
    board.page.keyboard.press("d")
    expect(board.field(title)).to_have_count(0)
    expect(board.field(first)).to_have_count(1)
    expect(board.button("Undo")).to_be_in_viewport()
    board.page.keyboard.press("u")
    expect(board.items).to_have_count(20)


def test_one_gesture_settles_one_item(board, queue):
    mouse, keyboard = board.page.mouse, board.page.keyboard
    board.open("review")
    box = board.button("Accept").first.bounding_box()
    for left, pause in ((19, 0), (18, 250)):
        mouse.click(box["x"] + 9 + pause / 10, box["y"] + 9)
        board.page.wait_for_timeout(pause)
        mouse.click(box["x"] + 9 + pause / 10, box["y"] + 9, click_count=1 + bool(pause))
        browser.settled(board.page)
        assert board.button("Accept").count() == left
        expect(board.toast).to_contain_text("Settled.")
        expect(board.complaint).to_be_empty()
    for _ in range(4):
        keyboard.down("d")  # from the second on, it repeats
        browser.settled(board.page)
    keyboard.up("d")
    assert board.button("Accept").count() == 17


def test_scrolling_filters_and_typed_text_survive(board, root, project):
    notes = [{"body": f"Widget {n} is on shelf {n}.", "tags": ["parts"]} for n in range(60)]
    fill(root, project, [*notes, {"body": "Kubernetes runs the staging cluster."}])
    page, search = board.page, board.field("Search")
    board.open("memories")
    board.field("New memory").fill("half typed")
    board.rows.nth(20).scroll_into_view_if_needed()
    place = board.scrolled
    board.rows.nth(20).locator("a.title").click()
    expect(page.locator(".lead")).to_contain_text("Widget")
    assert place > 200 and board.scrolled == 0
    page.go_back()
    expect(board.rows).to_have_count(25)
    assert board.scrolled == place
    page.reload()
    assert board.scrolled == place
    board.follow("Next")
    assert board.scrolled == 0

    for start in ("kub", "kubern", "stag", "stagin"):
        search.fill(start)
        page.wait_for_url(f"**q={start}")
        assert "Kubernetes" in board.rows.inner_text()
    search.fill("widget")
    board.field("Tag").fill("parts")
    page.wait_for_url("**q=widget&tag=parts")
    board.follow("Widget")
    board.unfold("Edit")
    board.field("Text").fill("edited halfway")
    board.click("Archive")
    board.follow("中文")
    expect(board.field("正文")).to_have_value("edited halfway")
    board.follow("English")
    for way in (["← Memories"], ["Review", "Memories"]):
        for link in way:
            board.follow(link)
        expect(search).to_have_value("widget")
    expect(board.field("New memory")).to_have_value("half typed")
    board.click("Add")
    expect(board.toast).to_contain_text("Saved.")
    expect(board.field("Tag")).to_have_value("parts")


def test_several_are_tagged_moved_and_archived_by_keyboard_with_one_undo(board, khipu):
    for text in ("Ann owns billing.", "Deploys are on Fridays.", "The cache is Redis."):
        khipu("add", text)
    board.open("memories")

    def pick_two():
        for key in "jxjx":
            board.page.keyboard.press(key)

    pick_two()
    board.field("Tags to add").fill("ops")
    board.page.keyboard.press("Enter")
    expect(board.toast).to_contain_text("Tagged 2.")
    assert len(khipu("list", "--tag", "ops")) == 2
    for button, key, value in (("Move", "scope", "global"), ("Archive", "status", "archived")):
        before = khipu("list")
        pick_two()
        board.click(button)
        assert [khipu("show", memory["id"])[key] for memory in before].count(value) == 2
        board.click("Undo")
        assert khipu("list") == before
    pick_two()
    khipu("edit", before[1]["id"], "--body", "Deploys are on Mondays.")
    board.click("Archive")
    expect(board.complaint).to_contain_text("Mondays")
    assert len(khipu("list")) == 3


def test_the_journal_writes_only_to_the_archive_and_the_text_that_were_shown(
    board, archive, khipu, tmp_path
):
    board.open("journal?tab=status")
    board.click("Allow writes")
    texts = board.field("Text")
    for at in (0, 1):
        board.page.locator(".list summary").nth(at).click()
        texts.nth(at).fill(f"typed {at}")
    texts.first.press("Control+Enter")
    expect(board.toast).to_contain_text("Written")
    state = archive / "生长" / "状态.md"
    title = board.page.locator(".list summary").nth(1).inner_text()
    write(
        state, state.read_bytes().replace(f"## {title}".encode(), f"## {title}\nby hand".encode())
    )
    board.page.reload()
    texts.nth(1).press("Control+Enter")
    expect(board.complaint.locator("del").first).to_contain_text("by hand")
    expect(board.complaint.locator("ins")).to_contain_text("typed 1")
    texts.nth(1).press("Control+Enter")
    expect(board.toast).to_contain_text("Written")
    assert "typed 0" in state.read_text("utf-8") and "typed 1" in state.read_text("utf-8")
    board.page.locator(".list summary").nth(1).click()
    board.field("Type the title to confirm").nth(1).fill(title)
    board.page.keyboard.press("Enter")
    expect(board.page.locator(".list summary", has_text=title)).to_have_count(0)

    board.follow("Diary")
    board.field("New entry").fill(MARKUP)
    board.follow("Status")
    board.follow("Diary")
    khipu("journal", "init", tmp_path / "other", "--yes")
    khipu("journal", "adopt", tmp_path / "other")
    board.click("Append")
    expect(board.complaint).to_contain_text(
        f"{archive}, but the archive is now {tmp_path / 'other'}"
    )
    assert files_holding(tmp_path / "other", "hacked") == []
    board.click("Allow writes")
    board.click("Append")
    assert files_holding(tmp_path / "other", MARKUP) and not files_holding(archive, "hacked")


def test_the_journals_records_and_scripts_run_once_on_what_was_confirmed(board, archive, tmp_path):
    applied = tmp_path / "applied"
    script = f"import sys\nif '--apply' in sys.argv: open({str(applied)!r}, 'a').write('x')"
    write(archive / "生长" / "合并日记.py", script)
    board.open("journal")
    board.click("Allow writes")
    board.field("New record").fill("typed")
    growth = next(file for file in (archive / "生长").glob("生长*.md"))
    write(growth, growth.read_bytes() + b"2026-04-01 | by hand\n")
    board.click("Add")
    expect(board.complaint).to_contain_text("by hand")
    board.click("Add")
    assert growth.read_text("utf-8").rstrip().endswith("typed")

    confirmation = board.field("Type 合并日记 to confirm")
    gestures = (
        lambda: confirmation.press("Enter"),
        lambda: confirmation.press("Control+Enter"),
        board.button("Real run").dblclick,
    )
    for runs, gesture in enumerate(gestures, 1):
        confirmation.fill("合并日记")
        gesture()
        browser.settled(board.page)
        assert applied.read_text() == "x" * runs


def test_a_sync_shows_its_conflicts_and_notes(board, khipu, root, tmp_path):
    subprocess.run(["git", "init", "--quiet", "--bare", remote := tmp_path / "remote"], check=True)
    other = ("--store", tmp_path / "other")
    khipu("add", "The cache is Redis.", "--title", "Cache")
    for store in ((), other):
        khipu(*store, "sync", remote)
    for store, folder, name in (((), root, "Valkey"), (other, other[1], "Memcached")):
        khipu(*store, "edit", "Cache", "--body", f"The cache is {name}.")
        write(folder / "policy.md", f"Save what {name} does.")
    khipu(*other, "sync")
    board.open("settings")
    board.click("Sync now")
    expect(board.page.locator("main")).to_contain_text("policy.other.md")
    expect(board.page.locator(".badge")).to_have_text("1")
    board.page.locator(".notice", has_text="1 conflict").get_by_role("link").click()
    expect(board.items).to_contain_text("Memcached")


def test_an_empty_store_offers_to_learn_and_a_session_is_found_read_and_forgotten(
    board, home, project, khipu
):
    transcript = sample_week.transcript(project).read_bytes()
    write(home / ".claude/projects/api/c0ffee.jsonl", transcript)
    board.open("")
    expect(board.page.locator("#later")).to_contain_text("Claude Code: 1 transcript")
    board.click("Learn from them")
    expect(board.page.locator("[data-later]")).to_have_count(0)
    board.follow("Sessions")
    board.field("Search").fill("rounding")
    expect(board.page.locator(".excerpt")).to_contain_text("Rounding once")
    board.follow("Invoice totals")
    expect(board.page.locator(".sought")).to_contain_text("Rounding once")
    board.unfold("Forget this session")
    board.click("Forget for good")
    expect(board.toast).to_contain_text("Forgotten.")
    assert khipu("past", "rounding") == []


def test_what_people_and_tools_wrote_stays_text(board, khipu, talk):
    memory = khipu("add", MARKUP, "--title", MARKUP, "--tag", MARKUP[:40], "--kind", "rule")
    talk.say(MARKUP)
    talk.ran(f"echo '{MARKUP}'", MARKUP, 1)
    pages = ("", "memories", f"memory?id={memory['id']}", "context", "sessions")
    for address in (*pages, f"live?session={talk.session}"):
        board.open(address)
        expect(board.page.locator("main")).to_contain_text("<script>window.hacked=1</script>")
        assert board.page.locator("main :is(img, script, a[href^=javascript])").count() == 0


@pytest.mark.skipif(not AXE.exists(), reason="needs `npm install`")
def test_every_page_is_accessible_in_both_themes_and_fits_a_phone(
    board, root, project, archive, khipu
):
    page, faults = board.page, []
    page.add_init_script(path=AXE)
    check = """async (rules) => (await axe.run({ runOnly: rules, resultTypes: ['violations'] }))
        .violations.map((fault) => `${fault.id}: ${fault.nodes[0].html}`)"""

    def examine(name):
        page.evaluate("document.querySelectorAll('details').forEach((fold) => fold.open = true)")
        found = page.evaluate(check, ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "best-practice"])
        page.set_viewport_size({"width": 390, "height": 800})
        page.emulate_media(color_scheme="dark")
        found += page.evaluate(check, {"type": "rule", "values": BY_LOOKS})
        found += ["too wide"] * (page.evaluate("document.documentElement.scrollWidth") > 390)
        faults.extend(f"{name}: {fault}" for fault in found)
        page.set_viewport_size({"width": 1200, "height": 700})
        page.emulate_media(color_scheme="light")

    for name, address in sample_week.live(root, project).items():
        board.open(address)
        examine(name)
    board.open("memories")
    board.rows.first.get_by_role("checkbox").check()
    khipu("edit", "Database port", "--body", "Postgres is on port 7654.")
    board.click("Archive")
    expect(board.complaint).to_contain_text("7654")
    examine("a selection and a refusal")
    assert faults == []


def test_when_the_server_is_gone_the_page_says_so_and_keeps_the_text(context, project):
    with browser.standalone(project) as url:
        board = Board(context.new_page(), url)
        board.open("memories?lang=zh")
    board.field("新记忆").fill("半句话")
    board.click("添加")
    expect(board.complaint).to_contain_text("没有响应")
    expect(board.field("新记忆")).to_have_value("半句话")
