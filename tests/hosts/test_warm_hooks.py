"""A hook beside a server: well, absent, foreign, killed or stalled."""

import io
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest

from khipu import version
from khipu.cli import hook as hook_process
from khipu.files import incidents
from khipu.hosts import hooks
from khipu.hosts.warm import channel, client, server
from khipu.operations.workspace import Workspace
from khipu.sessions.log import SessionLog
from tests.support.command import PROGRAM, spawn
from tests.support.disk import write
from tests.support.faults import Process, interrupting
from tests.support.machines import SOAK

pytestmark = pytest.mark.skipif(not channel.IS_AVAILABLE, reason="Windows takes the cold path")

QUESTION = "which port is staging on?"
DIES_BEFORE_IT_REPLIES = """
import os, sys
from khipu.hosts import hooks
from khipu.hosts.warm import channel, server
from khipu.operations.workspace import Workspace

def answer(host, event):
    assert hooks.handle_in_server(workspace, host, event)
    os.kill(os.getpid(), 9)

channel.PARENT, workspace = sys.argv[1], Workspace()
with server.listening(workspace.root, answer):
    sys.stdin.read()
"""


@pytest.fixture
def folder(monkeypatch):
    """The sockets of this test alone. `tmp_path` is too long for them."""
    with tempfile.TemporaryDirectory(dir=channel.PARENT) as parent:
        monkeypatch.setattr(channel, "PARENT", parent)
        monkeypatch.setattr(server, "_CHECK_SECONDS", 0.02)
        monkeypatch.setattr(client, "GREETING_SECONDS", 3)  # a busy machine is no stuck server
        monkeypatch.setattr(client, "REPLY_SECONDS", 30)
        monkeypatch.setattr(hook_process, "_DEADLINE_SECONDS", 600)
        yield Path(channel.folder())


@pytest.fixture
def event(project, store):
    store.add("Staging is on port 8443.")

    def make(name="UserPromptSubmit", **more):
        fixed = {"hook_event_name": name, "session_id": "s", "cwd": str(project)}
        return json.dumps(fixed | {"prompt": QUESTION} | more).encode()

    return make


@pytest.fixture
def hook(monkeypatch, capsys):
    def run(event):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(event)))
        hook_process.main(None, None)
        return capsys.readouterr().out

    return run


def sockets(root):
    """Those that listen: a server sets the mode last."""
    found = []
    for path in Path(channel.folder()).glob(f"{channel.prefix(channel.identity(str(root)))}*"):
        with suppress(FileNotFoundError):
            found += [path] if path.stat().st_mode & 0o777 == 0o600 else []
    return found


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def said(root, session="s"):
    return SessionLog(root, session).read().said


@contextmanager
def serving(workspace, answer=None):
    """Yields the events that the server got."""
    got, before = [], len(sockets(workspace.root))
    answer = answer or partial(hooks.handle_in_server, workspace)
    with server.listening(workspace.root, lambda *asked: got.append(asked) or answer(*asked)):
        until(lambda: len(sockets(workspace.root)) > before)
        yield got


def test_the_real_server_answers_a_real_hook_that_loads_next_to_nothing(event, root):
    def loaded_by_a_hook(session):
        tracing = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        outcome = spawn("--store", root, "hook", stdin=event(session_id=session), env=tracing)
        assert "8443" in outcome.out and said(root, session) == [QUESTION]
        return {line.rpartition("|")[2].strip() for line in outcome.err.splitlines()}

    with subprocess.Popen([*PROGRAM, "mcp"], stdin=subprocess.PIPE) as running:
        until(lambda: sockets(root))
        (socket,) = sockets(root)
        assert len(os.fsencode(socket)) < 104  # macOS's limit
        assert socket.parent.stat().st_mode & 0o777 == 0o700
        # On a busy machine a hook may lose patience, which is no fault.
        names = (f"warm{number}" for number in range(30))
        until(lambda: sockets(root) and "sqlite3" not in loaded_by_a_hook(next(names)))

        running.send_signal(signal.SIGSTOP)  # as Ctrl-Z does to a host
        try:
            assert "sqlite3" in loaded_by_a_hook("suspended") and not sockets(root)
        finally:
            running.send_signal(signal.SIGCONT)
        until(lambda: sockets(root))
        assert said(root, "suspended") == [QUESTION]
    assert not sockets(root) and not incidents.recent(root)


