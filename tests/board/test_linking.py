"""Linking a stranded project to the folder of a live one, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support import browser
from tests.support.disk import delete_folder
from tests.support.repositories import new_repository

pytestmark = [
    pytest.mark.real_host,
    pytest.mark.skipif(not browser.CHROMIUM, reason="needs Chromium"),
]
expect.set_options(timeout=20_000)


def test_both_are_named_first_and_the_live_name_stays(khipu, project, tmp_path, served, chromium):
    old = new_repository(tmp_path / "a 旧 &amp;")
    for text in ("one", "two"):
        khipu("add", text, at=old)
    delete_folder(old)
    khipu("add", "live")
    before = khipu("projects")
    page = chromium.new_page(locale="en-US")
    page.goto(served)

    def ask():
        page.goto(served.partition("?")[0] + "settings")
        page.get_by_label("The folder where it is now").fill(str(project))
        page.get_by_role("button", name="Link", exact=True).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(f"Merge {old.name} into api?")

    def merge():
        page.get_by_role("button", name="Merge", exact=True).click()

    ask()
    expect(page.locator("li.project")).to_contain_text(["2 memories", "1 memory"])
    page.get_by_role("link", name="Cancel").click()
    expect(page.locator("li.project a")).to_have_text(["api", old.name])
    assert khipu("projects") == before

    ask()
    khipu("add", "unseen")
    merge()
    expect(page.locator("#complaint")).to_contain_text("has changed meanwhile")
    assert len(khipu("projects")) == 2

    ask()
    merge()
    expect(page.locator(".toast")).to_contain_text(f"Merged {old.name} into api. Memories now: 4.")
    expect(page.locator("li.project a")).to_have_text(["api"])
    assert [(p["key"], p["memories"]) for p in khipu("projects")] == [(before[0]["key"], 4)]
