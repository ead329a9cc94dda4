"""Khipu inside the real `dsh`. Starting it takes seconds, so each test tells a longer story."""

import itertools
import json
import os
import queue
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support import dsh
from tests.support.command import spawn
from tests.support.disk import fill, write
from tests.support.dsh import answers, bash, blocks
from tests.support.scripted_model import Call, ScriptedModel, open_harness

pytestmark = pytest.mark.real_host
TEMPLATES = "{{.State}} {{}} {{变量}} ${{ env.X }}"


@pytest.fixture
def dsh_home(home):
    dsh.install(home / ".dsh")
    return home / ".dsh"


def bridges(dsh_home):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            command, environment = (
                (process / name).read_bytes() for name in ("cmdline", "environ")
            )
        except OSError:
            continue
        if b"dsh-bridge" in command and os.fsencode(dsh_home) in environment:
            found.append(int(process.name))
    return found


def test_the_demo(tmp_path):
    demo = [sys.executable, "-m", "scripts.demo"]
    done = subprocess.run(
        demo, cwd=Path(__file__).parents[2], capture_output=True, encoding="utf-8", check=False
    )
    assert done.returncode == 0, done.stderr
    assert "The chat model is scripted" in done.stdout and "seed.sh is gone" in done.stdout


def test_every_request_extends_the_last_and_the_host_outlives_khipu(dsh_home, project, root, store):
    fill(
        root,
        project,
        [{"title": f"svc{n}", "body": f"Service svc{n} ships to volume{n}."} for n in range(100)],
    )
    store.add(
        f"Inspect containers with {TEMPLATES} \u2028部署Đ🎉",
        TEMPLATES,
        tags=[TEMPLATES],
        importance="high",
    )
    write(root / "policy.md", f"Our policy: {TEMPLATES}")
    with dsh.running(dsh_home, project) as host:
        for turn in range(10):
            saving = [dsh.write("Deploys", "We deploy on Fridays.", "the user said so")] * (
                turn == 3
            )
            last = host.turn(f"Where does svc{turn % 4} ship? We deploy on Fridays.", *saving)
        requests, session = host.model.requests, host.session.id
        assert host.model.side_requests == []
    assert all(later.extends(earlier) for earlier, later in itertools.pairwise(requests))
    sent = blocks(last)
    assert len(sent) == len(set(sent)) == 5 and "volume3" in sent[-1]
    assert f"{TEMPLATES} \u2028部署Đ🎉" in sent[0] and f"Our policy: {TEMPLATES}" in last.system
    assert answers(last)[0]["trust"] == "stated"
    assert bridges(dsh_home) == []

    with dsh.running(dsh_home, project, resume=session) as host:
        resumed = host.turn(
            "Go on.", dsh.write("Day", "Fridays are when we deploy.", "the user said so")
        )
    assert resumed.extends(last) and blocks(resumed) == sent
    assert answers(resumed)[-1]["trust"] == "stated"

    assert spawn("uninstall").status == 0
    with dsh.running(dsh_home, project, resume=session) as host:
        assert "memory_write" not in host.turn("Still there?").tool_names
    assert store.get("Deploys").status == "active"


def test_manage_tools_the_slash_command_and_compaction(dsh_home, project):
    write(project / "app.toml", "port = 8443\n")
    with dsh.running(dsh_home, project, rows=dsh.PROBE_ROWS) as host:
        first = host.turn(
            "Look.",
            Call("read", {"file_path": "app.toml"}),
            dsh.write("Port", "The port is 8443.", "read app.toml"),
        )
        assert answers(first)[-1]["trust"] == "verified" and "memory_list" not in first.tool_names
        activated = host.turn(
            "More.", Call("memory_activate"), Call("memory_expand", {"name": "Port"})
        )
        events = answers(activated)[-1]["events"]
        assert [event["type"] for event in events] == [
            "tool/call",
            "tool/result",
        ] and "port = 8443" in events[1]["text"]
        assert (
            "The port is 8443."
            in answers(host.turn("List.", Call("slash", {"line": "/memory port"})))[-1]
        )

        host.open()
        assert "memory_list" not in host.turn("Hello.").tool_names
        assert "memory_list" in host.turn("Load it.", Call("skill", {"name": "memory"})).tool_names

        host.compact(dsh_home)
        compacted = host.turn("And now?")
        assert [request.kind for request in host.model.side_requests] == ["compaction"]
        assert "The port is 8443." in blocks(compacted)[-1] and len(blocks(compacted)) == 1
        assert compacted.user_texts().index(blocks(compacted)[0]) > compacted.user_texts().index(
            "And now?"
        )


