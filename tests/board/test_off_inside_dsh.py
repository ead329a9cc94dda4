"""`/memory off` in the real `dsh web`, where a branch or another workspace is a new session."""

import json
import sys

import pytest
from playwright.sync_api import expect

from tests.support import browser, dsh
from tests.support.disk import files_holding, write
from tests.support.scripted_model import ScriptedModel

pytestmark = [
    pytest.mark.real_host,
    pytest.mark.skipif(not browser.CHROMIUM, reason="needs Chromium"),
]
RULE = "Never push on Fridays."


def test_off_follows_the_conversation(chromium, khipu, home, root, tmp_path):
    dsh.install(dsh_home := home / ".dsh")
    khipu("add", RULE, "--scope", "global")
    record = write(dsh_home / "plugins/khipu/installed.json", json.dumps({"python": "/gone"}))
    with (
        ScriptedModel(lambda _: f"Answer {len(model.requests)}.") as model,
        browser.dsh_web(dsh_home, tmp_path, model) as url,
    ):
        page = chromium.new_page(locale="en-US", viewport={"width": 1440, "height": 900})
        page.set_default_timeout(60_000)
        composer = page.locator("[contenteditable=true]")

        def command(words, answer):
            composer.click()
            page.keyboard.type(f"/memory {words}")
            composer.press("Enter")
            expect(page.get_by_text(answer).last).to_be_visible(timeout=60_000)

        def is_served(prompt):
            answer = f"Answer {len(model.requests) + 1}."
            composer.fill(prompt)
            composer.press("Enter")
            page.locator("[data-chat-flow]").get_by_text(answer).wait_for()
            return bool(dsh.blocks(model.requests[-1]))

        def in_another_session(act):
            shown = page.locator("[data-conversation-session]").first
            before = shown.get_attribute("data-conversation-session")
            act()
            expect(shown).not_to_have_attribute("data-conversation-session", before, timeout=60_000)
            expect(page.get_by_role("button", name="Select model")).to_be_visible()

        page.goto(url)
        page.get_by_role("treeitem", name="New Session", selected=True).wait_for(timeout=90_000)
        page.get_by_role("button", name="Select model").wait_for()
        command("off", "Khipu is off for this conversation.")
        assert not model.requests

        write(record, json.dumps({"python": sys.executable}))
        page.get_by_role("button", name="Choose workspace").click()
        page.get_by_role("menuitem", name="Add workspace").click()
        in_another_session(page.get_by_role("button", name="Open", exact=True).click)
        assert not is_served("The codename is okapi.")

        branch = page.get_by_role("button", name="Branch into a new conversation").last
        in_another_session(branch.click)
        assert not is_served("In the branch it is okapi too.")
        command("on", "Khipu is on.")
        assert is_served("A seal, once it is on.")
        in_another_session(branch.click)
        assert is_served("A seal, in a branch of that.")

        in_another_session(page.get_by_role("button", name="New session").first.click)
        assert is_served("The walrus.")
        page.close()
    khipu("learn", "--yes")
    assert files_holding(root, "okapi") == [] and khipu("past", "seal", "--all-scopes") == []
    assert len(khipu("past", "walrus", "--all-scopes")) == 1