@pytest.mark.usefixtures("folder")
def test_warm_and_cold_say_and_log_the_same(event, hook, workspace, root, khipu):
    khipu("add", "Never force a push.", "--on-command", "git push --force*", "--hold")
    call = {"tool_name": "Bash", "tool_input": {"command": "git push --force"}}
    steps = [
        ("SessionStart", {}),
        ("UserPromptSubmit", {}),
        ("PreToolUse", call),
        ("PreToolUse", call),
        ("PostToolUse", call | {"tool_response": {"stdout": ""}}),
        ("Stop", {}),
        ("SessionEnd", {}),
    ]

    def session(name):
        replies = [hook(event(step, session_id=name, **more)) for step, more in steps]
        return replies, [type(logged) for logged in SessionLog(root, name).read().events]

    cold = session("cold")
    with serving(workspace) as got:
        assert session("warm") == cold and len(got) == len(steps)
    assert ['"deny"' in reply for reply in cold[0][2:4]] == [True, False]


@pytest.mark.parametrize("other", ["version", "store", "home", "KHIPU", "open folder", "size"])
def test_what_is_not_for_that_server_never_reaches_it(
    event, hook, workspace, folder, monkeypatch, tmp_path, other
):
    with serving(workspace) as got:
        monkeypatch.setattr(channel, "prefix", lambda _: "")  # as if the names were the same
        if other == "version":
            monkeypatch.setattr(version, "VERSION", "0.0.1")
        elif other == "store":
            monkeypatch.setenv("KHIPU_HOME", str(tmp_path / "another"))
        elif other == "home":
            monkeypatch.setenv("KHIPU_HOME", str(workspace.root))
            monkeypatch.setenv("HOME", str(tmp_path))
        elif other == "KHIPU":
            monkeypatch.setenv("KHIPU", "off")
        elif other == "open folder":
            folder.chmod(0o755)
        output = hook(event(padding="x" * client.MAX_EVENT_BYTES * (other == "size")))
        assert not got
    assert other in ("store", "KHIPU") or "8443" in output


def test_a_server_does_not_listen_where_others_could_and_says_so(event, workspace, root, folder):
    folder.symlink_to(root)
    with server.listening(root, partial(hooks.handle_in_server, workspace)):
        until(lambda: incidents.recent(root))
        assert str(folder) in incidents.recent(root)[0][1] and not sockets(root)


def test_a_server_killed_over_an_event_costs_neither_the_event_nor_its_reply(
    event, hook, root, folder
):
    command = [sys.executable, "-c", DIES_BEFORE_IT_REPLIES, folder.parent]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as running:
        until(lambda: sockets(root))
        assert "8443" in hook(event())
        assert running.wait(60) == -signal.SIGKILL
    assert said(root) == [QUESTION] and not sockets(root)


def serve_and_die(parent, step):
    """The steps are counted from the first event on."""

    def answer(host, event):
        with pytest.MonkeyPatch.context() as patched:
            tried = interrupting(patched, step - len(earlier), lambda: os.kill(os.getpid(), 9))
            reply = hooks.handle_in_server(workspace, host, event)
        earlier.extend(tried)
        if b'"Stop"' in event:
            ended.set()
        return reply

    channel.PARENT, earlier, ended = parent, [], threading.Event()
    with Workspace() as workspace, server.listening(workspace.root, answer):
        ended.wait(60)
    return len(earlier)


