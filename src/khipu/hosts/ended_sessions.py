"""After a first `learn`, a session that ends is added, by a process that nothing waits for."""

from khipu.operations.workspace import Workspace
from khipu.past import consent


def add(workspace: Workspace, host: str, transcript: object = None) -> None:
    """For a session's end, and for its start too: a host that is killed reports no end."""
    if consent.since(workspace.root) is not None:
        from khipu.sync import background

        named = [transcript] if transcript and isinstance(transcript, str) else []
        background.detach(workspace, "learn-ended", "--", host, *named)
