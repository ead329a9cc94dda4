"""What a hook prints: in its host's shape, and at a moment when that host passes it on."""

import json
from pathlib import Path
from typing import Any

from khipu.agent.told import Told
from khipu.files import policy
from khipu.hosts.hook_events import HookEvent
from khipu.operations import namesakes
from khipu.scope.location import locate


def printed(root: Path, hook: HookEvent, text: str, *, refuses: bool, is_on: bool) -> str:
    """Empty if there is nothing to say."""
    opens_a_view = hook.moment in ("started", "compacted") and not hook.resumes
    if opens_a_view and not hook.hooks.shows_policy and is_on:
        text = f"{policy.in_force(root)}\n{text}".rstrip()
    if hook.hooks.unheard and not refuses:
        text = _when_heard(root, hook, text, is_on=is_on)
    if not text:
        return ""
    filled, reply = {"$event": hook.name, "$text": text}, dict[str, Any]()
    for path, value in (hook.hooks.refusal if refuses else hook.hooks.context).items():
        *parents, key = path.split(".")
        table = reply
        for parent in parents:
            table = table.setdefault(parent, {})
        table[key] = filled.get(value, value)
    return json.dumps(reply)


def _when_heard(root: Path, hook: HookEvent, text: str, *, is_on: bool) -> str:
    """What counts as said must reach the model, since it is not said again."""
    told = Told(root, namesakes.name(root, hook.session, locate(hook.directory)))
    moment = "subagent started" if hook.subagent and hook.moment == "started" else hook.moment
    if moment in hook.hooks.unheard:
        if text:
            told.note("waiting", text)
        return ""
    if moment not in ("prompted", "finished", "failed"):
        return text
    waiting: list[str] = []
    for record in told.records():
        if "delivered" in record:
            waiting.clear()
        elif "waiting" in record:
            waiting.append(str(record["waiting"]))
    if not (waiting and is_on):
        return text
    told.note("delivered")
    return "\n".join(filter(None, dict.fromkeys([*waiting, text])))
