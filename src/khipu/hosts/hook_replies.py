"""What a hook prints: in its host's shape, and at a moment when that host passes it on."""

import json
from typing import Any

from khipu.agent.conversation import Conversation, Reply
from khipu.agent.told import Told
from khipu.files import policy
from khipu.hosts.hook_events import HookEvent


def printed(conversation: Conversation, hook: HookEvent, reply: Reply) -> str:
    """Empty if there is nothing to say."""
    text, is_on = "\n".join(reply.blocks), not conversation.off
    opens_a_view = hook.moment in ("started", "compacted") and not hook.resumes
    if opens_a_view and not hook.hooks.shows_policy and is_on:
        text = f"{policy.in_force(conversation.workspace.root)}\n{text}".rstrip()
    if hook.hooks.unheard and not reply.refuses:
        text = _when_heard(conversation.told, hook, text, is_on=is_on)
    if not text:
        return ""
    filled, shaped = {"$event": hook.name, "$text": text}, dict[str, Any]()
    for path, value in (hook.hooks.refusal if reply.refuses else hook.hooks.context).items():
        *parents, key = path.split(".")
        table = shaped
        for parent in parents:
            table = table.setdefault(parent, {})
        table[key] = filled.get(value, value)
    return json.dumps(shaped)


def _when_heard(told: Told, hook: HookEvent, text: str, *, is_on: bool) -> str:
    """What counts as said must reach the model, since it is not said again."""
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
