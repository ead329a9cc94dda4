"""The bridge's resident memory, as Linux reports it."""

import json
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from bench import common

TURNS = 10_000
TURNS_A_SESSION = 20


class Bridge:
    def __init__(self, child, root):
        self._child, self._directory = child, str(root.parent)

    def call(self, method, turn=0, **params):
        about = {"session": f"s{turn // TURNS_A_SESSION}", "cwd": self._directory}
        request = {"id": 1, "method": method, "params": about | params}
        self._child.stdin.write(json.dumps(request).encode() + b"\n")
        self._child.stdin.flush()
        return json.loads(self._child.stdout.readline())["result"]

    def memory(self, measure):
        return memory(self._child, measure)


def memory(process, measure):
    status = Path(f"/proc/{process.pid}/status")
    if not status.exists():
        return "not measured"
    return f"{int(status.read_text().split(f'{measure}:')[1].split()[0]) / 1024:.0f} MB"


@contextmanager
def running(root):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*common.KHIPU, "--store", root, "dsh-bridge"], **pipes) as child:
        bridge = Bridge(child, root)
        bridge.call("hello")
        yield bridge


def peak(root, prompts, *, settle=0):
    with running(root) as bridge:
        time.sleep(settle)
        for turn, prompt in enumerate(prompts):
            bridge.call("prompted", turn, prompt=prompt)
            time.sleep(0.02)
        return bridge.memory("VmHWM")


def endure(corpus, root):
    """Each turn has a prompt and a command; one command in ten fails, and one turn in 50 saves."""
    common.import_records(root, corpus.records(1000))
    rows = []
    with running(root) as bridge:
        for turn in range(1, TURNS + 1):
            bridge.call("prompted", turn, prompt=corpus.text(1))
            call = {"id": f"c{turn}", "name": "bash", "args": {"command": f"make check{turn}"}}
            result = {
                "content": [{"text": corpus.text(20)}],
                "value": {"exitCode": int(turn % 10 == 1)},
            }
            bridge.call("toolFinished", turn, call=call, result=result | {"isError": False})
            if turn % 50 == 0:
                saved = {"topic": f"Check {turn}", "content": f"Use `make check{turn}`."}
                bridge.call("tool", turn, name="memory_write", args=saved | {"evidence": "ran it"})
            bridge.call("turnEnded", turn)
            if turn in (500, 1000, 2500, 5000, TURNS):
                rows.append((f"{turn:,}", bridge.memory("VmRSS")))
    common.table("One bridge, many turns", ("Turns", "Resident memory"), rows)
