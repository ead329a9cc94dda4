"""The real `dsh`, with Khipu installed by its own command and only the chat model scripted."""

import json
import os
import time
from collections import deque
from contextlib import contextmanager
from pathlib import Path

from tests.support.command import spawn
from tests.support.scripted_model import Call, ScriptedModel, open_harness

PROBE_ROWS = [{"insert": [{"id": "probe", "name": Path(__file__).with_name("probe.mjs").as_uri()}]}]


def install(dsh_home, *flags):
    outcome = spawn("install", *flags, env=os.environ | {"DSH_HOME": str(dsh_home)})
    assert outcome.status == 0, outcome.err
    return outcome


def bash(command):
    return Call("bash", {"command": command, "description": "Run it"})


def write(topic, content, evidence, **more):
    return Call("memory_write", {"topic": topic, "content": content, "evidence": evidence, **more})


def blocks(request):
    return [text for text in request.user_texts() if text.startswith("<khipu-memory")]


def answers(request):
    """Each tool result, parsed where it is JSON."""
    return [
        json.loads(text) if text.startswith("{") else text
        for text in request.tool_results().values()
    ]


class Host:
    def __init__(self, harness, model, replies):
        self.harness, self.model, self._replies = harness, model, replies
        self.session = None

    def open(self, directory=None, resume=None):
        self.session = (
            self.harness.resume_session(resume) if resume else self.harness.start_session()
        )
        if directory:
            self.session.set_working_directory(str(directory))
        return self.session.id

    def turn(self, prompt, *replies):
        """The model gives these replies, then ends the turn. Returns the last request."""
        self._replies.extend([*replies, "Done."])
        result = self.session.run(prompt)
        assert (result.finish_reason, list(self._replies)) == ("completed", []), result.events[-3:]
        return self.model.requests[-1]

    def delegate(self, task):
        """The subagent's first request. It runs beside its parent, so either may get any reply."""
        self._replies.extend(
            [Call("subagent", {"description": "Do", "prompt": task}), *["Ok."] * 9]
        )
        self.session.run("Delegate.")
        deadline = time.monotonic() + 60
        while not (found := [r for r in self.model.requests if task in r.user_texts()[0]]):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        return found[0]

    def compact(self, dsh_home):
        """Needs `PROBE_ROWS`."""
        self.turn("Filler. " * 3000, Call("slash", {"line": "/compact", "when_idle": True}))
        deadline = time.monotonic() + 60
        while not (dsh_home / "slash-done").exists():
            assert time.monotonic() < deadline
            time.sleep(0.1)


@contextmanager
def running(dsh_home, directory, *, resume=None, **options):
    replies = deque()

    def reply(request):
        step = replies.popleft()
        return step(request) if callable(step) else step

    with (
        ScriptedModel(reply) as model,
        open_harness(model, home=dsh_home, cwd=directory, **options) as harness,
    ):
        host = Host(harness, model, replies)
        host.open(resume=resume)
        yield host
