"""One event of a host's hook, in the hook's own process or in a running server."""

import json
import os
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from khipu import config
from khipu.agent.host import HostServices
from khipu.errors import InvalidInput, KhipuError, StorageError
from khipu.files import incidents
from khipu.hosts import last_heard, mcp_callers, scheduled_prompts
from khipu.hosts.hook_events import HookEvent
from khipu.sessions import attempts
from khipu.sessions.dialect import pick
from khipu.sessions.events import TurnEnded

if TYPE_CHECKING:
    from khipu.agent.conversation import Conversation, Reply
    from khipu.operations.workspace import Workspace

_LOCK_TIMEOUT = 0.5


def handle(
    store: str | None, values: dict[str, Any], host: str | None = None, abandoned: str = ""
) -> str:
    """The hook's output, if it has any. `abandoned` is a server's attempt at the same event."""
    if (hook := _wanted(values, host)) is None:
        return ""
    from khipu.operations.workspace import Workspace

    with Workspace(store, lock_timeout=_LOCK_TIMEOUT, semantic="off") as workspace:
        if abandoned:
            with suppress(KhipuError):  # then the server could log nothing either
                attempts.abandon(workspace.root, abandoned)
        return _output(workspace, hook)


def handle_in_server(workspace: "Workspace", host: str | None, event: bytes) -> str | None:
    """None leaves the event to the hook: it knows its own folder, and it reports what fails."""
    with suppress(Exception):
        if (hook := _wanted(json.loads(event), host)) is None:
            return ""
        if os.path.isabs(hook.directory):
            if hook.moment == "started":
                workspace.live_index.expire()  # an opening never waits for the watcher
            return _output(workspace, hook)
    return None


def report(store: str | None, error: Exception) -> None:
    with suppress(Exception):
        config.load_settings(root := config.store_path(store))  # a newer store stays untouched
        incidents.report(root, "hook", f"A hook did nothing: {error}")


def _wanted(values: dict[str, Any], host: str | None) -> HookEvent | None:
    """An event that needs nothing leaves before the store's code is loaded."""
    hook = HookEvent.received(values, host)
    return hook if hook and hook.moment else None


def _output(workspace: "Workspace", hook: HookEvent) -> str:
    from khipu.agent.conversation import Conversation
    from khipu.hosts import forked_sessions, hook_replies

    last_heard.note(workspace.root, hook.host.name)
    forked_sessions.follow(workspace.root, hook)
    conversation = Conversation(
        workspace,
        hook.session,
        hook.directory,
        subagent=bool(hook.subagent),
        host=HostServices(
            tells_before_a_call=hook.hooks.tells_before_a_call,
            instruction_files=hook.host.instruction_files,
            shell=hook.host.shell,
        ),
        max_reply_bytes=hook.hooks.max_reply_chars,
    )
    return hook_replies.printed(conversation, hook, _answer(conversation, hook))


def _answer(conversation: "Conversation", hook: HookEvent) -> "Reply":
    from khipu.agent.conversation import Reply
    from khipu.operations import switch

    workspace, subagent = conversation.workspace, conversation.subagent
    if conversation.off and hook.moment == "requested" and _reads_a_resource(hook):
        return Reply([str(switch.refusal(conversation.off))], refuses=True)
    source = pick(hook.values, hook.hooks.fields.source)
    if hook.moment == "started" and source not in ("resume", "compact"):
        conversation.start_anew()
    begins_or_ends = hook.moment in ("started", "ended") and not subagent and not conversation.off
    if begins_or_ends and workspace.settings.auto_sync:
        from khipu.sync import background

        background.sync_if_wanted(workspace)
    if begins_or_ends and hook.host.transcripts:
        from khipu.hosts import ended_sessions

        transcript = pick(hook.values, hook.hooks.fields.transcript)
        ended_sessions.add(workspace, hook.host.name, transcript)
    if hook.moment == "requested" and hook.host.dialect.role(hook.call.tool) == "memory":
        is_off = bool(conversation.off)
        caller = mcp_callers.Caller(hook.session, hook.directory, subagent, hook.call.id, is_off)
        mcp_callers.announce(workspace.root, hook.call.tool, hook.call.arguments, caller)
    if hook.moment == "requested" and hook.host.dialect.role(hook.call.tool) == "schedule":
        scheduled_prompts.note(workspace.root, str(pick(hook.call.arguments, "prompt")))
    try:
        is_scheduled = partial(scheduled_prompts.has, workspace.root)
        events = hook.events(conversation.directory_of, is_scheduled)
    except InvalidInput as shape:
        if hook.moment not in ("finished", "failed"):
            raise
        conversation.result_unreadable(hook.call.tool, str(shape))
        return Reply()
    reply = conversation.handle(*events)
    if (TurnEnded() in events or hook.moment == "ended") and not conversation.off:
        _learn(conversation)
    elif hook.moment == "finished" and hook.hooks.may_end_unsaid and not conversation.off:
        from khipu.agent import owed_turns

        owed_turns.learn_so_far(conversation)
    return reply


def _reads_a_resource(hook: HookEvent) -> bool:
    """Of Khipu's server, which cannot tell from which conversation that comes."""
    return str(pick(hook.call.arguments, "uri")).startswith("khipu://")


def _learn(conversation: "Conversation") -> None:
    from khipu.agent import owed_turns

    workspace = conversation.workspace
    try:
        is_due = owed_turns.learn(conversation)
    except StorageError:  # most likely another process holds a lock, and a hook cannot wait
        from khipu.hosts import catching_up

        catching_up.start(str(workspace.root), conversation)
        return
    if is_due:
        from khipu.sync import background

        background.detach(workspace, "-C", str(conversation.scoped.location.directory), "maintain")
