"""The bridge as a real process, spoken to as the plugin does."""

import json
import subprocess

from tests.support.command import PROGRAM


class Bridge:
    def __init__(self, project, env=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([*PROGRAM, "dsh-bridge"], env=env, **pipes)
        self.about = {"session": "s", "cwd": str(project)}

    def send(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()
        reply = self.process.stdout.readline()
        assert reply.isascii()
        return json.loads(reply)

    def call(self, method, **params):
        request = {"id": 1, "method": method, "params": self.about | params}
        return self.send(
            json.dumps(request, ensure_ascii=False).encode("utf-8", "backslashreplace")
        )

    def close(self):
        self.process.communicate(timeout=30)
        assert self.process.returncode == 0
