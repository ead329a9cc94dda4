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
    ("calls", "captured"),
    [
        ([("npm install", ERESOLVE, 1), ("npm install --legacy-peer-deps", "", 0)], 1),
        ([("python app.py", "bash: python: command not found", 127), ("python3 app.py", "", 0)], 1),
        (
            [
                ("pytest", "ModuleNotFoundError: No module named 'app'", 2),
                ("PYTHONPATH=src pytest", "", 0),
            ],
            1,
        ),
        ([("pytest", "bash: pytest: command not found", 127), ("uv run pytest", "", 0)], 1),
        ([("npm test", 'Missing script: "test"', 1), ("npm run test:unit", "", 0)], 1),
        (
            [
                ("make", "fatal error: zlib.h: No such file", 2),
                ("apt-get install zlib1g-dev", "", 0),
                ("make", "", 0),
            ],
            1,
        ),
        ([("pytest", "2 failed", 1), ("pytest tests/test_a.py", "1 passed", 0)], 0),
        ([("pytest", "2 failed", 1), ("pytest", "2 passed", 0)], 0),
        ([("git push", "rejected", 1), ("git status", "", 0), ("git stash", "", 0)], 0),
        ([("cat a.txt", "No such file", 1), ("cat b.txt", "", 0)], 0),
        ([("grep -r x .", "", 1), ("grep -ri x .", "X", 0)], 0),
        ([("make", "error", 2), ("make --help", "", 0), ("ls", "", 0)], 0),
    ],
)
def test_fixes_are_captured_and_ordinary_work_is_not(talk, khipu, calls, captured):
    for call in calls:
        talk.ran(*call)
    talk.end_turn()
    assert len(waiting(khipu)) == captured
    assert all(
        text in m["body"]
        for m in waiting(khipu)
        for text in (calls[0][0], calls[-1][0], calls[0][1][-12:])
    )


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
    for number in range(60):
        talk.ran(f"make target{number}")
        talk.end_turn()
    assert len(waiting(khipu)) == 50
    later(31)
    assert len(khipu("maintain")["candidates_expired"]) == 50
    assert len(khipu("list", "--status", "archived")) == 60


def test_a_discarded_fix_does_not_return(talk, khipu):
    fail_then_fix(talk)
    fail_then_fix(talk)
    (candidate,) = waiting(khipu)
    khipu("discard", candidate["id"])
    again = talk.anew()
    assert again.ran("npm install", ERESOLVE, 1) == ""
    fail_then_fix(again)
    assert waiting(khipu) == []


def test_the_fix_returns_with_its_error_only_and_only_in_its_project(talk, tmp_path, store):
    fail_then_fix(talk)
    store.add("If libpq.so.5 cannot be opened, install libpq5.")
    store.add("`pnpm: command not found` means that corepack is off.")
    store.add("The tests are slow.")
    next_time = talk.anew()
    assert "--legacy-peer-deps" in next_time.ran("npm i left-pad", ERESOLVE, 1)
    assert "libpq5" in next_time.ran(
        "pytest", "ImportError: libpq.so.5: cannot open shared object file", 2
    )
    assert next_time.ran("cargo build", "bash: cargo: command not found", 127) == ""
    assert (
        next_time.ran("pytest", "2 tests failed", 1) == next_time.ran("npm install", ERESOLVE) == ""
    )
    assert talk.anew(tmp_path).ran("npm install", ERESOLVE, 1) == ""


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
    fail_then_fix(talk)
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
        "When `npm install` fails",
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


def test_a_cure_ends_with_the_command_that_had_failed(talk, khipu):
    talk.ran("pip install psycopg2", "Error: pg_config executable not found.", 1)
    talk.ran("sudo apt-get install -y libpq-dev")
    talk.ran("pip install psycopg2")
    talk.end_turn()
    (fix,) = khipu("list", "--status", "pending")
    assert fix["body"].endswith("`sudo apt-get install -y libpq-dev`, then `pip install psycopg2`")
