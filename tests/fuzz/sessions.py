"""Targets for what hosts report of a session, and for the files in which Khipu keeps that."""

import json
import marshal
import shutil
import sqlite3
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial

from khipu import KhipuError, Store
from khipu.agent import live
from khipu.files import lines
from khipu.hosts import hooks, mcp_callers
from khipu.hosts.descriptions import HOSTS, transcript_sources
from khipu.hosts.warm import channel, client, server
from khipu.memory import Memory
from khipu.operations import lessons, switch
from khipu.operations.drafts import PERSON
from khipu.operations.past import finding, forgetting, learning, reading
from khipu.operations.past.purging import Traces
from khipu.operations.scoped_store import scoped_to
from khipu.operations.workspace import Workspace
from khipu.past import consent, digests
from khipu.past.repeats import Repeats
from khipu.sessions import attempts, log, records
from khipu.sessions.transcripts.reader import zstd
from khipu.team.check import failures
from tests.fuzz import seeds, shapes
from tests.fuzz.language import TOKEN
from tests.support.disk import snapshot, write
from tests.support.repositories import new_repository
from tests.support.talk import Talk
from tests.support.transcripts import Transcript, stumble

RECORDED = seeds.TESTS / "hosts" / "recorded"
WORDS = ("walrus", f" {TOKEN} ", "Exit code 1\n", "2026-03-02T09:00:00Z", "../", "~/", "C:\\")


def _new_store(root):
    shutil.rmtree(root, ignore_errors=True)
    write(root / "khipu.toml", "maintainEveryTurns = 0")
    return Workspace(root, semantic="off")


def _dsh_records():
    def event(kind, **data):
        return {"type": kind, "time": 1_790_000_000_000, "data": data}

    text = [{"type": "text", "text": "no rule\n[exit code: 2]"}]
    return [
        {"type": "session", "id": "s", "createdAt": 1_790_000_000_000, "cwd": "/home/dev/api"},
        event("user/message", role="user", source={"kind": "user"}, content=text, id="m"),
        event("session/title", title="Build"),
        event("tool/call", callId="1", name="bash", arguments='{"command": "make"}'),
        event("tool/result", message={"toolCallId": "1", "content": text}, meta={"cwd": "/a"}),
        event("turn/end"),
    ]


def _codex_records():
    def record(kind, **payload):
        return {"type": kind, "timestamp": "2026-03-02T09:00:00.000Z", "payload": payload}

    item = partial(record, "response_item")
    ran = {"type": "CommandExecution", "id": "2", "command": ["sh", "-c", "ls"], "exit_code": 0}
    return [
        record("session_meta", id="s", cwd="/home/dev/api", source={"subagent": None}),
        item(type="message", role="user", content=[{"type": "input_text", "text": "Build."}]),
        item(type="function_call", call_id="1", name="shell", arguments={"command": ["make"]}),
        item(type="function_call_output", call_id="1", output="Exit code: 2\nOutput:\nno rule"),
        record("event_msg", type="item_completed", item=ran | {"aggregated_output": "a"}),
        record("event_msg", type="task_complete"),
    ]


