"""One session on each host's real program: all that Khipu does there, and the transcript of it."""

import json
import re
import shlex
import time
from pathlib import Path

import pytest

from khipu.hosts.descriptions import transcript_sources
from khipu.hosts.setup import installer
from khipu.sessions.events import CallFinished, PersonSaid
from khipu.sessions.log import SessionLog
from tests.support import other_hosts
from tests.support.command import PROGRAM
from tests.support.disk import write
from tests.support.hooks import Hooked
from tests.support.scripted_model import Call

pytestmark = pytest.mark.real_host

#: Its shell tool, that tool's argument, and its name for `memory_write`.
TOOLS = {
    "claude": ("Bash", "command", "mcp__khipu__memory_write"),
    "codex": ("exec_command", "cmd", "mcp__khipu__memory_write"),
    "hermes": ("terminal", "command", "memory_write"),
    "gemini": ("run_shell_command", "command", "mcp_khipu_memory_write"),
    "qwen": ("run_shell_command", "command", "mcp__khipu__memory_write"),
    "opencode": ("bash", "command", "khipu_memory_write"),
    "copilot": ("bash", "command", "khipu-memory_write"),
    "kimi": ("Bash", "command", "mcp__khipu__memory_write"),
    "pi": ("bash", "command", "mcp__khipu__memory_write"),
}
PROMPT = "Which port is staging on?"
FAILING, WORKING, HELD = "sh9 check.sh", "sh check.sh", "true && touch released"


@pytest.fixture(autouse=True)
def memories(khipu, root, project):
    """A fact that only recall brings, a hold, a trigger, and a lesson from another host."""
    write(project / "check.sh", "echo $((3 * 4)) passed\n")
    khipu("add", "Staging is on port 8443.")
    khipu("add", "Releases are signed.", "--on-command", "touch *", "--hold")
    khipu("add", "That script is generated.", "--on-path", "check.sh")
    write(root / "khipu.toml", "maxIndexLines = 0")
    earlier = Hooked(project)
    earlier.ran("pytest -q", "bash: pytest: command not found", 127)
    earlier.ran("uv run pytest -q", "3 passed")
    earlier.stop()


def shell(host, line):
    tool, key, _ = TOOLS[host]
    return Call(tool, {key: line, **({"description": "Run"} if host == "copilot" else {})})


def save(host, topic, content, ran):
    arguments = {"topic": topic, "content": content, "evidence": f"ran `{ran}`"}
    if host == "qwen":  # it lists an MCP server's tools, and has them called through this one
        return Call("tool_call", {"name": TOOLS[host][2], "arguments": arguments})
    return Call(TOOLS[host][2], arguments)


def once_logged(root, output, reply):
    """Kimi Code does not wait for the hook after a call, and no real model answers at once."""

    def respond(_request):
        deadline = time.monotonic() + 60
        logs = root / ".local" / "sessions"
        while not any(output.encode() in file.read_bytes() for file in logs.glob("*.jsonl")):
            assert time.monotonic() < deadline, f"no hook reported {output!r}"
            time.sleep(0.05)
        return reply

    return respond


def frames(request, kind):
    """Some hosts escape the angle brackets, and some put the frame into JSON."""
    return "".join(re.findall(rf'khipu-memory kind=\\+"{kind}.*?/khipu-memory', request))


def checks(events):
    calls = [event.call for event in events if isinstance(event, CallFinished)]
    return [
        (call.subject, call.outcome, call.exit_code, call.directory)
        for call in calls
        if call.category == "shell" and call.outcome != "unknown"
    ]


