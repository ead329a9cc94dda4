"""The real `dsh web`. It takes long to start, so one test walks through all of it."""

import json
import os
import signal
import sys
import threading
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.support import browser, dsh
from tests.support.disk import fill, write
from tests.support.scripted_model import ScriptedModel

pytestmark = [
    pytest.mark.real_host,
    pytest.mark.skipif(not browser.CHROMIUM, reason="needs Chromium"),
    pytest.mark.skipif(sys.platform == "win32", reason="it stops the child by a signal"),
]
expect.set_options(timeout=30_000)
ANSWER = ("Tea is at four.", "水壶在二楼。", "The kettle is upstairs.")


class Child:
    """The plugin's Python, started through a script that notes its process id."""

    def __init__(self, dsh_home):
        self._record, self._pid = dsh_home / "plugins/khipu/installed.json", dsh_home / "pid"
        script = f'#!/bin/sh\necho $$ > "{self._pid}"\nexec "{sys.executable}" "$@"\n'
        self._python = write(dsh_home / "python", script)
        self._python.chmod(0o700)
        self.mend()

    def mend(self):
        write(self._record, json.dumps({"python": str(self._python)}))

    def lose(self):
        write(self._record, json.dumps({"python": f"{self._python}-gone"}))
        self.send(signal.SIGKILL)

    def send(self, number):
        os.kill(int(self._pid.read_text()), number)


def test_inside_dsh(chromium, khipu, talk, home, root, project, tmp_path):
    dsh.install(dsh_home := home / ".dsh")
    child, was_asked, may_answer = Child(dsh_home), threading.Event(), threading.Event()
    khipu("add", "Staging is on port 8443.", "--title", "Staging", "--scope", "global")
    fill(root, project, [{"id": "3j8t84s4sd", "body": "It is another project's."}])
    talk.write("Cache", "The cache is Redis.", "a guess")
    script = [
        dsh.write("Deploys", "We deploy on Fridays.", "the user said so"),
        "\n\n".join(ANSWER),
    ]

    def reply(_):
        was_asked.set()
        may_answer.wait(120)
        return script.pop(0)

    with ScriptedModel(reply) as model, browser.dsh_web(dsh_home, tmp_path, model) as url:
        page = chromium.new_page(locale="en-US", viewport={"width": 1440, "height": 900})
        host = SimpleNamespace(page=page, board=page.locator("khipu-board"), url=url)
        every_route_is_behind_the_login(host)
        the_command_answers_at_once_and_touches_only_what_is_named(host, khipu)
        a_selection_is_saved_to_the_project_while_the_first_turn_runs(host, khipu, was_asked)
        may_answer.set()
        the_button_waits_for_the_end_of_a_drag(host, khipu)
        the_turns_line_covers_the_opening_and_opens_each_memory(host)
        the_board_keeps_what_was_typed_and_scrolled(host, root, project)
        a_child_that_hangs_is_replaced(host, child)
        every_part_says_why_python_is_down_and_recovers(host, child)
        settings_lead_to_review(host, khipu)
        it_follows_the_hosts_language(host, child, chromium)


def send(page, text):
    composer = page.locator("[contenteditable=true]")
    composer.click()
    page.keyboard.type(text) if text.startswith("/") else composer.fill(text)
    composer.press("Enter")


def open_board(page, name="Memory"):
    page.get_by_role("button", name=name, exact=True).click(timeout=90_000)


def open_chat(page):
    page.get_by_role("treeitem", name="We deploy").click()


def every_route_is_behind_the_login(host):
    page, address = host.page, host.url.partition("/?")[0]
    paths = ("/api/khipu/", "/api/memory/prefs", "/dsh-memory/entries")
    assert [page.request.get(address + path).status for path in paths] == [401] * 3
    page.goto(host.url)
    assert [page.request.get(address + path).status for path in paths] == [200] * 3
    foreign = page.request.post(f"{address}/api/khipu/add", headers={"origin": "http://a.invalid"})
    assert foreign.status == 403


def the_command_answers_at_once_and_touches_only_what_is_named(host, khipu):
    page = host.page
    # The host clears the composer when its session arrives, so typing must wait for that.
    new = page.get_by_role("treeitem", name="New Session", selected=True)
    expect(new).to_be_visible(timeout=90_000)
    expect(page.get_by_role("button", name="Select model")).to_be_visible()
    for typed, answer in (("help", "/memory add TEXT"), ("rm 3", "No memory has the id")):
        send(page, f"/memory {typed}")
        expect(page.get_by_role("status").filter(has_text=answer)).to_be_visible()
    assert khipu("show", "3j8t84s4sd")["status"] == "active"