class Transcripts:
    """The first byte chooses a host, and the second the record that is changed."""

    words = WORDS

    def __init__(self, scratch):
        self.scratch, self.sources = scratch, {s.host: s for s in transcript_sources()}
        claude = stumble(Transcript(scratch, "/home/dev/api").say("Build.")).answer("Done.").file
        self.samples = [
            ("claude", "projects/p/s.jsonl", lines.decode(claude.read_bytes())),
            ("dsh", "sessions/p/s/session.jsonl.zstd", _dsh_records()),
            ("codex", "sessions/rollout-s.jsonl", _codex_records()),
        ]
        for home in sorted(RECORDED.glob("*/home")):
            (file,) = (*home.rglob("*.jsonl"), *home.rglob("*.sql"))
            name = file.relative_to(home).as_posix().removesuffix(".sql")
            data = file.read_bytes()
            content = data.decode() if file.suffix == ".sql" else lines.decode(data)
            self.samples.append((home.parent.name, name, content))
        self.seeds = [bytes([at]) + s for at in range(len(self.samples)) for s in shapes.seeds(2)]

    def __call__(self, data):
        host, name, content = self.samples[sum(data[:1]) % len(self.samples)]
        shutil.rmtree(home := self.scratch / "host", ignore_errors=True)
        shutil.copytree(RECORDED / host / "home", home) if (RECORDED / host).exists() else None
        writer = self._write_database if isinstance(content, str) else self._write_lines
        writer(write(home / name, b""), content, sum(data[1:2]), data[2:])
        sources = [replace(self.sources[host], folder=home)]
        for transcript in sources[0].transcripts(home / name):
            for event in transcript:
                assert records.decode(json.loads(json.dumps(records.encode(event)))) == event, event
            assert {type(transcript.session), type(transcript.title)} == {str}
        if sum(data) % 4 == 0:  # it takes ten times as long
            self._check_digests(sources)

    def _check_digests(self, sources):
        with _new_store(root := self.scratch / "store") as workspace:

            def learned():
                learning.learn(workspace, finding.plan(workspace, sources))
                scoped = scoped_to(workspace, self.scratch)
                reading.search(scoped, "walrus make", 3, all_scopes=True)
                found = reading.sessions(scoped, all_scopes=True)
                timelines = [(s.session, s.title, reading.timeline(workspace, s)) for s in found]
                return timelines, snapshot(root / digests.FOLDER)

            first = learned()
            assert not finding.plan(workspace, sources).found, "it would be read for ever"
            said = [entry.text for *_, entries in first[0] for entry in entries]
            assert not any(f" {TOKEN} " in text for text in said)
            for index in (root / ".local").glob("past-*"):
                index.unlink()
            assert learned() == first, "reading it again has changed its digest"

    def _write_lines(self, file, written, at, data):
        at %= len(written)
        spelled = [json.dumps(record).encode() for record in written]
        is_raw = data[:1] == b"\xff"
        spelled[at] = data[1:] if is_raw else json.dumps(shapes.changed(written[at], data)).encode()
        whole = b"\n".join(spelled)
        file.write_bytes(zstd.compress(whole) + data * is_raw if file.suffix == ".zstd" else whole)

    def _write_database(self, file, dump, at, data):
        with closing(sqlite3.connect(file, isolation_level=None)) as database:
            database.executescript(f"PRAGMA synchronous = OFF; {dump}")
            database.row_factory = sqlite3.Row
            tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            rows = [
                (table, dict(row))
                for (table,) in tables.fetchall()
                for row in database.execute(f"SELECT rowid AS _row, * FROM {table}")
            ]
            table, row = rows[at % len(rows)]
            number = row.pop("_row")
            row |= {"data": json.loads(row["data"])} if "data" in row else {}
            for column, value in shapes.changed(row, data).items():
                stored = json.dumps(value) if isinstance(value, dict | list) else value
                with suppress(sqlite3.Error, OverflowError, ValueError):  # no host could store it
                    sql = f"UPDATE {table} SET {column} = ? WHERE rowid = ?"
                    database.execute(sql, (stored, number))


class HostEvents:
    """An event of any host, sent through the warm channel whole and cut short, and then cold."""

    words = WORDS

    def __init__(self, scratch):
        self.project = str(new_repository(scratch / "api"))
        self.workspace = _new_store(scratch / "store")
        with Store(self.workspace.root, self.project) as store:
            store.add("When APP_ENV is not set, run `APP_ENV=test make check`.", "Checks")
        own = [{"hook_event_name": e["hook_event_name"], **e["params"]} for e in shapes.HOOK_EVENTS]
        forwarded = {"session_id": "s", "tool_use_id": "1", "transcript_path": ""}
        self.events = [
            (host, forwarded | event)
            for host in ("claude", "codex", "opencode", "pi")
            for event in own
        ]
        for file in sorted(RECORDED.glob("*/hooks.jsonl")):
            self.events += [(file.parent.name, event) for event in lines.decode(file.read_bytes())]
        self.seeds = shapes.seeds(len(self.events))[::3]
        self.open, self.parent = ExitStack(), channel.PARENT
        channel.PARENT = self.open.enter_context(tempfile.TemporaryDirectory(dir=self.parent))
        self.open.enter_context(self.workspace)
        answer = partial(hooks.handle_in_server, self.workspace)
        self.open.enter_context(server.listening(self.workspace.root, answer))

    def close(self):
        self.open.close()
        channel.PARENT = self.parent

    def __call__(self, data):
        host, event = self.events[sum(data[:1]) % len(self.events)]
        event, root = shapes.changed(event | {"cwd": self.project}, data[1:]), self.workspace.root
        message = marshal.dumps(("attempt", host, json.dumps(event).encode()))
        self._forget_sessions()
        assert self._sent(message[: sum(data) % len(message)]) == b"" and not self._logged()
        self._sent(marshal.dumps(tuple(shapes.changed(["attempt", host, b"{}"], data))))
        warm, logged = marshal.loads(self._sent(message)), self._logged()
        self._forget_sessions()
        try:
            cold = hooks.handle(str(root), event, host)
        except KhipuError:
            assert warm is None
            return
        assert warm is None or (bool(warm), logged) == (bool(cold), self._logged()), (
            warm,
            cold,
            logged,
        )
        assert len(json.dumps(json.loads(cold or "{}"), ensure_ascii=False)) < 1.2 * (
            HOSTS[host].hooks.max_reply_chars
        )
        assert not any(f" {TOKEN} " in getattr(found, "text", "") for found in self._logged())

    def _forget_sessions(self):
        for folder in (".local/sessions", ".local/beginnings", ".local/mcp-callers", ".off"):
            shutil.rmtree(self.workspace.root / folder, ignore_errors=True)

    def _logged(self):
        return log.recent(self.workspace.root, "")

    def _sent(self, message):
        identity = channel.identity(str(self.workspace.root))
        while True:
            with closing(channel.new_socket(15)) as connection, suppress(ConnectionRefusedError):
                for path in client._sockets(identity):
                    connection.connect(path)
                    assert client._greeting(connection) == identity
                    connection.sendall(message)
                    connection.shutdown(1)
                    return b"".join(iter(partial(connection.recv, 65_536), b""))
            time.sleep(0.01)  # the server has yet to listen


