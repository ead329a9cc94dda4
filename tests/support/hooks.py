"""A session as Claude Code's hooks report it, in this process."""

import itertools
import json

from khipu.hosts import hooks

_numbers = itertools.count(1)


class Hooked:
    def __init__(self, directory, **fixed):
        self.id = f"hooked-{next(_numbers)}"
        self.fixed = {"session_id": self.id, "cwd": str(directory), **fixed}

    def reply(self, name, **fields):
        printed = hooks.handle(None, {"hook_event_name": name, **self.fixed, **fields})
        return json.loads(printed)["hookSpecificOutput"] if printed else {}

    def send(self, name, **fields):
        return self.reply(name, **fields).get("additionalContext", "")

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def say(self, prompt):
        return self.send("UserPromptSubmit", prompt=prompt)

    def request(self, command):
        return self.reply("PreToolUse", tool_name="Bash", tool_input={"command": command})

    def call(self, tool, arguments, response):
        return self.send(
            "PostToolUse", tool_name=tool, tool_input=arguments, tool_response=response
        )

    def ran(self, command, output="", code=0, **details):
        """What the model is told along with the result."""
        before = self.request(command).get("additionalContext", "")
        if not code:
            return before + self.call("Bash", {"command": command}, {"stdout": output, **details})
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return before + self.send("PostToolUseFailure", error=f"Exit code {code}\n{output}", **call)

    def stop(self, answer=""):
        return self.send("Stop", last_assistant_message=answer)