def a_selection_is_saved_to_the_project_while_the_first_turn_runs(host, khipu, was_asked):
    page = host.page
    send(page, "We deploy on Fridays. Lunch is at noon.")
    assert was_asked.wait(60)
    expect(page.get_by_role("treeitem", name="We deploy")).to_be_visible()
    page.locator("[data-chat-flow]").get_by_text("Lunch is at noon.").select_text()
    page.get_by_role("button", name="Remember this in ").click()
    done = page.get_by_role("button", name="Remembered in ")
    expect(done).to_be_visible()
    (saved,) = khipu("search", "lunch", "--all-scopes")
    assert saved["scope"] == "project" and "Global" not in done.inner_text()


def the_button_waits_for_the_end_of_a_drag(host, khipu):
    page, button = host.page, host.page.get_by_role("button", name="Remember this")
    expect(page.locator("[data-khipu-turn]")).to_be_visible()
    first, last = (page.get_by_text(text).last.bounding_box() for text in ANSWER[::2])
    page.mouse.move(first["x"] + 1, first["y"] + first["height"] / 2)
    page.mouse.down()
    page.mouse.move(first["x"] + 60, first["y"] + first["height"] / 2, steps=3)
    page.wait_for_timeout(300)
    page.mouse.move(first["x"] + 60, first["y"] + first["height"] + 15)
    page.wait_for_timeout(300)
    assert button.count() == 0
    page.mouse.move(last["x"] + 300, last["y"] + last["height"] / 2, steps=3)
    page.mouse.up()
    button.click()
    expect(page.get_by_role("button", name="Remembered in ")).to_be_visible()
    (saved,) = khipu("search", "kettle", "--all-scopes")
    assert saved["body"] == "\n\n".join(ANSWER)
    page.evaluate("getSelection().empty()")


def the_turns_line_covers_the_opening_and_opens_each_memory(host):
    line = host.page.locator("[data-khipu-turn]")
    expect(line).to_contain_text("Started with: Staging")
    expect(line).to_contain_text("Saved to memory: Deploys")
    line.get_by_role("link", name="Deploys").click()
    expect(host.board.locator("h1")).to_have_text("Deploys")


def the_board_keeps_what_was_typed_and_scrolled(host, root, project):
    page, board = host.page, host.board
    fill(root, project, [{"body": f"Widget {n} is in stock."} for n in range(30)])
    board.get_by_role("link", name="← Memories").click()
    board.get_by_label("New memory").fill("half typed")
    board.get_by_label("Scope").select_option("all")
    expect(board.locator("#results li")).to_have_count(25)
    last = board.locator("#results li").last
    last.locator("a.title").click()
    board.get_by_role("link", name="← Memories").click()
    expect(last).to_be_in_viewport()
    open_chat(page)
    open_board(page)
    expect(last).to_be_in_viewport()
    expect(board.get_by_label("New memory")).to_have_value("half typed")


def a_child_that_hangs_is_replaced(host, child):
    open_chat(host.page)
    expect(host.page.locator("[data-khipu-turn]")).to_be_visible()
    child.send(signal.SIGSTOP)
    open_board(host.page)
    expect(host.page.get_by_role("status").filter(has_text="Loading…")).to_be_visible()
    expect(host.board.locator("#results li")).to_have_count(25)


def every_part_says_why_python_is_down_and_recovers(host, child):
    page = host.page
    alerts = (
        page.get_by_role("alert").filter(has_text="python-gone").filter(has_text="khipu install")
    )
    child.lose()
    host.board.get_by_role("link", name="Review").first.click()
    expect(alerts).to_have_count(1)
    open_chat(page)
    expect(alerts).to_have_count(1)
    page.get_by_text("Tea is at four.").last.select_text()
    expect(alerts).to_have_count(2)
    page.evaluate("getSelection().empty()")
    open_board(page)
    expect(alerts.get_by_role("button", name="Try again")).to_have_count(1)
    child.mend()
    expect(host.board.locator("#results li")).to_have_count(25, timeout=60_000)
    expect(alerts).to_have_count(0)


def settings_lead_to_review(host, khipu):
    page, dialog = host.page, host.page.get_by_role("dialog")
    page.get_by_role("button", name="Account menu").click()
    page.get_by_role("menuitem", name="Settings").click()
    dialog.get_by_text("Memory", exact=True).click()
    dialog.get_by_role("link", name="1 waiting for review").click()
    expect(dialog.locator("article")).to_contain_text("The cache is Redis.")
    page.keyboard.press("a")
    expect(dialog.get_by_role("button", name="Undo")).to_be_in_viewport()
    assert khipu("show", "Cache")["status"] == "active"
    light = dialog.locator(".board").evaluate("board => getComputedStyle(board).color")
    page.emulate_media(color_scheme="dark")
    expect(dialog.locator(".board")).not_to_have_css("color", light)
    page.close()


def it_follows_the_hosts_language(host, child, chromium):
    child.lose()
    page = chromium.new_page(locale="zh-CN")
    page.goto(host.url)
    open_board(page, "记忆")
    alert = page.get_by_role("alert").filter(has_text="Khipu 没有运行")
    expect(alert.get_by_role("button", name="重试")).to_be_visible()
    child.mend()
    expect(page.locator("khipu-board nav")).to_contain_text("首页", timeout=60_000)
