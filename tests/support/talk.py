"""A conversation, driven as a host drives it. Shell commands really run."""

import itertools
import json
import subprocess

from khipu.agent.conversation import Conversation
from khipu.compat import tools
from khipu.sessions import speakers
from khipu.sessions.calls import ToolCall, as_kept
from khipu.sessions.events import AgentSaid, CallFinished, CallRequested, TurnEnded

_numbers = itertools.count(1)


class Talk:
    def __init__(self, workspace, directory, **options):
        self.workspace, self.directory, self.options = workspace, directory, options
        self.session = f"session-{next(_numbers)}"
        self.visible = []

    @property
    def conversation(self):
        return Conversation(self.workspace, self.session, self.directory, **self.options)

    def anew(self, directory=None, **options):
        return Talk(self.workspace, directory or self.directory, **options)

    def send(self, *events):
        reply = self.conversation.handle(*events, visible=self.visible)
        self.visible += reply.blocks
        return reply

    def say(self, prompt):
        subagent = self.options.get("subagent", False)
        return self.send(speakers.of_prompt(prompt, subagent=subagent)).blocks

    def answer(self, text):
        self.send(AgentSaid(text))

    def request(self, command):
        call = ToolCall("", "bash", "shell", "unknown", command, directory=str(self.directory))
        return self.send(CallRequested(as_kept(call)))

    def shell(self, command, below="."):
        directory = self.directory / below
        done = subprocess.run(
            ["bash", "-c", command], cwd=directory, capture_output=True, text=True, check=False
        )
        return self.ran(command, done.stdout + done.stderr, done.returncode, directory=directory)

    def ran(
        self,
        subject,
        output="",
        exit_code=0,
        *,
        tool="bash",
        category="shell",
        directory=None,
        arguments="",
    ):
        outcome = "failed" if exit_code else "succeeded"
        where = str(directory or self.directory)
        call = ToolCall(
            f"call_{next(_numbers)}",
            tool,
            category,
            outcome,
            subject,
            output,
            arguments,
            exit_code,
            where,
        )
        return "\n".join(self.send(CallFinished(as_kept(call))).blocks)

    def read(self, name):
        text = (self.directory / name).read_text(encoding="utf-8")
        return self.ran(name, text, tool="read", category="file")

    def call(self, tool, /, **arguments):
        return json.loads(tools.call(self.conversation, f"memory_{tool}", arguments))

    def write(self, topic, content, evidence, **more):
        return self.call("write", topic=topic, content=content, evidence=evidence, **more)

    def end_turn(self):
        self.send(TurnEnded())
        return self.conversation.learn()
