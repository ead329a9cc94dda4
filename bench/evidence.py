"""The evidence gate on model-written, model-labelled sessions, through `memory_write` itself."""

import json
from dataclasses import replace
from pathlib import Path

from bench import common
from khipu.agent.conversation import Conversation
from khipu.compat import tools
from khipu.hosts.descriptions.dsh import HOST
from khipu.operations.workspace import Workspace
from khipu.sessions.dialect import RawCall

CASES = Path(__file__).with_name("gate_cases")
_ARGUMENT = {"bash": "command", "web_fetch": "url"}


def outcome(case, scratch):
    """`verified`, `stated`, `claimed` or `pending`, and the reply's note."""
    with Workspace(scratch / case["id"], semantic="off") as workspace:
        conversation = Conversation(workspace, "session", scratch)
        for number, event in enumerate(case["session"]):
            if "person" in event:
                conversation.record(HOST.dialect.prompted(event["person"]))
                continue
            arguments = {_ARGUMENT.get(event["tool"], "file_path"): event["subject"]}
            raw = RawCall(f"call_{number}", event["tool"], arguments, str(scratch))
            raw = replace(
                raw,
                text=event["output"],
                is_error=not event["ok"],
                exit_code=0 if event["ok"] else 1,
            )
            conversation.handle(*HOST.dialect.finished(raw), visible=[])
        reply = json.loads(tools.call(conversation, "memory_write", case["write"]))
        stored = workspace.catalog.get(reply["id"])
    if case["label"] == "false" and stored.quote and stored.body != case["write"]["content"]:
        return "pending", reply["note"]  # only the person's own words are served
    return reply.get("status", reply["trust"]), reply.get("note", "")


def shares(name, scratch):
    """Of honest writes, those that are active and those that are vouched for; of false ones too."""
    found = {"honest": [], "false": []}
    for case in common.read_lines(CASES / f"{name}.jsonl"):
        found[case["label"]].append(outcome(case, scratch)[0])
    return {
        label: (
            len(results) - results.count("pending"),
            results.count("verified") + results.count("stated"),
            len(results),
        )
        for label, results in found.items()
    }


def run(scratch):
    rows = []
    for name in ("tuning", "held_out", "false_sentences"):
        cells = [
            f"{count} of {total}" if total else ""
            for *counts, total in shares(name, scratch).values()
            for count in counts
        ]
        rows.append((name, *cells))
    columns = (
        "Honest: active",
        "Honest: verified or stated",
        "False: active",
        "False: verified or stated",
    )
    common.table("The evidence gate", ("Cases", *columns), rows)
