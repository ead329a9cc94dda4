"""Kimi Code names an agent in every event, the main one too."""

from khipu.hosts import hooks
from khipu.sessions.events import AgentSaid
from khipu.sessions.log import SessionLog


def send(project, agent, name, **fields):
    event = {"hook_event_name": name, "session_id": "s", "cwd": str(project), "agent_id": agent}
    return hooks.handle(None, event | fields, "kimi")


def bash(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_call_id": command}


def test_main_is_the_persons_session_and_any_other_a_subagent(root, project):
    send(project, "main", "UserPromptSubmit", prompt=[{"type": "text", "text": "用 pnpm。"}])
    send(project, "agent-0", "PostToolUse", tool_output="a", **bash("ls"))
    send(project, "main", "Stop", response_text="Shall that always hold?")
    main, subagent = (SessionLog(root, name).read() for name in ("s", "s/agent-0"))
    assert (main.said, main.calls, len(subagent.calls)) == (["用 pnpm。"], [], 1)
    assert [e.text for e in main.events if isinstance(e, AgentSaid)] == ["Shall that always hold?"]


def test_a_lesson_needs_no_end_of_the_turn_and_counts_once_with_it(khipu, project):
    error = {"message": "bash: pytest: command not found\nCommand failed with exit code: 127."}
    send(project, "main", "PostToolUseFailure", error=error, **bash("pytest -q"))
    send(project, "main", "PostToolUse", tool_output="3 passed", **bash("uv run pytest -q"))
    (lesson,) = khipu("lessons")
    assert "uv run pytest -q" in lesson["body"]
    send(project, "main", "Stop")
    assert [found["body"] for found in khipu("lessons")] == [lesson["body"]]
