"""Every kind of writer at once, on one store."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2

from khipu import Store
from tests.support import browser
from tests.support.bridge import Bridge
from tests.support.command import spawn
from tests.support.disk import write
from tests.support.machines import SOAK
from tests.support.repositories import git
from tests.support.soundness import assert_sound

ROUNDS = 150 if SOAK else 10


def test_the_bridge_the_command_the_board_sync_and_an_editor_lose_nothing(root, project, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "-b", "main", remote := tmp_path / "remote.git")
    laptop, edited = tmp_path / "laptop", root / "global" / "edited.md"
    commands_done = threading.Event()

    def run(*arguments):
        outcome = spawn("-C", project, *arguments)
        assert outcome.status == 0, outcome.err

    def rounds(writer):
        """Quick writers keep going for as long as the slow ones do."""
        titles = []
        while len(titles) < ROUNDS or not commands_done.wait(0.05):
            writer(title := f"{writer.__name__} {len(titles)}")
            titles.append(title)
        return titles

    def through_bridge(title):
        arguments = {"title": title, "content": f"{title} end"}
        assert "result" in bridge.call("tool", name="memory_add", args=arguments)

    def through_board(title):
        assert client.post("/add", data={"title": title, "body": f"{title} end"}).is_success

    def through_editor(title):
        os.replace(write(edited.with_name(".edited.swp"), f"{title} end"), edited)

    def through_command(title):
        run("add", f"{title} end", "--title", title)

    def through_sync(title):
        with Store(laptop, project) as store:
            store.add(f"{title} end", title)
        run("--store", laptop, "sync", remote)
        run("sync", remote)

    def slowly(writer):
        titles = [f"{writer.__name__} {number}" for number in range(ROUNDS)]
        for title in titles:
            writer(title)
        return titles

    bridge = Bridge(project)
    bridge.call("hello")
    with (
        browser.standalone(project) as url,
        httpx2.Client(
            base_url=url.partition("/?")[0], trust_env=False, follow_redirects=True, timeout=60
        ) as client,
        ThreadPoolExecutor(5) as pool,
    ):
        client.get(url)
        quick = [pool.submit(rounds, w) for w in (through_bridge, through_board, through_editor)]
        try:
            slow = list(pool.map(slowly, (through_command, through_sync)))
        finally:
            commands_done.set()
        *saved, edits = (future.result() for future in quick)
    bridge.close()
    run("sync")
    run("--store", laptop, "sync")
    wanted = {title: f"{title} end" for titles in (*saved, *slow) for title in titles}
    wanted["edited"] = f"{edits[-1]} end"
    assert assert_sound(root, project) == assert_sound(laptop, project) == wanted
