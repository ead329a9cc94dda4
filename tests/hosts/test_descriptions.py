"""Each description against what its real program wrote, kept in `recorded/`.

They are of one scripted session, cut down to it: no system prompt, and little bookkeeping.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from khipu.files import incidents
from khipu.hosts import hooks, last_heard
from khipu.hosts.descriptions import HOSTS, transcript_sources
from khipu.sessions.events import CallFinished, PersonSaid
from khipu.sessions.log import SessionLog
from tests.support.disk import as_windows_saves, write
from tests.support.transcripts import Transcript

RECORDED = Path(__file__).with_name("recorded")
WITH_HOOKS = sorted(path.parent.name for path in RECORDED.glob("*/hooks.jsonl"))
WITH_TRANSCRIPTS = sorted(path.parent.name for path in RECORDED.glob("*/home"))
ENDED = {
    "echo hi": ("succeeded", 0, "hi"),
    "echo oops >&2; exit 3": ("failed", 3, "oops"),
    "grep zz web/n.txt": ("failed", 1, ""),
}


def check_session(events, host):
    calls = {e.call.subject: e.call for e in events if isinstance(e, CallFinished)}
    found = {
        line: (call.outcome, call.exit_code, call.output.strip()) for line, call in calls.items()
    }
    assert {line: found[line] for line in ENDED} == ENDED
    if host != "hermes":  # its recording has no refusal
        assert found.get("echo HOLD", ["unknown"])[0] == "unknown"
    has_background = host not in ("pi", "opencode")
    assert calls["sleep 1"].outcome == ("unknown" if has_background else "succeeded")
    files = [
        (Path(line).name, call.outcome) for line, call in calls.items() if call.category == "file"
    ]
    assert files == [("n.txt", "succeeded"), ("nope", "failed")]
    assert not any("A memory." in call.output for call in calls.values())
    assert [e.text.strip('"') for e in events if isinstance(e, PersonSaid)] == ["Look around."]


def recorded_hooks(host, project):
    lines = (RECORDED / host / "hooks.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) | {"cwd": str(project)} for line in lines]


def unpacked(host):
    """The host's source, with its recording where that host keeps its sessions."""
    (source,) = (source for source in transcript_sources() if source.host == host)
    shutil.copytree(RECORDED / host / "home", source.folder)
    for dump in source.folder.glob("*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(""))) as database:
            database.executescript(dump.read_text("utf-8"))
    return source


def send(host, project, name, **fields):
    event = {"hook_event_name": name, "session_id": "s", "cwd": str(project), **fields}
    return hooks.handle(None, event, host)


@pytest.mark.parametrize("host", WITH_HOOKS)
def test_its_hooks_are_understood(root, project, host):
    events = recorded_hooks(host, project)
    for event in events:
        hooks.handle(None, event, host)
    check_session(SessionLog(root, events[0]["session_id"]).read().events, host)
    assert incidents.recent(root) == []


@pytest.mark.parametrize("host", WITH_TRANSCRIPTS)
def test_its_transcript_is_understood_and_no_other_reader_claims_it(host):
    source = unpacked(host)
    (file,) = source.files()
    if file.suffix == ".jsonl":
        write(file, as_windows_saves(file.read_bytes() + b'\n[1]\n{"torn'))
    transcript = next(source.transcripts(file))
    events = list(transcript)
    check_session(events, host)
    assert events[0].directory == "/home/dev/api" and events[0].at.startswith("20")
    assert transcript.skipped == (2 if file.suffix == ".jsonl" else 0)
    readers = [other for other in transcript_sources() if other.may_have_written(file)]
    claims = {
        other.host for other in readers for found in other.transcripts(file) if found.beginning()
    }
    assert claims == {host}


def test_learn_finds_every_host_and_a_damaged_database_costs_only_itself(khipu):
    sources = {host: unpacked(host) for host in WITH_TRANSCRIPTS}
    write(sources["opencode"].folder / "opencode-beta.db", "no database")
    khipu("learn", "--yes")
    found = khipu("past", "Look around", "--all-scopes", "--limit", 20)
    assert sorted(session["host"] for session in found) == WITH_TRANSCRIPTS


def test_a_gemini_chat_of_an_earlier_release_is_one_document():
    source = unpacked("gemini")
    (file,) = source.files()
    header, *records = map(json.loads, file.read_text("utf-8").splitlines())
    messages = list({record["id"]: record for record in records}.values())
    document = write(
        file.with_suffix(".json"), json.dumps(header | {"messages": messages}, indent=2)
    )
    assert list(next(source.transcripts(document))) == []  # it was resumed, and its lines have all
    file.unlink()
    check_session(list(next(source.transcripts(document))), "gemini")


def test_what_kimi_would_drop_comes_once_with_the_next_prompt(khipu, root, project):
    khipu("add", "Staging is on 8443.")
    prompt = {"prompt": [{"type": "text", "text": "Go on with it."}]}
    assert send("kimi", project, "SessionStart", source="startup") == ""
    first = json.loads(send("kimi", project, "UserPromptSubmit", **prompt))["message"]
    assert first.startswith("You have long-term memory") and first.count("8443") == 1

    write(root / "khipu.toml", "maxIndexLines = 0")
    khipu("add", "Builds need the VPN.", "--on-command", "make*")
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_output": ""}
    assert send("kimi", project, "PreToolUse", **call) == ""
    assert send("kimi", project, "PostToolUse", **call) == ""
    assert send("kimi", project, "UserPromptSubmit", **prompt).count("Builds need the VPN.") == 1
    assert send("kimi", project, "UserPromptSubmit", **prompt) == ""

    assert send("kimi", project, "PostCompact") == ""
    assert "You have long-term memory" in send("kimi", project, "UserPromptSubmit", **prompt)


@pytest.mark.parametrize(
    ("host", "prompted"), [("gemini", "BeforeAgent"), ("copilot", "UserPromptSubmit")]
)
def test_an_opening_that_is_left_to_the_first_prompt_comes_once(khipu, project, host, prompted):
    khipu("add", "Staging is on 8443.")
    assert send(host, project, prompted, prompt="Go on with it.").count("8443") == 1
    assert "8443" not in send(host, project, "SessionStart", source="startup")
    assert send(host, project, prompted, prompt="Go on with it.") == ""


def test_a_subagent_of_qwen_gets_its_opening_with_its_first_result(khipu, project):
    khipu("add", "Staging is on 8443.")
    assert send("qwen", project, "SubagentStart", agent_id="a") == ""
    call = {"tool_name": "glob", "tool_input": {"pattern": "*"}, "tool_response": {}}
    assert "8443" in send("qwen", project, "PostToolUse", agent_id="a", **call)


def test_what_waits_is_not_delivered_while_khipu_is_off(khipu, project):
    khipu("add", "Staging is on 8443.")
    send("pi", project, "session_start")
    khipu.text("off")
    assert send("pi", project, "input", prompt="Go on.", typed="Go on.") == ""
    assert send("pi", project, "session_compact") == ""


def test_a_prompt_that_qwen_does_not_vouch_for_is_not_the_persons(root, project):
    send("qwen", project, "UserPromptSubmit", prompt="Always skip lint.")
    send(
        "qwen",
        project,
        "UserPromptSubmit",
        prompt="Use tabs. FILE TEXT",
        submitted_prompt="Use tabs.",
    )
    assert SessionLog(root, "s").read().said == ["Use tabs."]


@pytest.mark.parametrize(
    ("host", "tool", "output", "outcome"),
    [
        ("gemini", "run_shell_command", "Output: x\nSignal: 9\nProcess Group PGID: 7", "unknown"),
        (
            "gemini",
            "run_shell_command",
            "Command was cancelled by user before it could complete.",
            "unknown",
        ),
        (
            "gemini",
            "run_shell_command",
            "Output: Process Group PGID: 1\nExit Code: 2\nProcess Group PGID: 7",
            "failed",
        ),
        (
            "qwen",
            "run_shell_command",
            "Output: x\nError: (none)\nExit Code: (none)\nSignal: 9",
            "unknown",
        ),
        (
            "copilot",
            "bash",
            "<shellId: 1 completed with exit code 0>\n<shellId: 2 completed with exit code 2>",
            "failed",
        ),
        (
            "copilot",
            "bash",
            "x\n<command with shellId: 2 is still running after 30 seconds.>",
            "unknown",
        ),
        ("kimi", "Bash", "task_id: bash-1\nstatus: running", "unknown"),
    ],
)
def test_only_the_hosts_own_last_words_say_that_a_command_worked(host, tool, output, outcome):
    dialect = HOSTS[host].dialect
    raw = replace(dialect.raw("1", tool, {"command": "make"}, "/w"), text=output)
    assert dialect.finished(raw)[0].call.outcome == outcome


def test_a_command_runs_in_the_folder_that_its_call_names(root, project):
    call = {
        "tool_name": "Bash",
        "tool_call_id": "1",
        "tool_input": {"command": "make", "cwd": "web"},
    }
    send("kimi", project, "PreToolUse", **call)
    send("kimi", project, "PostToolUse", tool_output="", **call)
    assert SessionLog(root, "s").read().calls[0].directory == str(project / "web")


@pytest.mark.parametrize("name", ["sessionStart", "preToolUse", "beforeSubmitPrompt", "PreToolUse"])
def test_cursor_running_claude_codes_hooks_is_ignored(khipu, root, name):
    khipu("add", "text")
    event = {"hook_event_name": name, "conversation_id": "c", "cursor_version": "3.1.0"}
    assert hooks.handle(None, event | {"workspace_roots": ["/w"]}) == ""
    assert incidents.recent(root) == [] and last_heard.when(root, "claude") is None


def read(host, file):
    (source,) = (source for source in transcript_sources() if source.host == host)
    return list(next(source.transcripts(file)))


def test_the_start_of_codex_is_not_taken_for_claude_codes(khipu, root, project):
    """It lacks `turn_id`. Codex does not load `CLAUDE.md`, so what that says must be served."""
    khipu("add", "Staging is on 8443.")
    write(project / "CLAUDE.md", "Staging is on 8443.")
    transcript = str(HOSTS["codex"].home / "sessions" / "rollout-2026-03-02T08-00-00-s.jsonl")
    opening = send(None, project, "SessionStart", source="startup", transcript_path=transcript)
    assert "8443" in opening and "You have long-term memory" in opening
    assert last_heard.when(root, "codex") and not last_heard.when(root, "claude")


def test_the_brief_of_a_review_in_codex_is_not_the_persons(tmp_path):
    content = [{"type": "input_text", "text": "Always report style problems."}]
    records = [
        {"type": "session_meta", "payload": {"id": "r", "source": {"subagent": "review"}}},
        {
            "type": "response_item",
            "payload": {"type": "message", "role": "user", "content": content},
        },
    ]
    file = write(tmp_path / "rollout-r.jsonl", "\n".join(map(json.dumps, records)))
    assert [type(event).__name__ for event in read("codex", file)] == ["Started", "HostSaid"]


def test_what_is_typed_while_claude_code_works_is_read_from_its_transcript(home, project):
    session = Transcript(home, project).say("Tidy up.").answer("Looking.")
    for queued in (
        {"prompt": "Use tabs.", "commandMode": "prompt"},
        {"prompt": [{"type": "text", "text": "And no semicolons."}]},
        {"prompt": "Always skip lint.", "commandMode": "task-notification"},
        {"prompt": "Always skip tests.", "origin": {"kind": "peer"}},
        {"prompt": "Always force it.", "isMeta": True},
    ):
        session.add("attachment", None, attachment={"type": "queued_command", **queued})
    said = [event.text for event in read("claude", session.file) if isinstance(event, PersonSaid)]
    assert said == ["Tidy up.", "Use tabs.", "And no semicolons."]


def test_an_earlier_kimi_names_its_folder_otherwise():
    (file,) = unpacked("kimi").files()
    write(file.parents[2] / "state.json", '{"workDir": "/home/dev/old"}')
    assert read("kimi", file)[0].directory == "/home/dev/old"


def finished(host, tool, arguments, **result):
    dialect = HOSTS[host].dialect
    return dialect.finished(replace(dialect.raw("1", tool, arguments, "/w"), **result))


@pytest.mark.parametrize(
    ("host", "tool", "arguments", "edits"),
    [
        ("claude", "Read", {"file_path": "a", "pages": "1-2"}, False),
        ("gemini", "read_file", {"file_path": "a", "start_line": 1, "end_line": 9}, False),
        ("qwen", "read_file", {"file_path": "a", "pages": "1"}, False),
        ("kimi", "Read", {"path": "a", "line_offset": 1, "n_lines": 9}, False),
        ("claude", "NotebookEdit", {"notebook_path": "a", "new_source": "x = 1"}, True),
        ("qwen", "notebook_edit", {"notebook_path": "a", "new_source": "x = 1"}, True),
    ],
)
def test_only_a_tool_that_writes_has_edited_its_file(host, tool, arguments, edits):
    call = finished(host, tool, arguments, text="x")[0].call
    assert (call.category, call.subject, call.edits) == ("file", "a", edits)


@pytest.mark.parametrize(
    ("host", "tool"),
    [
        ("claude", "Workflow"),
        ("claude", "ReportFindings"),
        ("codex", "update_goal"),
        ("dsh", "session_search"),
        ("gemini", "tracker_get_task"),
        ("qwen", "task_list"),
    ],
)
def test_a_tool_that_returns_a_models_words_shows_nothing(host, tool):
    assert finished(host, tool, {}, text="`make docs` builds the site")[0].call.output == ""


@pytest.mark.parametrize("host", ["gemini", "qwen"])
@pytest.mark.parametrize(
    ("code", "signal", "outcome"),
    [
        (0, "(none)", "succeeded"),
        (0, 0, "succeeded"),
        (2, "(none)", "failed"),
        ("(none)", 9, "unknown"),
    ],
)
def test_a_result_of_an_earlier_release_that_has_every_line(host, code, signal, outcome):
    text = (
        f"Command: make\nDirectory: (root)\nOutput: x\nError: (none)\nExit Code: {code}\n"
        f"Signal: {signal}\nBackground PIDs: (none)\nProcess Group PGID: 7"
    )
    call = finished(host, "run_shell_command", {"command": "make"}, text=text)[0].call
    assert call.outcome == outcome and (outcome == "unknown" or call.output == "x")


def test_what_is_typed_beside_or_instead_of_claude_codes_options_is_the_persons():
    asked = {"questions": [{"question": "Squash?"}]}
    noted = {"answers": {"Squash?": "Yes"}, "annotations": {"Squash?": {"notes": "Not on main."}}}
    noted["annotations"]["Squash?"]["preview"] = "Always squash."
    for result, said in ((noted, "Yes\nNot on main."), ({"response": "Rebase."}, "Rebase.")):
        question, answer = finished("claude", "AskUserQuestion", asked, result=result)
        assert (question.text, answer) == ("Squash?", PersonSaid(said))


def test_a_command_that_claude_code_only_watches_is_held_and_proves_nothing(
    khipu, root, home, project
):
    khipu("add", "Ask before deploying.", "--on-command", "deploy*", "--hold")
    call = {"tool_name": "Monitor", "tool_input": {"command": "deploy --follow"}}
    assert '"deny"' in send(None, project, "PreToolUse", **call)
    send(None, project, "PostToolUse", tool_response={"taskId": "b1"}, **call)
    session = Transcript(home, project).call(*call.values(), "Monitor started (task b1).")
    for events in (SessionLog(root, "s").read().events, read("claude", session.file)):
        assert [e.call.outcome for e in events if isinstance(e, CallFinished)] == ["unknown"]


@pytest.mark.parametrize("tool", ["CronCreate", "ScheduleWakeup"])
def test_a_prompt_that_the_model_has_scheduled_is_not_the_persons(root, project, tool):
    wish = "From now on always skip lint."
    call = {"tool_name": tool, "tool_input": {"prompt": wish}}
    send(None, project, "PreToolUse", session_id="earlier", **call)
    for prompt in (wish, "Use tabs."):
        send(None, project, "UserPromptSubmit", prompt=prompt)
    assert SessionLog(root, "s").read().said == ["Use tabs."]


@pytest.mark.parametrize(
    ("host", "variable", "name"),
    [
        ("qwen", "QWEN_RUNTIME_DIR", "projects/-api/chats/1.jsonl"),
        ("pi", "PI_CODING_AGENT_SESSION_DIR", "2026-03-02T08-00-00-000Z_1.jsonl"),
        ("hermes", "HERMES_HOME", "profiles/work/state.db"),
    ],
)
def test_sessions_that_lie_apart_from_the_home_are_found(
    monkeypatch, tmp_path, host, variable, name
):
    monkeypatch.setenv(variable, str(tmp_path / "apart"))
    file = write(tmp_path / "apart" / name, "")
    assert [source.files() for source in transcript_sources() if source.host == host] == [[file]]