def test_a_subagent_is_briefed_but_cannot_write(dsh_home, project, store):
    store.add("Staging is on 8443.")
    task = "Remember that the cache is Redis."
    refusals = queue.SimpleQueue()

    def reply(request):
        if task not in request.user_texts()[0]:
            delegate = Call("subagent", {"description": "Save", "prompt": task})
            return "Done." if request.tool_results() else delegate
        if not request.tool_results():
            return dsh.write("Cache", "The cache is Redis.", "the user said so")
        refusals.put(request)
        return "Could not."

    with ScriptedModel(reply) as model, open_harness(model, home=dsh_home, cwd=project) as harness:
        harness.start_session().run("Delegate.")
        request = refusals.get(timeout=60)
    assert "A subagent cannot" in answers(request)[0] and "8443" in blocks(request)[0]
    assert len(store.list()) == 1


def test_calls_inside_run_code_are_receipts(dsh_home):
    # `run_code` starts the host's program in a sandbox that hides /tmp, where a checkout may be.
    # The working directory stays in view.
    project = Path(sys.prefix)
    code = 'return await tools.bash({command: "git --version", description: "Version"})'
    note = {"topic": "Git", "content": "`git --version` works.", "evidence": "ran git --version"}
    save = f"return await tools.memory_write({json.dumps(note)})"
    with dsh.running(dsh_home, project, rows=[{"id": "tools", "config": {"mode": "ptc"}}]) as host:
        last = host.turn(
            "Check.", *(Call("run_code", {"code": c, "description": "Run"}) for c in (code, save))
        )
    assert answers(last)[-1]["trust"] == "verified"


@pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")
def test_a_dead_or_frozen_child_fails_no_turn_and_is_replaced(dsh_home, project, store):
    store.add("Staging is on 8443.")
    with dsh.running(dsh_home, project) as host:
        for harm in (signal.SIGKILL, signal.SIGSTOP):
            (child,) = bridges(dsh_home)
            assert b"DEEPSEEK_API_KEY" not in Path(f"/proc/{child}/environ").read_bytes()
            os.kill(child, harm)
            host.turn("Carry on.", bash("true"))
            deadline = time.monotonic() + 60
            while True:
                host.open()
                if blocks(host.turn("Which port is staging on?")):
                    break
                assert time.monotonic() < deadline
            assert child not in bridges(dsh_home)
        (child,) = bridges(dsh_home)
        os.kill(int(Path(f"/proc/{child}/stat").read_text().split()[3]), signal.SIGKILL)
        while bridges(dsh_home):
            assert time.monotonic() < deadline + 30
            time.sleep(0.1)


def test_without_python_turns_go_on_and_a_repair_needs_no_restart(dsh_home, project, store):
    store.add("Staging is on 8443.")
    record = dsh_home / "plugins" / "khipu" / "installed.json"
    record.write_text(json.dumps({"python": str(dsh_home / "gone" / "python")}))
    assert "khipu install" in spawn("doctor").err
    with dsh.running(dsh_home, project) as host:
        assert blocks(host.turn("Which port is staging on?", bash("false"))) == []
        dsh.install(dsh_home)
        deadline = time.monotonic() + 90
        while not blocks(host.turn("Which port is staging on?")):
            assert time.monotonic() < deadline
            time.sleep(0.5)
        assert "memory_write" in host.turn("Thanks.").tool_names
    assert spawn("doctor").status == 0


