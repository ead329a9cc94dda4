"""What hooks cost: alone and beside a server, the server's memory, and the check before a call."""

import itertools
import json
import os
import random
import shlex
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial

from bench import bridge, common, speed
from khipu import Store
from khipu.agent.conversation import Conversation
from khipu.agent.host import HostServices
from khipu.hosts.descriptions import HOSTS
from khipu.hosts.warm import channel, client
from khipu.operations import reading
from khipu.operations.workspace import Workspace
from khipu.sessions.dialect import RawCall

TURNS_A_SESSION = 20
RUNNERS = ("npm run", "make", "cargo", "uv run", "git", "docker compose")


def run(corpus, scratch, lifetime):
    small, large = scratch / "hooks", scratch / "calls"
    common.import_records(small, corpus.records(1000))
    hook, server = _installed(small)
    names = ("A prompt", "Before a call", "After a call")
    events = _turn(small, corpus.questions[0], corpus.text(20), 0)[:3]
    alone = [speed.start_ratio(hook, event) for event in events]
    if channel.IS_AVAILABLE:
        with _running(server, small):
            beside = [speed.start_ratio(hook, event) for event in events]
        with _running(server, small) as process:
            memory = _endure(process, small, corpus, lifetime)
        common.table("The server without a model, 1,000 memories", ("Events", "Resident"), memory)
    else:
        beside = ["not on this system"] * len(events)
    common.table(
        "The installed hook, 1,000 memories",
        ("", "Alone", "Beside a server"),
        zip(names, alone, beside, strict=True),
    )
    common.table("In process, 10,000 memories", ("", "Measured"), before_a_call(corpus, large))


def _installed(root):
    """The command lines that `khipu install claude` writes."""
    home = root.with_name("claude")
    subprocess.run(
        [*common.KHIPU, "--store", root, "install", "claude"],
        env=os.environ | {"CLAUDE_CONFIG_DIR": str(home)},
        capture_output=True,
        check=True,
    )
    (group,) = json.loads((home / "settings.json").read_bytes())["hooks"]["UserPromptSubmit"]
    server = json.loads((home / ".claude.json").read_bytes())["mcpServers"]["khipu"]
    (hook,) = group["hooks"]
    words = [hook["command"], *hook["args"]] if "args" in hook else shlex.split(hook["command"])
    return words, [server["command"], *server["args"]]


def _turn(root, prompt, output, number):
    """One command in ten fails."""
    about = {"session_id": f"s{number // TURNS_A_SESSION}", "cwd": str(root.parent)}
    call = {"tool_name": "Bash", "tool_input": {"command": f"make check{number}"}}
    call["tool_use_id"] = f"c{number}"
    worked = "PostToolUse", call | {"tool_response": {"stdout": output, "stderr": ""}}
    failed = "PostToolUseFailure", call | {"error": f"Exit code 1\n{output}"}
    steps = [
        ("UserPromptSubmit", {"prompt": prompt}),
        ("PreToolUse", call),
        failed if number % 10 == 1 else worked,
        ("Stop", {}),
    ]
    return [json.dumps({"hook_event_name": name} | about | more).encode() for name, more in steps]


@contextmanager
def _running(command, root):
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        for _ in range(3):  # until the watcher has taken over from the scans
            _until_answered(process, root, _turn(root, "warm up", "", 0)[0])
            time.sleep(1.1)
        yield process


def _until_answered(process, root, event):
    while process.poll() is None:
        with suppress(client.Unanswered):
            return client.ask(str(root), None, event)
        time.sleep(0.1)
    sys.exit("The server has ended.")


def _endure(process, root, corpus, events):
    rows, sent = [], 0
    while sent < events:
        for event in _turn(root, corpus.text(1), corpus.text(20), sent // 4):
            _until_answered(process, root, event)
            sent += 1
        if sent in (500, 1000) or sent % 2500 == 0 or sent >= events:
            rows.append((f"{sent:,}", bridge.memory(process, "VmRSS")))
    return rows


def before_a_call(corpus, root):
    """Of the memories, 200 have a trigger, 2,000 name a command and 2,000 a file."""
    chance = random.Random(7)

    def command():
        return f"{chance.choice(RUNNERS)} task{chance.randrange(300)}"

    def path():
        return f"src/area{chance.randrange(30)}/part{chance.randrange(30)}.py"

    if not root.exists():
        records = corpus.records(9800)
        for record in records[:2000]:
            record["body"] += f" Run `{command()}` first."
        for record in records[2000:4000]:
            record["body"] += f" See {path()}."
        common.import_records(root, records)
        with Store(root, root.parent) as store:
            for number in range(100):
                store.add(corpus.text(), commands=[f"{command()}*"])
                store.add(corpus.text(), paths=[f"src/area{number}/**"])
    tools = (
        lambda: ("Bash", {"command": f"{command()} --verbose && git status --short"}),
        lambda: ("Bash", {"command": f"{command()} {path()} 2>&1 | tail -20"}),
        lambda: ("Edit", {"file_path": str(root.parent / path()), "new_string": "pass"}),
    )
    requests = [
        HOSTS["claude"].dialect.requested(RawCall(f"c{n}", *tools[n % 3](), str(root.parent)))
        for n in range(speed.SAMPLES)
    ]
    with Workspace(root) as workspace:
        host = HostServices(tells_before_a_call=True)
        conversation = Conversation(workspace, os.urandom(8).hex(), root.parent, host=host)
        for _ in range(3):
            reading.recall(conversation.scoped, "warm up")
            time.sleep(1.1)
        replies, checks, recalls = [], [], []
        for event, prompt in zip(requests, itertools.cycle(corpus.prompts)):
            checks.append(common.seconds(lambda e=event: replies.append(conversation.handle(e))))
            recalls.append(common.seconds(partial(reading.recall, conversation.scoped, prompt)))
    check, recall = (1000 * statistics.median(times) for times in (checks, recalls))
    return [
        ("A recall, 200 words", f"{recall:.1f} ms"),
        ("The check before a call", f"{check:.1f} ms ({check / recall:.2f} × a recall)"),
        (
            "Calls that brought a memory",
            f"{sum(bool(r.blocks) for r in replies)} of {len(replies)}",
        ),
    ]