class OwnFiles:
    """One record of a log, the ledger, a digest or a side file is changed. Nothing may stop."""

    words = WORDS

    def __init__(self, scratch):
        self.root, self.project = scratch / "store", new_repository(scratch / "api")
        source = next(source for source in transcript_sources() if source.host == "claude")
        self.sources = [replace(source, folder=scratch / ".claude")]
        self.past = stumble(Transcript(scratch, self.project).say("Build the walrus.")).id
        with _new_store(self.root) as workspace:
            learning.learn(workspace, finding.plan(workspace, self.sources))
            talk = self._session(workspace)
            talk.write("Builds", "Build with `cargo build --release`.", "cargo build --release")
            switch.turn_off(self.root, None)
            switch.turn_on(self.root, None)
            attempts.abandon(self.root, "1")
            mcp_callers.announce(self.root, "memory_write", {}, mcp_callers.Caller("s", "/a"))
            left_out = learning.Archive(self.root).left_out
            left_out.add_sessions({digests.Head("other", "claude", "2020", "/a", "a", "a"): [1]})
            left_out.add_wordings(
                Repeats.of(["Use tabs.", "The door code is 4921."], [], [], ()).wordings
            )
        self.files = {
            name: data
            for name, data in snapshot(self.root, skip="").items()
            if not name.endswith((".lock", ".sqlite"))
        }
        self.records = [
            (name, at)
            for name, data in self.files.items()
            if name.startswith((".local/", ".past/", ".off/")) and data.startswith(b"{")
            for at in range(len(self._records(data)))
        ]
        self.seeds = shapes.seeds(len(self.records))[::4]

    def __call__(self, data):
        name, at = self.records[sum(data[:1]) % len(self.records)]
        kept = self._records(self.files[name])
        kept[at] = shapes.changed(kept[at], data[1:])
        damaged = "".join(f"{json.dumps(record)}\n" for record in kept).encode()
        shutil.rmtree(self.root)
        for each, content in (self.files | {name: damaged}).items():
            write(self.root / each, content)
        with Workspace(self.root, semantic="off") as workspace:
            scoped = scoped_to(workspace, self.project)
            self._session(workspace)
            consent.since(self.root), lessons.totals(scoped), failures.seen(scoped)
            mcp_callers.identify(self.root, "memory_write", {}, {}, str(self.project))
            for session in live.recent(self.root):
                live.timeline(self.root, session.session)
                live.of_turn(scoped, session.session, 1)
            Traces(workspace, [Memory("a", "Build", "Finished release in 3s")]).extent()
            learning.learn(workspace, finding.plan(workspace, self.sources))
            reading.search(scoped, "walrus", 3, all_scopes=True)
            assert any("--fast" in lesson.body for lesson in lessons.all_of(scoped))
            forgetting.forget(workspace, "all", PERSON)
            assert not reading.sessions(scoped, all_scopes=True)

    def _session(self, workspace):
        talk = Talk(workspace, self.project)
        talk.session = "live"
        talk.send = talk.conversation.handle  # as under a hook, its log says what is in view
        talk.conversation.begin_turn(1)
        talk.say("How do I build this with cargo?")
        talk.request("cargo build --fast")
        stumble(talk).end_turn()
        return talk

    def _records(self, data):
        return [json.loads(data)] if data.startswith(b"{\n") else lines.decode(data)
