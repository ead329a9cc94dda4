"""One event of a host's hook. It always ends soon, with status 0: 2 would block."""

import json
import os
import sys
import threading
from contextlib import suppress
from typing import Any

from khipu import config
from khipu.agent.conversation import Conversation, Reply
from khipu.agent.host import HostServices
from khipu.errors import InvalidInput
from khipu.files import incidents
from khipu.hosts import last_heard, mcp_callers
from khipu.hosts.hook_events import HookEvent
from khipu.operations.workspace import Workspace
from khipu.sessions.dialect import pick
from khipu.sessions.events import TurnEnded

_DEADLINE_SECONDS = 4.0
_LOCK_TIMEOUT = 0.5


def main(store: str | None, host: str | None = None) -> None:
    watchdog = threading.Timer(_DEADLINE_SECONDS, os._exit, [0])
    watchdog.daemon = True
    watchdog.start()
    try:
        values = json.loads(sys.stdin.buffer.read(8 * config.MAX_REQUEST_BYTES))
        if reply := handle(store, values, host):
            print(reply, flush=True)
    except Exception as error:  # noqa: BLE001 - memory must never break the turn
        with suppress(Exception):
            config.load_settings(root := config.store_path(store))  # a newer store stays untouched
            incidents.report(root, "hook", f"A hook did nothing: {error}")
    finally:
        watchdog.cancel()


def handle(store: str | None, values: dict[str, Any], host: str | None = None) -> str:
    """The hook's output, if it has any."""
    if (hook := HookEvent.received(values, host)) is None:
        return ""
    with Workspace(store, lock_timeout=_LOCK_TIMEOUT, semantic="off") as workspace:
        reply = _answer(workspace, hook)
    return hook.reply(workspace.root, "\n".join(reply.blocks), refuses=reply.refuses)


def _answer(workspace: Workspace, hook: HookEvent) -> Reply:
    last_heard.note(workspace.root, hook.host.name)
    subagent = bool(hook.subagent)
    conversation = Conversation(
        workspace,
        hook.session,
        hook.directory,
        subagent=subagent,
        host=HostServices(tells_before_a_call=hook.hooks.tells_before_a_call),
        max_reply_bytes=hook.hooks.max_reply_chars,
    )
    if hook.moment in ("started", "ended") and workspace.settings.auto_sync and not subagent:
        from khipu.sync import background

        background.sync_if_wanted(workspace)
    if hook.moment == "ended" and hook.host.transcripts and not subagent:
        from khipu.hosts import ended_sessions

        transcript = pick(hook.values, hook.hooks.fields.transcript)
        ended_sessions.add(workspace, hook.host.name, transcript)
    if hook.moment == "requested" and hook.host.dialect.role(hook.call.tool) == "memory":
        caller = mcp_callers.Caller(hook.session, hook.directory, subagent, hook.call.id)
        mcp_callers.announce(workspace.root, hook.call.tool, hook.call.arguments, caller)
    try:
        events = hook.events(conversation.directory_of)
    except InvalidInput as shape:
        if hook.moment not in ("finished", "failed"):
            raise
        conversation.result_unreadable(hook.call.tool, str(shape))
        return Reply()
    reply = conversation.handle(*events)
    if TurnEnded() in events and conversation.learn():
        from khipu.sync import background

        background.detach(workspace, "-C", str(conversation.scoped.location.directory), "maintain")
    return reply
