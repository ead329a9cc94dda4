"""One event of Claude Code or Codex. It always ends soon, with status 0: 2 would block."""

import json
import os
import sys
import threading
from contextlib import suppress
from typing import Any

from khipu import config
from khipu.agent.conversation import Conversation
from khipu.errors import InvalidInput
from khipu.files import incidents
from khipu.operations.workspace import Workspace

_DEADLINE_SECONDS = 4.0
_LOCK_TIMEOUT = 0.5
#: A reply may have 10,000 characters.
_MOST_INDEX_BYTES, _MOST_RECALL_BYTES = 6500, 3400


def main(store: str | None) -> None:
    watchdog = threading.Timer(_DEADLINE_SECONDS, os._exit, [0])
    watchdog.daemon = True
    watchdog.start()
    try:
        event = json.loads(sys.stdin.buffer.read(8 * config.MAX_REQUEST_BYTES))
        if text := handle(store, event):
            reply = {"hookEventName": event["hook_event_name"], "additionalContext": text}
            print(json.dumps({"hookSpecificOutput": reply}), flush=True)
    except Exception as error:  # noqa: BLE001 - memory must never break the turn
        with suppress(Exception):
            config.load_settings(root := config.store_path(store))  # a newer store stays untouched
            incidents.report(root, "hook", f"A hook did nothing: {error}")
    finally:
        watchdog.cancel()


def handle(store: str | None, event: dict[str, Any]) -> str:
    """The text to put before the model, if any."""
    settings = config.load_settings(config.store_path(store))
    budgets = {
        "maxIndexBytes": min(settings.max_index_bytes, _MOST_INDEX_BYTES),
        "autoRecallBytes": min(settings.auto_recall_bytes, _MOST_RECALL_BYTES),
    }
    agent = event.get("agent_id")
    about: dict[str, Any] = {
        "session": _text(event, "session_id") + (f"/{agent}" if agent else ""),
        "directory": _text(event, "cwd"),
        "subagent": bool(agent),
    }
    with Workspace(
        store, overrides=budgets, lock_timeout=_LOCK_TIMEOUT, semantic="off"
    ) as workspace:
        conversation = Conversation(workspace, **about)
        match _text(event, "hook_event_name"):
            case "SessionStart":
                _sync(workspace)
                return "" if event.get("source") == "resume" else conversation.started()
            case "UserPromptSubmit":
                return "\n".join(conversation.prompted(_text(event, "prompt")))
            case "PreToolUse":
                _tie(workspace, event, about)
            case "PostToolUse" | "PostToolUseFailure":
                return _tool_finished(conversation, event)
            case "Stop":
                _turn_ended(conversation)
            case "SessionEnd":
                _sync(workspace)
    return ""


def _text(event: dict[str, Any], key: str) -> str:
    if not isinstance(value := event.get(key), str):
        raise InvalidInput(f"the event has no text as its `{key}`. Report the host's version.")
    return value


def _tie(workspace: Workspace, event: dict[str, Any], about: dict[str, Any]) -> None:
    from khipu.hosts import mcp_callers

    tool = _text(event, "tool_name").rpartition("__")[2]
    if tool.startswith(("memory_", "journal_")):
        mcp_callers.leave(workspace.root, tool, event.get("tool_input"), about)


def _tool_finished(conversation: Conversation, event: dict[str, Any]) -> str:
    from khipu.hosts import hook_events

    try:
        return conversation.tool_finished(hook_events.translate(event))
    except InvalidInput as shape:
        conversation.result_unreadable(str(event.get("tool_name")), str(shape))
        return ""


def _turn_ended(conversation: Conversation) -> None:
    if conversation.learn(conversation.turn_ended()):
        from khipu.sync import background

        background.detach(
            conversation.workspace, "-C", str(conversation.scoped.location.directory), "maintain"
        )


def _sync(workspace: Workspace) -> None:
    if workspace.settings.auto_sync:
        from khipu.sync import background

        background.sync_if_wanted(workspace)
