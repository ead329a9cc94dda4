"""A session and its forks, written as each host writes them."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

from khipu import clock
from tests.support.disk import jsonl, write


@dataclass
class Step:
    #: `user`, `assistant`, or `shell` for a command.
    role: str
    text: str
    at: float
    session: str
    output: str = ""
    code: int = 0
    id: str = field(default_factory=lambda: str(uuid4()))


@dataclass
class Branch:
    host: str
    #: Holds nothing but this session.
    folder: Path
    directory: Path
    started: float
    parent: "Branch | None" = None
    steps: list[Step] = field(default_factory=list)
    id: str = field(default_factory=lambda: str(uuid4()))

    def add(self, role, text, output="", code=0):
        at = self.started + 10 + len(self.steps)
        self.steps.append(Step(role, text, at, self.id, output, code))
        WRITERS[self.host](self)
        return self

    def turn(self, prompt, answer):
        return self.add("user", prompt).add("assistant", answer)

    def ran(self, command, output="", code=0):
        return self.add("shell", command, output, code)

    def fork(self, name):
        folder, started = self.folder.with_name(name), self.steps[-1].at + 100 * len(name)
        return Branch(self.host, folder, self.directory, started, self, list(self.steps))

    @property
    def line(self):
        return [self, *(self.parent.line if self.parent else ())]

    def time_of(self, step):
        """For a host that gives a copy the time of the fork."""
        return step.at if step.session == self.id else self.started + self.steps.index(step) / 1000


def _claude(branch):
    records = []
    for step in branch.steps:
        use = {"type": "tool_use", "id": step.id, "name": "Bash", "input": {"command": step.text}}
        shown = f"Exit code {step.code}\n{step.output}" if step.code else step.output
        result = {"type": "tool_result", "tool_use_id": step.id, "content": shown}
        parts = [("assistant", [use]), ("user", [result | {"is_error": bool(step.code)}])]
        for role, content in parts if step.role == "shell" else [(step.role, step.text)]:
            record = {"type": role, "uuid": step.id + role, "sessionId": branch.id}
            if step.session != branch.id and branch.host == "claude":
                record["forkedFrom"] = {
                    "sessionId": branch.parent.id,
                    "messageUuid": step.id + role,
                }
            place = {"cwd": str(branch.directory), "timestamp": clock.stamp(step.at)}
            records.append(record | place | {"message": {"content": content}})
    jsonl(branch.folder / f"{branch.id}.jsonl", records)


def _codex(branch):
    rows = []
    for one in branch.line:
        meta = {"id": one.id, "cwd": str(one.directory)}
        origin = {"forked_from_id": one.parent.id} if one.parent else {}
        rows.append((branch.started, "session_meta", meta | origin))
    for step in branch.steps:
        call = {"name": "exec_command", "arguments": json.dumps({"cmd": step.text})}
        output = f"Process exited with code {step.code}\nOutput:\n{step.output}"
        items = [
            {"type": "function_call", "call_id": step.id, **call},
            {"type": "function_call_output", "call_id": step.id, "output": output},
        ]
        if step.role != "shell":
            items = [{"type": "message", "role": step.role, "content": step.text}]
        rows += [(branch.time_of(step), "response_item", item) for item in items]
    records = ({"timestamp": clock.stamp(at), "type": k, "payload": p} for at, k, p in rows)
    jsonl(branch.folder / f"rollout-{branch.id}.jsonl", records)


def _pi(branch):
    records = [{"type": "session", "id": branch.id, "cwd": str(branch.directory)}]
    records[0]["timestamp"] = clock.stamp(branch.started)
    records[0] |= {"parentSession": f"/s/2026_{branch.parent.id}.jsonl"} if branch.parent else {}
    for step in branch.steps:
        call = {"type": "toolCall", "id": "c", "name": "bash", "arguments": {"command": step.text}}
        shown = step.output + f"\n\nCommand exited with code {step.code}" * bool(step.code)
        messages = [
            {"role": "assistant", "content": [call]},
            {"role": "toolResult", "toolCallId": "c", "content": shown, "isError": bool(step.code)},
        ]
        if step.role != "shell":
            messages = [{"role": step.role, "content": [{"type": "text", "text": step.text}]}]
        stamp = {"type": "message", "id": step.id[:8], "timestamp": clock.stamp(step.at)}
        records += [stamp | {"message": message} for message in messages]
    jsonl(branch.folder / f"2026_{branch.id}.jsonl", records)


def _kimi(branch):
    state = {"id": branch.id, "cwd": str(branch.directory), "createdAt": branch.started * 1000}
    state |= {"forkedFrom": branch.parent.id} if branch.parent else {}
    write(branch.folder / "state.json", json.dumps(state))
    created = branch.line[-1].started * 1000
    records = [{"type": "metadata", "protocol_version": "1.5", "created_at": created}]
    for step in branch.steps:
        shown = step.output + f"\nCommand failed with exit code: {step.code}." * bool(step.code)
        call, result = {"toolCallId": step.id[:8]}, {"output": shown, "isError": bool(step.code)}
        events = [
            {"type": "tool.call", "name": "Bash", "args": {"command": step.text}, **call},
            {"type": "tool.result", "result": result, **call},
        ]
        if step.role == "assistant":
            events = [{"type": "content.part", "part": {"type": "text", "text": step.text}}]
        made = [{"type": "context.append_loop_event", "event": event} for event in events]
        if step.role == "user":
            message = {"role": "user", "content": step.text, "origin": {"kind": "user"}}
            made = [{"type": "context.append_message", "message": message}]
        records += [record | {"time": step.at * 1000} for record in made]
    jsonl(branch.folder / "agents/main/wire.jsonl", records)


def _dsh(branch):
    records = [{"type": "session", "id": branch.id, "cwd": str(branch.directory)}]
    records[0]["createdAt"] = branch.started * 1000
    records[0] |= {"parentSession": branch.parent.id} if branch.parent else {}
    for step in branch.steps:
        shown = step.output + f"\n[exit code: {step.code}]" * bool(step.code)
        made = [
            ("tool/call", {"callId": "c", "name": "bash", "arguments": {"command": step.text}}),
            ("tool/result", {"message": {"id": step.id, "toolCallId": "c", "content": shown}}),
        ]
        if step.role != "shell":
            message = {"id": step.id, "role": step.role, "content": step.text}
            made = [(f"{step.role}/message", message | {"source": {"kind": "user"}})]
        records += [{"type": kind, "time": step.at * 1000, "data": data} for kind, data in made]
    jsonl(branch.folder / "session.jsonl", records)


def _hermes(branch):
    sessions = [
        (one.id, "cli", one.parent and one.parent.id, str(one.directory), None, one.started)
        for one in branch.line
    ]
    rows = []
    for step in branch.steps:
        function = {"name": "terminal", "arguments": json.dumps({"command": step.text})}
        made = [
            ("assistant", "", None, json.dumps([{"id": step.id, "function": function}])),
            ("tool", json.dumps({"output": step.output, "exit_code": step.code}), step.id, None),
        ]
        made = made if step.role == "shell" else [(step.role, step.text, None, None)]
        rows += [(branch.id, *row, branch.time_of(step)) for row in made]
    tables = {
        "sessions (id, source, parent_session_id, cwd, title, started_at)": sessions,
        "messages (id, session_id, role, content, tool_call_id, tool_calls, timestamp)": [
            (number, *row) for number, row in enumerate(rows)
        ],
    }
    _database(branch.folder / "state.db", tables)


def _opencode(branch):
    messages, parts = [], []
    for number, step in enumerate(branch.steps):
        name, role = f"{branch.id}-{number:03}", step.role.replace("shell", "assistant")
        state = {"status": "completed", "input": {"command": step.text}, "output": step.output}
        state["metadata"] = {"exit": step.code}
        part = {"type": "tool", "tool": "bash", "callID": step.id[:8], "state": state}
        part = part if step.role == "shell" else {"type": "text", "text": step.text}
        messages.append((name, branch.id, step.at * 1000, json.dumps({"role": role})))
        parts.append((name, name, branch.id, branch.time_of(step) * 1000, json.dumps(part)))
    title = branch.steps[0].text + " (fork #1)" * bool(branch.parent)
    times = branch.started * 1000, branch.steps[-1].at * 1000
    tables = {
        "session (id, parent_id, directory, title, time_created, time_updated)": [
            (branch.id, None, str(branch.directory), title, *times)
        ],
        "message (id, session_id, time_created, data)": messages,
        "part (id, message_id, session_id, time_created, data)": parts,
    }
    _database(branch.folder / "opencode.db", tables)


def _database(file, tables):
    with closing(sqlite3.connect(write(file, b""))) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        for table, rows in tables.items():
            database.execute(f"CREATE TABLE {table}")
            marks = ", ".join("?" * len(rows[0]))
            database.executemany(f"INSERT INTO {table.split()[0]} VALUES ({marks})", rows)


WRITERS = {
    "claude": _claude,
    "claude, unmarked": _claude,
    "codex": _codex,
    "dsh": _dsh,
    "hermes": _hermes,
    "kimi": _kimi,
    "opencode": _opencode,
    "pi": _pi,
}
