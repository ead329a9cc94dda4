import json
import time
from contextlib import suppress

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from tests.support import browser, dsh
from tests.support.scripted_model import ScriptedModel

pytestmark = [
    pytest.mark.real_host,
    pytest.mark.skipif(not browser.CHROMIUM, reason="needs Chromium"),
]
MARKUP = '<img src=x onerror="window.hacked=1"><script>window.hacked=1</script> '
MARKUP += "![x](http://a.invalid/x.png) [x](javascript:window.hacked=1) {{7*7}}"
expect.set_options(timeout=30_000)


@pytest.fixture
def page():
    with browser.chromium() as chromium:
        yield chromium.new_page(locale="en-US", viewport={"width": 1440, "height": 900})


@pytest.fixture
def candidate(talk, archive):
    talk.write("Cache", "The cache is Redis.", "a guess")


def tour(page, khipu):
    board = page.locator("khipu-board")

    def go(name):
        board.locator("nav").get_by_role("link", name=name).click()
        expect(board.locator("nav [aria-current]")).to_contain_text(name)

    def click(name):
        board.get_by_role("button", name=name, exact=True).click()

    for count, (title, body) in enumerate(
        [("Staging", "Staging is on 8443."), (MARKUP, MARKUP)], 1
    ):
        board.get_by_label("New memory").fill(body)
        board.get_by_label("Title").fill(title)
        board.get_by_label("Tags").fill(title[:40])
        click("Add")
        expect(board.locator("#results li")).to_have_count(count)
    board.get_by_role("link", name="window.hacked").first.click()
    expect(board.locator(".text")).to_contain_text("<script>window.hacked=1</script>")
    expect(board.locator("main img, main script, main a[href^=javascript]")).to_have_count(0)

    go("Memories")
    board.get_by_role("searchbox").press_sequentially("staging")
    expect(board.locator("#results li")).to_have_count(1)
    board.locator("a.title").click()
    board.get_by_text("Edit", exact=True).click()
    board.get_by_label("Text").fill(" ")
    click("Save")
    expect(board.locator("#complaint")).to_contain_text("blank")
    board.get_by_label("Text").fill("Staging is on 9443.")
    khipu(
        "edit", khipu("search", "staging", "--all-scopes")[0]["id"], "--body", "Staging is on 7443."
    )
    click("Save")
    expect(board.locator(".text")).to_contain_text("7443")
    expect(board.get_by_label("Text")).to_have_value("Staging is on 9443.")
    click("Save")
    expect(board.locator(".text")).to_contain_text("9443")
    board.get_by_role("button", name="Roll back").last.click()
    expect(board.locator(".text")).to_contain_text("8443")

    go("Review")
    for key, left in (("d", 0), ("u", 1), ("a", 0)):
        page.keyboard.press(key)
        expect(board.locator("article")).to_have_count(left)
    assert khipu("show", "Cache")["status"] == "active"

    go("What the model sees")
    board.get_by_role("searchbox").fill("which port is staging on?")
    expect(board.locator("#results")).to_contain_text("let through")
    go("Overview")
    expect(board.locator("#later")).to_contain_text("holds 3 memories")

    go("Journal")
    board.get_by_role("link", name="Diary").click()
    expect(board.get_by_label("New entry")).to_be_disabled()
    click("Allow writes")
    board.get_by_label("New entry").fill(MARKUP)
    click("Append")
    expect(board.locator(".list li").first).to_contain_text("#9")
    assert khipu("journal", "diary", 9)["body"] == MARKUP
    assert page.evaluate("window.hacked") is None


def test_standalone(page, khipu, project, candidate):
    with browser.standalone(project) as url:
        page.goto(url)
        tour(page, khipu)
        page.set_viewport_size({"width": 390, "height": 844})
        for name in ("Memories", "Overview", "Journal", "中文"):
            page.locator("nav").get_by_role("link", name=name).click()
            page.wait_for_selector(".board:not([aria-busy])")
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
        expect(page.locator("h1")).to_have_text("日记档案")
    page.locator("nav").get_by_role("link", name="概览").click()
    expect(page.locator("#complaint")).to_contain_text("khipu doctor")


def test_inside_dsh(page, khipu, home, tmp_path, candidate):
    dsh.install(dsh_home := home / ".dsh")
    script = [dsh.write("Deploys", "We deploy on Fridays.", "the user said so"), "Tea is at four."]
    with ScriptedModel(script) as model, browser.dsh_web(dsh_home, tmp_path, model) as url:
        address = url.partition("/?")[0]
        paths = ("/api/khipu/", "/api/memory/info", "/dsh-memory/entries")
        assert [page.request.get(address + path).status for path in paths] == [401] * 3
        page.goto(url)
        assert [page.request.get(address + path).status for path in paths] == [200] * 3
        assert (
            page.request.post(
                f"{address}/api/khipu/add", headers={"origin": "http://a.invalid"}
            ).status
            == 403
        )
        expect(page.get_by_text("Default workspace").first).to_be_visible(timeout=90_000)
        page.get_by_role("button", name="Memory", exact=True).click()
        tour(page, khipu)

        page.reload()
        # The host clears the composer when its session arrives, so typing must wait for that.
        expect(page.get_by_role("treeitem", name="New Session", selected=True)).to_be_visible()
        expect(page.get_by_role("button", name="Select model")).to_be_visible()
        composer = page.locator("[contenteditable=true]")
        composer.fill("We deploy on Fridays.")
        composer.press("Enter")
        expect(page.get_by_text("Saved to memory: Deploys")).to_be_visible()
        page.get_by_text("Tea is at four.").last.select_text()
        page.get_by_role("button", name="Remember this").click()
        expect(page.get_by_role("button", name="Remembered")).to_be_visible()
        composer.click()
        composer.press_sequentially("/memory tea")
        composer.press("Enter")
        expect(page.get_by_text("Tea is at four.  (project, stated")).to_be_visible()

        page.get_by_role("button", name="Account menu").click()
        page.get_by_role("menuitem", name="Settings").click()
        page.get_by_role("dialog").get_by_text("Memory", exact=True).click()
        board = page.get_by_role("dialog").locator("khipu-board")
        expect(board).to_contain_text("5 in all")
        light = board.locator(".board").evaluate("board => getComputedStyle(board).color")
        page.emulate_media(color_scheme="dark")
        expect(board.locator(".board")).not_to_have_css("color", light)


def test_without_python_the_page_says_how_to_repair_it_in_the_hosts_language(page, home, tmp_path):
    dsh.install(dsh_home := home / ".dsh")
    (dsh_home / "plugins/khipu/installed.json").write_text(
        json.dumps({"python": str(tmp_path / "gone")})
    )
    with ScriptedModel([]) as model, browser.dsh_web(dsh_home, tmp_path, model) as url:
        page = page.context.browser.new_page(locale="zh-CN")
        page.goto(url)
        (opener := page.get_by_role("button", name="记忆", exact=True)).click(timeout=90_000)
        expect(page.get_by_role("alert")).to_contain_text("khipu install")
        dsh.install(dsh_home)
        retry, deadline = page.get_by_role("button", name="重试"), time.monotonic() + 120
        while not page.locator("khipu-board").count():
            assert time.monotonic() < deadline
            # The button can go during a click: an earlier try succeeds, or the host redraws.
            with suppress(PlaywrightTimeout):
                (retry if retry.count() else opener).click(timeout=3000)
            page.wait_for_timeout(2000)
        expect(page.locator("khipu-board")).to_contain_text("还没有记忆")
