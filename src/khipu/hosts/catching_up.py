"""Finishes, in a process of its own, what a hook could not wait for.

A hook that is out of time calls `start`, so that loads next to nothing.
"""

import json
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from khipu.sync import background

if TYPE_CHECKING:
    from khipu.agent.conversation import Conversation

_PATIENCE_SECONDS = 300
_LATE = "A hook ran out of time, so its answer may be missing. The index is catching up."


def start(store: str | None, conversation: "Conversation | None" = None) -> None:
    """Build the index, or else keep what the conversation's turns have taught."""
    owed = conversation and {
        "session": conversation.session,
        "directory": str(conversation.scoped.location.directory),
        "subagent": conversation.subagent,
    }
    background.run_module(__name__, json.dumps([store, owed]))


def _main(order: str) -> None:
    from khipu.agent import owed_turns
    from khipu.agent.conversation import Conversation
    from khipu.errors import KhipuError
    from khipu.files import incidents, layout, locks
    from khipu.operations import maintenance
    from khipu.operations.workspace import Workspace

    store, owed = json.loads(order)
    with Workspace(store, lock_timeout=_PATIENCE_SECONDS, semantic="off") as workspace:
        root = workspace.root
        if owed:
            try:
                conversation = Conversation(workspace, **owed)
                is_due = owed_turns.learn(conversation)
            except KhipuError as error:
                incidents.report(root, "hook", f"What a turn taught is not saved yet: {error}")
                return
            if is_due:
                maintenance.maintain(conversation.scoped)
        elif layout.exists(root):
            incidents.report(root, "hook", _LATE)
            lock = root / layout.LOCAL / "catching-up.lock"
            with suppress(KhipuError), locks.locked(lock, timeout=0):  # one builder is enough
                workspace.catalog.last_change()


if __name__ == "__main__":
    _main(sys.argv[1])