@pytest.mark.skipif(sys.platform == "win32", reason="delays Python with a shell script")
def test_however_late_python_starts_each_request_extends_the_last(dsh_home, project, store):
    store.add("Staging is on 8443.")
    python, gate = dsh_home / "slow-python", dsh_home / "gate"
    write(
        python,
        f'#!/bin/sh\nuntil [ -e "{gate}" ]; do sleep 0.1; done\nexec "{sys.executable}" "$@"',
    )
    python.chmod(0o755)
    write(dsh_home / "plugins" / "khipu" / "installed.json", json.dumps({"python": str(python)}))
    plugin = dsh_home / "plugins" / "khipu" / "index.js"
    write(plugin, re.sub(r"START_MS = \S+", "START_MS = 100", plugin.read_text("utf-8")))
    with dsh.running(dsh_home, project) as host:
        try:
            assert blocks(host.turn("Which port is staging on?")) == []
        finally:
            gate.touch()
        deadline = time.monotonic() + 90
        while not blocks(host.turn("Which port is staging on?")):
            assert time.monotonic() < deadline
            time.sleep(0.5)
        host.turn("Thanks.")
        requests = host.model.requests
        assert all(later.extends(earlier) for earlier, later in itertools.pairwise(requests))
        host.open()
        fresh = host.turn("Hello.")
        assert "memory_write" in fresh.tool_names and "long-term memory" in str(fresh.system)


def test_every_old_tool_answers_in_its_old_spelling(dsh_home, project, store):
    settings = {"toolsets": ["vault", "markdown"], "progressive": False, "summarizeTimeoutMs": 3000}
    topic = {"topic": "Git version", "entry_type": "fact"}
    entry = {"entry": {"namespace": "default", "kind": "fact", "key": "Git version"}}
    cited = {"evidence": "ran git --version", "sourceSession": "s", "sourceSeqs": [1]}
    calls = [
        ("activate", {"mode": "manage"}, "activated", True),
        ("write", {**topic, "content": "`git --version` works.", **cited}, "action", "created"),
        (
            "update",
            {**topic, "content": "Ask `git --version`.", "supersede": True, **cited},
            "action",
            "updated",
        ),
        ("rollback", topic, "restored", True),
        ("expand", topic, "available", True),
        ("promote", {**topic, "to_namespace": "default"}, "promoted", True),
        ("read", entry, "content", "`git --version` works."),
        ("history", entry, "topic", "Git version"),
        ("search", {"query": "git", "all_namespaces": True}, "namespaces", ["default"]),
        ("list", {"namespace": "default"}, "facts", ["Git version"]),
        ("archive", entry, "archived", True),
        (
            "write",
            {"topic": "Guess", "kind": "fact", "content": "The cache is Redis.", "evidence": "x"},
            "action",
            "pending",
        ),
        (
            "accept",
            {
                "name": "Guess",
                "topic": "Git",
                "kind": "sop",
                "content": "Check git first: `git --version`.",
                **cited,
            },
            "accepted",
            True,
        ),
        (
            "write",
            {"topic": "Other", "kind": "fact", "content": "The queue is Kafka.", "evidence": "x"},
            "action",
            "pending",
        ),
        ("discard", {"name": "Other", "reason": "a guess"}, "discarded", True),
        ("pending", {"namespace": "api"}, "pending", []),
        ("remember", {"content": "Tabs, not spaces.", "tags": ["style"]}, "count", 2),
        ("recall", {"query": "style"}, "count", 1),
        ("forget", {"tag": "style"}, "deleted", 1),
        ("add", {"title": "Editor", "content": "Helix.", "id": "editor"}, "id", "editor"),
        ("delete", {"id": "editor"}, "deleted", True),
    ]
    reports = [
        Call(f"memory_{name}", {"namespace": "default"}) for name in ("index", "stats", "maintain")
    ]
    summarize = Call("memory_summarize", {"text": "A long story."})
    with dsh.running(dsh_home, project, rows=[{"id": "khipu", "config": settings}]) as host:
        last = host.turn(
            "Go.", bash("git --version"), *(Call(f"memory_{c[0]}", c[1]) for c in calls), *reports
        )
        got = answers(last)[1:]
        assert [answer[call[2]] for call, answer in zip(calls, got, strict=False)] == [
            call[3] for call in calls
        ]
        assert [next(iter(answer)) for answer in got[-3:]] == ["index", "stats", "report"]

        saved = answers(
            host.turn("Sum up.", summarize, '{"title": "Story", "summary": "It was long."}')
        )[-1]
        assert (saved["title"], store.get(saved["id"]).body) == ("Story", "It was long.")

        def fail(_):
            raise RuntimeError("no capacity")

        assert (
            "nothing saved: the model call failed"
            in answers(host.turn("Again.", summarize, fail))[-1]
        )
        host.model.errors.clear()
        assert (
            "summarizeTimeoutMs"
            in answers(host.turn("Again.", summarize, lambda _: time.sleep(5) or "Late."))[-1]
        )
    assert len(store.list()) == 2
