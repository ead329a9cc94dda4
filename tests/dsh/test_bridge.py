import json
import os
import subprocess
import sys
import time

import pytest

from tests.support.bridge import Bridge
from tests.support.command import PROGRAM
from tests.support.disk import write


@pytest.fixture
def bridge(project):
    started = Bridge(project, os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"})
    assert "policy" in started.call("hello")["result"]
    yield started
    started.close()


def test_text_makes_a_round_trip_and_bad_lines_only_get_errors(bridge):
    text = "部署Đ🎉\u2028end"
    bridge.call("prompted", prompt=f"Remember: {text} \ud800")
    bridge.call(
        "tool",
        name="memory_write",
        args={"topic": "部署", "content": text, "evidence": "the user said so"},
    )
    bad_lines = [
        b"\xff",
        b"{",
        b"[1]",
        b'{"id": [], "method": "x"}',
        b"[" * 100_000,
        b"x" * 9_000_000,
    ]
    bad_calls = [
        b'{"id": 1, "method": "x"}',
        b'{"id": 1, "method": {}}',
        b'{"id": 1, "method": "tool", "params": 3}',
    ]
    for line in (*bad_lines, *bad_calls):
        assert "Traceback" not in bridge.send(line)["error"]
    assert "not a str" in bridge.call("prompted", prompt=5)["error"]
    read = bridge.call("tool", name="memory_read", args={"name": "部署"})["result"]["text"]
    assert (json.loads(read)["content"], json.loads(read)["trust"]) == (text, "stated")


@pytest.mark.parametrize(
    "result", [None, {"ok": True}, {"isError": False, "content": [], "value": {"status": 0}}]
)
def test_a_result_of_unknown_shape_is_reported_by_doctor(bridge, khipu, result):
    assert (
        bridge.call(
            "toolFinished",
            call={"id": "c", "name": "bash", "args": {"command": "ls"}},
            result=result,
        )["result"]
        == {}
    )
    assert "Tool results are not being read" in khipu.text("doctor")


@pytest.mark.parametrize(
    ("tool", "result", "expected"),
    [
        ("bash", {"value": {"kind": "foreground", "exitCode": 0}}, "verified"),
        ("bash", {"value": {"kind": "foreground", "exitCode": 1}}, "pending"),
        ("bash", {"value": {"kind": "foreground", "exitCode": 0, "timedOut": True}}, "pending"),
        ("bash", {"value": {"kind": "background", "jobId": "1"}}, "pending"),
        (
            "pwsh",
            {"value": "", "content": [{"text": "[Command finished with exit code 0]"}]},
            "verified",
        ),
        (
            "bash",
            {"value": "", "content": [{"text": "[Command finished with exit code 2]"}]},
            "pending",
        ),
        ("bash", {"isError": True}, "pending"),
    ],
)
def test_only_an_exit_code_of_zero_is_success(bridge, tool, result, expected):
    call = {"id": "c", "name": tool, "args": {"command": "make check"}}
    bridge.call("toolFinished", call=call, result={"isError": False, "content": []} | result)
    arguments = {"topic": "Checks", "content": "Use `make check`.", "evidence": "ran it"}
    saved = json.loads(bridge.call("tool", name="memory_write", args=arguments)["result"]["text"])
    assert saved.get("status", saved["trust"]) == expected


def test_a_bad_setting_in_the_row_names_the_key_and_the_file(project):
    bridge = Bridge(project)
    assert (
        "maxIndexLines in the khipu row of cordis.patch.yml"
        in bridge.call("hello", settings={"maxIndexLines": -1})["error"]
    )
    bridge.close()


def test_the_end_of_a_turn_is_finished_before_the_child_leaves(project, root, khipu):
    write(root / "khipu.toml", "maintainEveryTurns = 5")
    bridge = Bridge(project)
    bridge.call("hello", settings={"maintainEveryTurns": 1})
    bridge.call("prompted", prompt="Remember that we deploy on Fridays.")
    bridge.call("turnEnded")
    bridge.close()
    assert len(khipu("list", "--status", "pending")) == 1
    assert (root / ".local" / "maintenance.json").exists()


HOST = """
import subprocess, sys, time
child = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE)
child.stdin.write(b'{"id": 1, "method": "hello"}\\n')
child.stdin.flush()
time.sleep(600)
"""


def test_no_child_outlives_a_host_that_is_killed():
    for attempt in range(20):
        host = subprocess.Popen(
            [sys.executable, "-c", HOST, *PROGRAM, "dsh-bridge"], stdout=subprocess.PIPE
        )
        if attempt % 2:
            assert b"policy" in host.stdout.readline()
        else:
            time.sleep(attempt * 0.02)
        host.kill()
        host.communicate(timeout=30)  # the pipe ends only when the child has left too
