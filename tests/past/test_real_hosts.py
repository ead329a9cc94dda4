"""What the real hosts write is learned, by itself, at the latest when the next session starts."""

import time

import pytest

from khipu.sessions.log import SessionLog
from tests.support import dsh, other_hosts
from tests.support.hooks import Hooked
from tests.support.scripted_model import Call

pytestmark = pytest.mark.real_host
PROMPT, WRONG, RIGHT = "Show the walrus's history.", "git log --one-line", "git log --oneline"


def run_dsh(home, project):
    with dsh.running(home / ".dsh", project) as host:
        host.turn(PROMPT, dsh.bash(WRONG), dsh.bash(RIGHT))


def run_claude(home, project):
    other_hosts.claude(project, PROMPT, *(Call("Bash", {"command": c}) for c in (WRONG, RIGHT)))


def run_codex(home, project):
    other_hosts.codex(project, PROMPT, *(Call("exec_command", {"cmd": c}) for c in (WRONG, RIGHT)))


@pytest.mark.parametrize(
    ("host", "run"), [("dsh", run_dsh), ("claude", run_claude), ("codex", run_codex)]
)
def test_a_real_session_is_added_and_learned(khipu, home, project, root, host, run):
    khipu("install", host)
    khipu("learn", "--yes")
    run(home, project)
    deadline = time.monotonic() + 60
    if host != "dsh":  # these give their last hook a second, which a busy machine does not meet
        (file,) = (home / f".{host}").glob("*s/**/*-*-*.jsonl")
        Hooked(project, transcript_path=str(file)).start()
    while not khipu("past", "done"):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    (hit,) = khipu("past", "walrus")
    assert hit["host"] == host and SessionLog(root, hit["session"]).exists()

    # An empty store has only the transcript to go by, wherever that lies.
    fresh = ("--store", home / "fresh")
    report = khipu(*fresh, "learn", "--yes", home / f".{host}")
    assert (report["unreadable"], report["problems"]) == (0, [])
    entries = khipu(*fresh, "past", "--show", hit["session"])["entries"]
    assert [(entry["kind"], entry["text"].partition("\n")[0]) for entry in entries] == [
        ("person", PROMPT),
        ("failed", WRONG),
        ("ran", RIGHT),
        ("agent", "Done."),
    ]
    (learned,), (live,) = khipu(*fresh, "lessons"), khipu("lessons")
    assert learned["body"] == live["body"] and RIGHT in learned["body"]
