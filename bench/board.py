"""Each page of the board against a recall, with many memories and sessions in one project."""

import json
import shutil
import statistics
import subprocess
import time
import urllib.request
from urllib.parse import quote

from bench import common, learning
from khipu import Store
from khipu.agent.conversation import Conversation
from khipu.operations.workspace import Workspace
from khipu.sessions.events import AgentSaid, PersonSaid

MEMORIES, SESSIONS = 10_000, 1000
#: Of those sessions, Khipu took part in this many, each of ten prompts.
LIVE = 20
ROUNDS = 21


def run(corpus, scratch):
    root = scratch / "store"
    with common.semantic(False):
        session = fill(corpus, root)
        recall, times = measure(corpus, root, session)
    rows = [(name, f"{ms:.0f}", f"{ms / recall:.1f}") for name, ms in times.items()]
    title = f"The board, with {MEMORIES:,} memories and {SESSIONS:,} sessions"
    common.table(title, ("Page", "ms", f"Recalls of {recall:.0f} ms"), rows)


def fill(corpus, root):
    """Returns the id of the longest session."""
    project, writer = root.parent, learning.Writer(root.with_name("transcripts"))
    writer.folder.mkdir(parents=True)
    common.import_records(root, corpus.records(MEMORIES))
    for _ in range(SESSIONS):
        writer.fixed = {"sessionId": writer.id(), "cwd": str(project), "isSidechain": False}
        records = (record for _ in range(writer.chance.randint(1, 12)) for record in writer.turn())
        file = writer.folder / f"{writer.fixed['sessionId']}.jsonl"
        file.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    common.khipu(root, "learn", "--yes", writer.folder)
    longest = max(writer.folder.iterdir(), key=lambda file: file.stat().st_size).stem
    shutil.rmtree(writer.folder)
    with Workspace(root) as workspace:
        for number in range(LIVE):
            conversation = Conversation(workspace, f"live-{number}", project)
            for _ in range(10):
                conversation.handle(PersonSaid(corpus.text(1)), AgentSaid(corpus.text(6)))
    return longest


def measure(corpus, root, session):
    """Medians in ms. Recalls and pages take turns, so a slow spell slows both."""
    place = ["--store", root, "-C", root.parent]
    command = [*common.KHIPU, *place, "serve", "--port", "0", "--no-open"]
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    browser, recalls, times = urllib.request.build_opener(*handlers), [], {}
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        Store(root, root.parent) as store,
    ):
        url = server.stdout.readline().strip()

        def timed(page):
            return common.seconds(lambda: browser.open(url.partition("?")[0] + page).read())

        try:
            for _ in range(4):  # until the watchers have taken over from the scans
                browser.open(url).read()
                store.search("warm up")
                time.sleep(1.1)
            for number in range(ROUNDS):
                for at, (name, page) in enumerate(
                    _pages(corpus.questions[number], session).items()
                ):
                    prompt = corpus.prompts[(number + at) % len(corpus.prompts)]
                    recalls.append(common.seconds(lambda prompt=prompt: store.recall(prompt)))
                    times.setdefault(name, []).append(timed(page))
        finally:
            server.terminate()
    medians = {name: 1000 * statistics.median(each) for name, each in times.items()}
    return 1000 * statistics.median(recalls), medians


def _pages(question, session):
    asked = quote(question)
    return {
        "Home": "",
        "In numbers": "overview",
        "In numbers, its chart": "use",
        "Memories": "memories",
        "Memories, page 200": "memories?page=200",
        "Memories, a search": f"memories?q={asked}",
        "Memories, a search in a tag": f"memories?q={asked}&tag=x",
        "A memory": "memory?id=m5",
        "Sessions": "sessions",
        "Sessions, a search": f"sessions?q={asked}",
        "A past session": f"session?session={session}&q={asked}",
        "A live session": "live?session=live-0",
        "The opening, with a prompt": f"context?prompt={asked}",
        "Review": "review",
        "Settings": "settings",
    }
