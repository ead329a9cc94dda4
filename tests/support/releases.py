"""Earlier releases, taken from git history and run as their users ran them."""

import io
import itertools
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.support.disk import write

FIRST, LAST_OF_FORMAT_1 = "0948cce", "4229791"
#: One process takes all commands, which saves its start-up each time.
_SERVE = """
import contextlib, io, json, os, sys
sys.path.insert(0, sys.argv[1])
from khipu.cli import app
from khipu.hosts import hooks
assert app.__file__.startswith(sys.argv[1])
for line in sys.stdin:
    environment, order = json.loads(line)
    os.environ.update(environment)
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(out):
        status = app.run(order) if isinstance(order, list) else hooks.handle(order["store"], order)
    print(json.dumps([status, out.getvalue()]), flush=True)
"""
_numbers = itertools.count(1)


class Release:
    def __init__(self, commit, folder):
        git = ["git", "-c", "safe.directory=*", "-C", Path(__file__).parents[2]]
        archive = subprocess.run([*git, "archive", commit, "src"], check=False, capture_output=True)
        if archive.returncode:
            pytest.skip(f"this checkout lacks the commit {commit}")
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            for member in filter(tarfile.TarInfo.isfile, files):
                write(folder / member.name, files.extractfile(member).read())
        self.commit, self._source = commit, folder / "src"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen([sys.executable, "-c", _SERVE, self._source], **pipes)

    def on(self, root, project):
        return Device(self, root, project)

    def ask(self, order):
        homes = {name: os.environ[name] for name in ("HOME", "USERPROFILE", "GIT_CONFIG_NOSYSTEM")}
        print(json.dumps([homes, order]), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def call_tool(self, root, project, name, arguments):
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
        hello["clientInfo"] = {"name": "test", "version": "1"}
        sent = [
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": name, "arguments": arguments}},
        ]
        command = [sys.executable, "-m", "khipu", "--store", root, "-C", project, "mcp"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen(
            command, env=os.environ | {"PYTHONPATH": str(self._source)}, **pipes
        ) as server:
            server.stdin.writelines(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in sent)
            server.stdin.flush()
            return next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)


class Device:
    """A store that an earlier release works on, with one session of Claude Code at a time."""

    def __init__(self, release, root, project):
        self.release, self.root, self.project = release, root, project
        self._session = f"old-{next(_numbers)}"

    def __call__(self, *arguments):
        status, said = self.run(*arguments, "--json")
        assert status == 0, said
        return json.JSONDecoder().raw_decode(said[min(said.index(c) for c in "[{" if c in said) :])[
            0
        ]

    def run(self, *arguments):
        return self.release.ask(
            list(map(str, ["-C", self.project, "--store", self.root, *arguments]))
        )

    def say(self, prompt):
        self._hook("UserPromptSubmit", prompt=prompt)

    def ran(self, command, output="", code=0):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        if code:
            self._hook("PostToolUseFailure", error=f"Exit code {code}\n{output}", **call)
        else:
            self._hook("PostToolUse", tool_response={"stdout": output}, **call)

    def write(self, **arguments):
        self._hook("PreToolUse", tool_name="mcp__khipu__memory_write", tool_input=arguments)
        self.release.call_tool(self.root, self.project, "memory_write", arguments)

    def stop(self):
        self._hook("Stop")
        self._session = f"old-{next(_numbers)}"

    def _hook(self, name, **fields):
        fixed = {"session_id": self._session, "cwd": str(self.project), "store": str(self.root)}
        self.release.ask({"hook_event_name": name, **fixed, **fields})
