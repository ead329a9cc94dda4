"""The board's two homes, and the system's Chromium, all kept on loopback."""

import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from playwright.sync_api import sync_playwright

from khipu.board import app
from khipu.board.standalone import Guard
from khipu.hosts import web_board
from tests.support.command import PROGRAM
from tests.support.scripted_model import offline_env, write_offline_patch

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)


def settled(page):
    """Until no request is under way, and the slow parts have come."""
    page.evaluate(
        """async () => {
          const busy = 'khipu-board[aria-busy], [data-later]:not(:has(#later, [data-refusal]))'
          for (const deadline = Date.now() + 60_000; document.querySelector(busy); ) {
            if (Date.now() > deadline) throw new Error('The page has not settled.')
            await new Promise((resolve) => setTimeout(resolve, 10))
          }
        }"""
    )


class Board:
    def __init__(self, page, url):
        self.page, self.address = page, url.partition("?")[0]
        self.complaint, self.toast = page.locator("#complaint"), page.locator(".toast")
        self.items, self.rows = page.locator("article"), page.locator("#results li")
        page.request.get(url, max_redirects=0)

    def open(self, address):
        self.page.goto(self.address + address)
        settled(self.page)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def click(self, name):
        self.page.mouse.move(0, 0)
        self.button(name).first.press("Enter")
        settled(self.page)

    def follow(self, name):
        self.page.get_by_role("link", name=name).first.click()
        settled(self.page)

    def unfold(self, text):
        self.page.locator("summary", has_text=text).first.click()

    @property
    def scrolled(self):
        return self.page.evaluate("scrollY")


@contextmanager
def _printing_a_url(command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", **options) as process:
        try:
            yield next(
                found[0] for line in process.stdout if (found := re.search(r"http://127\S+", line))
            )
        finally:
            process.terminate()


def standalone(directory, *options):
    return _printing_a_url(
        [*PROGRAM, *options, "-C", directory, "serve", "--port", "0", "--no-open"]
    )


@contextmanager
def in_this_process(workspace, directory):
    """As `khipu serve`, without the second that a new process takes."""
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    guarded = Guard(app.create(web_board.create(workspace, str(directory))), port, "token")
    server = uvicorn.Server(uvicorn.Config(guarded, log_config=None, lifespan="off", ws="none"))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield f"http://127.0.0.1:{port}/?token=token"
    finally:
        server.should_exit = server.force_exit = True
        thread.join()


def dsh_web(dsh_home, documents, model):
    """The PyPI build needs one module's place corrected before it shows any page."""
    # Inside the checkout, the host would take it for a part of the bundle.
    copied = Path(shutil.copy(Path(__file__).with_name("pypi-web-fix.mjs"), dsh_home))
    off = (
        "session-title-llm",
        "open-in-app",
        "ui-open-in-app",
        "workspace-controller",
        "office-to-pdf",
    )
    fix = {
        "id": "web-fix",
        "name": copied.as_uri(),
        "config": {"documentsDirectory": str(documents)},
    }
    account = {"platformOrigin": model.url, "inferenceOrigin": model.url, "allowLoopbackHttp": True}
    rows = [
        *({"id": row, "disabled": True} for row in off),
        {"id": "deepseek-account", "disabled": False, "config": account},
        {"id": "ui-settings-general", "config": {"welcomeNoticeVersion": "2026-09-28.1"}},
        {"id": "tool-web", "disabled": False},
        {"insert": [fix]},
    ]
    patch = write_offline_patch(dsh_home, rows)
    command = [
        Path(sys.executable).with_name("dsh"),
        "--profile",
        "web",
        "--patch",
        patch,
        "--host",
        "127.0.0.1",
        "--port",
        "0",
        "--no-open",
    ]
    return _printing_a_url(command, env=os.environ | offline_env(model, dsh_home), cwd=documents)