def test_a_server_killed_at_any_step_of_a_turn_loses_and_doubles_nothing(
    event, hook, root, folder, khipu
):
    khipu("add", "Releases are signed.", "--on-command", "make release", "--hold")
    failure = "Exit code 1\nerror: unexpected argument '--fast' found"
    steps = [
        ("SessionStart", "", {}),
        ("UserPromptSubmit", "", {}),
        ("PreToolUse", "make release", {}),
        ("PreToolUse", "make release", {}),
        ("PostToolUseFailure", "cargo build --fast", {"error": failure}),
        ("PostToolUse", "cargo build", {"tool_response": {"stdout": "Finished"}}),
        ("Stop", "", {}),
    ]

    def turn(step):
        running, name = Process(serve_and_die, str(folder.parent), step), f"killed at {step}"
        until(lambda: sockets(root))
        replies = [
            hook(
                event(kind, session_id=name, tool_name="Bash", tool_input={"command": line}, **more)
            )
            for kind, line, more in steps
        ]
        said = ("8443" in replies[0], ['"deny"' in reply for reply in replies])
        return running.result(), (said, SessionLog(root, name).read().events)

    operations, expected = turn(-1)
    chosen = range(operations) if SOAK else random.Random(1).sample(range(operations // 2), 2)
    results = [turn(step) for step in chosen]
    assert all(seen == expected for _, seen in results) and results[0][0] is None
    (lesson,) = khipu("lessons")
    assert lesson["sessions"] == min(50, len(chosen) + 1) and not incidents.recent(root)


def test_check_knows_of_a_failure_that_a_server_has_logged(
    event, hook, workspace, project, folder, khipu
):
    write(project / "AGENTS.md", "Run `cargo build --fast`.")
    error = "Exit code 1\nerror: unexpected argument '--fast' found"
    call = {"tool_name": "Bash", "tool_input": {"command": "cargo build --fast"}}
    with serving(workspace) as got:
        hook(event("PostToolUseFailure", error=error, **call))
    assert got and "failed when it last ran" in khipu.run("check").out


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("stalls", ["before its work", "after its work"])
def test_a_hold_that_a_stalled_server_took_comes_once(
    event, hook, workspace, root, khipu, monkeypatch, stalls
):
    khipu("add", "Releases are signed.", "--on-command", "make release", "--hold")
    request = event("PreToolUse", tool_name="Bash", tool_input={"command": "make release"})
    go_on, done = threading.Event(), threading.Event()

    def answer(host, event):
        if stalls == "before its work":
            go_on.wait()
        reply = hooks.handle_in_server(workspace, host, event)
        done.set()
        go_on.wait()
        return reply

    with serving(workspace, answer):
        with monkeypatch.context() as impatient:
            impatient.setattr(client, "REPLY_SECONDS", 0.5)
            assert '"deny"' in hook(request)
            until(lambda: not sockets(root))  # and while it is stuck, it delays no other hook
            go_on.set()
            done.wait()
        assert len(SessionLog(root, "s").read().events) == 1
        until(lambda: sockets(root))
        assert '"deny"' not in hook(request)


def test_a_killed_servers_socket_is_passed_over_and_cleared(event, hook, workspace, root, folder):
    with serving(workspace) as got:
        (live,) = sockets(root)
        dead = channel.new_socket(1)
        dead.bind(f"{folder}/{live.name.partition('-')[0]}-0-1")
        dead.close()
        assert "8443" in hook(event()) and len(got) == 1
        assert list(folder.iterdir()) == [live]
    (folder / "of-another-version-99999999").touch()
    with serving(workspace):
        assert list(folder.iterdir()) == sockets(root)


@pytest.mark.usefixtures("folder")
def test_many_hooks_at_once_beside_servers_that_come_and_go(event, workspace, root):
    def send(number):
        asked = event(session_id=f"s{number % 4}", prompt=f"step {number}")
        try:
            client.ask(str(root), None, asked)
        except client.Unanswered as unanswered:
            hooks.handle(None, json.loads(asked), None, unanswered.attempt)

    with ThreadPoolExecutor(8) as pool, serving(workspace) as first:
        sent = pool.map(send, range(40))
        until(lambda: first)
        with serving(workspace) as second:
            sockets(root)[0].unlink()
            list(sent)
    assert first + second
    logged = [text for number in range(4) for text in said(root, f"s{number}")]
    assert sorted(logged) == sorted(f"step {number}" for number in range(40))


@pytest.mark.usefixtures("folder")
def test_the_hook_itself_takes_what_is_malformed_or_names_no_absolute_folder(
    event, hook, workspace, root, project, monkeypatch
):
    with serving(workspace) as got:
        assert hook(b"{") == "" and "A hook did nothing" in incidents.recent(root)[0][1]
        assert hooks.handle_in_server(workspace, None, event(cwd=".")) is None
        monkeypatch.chdir(project)
        assert "8443" in hook(event(cwd=".")) and len(got) == 2
