import json
import sqlite3
from contextlib import closing, nullcontext

import pytest

from khipu.files import locks
from khipu.hosts import hooks
from tests.support.command import spawn
from tests.support.disk import write

EVENTS = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "SessionEnd",
]


@pytest.fixture
def event(project):
    def make(name, **more):
        tool = {
            "tool_name": "Bash",
            "tool_input": {"command": "make"},
            "tool_response": {"stdout": ""},
            "error": "Exit code 2",
        }
        return {
            "hook_event_name": name,
            "session_id": "s",
            "cwd": str(project),
            "prompt": "Remember that tea is at four.",
            **tool,
            **more,
        }

    return make


def test_the_index_comes_at_the_start_and_after_compaction_and_the_events_folder_decides(
    store, event, tmp_path
):
    store.add("Staging is on 8443.")
    sent = [
        bool(hooks.handle(None, event("SessionStart", source=source)))
        for source in ("startup", "resume", "compact")
    ]
    assert sent == [True, False, True]
    assert hooks.handle(None, event("UserPromptSubmit", prompt="which port is staging on?")) == ""
    assert hooks.handle(None, event("SessionStart", session_id="other", cwd=str(tmp_path))) == ""
    reply = json.loads(
        spawn("hook", stdin=json.dumps(event("UserPromptSubmit", session_id="new")).encode()).out
    )
    assert (
        list(reply) == ["hookSpecificOutput"]
        and "8443" in reply["hookSpecificOutput"]["additionalContext"]
    )


@pytest.mark.parametrize(
    "trouble", ["locked store", "locked index", "damaged index", "bad settings"]
)
def test_no_trouble_with_the_store_blocks_a_host(khipu, root, event, trouble):
    khipu("add", "text")
    (index,) = (root / ".local").glob("index-*.sqlite")
    if trouble in ("damaged index", "bad settings"):
        write(index if trouble == "damaged index" else root / "khipu.toml", "= garbage " * 999)
    with (
        locks.locked(root / ".local" / "store.lock")
        if trouble == "locked store"
        else nullcontext(),
        closing(sqlite3.connect(index)) as other,
    ):
        if trouble == "locked index":
            other.execute("BEGIN EXCLUSIVE")
        for name in EVENTS:
            outcome = spawn("hook", stdin=json.dumps(event(name)).encode())
            assert (outcome.status, outcome.err) == (0, "")


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        (["hook"], b"{"),
        (["hook"], b""),
        (["hook"], b"[]"),
        (["hook"], b"\xff"),
        (["hook", "--what"], b"{}"),
        (["--what", "ever", "hook"], b"{}"),
        (["-C", "nowhere", "hook"], b"{}"),
        (["--store", "hook"], b"{"),
    ],
)
@pytest.mark.usefixtures("project")
def test_bad_json_and_bad_flags_end_with_zero(arguments, stdin):
    outcome = spawn(*arguments, stdin=stdin)
    assert (outcome.status, outcome.out) == (0, "")


def test_a_result_without_a_status_proves_nothing_and_is_reported(event, khipu):
    hooks.handle(None, event("PostToolUse", tool_response="some output"))
    assert "Tool results are not being read" in khipu.text("doctor")
