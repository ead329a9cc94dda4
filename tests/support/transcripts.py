"""Transcripts in Claude Code's shape, written where it keeps them."""

import json
from uuid import uuid4

from khipu import clock


class Transcript:
    def __init__(self, home, directory, *, days_ago=10, parent=None):
        self.id = parent.id if parent else str(uuid4())
        self.fixed = {"sessionId": self.id, "cwd": str(directory)}
        self.file = home / ".claude" / "projects" / "p" / f"{self.id}.jsonl"
        if parent:
            self.fixed |= {"isSidechain": True, "agentId": "a1"}
            self.file = self.file.with_suffix("") / "subagents" / "agent-a1.jsonl"
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.time = clock.seconds() - days_ago * clock.DAY

    def add(self, kind, content, **more):
        self.time += 0.01
        stamp = {"uuid": str(uuid4()), "timestamp": clock.stamp(self.time)}
        record = {"type": kind, **self.fixed, **stamp, "message": {"content": content}, **more}
        with open(self.file, "a", encoding="utf-8") as file:
            file.write(json.dumps(record, ensure_ascii=False) + "\n")
        return self

    def say(self, text):
        return self.add("user", text)

    def answer(self, text):
        return self.add("assistant", [{"type": "text", "text": text}])

    def call(self, tool, arguments, output="", *, is_error=False):
        name = f"toolu_{uuid4().hex}"
        self.add("assistant", [{"type": "tool_use", "id": name, "name": tool, "input": arguments}])
        result = {"type": "tool_result", "tool_use_id": name, "content": output}
        return self.add("user", [result | {"is_error": is_error}])

    def ran(self, command, output="", code=0):
        shown = f"Exit code {code}\n{output}" if code else output
        return self.call("Bash", {"command": command}, shown, is_error=bool(code))


def stumble(session, flag="--fast"):
    """A mistake and its cure, in a transcript or a live session."""
    session.ran(f"cargo build {flag}", f"error: unexpected argument '{flag}' found", 1)
    session.ran("cargo build --release", "Finished release in 3s")
    return session