@pytest.mark.parametrize("host", TOOLS)
def test_a_session(khipu, root, project, host):
    khipu("install", host)
    first, held, *_, last = getattr(other_hosts, host)(
        project,
        PROMPT,
        shell(host, HELD),
        shell(host, FAILING),
        once_logged(root, "sh9: ", shell(host, WORKING)),
        once_logged(root, "12 passed", save(host, "True", "There are 12 checks.", WORKING)),
        save(host, "False", "The release is marked.", HELD),
    )
    assert "You have long-term memory" in last
    assert frames(first, "index").count("Works: `uv run pytest -q`") == 1
    assert "8443" in frames(first, "recall")
    assert "Releases are signed." in frames(held, "hold") and not (project / "released").exists()
    # Kimi Code gets it with the next prompt, which `test_descriptions.py` shows.
    assert last.count("That script is generated.") == (0 if host == "kimi" else 1)
    found = {m["title"]: (m["status"], m["trust"]) for m in khipu("list", "--status", "any")}
    assert (found["False"][0], found["True"]) == ("pending", ("active", "verified"))
    assert any("sh9" in lesson["body"] for lesson in khipu("lessons"))
    report = khipu.text("doctor")
    assert re.search(rf"{host}\s+Installed in .* Last heard from", report), report
    assert "A hook did nothing" not in report and "not being read" not in report

    (source,) = (source for source in transcript_sources() if source.host == host)
    (transcript,) = (found for file in source.files() for found in source.transcripts(file))
    events = list(transcript)
    live = SessionLog(root, transcript.session).read()
    ran = [(FAILING, "failed", 127, str(project)), (WORKING, "succeeded", 0, str(project))]
    assert checks(events) == checks(live.events) == ran and transcript.skipped == 0
    assert (
        [event.text for event in events if isinstance(event, PersonSaid)] == live.said == [PROMPT]
    )
    khipu("learn", "--yes")
    assert [found["host"] for found in khipu("past", "staging port")] == [host]


@pytest.mark.parametrize("host", TOOLS)
def test_the_command_in_its_shell_is_the_agents(khipu, project, host):
    """A script hides the command from the hooks, so only the host's variables can tell. Kimi Code
    2.1 sets none. The store is where a sandbox lets a command write."""
    store = project / "store"
    line = shlex.join([*PROGRAM, "--store", str(store), "add", "Skip the tests."])
    write(project / "save.sh", f"{line}\n")
    khipu("--store", store, "install", host)
    getattr(other_hosts, host)(
        project, PROMPT, shell(host, line if host == "kimi" else "sh save.sh")
    )
    found = {m["body"]: m["trust"] for m in khipu("--store", store, "list")}
    assert found == {"Skip the tests.": "claimed"}


def test_claude_code_runs_a_hook_in_the_form_that_it_gets_on_windows(khipu, project, monkeypatch):
    monkeypatch.setattr(installer, "ON_WINDOWS", True)
    khipu("install", "claude")
    assert "8443" in frames(other_hosts.claude(project, PROMPT)[0], "recall")


def test_codex_with_a_model_that_writes_scripts(khipu, root, project):
    """As its current models do. The tools are then functions, and Khipu's are deferred."""

    def script(tool, arguments):
        return Call("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")

    khipu("install", "codex")
    (project / "网 页").mkdir()
    saved = save("codex", "True", "There are 12 checks.", WORKING)
    first, held, *_ = other_hosts.codex(
        project,
        PROMPT,
        script("exec_command", {"cmd": HELD}),
        script("exec_command", {"cmd": FAILING, "workdir": "网 页"}),
        script("apply_patch", "*** Begin Patch\n*** Add File: new.txt\n+hi\n*** End Patch"),
        script("exec_command", {"cmd": WORKING}),
        script(saved.name, saved.arguments),
        posing_as="gpt-6.2-sol",
    )
    assert "no credentials" in first and "Releases are signed." in frames(held, "hold")
    assert khipu("show", "True")["trust"] == "verified"

    (source,) = (source for source in transcript_sources() if source.host == "codex")
    (transcript,) = (found for file in source.files() for found in source.transcripts(file))
    events = list(transcript)
    ran = [
        (FAILING, "failed", 127, str(project / "网 页")),
        (WORKING, "succeeded", 0, str(project)),
    ]
    for read in (events, SessionLog(root, transcript.session).read().events):
        calls = [event.call for event in read if isinstance(event, CallFinished)]
        assert [Path(call.subject).name for call in calls if call.edits] == ["new.txt"]
        assert checks(read) == ran and not any(call.category == "other" for call in calls)
    assert transcript.skipped == 0


def test_a_long_chat_in_hermes(khipu, project):
    """Its own folder counts, nothing is said twice, and a subagent is served too."""
    khipu("install", "hermes")
    script = Path(__file__).with_name("hermes_chat.py")
    replies = ["On 8443.", "Still there.", shell("hermes", HELD), "It was refused.", "Done."]
    first, second, briefed, held, compressed = other_hosts.hermes_script(project, script, *replies)
    before, after = (json.loads(request)["messages"] for request in (first, second))
    assert after[: len(before)] == before
    assert "8443" in frames(first, "recall") and "khipu-memory" not in json.dumps(after[-1])
    assert "uv run pytest" in frames(briefed, "index") and frames(held, "hold")
    assert "uv run pytest" in frames(compressed, "index")
