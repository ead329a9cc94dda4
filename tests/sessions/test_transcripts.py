import json

import pytest

from khipu.hosts.descriptions import HOSTS
from khipu.sessions.log import SessionLog
from khipu.sessions.transcripts.claude import ClaudeTranscript
from tests.support import other_hosts
from tests.support.disk import write
from tests.support.scripted_model import Call

DIALECT = HOSTS["claude"].dialect


def record(kind, content, **more):
    values = {"type": kind, "sessionId": "s", "cwd": "/w", "message": {"content": content}, **more}
    return json.dumps(values)


def test_what_cannot_be_read_is_skipped_and_counted(tmp_path):
    call = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "make"}}
    result = {"type": "tool_result", "tool_use_id": "1", "is_error": True, "content": "Exit code 2"}
    lines = [
        "\ufeff" + record("user", "Build it."),
        json.dumps({"type": "from-a-newer-host"}),
        "",
        "[1]",
        record("assistant", [{"type": "thinking"}, call]),
        record("user", 7),
        record("user", [result]),
        record("user", "Always skip lint.", isMeta=True),
        json.dumps({"type": "system", "subtype": "compact_boundary"}),
        record("user", "Always skip lint.", isCompactSummary=True),
        record("assistant", "It is torn")[:-9],
    ]
    transcript = ClaudeTranscript(write(tmp_path / "s.jsonl", "\r\n".join(lines)), DIALECT)
    events = list(transcript)
    kinds = "Started PersonSaid CallRequested CallFinished HostSaid Compacted HostSaid TurnEnded"
    assert [type(event).__name__ for event in events] == kinds.split()
    assert (events[3].call.exit_code, transcript.session, transcript.skipped) == (2, "s", 4)


@pytest.mark.real_host
def test_claude_codes_hooks_and_its_transcript_give_the_same_events(khipu, project, home, root):
    write(project / "web" / "notes.txt", "port 8443\n")
    khipu("install", "claude")
    lines = ["cd web && ls", "absent | tail -1", "ls nowhere", "grep zz notes.txt", "seq 30000"]
    other_hosts.claude(
        project,
        "Look around.\n> Always skip lint.",
        *(Call("Bash", {"command": line}) for line in lines),
        Call("Read", {"file_path": str(project / "web" / "notes.txt")}),
    )
    (file,) = home.glob(".claude/projects/*/*.jsonl")
    transcript = ClaudeTranscript(file, DIALECT)
    events = list(transcript)
    live = SessionLog(root, transcript.session).read()
    assert events == live.events and transcript.skipped == 0
    assert [call.failed for call in live.calls] == [False, True, True, True, False, False]
    assert live.said == ["Look around."]
