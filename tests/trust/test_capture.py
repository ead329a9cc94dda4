import os
import subprocess
import time

import pytest

from khipu import Refused
from tests.support.command import PROGRAM
from tests.support.disk import snapshot, write

ERESOLVE = "npm error code ERESOLVE\nnpm error unable to resolve dependency tree"


def fail_then_fix(talk):
    talk.ran("npm install", ERESOLVE, 1)
    talk.ran("cat package.json", "{}")
    talk.ran("npm install --legacy-peer-deps", "added 12 packages")
    talk.end_turn()


def waiting(khipu):
    return khipu("list", "--status", "pending")


@pytest.mark.parametrize(
    ("said", "body"),
    [
        ("Please remember that we deploy on Fridays.", "we deploy on Fridays."),
        ("帮我记住：预发环境端口是 8443", "预发环境端口是 8443"),
        ("We deploy on Fridays, remember that.", "We deploy on Fridays"),
        ("Do you remember the port?", None),
        ("I remember it was slow.", None),
        ("你记住了吗？", None),
        ("Add a remember me checkbox.", None),
    ],
)
def test_an_unsaved_request_to_remember_becomes_a_candidate(talk, khipu, said, body):
    talk.say(said)
    talk.end_turn()
    assert [memory["body"] for memory in waiting(khipu)] == ([body] if body else [])


def test_what_the_model_saved_is_not_captured_too(talk, khipu):
    talk.say("Remember that we deploy on Fridays.")
    talk.write("Deploys", "Deploys happen on Fridays.", "the user said so")
    talk.ran("npm install", ERESOLVE, 1)
    talk.ran("npm install --legacy-peer-deps")
    talk.write("Install", "Use `npm install --legacy-peer-deps`.", "ran it")
    talk.end_turn()
    assert waiting(khipu) == []


def test_junk_leaves_one_memory_at_most(talk, khipu):
    for _ in range(200):
        talk.say("ok")
        talk.ran("ls", "README.md")
        talk.write("Readme", "The project has a README.md.", "ran ls")
        talk.end_turn()
    assert len(khipu("list", "--status", "any")) == 1


def test_capture_all_is_bounded_expires_and_off_is_off(talk, khipu, root, later):
    write(root / "khipu.toml", 'capture = "off"')
    fail_then_fix(talk)
    assert waiting(khipu) == []
    write(root / "khipu.toml", 'capture = "all"')
    talk = talk.anew()
    for number in range(60):
        talk.ran(f"make target{number}")
        talk.end_turn()
    assert len(waiting(khipu)) == 50
    later(31)
    assert len(khipu("maintain")["candidates_expired"]) == 50
    assert len(khipu("list", "--status", "archived")) == 60


def test_a_memory_returns_with_its_error_only(talk, store):
    store.add("If libpq.so.5 cannot be opened, install libpq5.")
    store.add("`pnpm: command not found` means that corepack is off.")
    store.add("The tests are slow.")
    error = "ImportError: libpq.so.5: cannot open shared object file"
    assert "libpq5" in talk.ran("pytest", error, 2)
    assert talk.ran("cargo build", "bash: cargo: command not found", 127) == ""
    assert talk.ran("pytest", "2 tests failed", 1) == ""


def test_a_candidate_carries_its_receipts_and_a_failed_accept_changes_nothing(talk, khipu, root):
    fail_then_fix(talk)
    next_time = talk.anew()
    (candidate,) = next_time.call("pending")["pending"]
    before = snapshot(root)
    with pytest.raises(Refused, match="Nothing changed"):
        next_time.call(
            "accept",
            name=candidate["name"],
            topic="Cache",
            content="The cache is Redis.",
            evidence="ran redis-cli ping",
        )
    assert "Only a person" in khipu.fails("--agent", "accept", candidate["name"])
    assert snapshot(root) == before
    assert next_time.call("accept", name=candidate["name"])["trust"] == "verified"
    assert (
        "--legacy-peer-deps"
        in next_time.call("expand", name=candidate["name"])["receipt"]["command"]
    )
    assert "not a candidate" in khipu.fails("accept", candidate["name"])


def test_review_takes_one_key_each(talk, khipu, project, store):
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    talk.say("Remember that we deploy on Fridays.")
    talk.end_turn()
    talk.write("Cache", "The cache is Redis.", "x")
    store.add("Postgres is on port 5433")
    store.add("Postgres is on port 6543")
    terminal, child_side = pty.openpty()
    process = subprocess.Popen(
        [*PROGRAM, "-C", project, "review"],
        stdin=child_side,
        stdout=child_side,
        start_new_session=True,
    )
    for key in b"dan":
        shown = b""
        while b"[q]uit" not in shown:
            shown += os.read(terminal, 4096)
        while termios.tcgetattr(child_side)[3] & termios.ICANON:  # until it listens for a key
            time.sleep(0.01)
        os.write(terminal, bytes([key]))
    assert process.wait(30) == 0
    assert [memory.title for memory in store.list()] == [
        "Postgres is on port 6543",
        "we deploy on Fridays.",
    ]
    assert khipu("review") == []


def test_tasks_typos_and_saved_lessons_are_not_queued(talk, khipu):
    talk.say("Remember to close the file in that function")
    talk.ran("git psuh", "git: 'psuh' is not a git command.", 1)
    talk.ran("git push")
    talk.end_turn()
    talk.ran("python load.py a.csv", "UnicodeDecodeError: invalid start byte", 1)
    talk.ran("python load.py a.csv --encoding gb18030", "loaded")
    talk.write("Exports", "Exports need `--encoding gb18030`.", "ran python load.py")
    talk.end_turn()
    assert khipu("list", "--status", "pending") == []
