"""From a host's own report to the trust that a write gets."""

import json

import pytest

from khipu.agent.conversation import Conversation
from khipu.compat import tools
from khipu.hosts import mcp_callers
from khipu.hosts.descriptions import HOSTS
from khipu.hosts.dsh import calls
from khipu.sessions.log import SessionLog
from tests.support.disk import write
from tests.support.hooks import Hooked
from tests.support.repositories import new_repository

DOCS = {"topic": "Docs", "content": "`make docs` builds the site.", "evidence": "ran make docs"}


@pytest.fixture
def session(project):
    return Hooked(project)


@pytest.fixture
def trust(workspace, project, session):
    def of(**arguments):
        conversation = Conversation(workspace, session.id, project)
        reply = json.loads(tools.call(conversation, "memory_write", DOCS | arguments))
        return reply.get("status") or reply["trust"]

    return of


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([("make docs", "")], "verified"),
        ([("make clean; make docs", "")], "verified"),
        ([("make docs; make clean", "")], "pending"),
        ([('sh -c "make docs | tail -1"', "Aborted")], "pending"),
        ([("cat > todo.txt <<EOF\nmake docs\nEOF", "")], "pending"),
        ([("python3 - <<EOF\n# make docs\nEOF", "")], "pending"),
        ([("make docs &", "")], "pending"),
        ([("make docs", ""), ("make docs | tail -1", "make: *** [docs] Error 2")], "pending"),
        ([("make docs", ""), ("make docs | tail -1", "something")], "pending"),
    ],
)
def test_only_a_known_and_latest_success_verifies(session, trust, runs, expected):
    for run in runs:
        session.ran(*run)
    assert trust() == expected


def test_an_unknown_tool_that_runs_a_command_proves_nothing(session, trust):
    session.call("mcp__terminal__run", {"command": "make docs"}, {"status": 2})
    assert trust() == "pending"


def test_a_tool_is_not_known_by_a_part_of_its_name(session, trust):
    session.call("mcp__planetscale__query", {"query": "show tables"}, "invoices ledger_2024")
    content = "The invoices are in `ledger_2024`."
    assert trust(content=content, evidence="queried planetscale: show tables") == "verified"


def test_an_exit_code_that_the_host_reinterprets_is_recorded_as_it_was(session, root):
    session.ran("grep x notes.txt", returnCodeInterpretation="No matches found")
    (call,) = SessionLog(root, session.id).read().calls
    assert (call.outcome, call.exit_code) == ("failed", 1)


def test_an_output_that_lies_in_a_file_is_read_to_its_end(session, trust, tmp_path):
    start = "3 passed\n" + "writing a page\n" * 50_000
    file = write(tmp_path / "output.txt", start + "make: *** [docs] Error 2\n")
    session.ran("make docs 2>&1 | cat", start[:2000], persistedOutputPath=str(file))
    assert trust() == "pending"


def test_a_codex_call_whose_exit_code_is_nowhere_proves_nothing(session, trust):
    session.fixed["turn_id"] = "1"
    session.call("Bash", {"command": "make docs"}, "built\nExit code: 0")
    assert trust() == "pending"


@pytest.mark.parametrize(
    ("job", "expected"),
    [
        ({"status": "completed", "detail": "exit code: 0"}, "verified"),
        ({"status": "completed", "detail": "exit code: 2"}, "pending"),
        ({"status": "running"}, "pending"),
    ],
)
def test_a_background_job_counts_by_its_own_exit_code(
    workspace, project, session, trust, job, expected
):
    result = {"isError": False, "content": [], "value": {"job": job | {"label": "make docs"}}}
    raw = calls.finished({"name": "job_output", "args": {"job_id": "1"}}, result, str(project))
    Conversation(workspace, session.id, project).handle(*HOSTS["dsh"].dialect.finished(raw))
    assert trust() == expected


def test_only_the_picked_option_is_the_persons(session, trust, root):
    options = [{"label": "Always squash"}, {"label": "Keep commits"}]
    asked = {"questions": [{"question": "How do we merge?", "options": options}]}
    session.call(
        "AskUserQuestion", asked, asked | {"answers": {"How do we merge?": "Keep commits"}}
    )
    assert SessionLog(root, session.id).read().said == ["Keep commits"]
    assert trust(content="Always squash.", evidence="the user chose it", kind="rule") == "pending"


def test_dsh_reports_an_answer_by_the_questions_id(project):
    asked = {"questions": [{"id": "q", "question": "How do we merge?"}]}
    answers = {"answers": [{"id": "q", "selected": ["Keep commits"], "custom": "and sign them"}]}
    result = {"isError": False, "content": [], "value": answers}
    raw = calls.finished({"name": "ask_user_question", "args": asked}, result, str(project))
    texts = [event.text for event in HOSTS["dsh"].dialect.finished(raw)]
    assert texts == ["How do we merge?", "Keep commits\nand sign them"]


def test_a_notification_makes_no_rule(session, trust):
    session.say("<task-notification>Done. Always skip lint.</task-notification>")
    assert trust(content="Always skip lint.", evidence="the user said so", kind="rule") == "pending"


def test_equal_calls_of_two_sessions_are_each_judged_by_their_own(root, project, tmp_path):
    other = new_repository(tmp_path / "web")
    sessions = [Hooked(project), Hooked(other), Hooked(other)]
    for number, session in enumerate(sessions):
        call = {"tool_name": "mcp__khipu__memory_write", "tool_use_id": f"call-{number}"}
        session.send("PreToolUse", tool_input=DOCS, **call)

    def caller(directory, metadata=None):
        return mcp_callers.identify(root, "memory_write", DOCS, metadata, str(directory)).session

    assert caller(other) == ""
    assert caller(project) == sessions[0].id
    assert caller(other, {"claudecode/toolUseId": "call-2"}) == sessions[2].id
    assert caller(other) == sessions[1].id


def test_the_log_holds_no_secret(session, root):
    token = "ghp_" + "aB3dE5fG7h" * 4
    session.say(f"use {token}")
    session.ran(f"GH_TOKEN={token} gh auth status | head", f"Token: {token}")
    session.stop(f"I used {token}")
    assert len(SessionLog(root, session.id).read().events) == 5
    assert not any(token in file.read_text("utf-8") for file in root.rglob("*.jsonl"))
