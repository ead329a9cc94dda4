"""What a host may offer besides its events. Each is absent where the host has none."""

from collections.abc import Callable
from typing import Any

from khipu.frozen import frozen


@frozen
class ModelRequest:
    session: str
    system: str
    text: str
    #: Both empty: the session's own model.
    provider: str
    model: str
    max_tokens: int
    timeout_ms: int


@frozen
class HostServices:
    """Both raise `KhipuError` when the host fails."""

    #: The events of a session that hold a text or, without one, that have these numbers.
    #: Each is `{seq, type, time, text}`.
    past_events: Callable[[str, str, list[int]], list[dict[str, Any]]] | None = None
    complete: Callable[[ModelRequest], str] | None = None
    #: It takes context for a call that is only requested, and not just with the call's result.
    tells_before_a_call: bool = False
    #: The instruction files that it loads by itself; of `a|b` the first that exists.
    instruction_files: tuple[str, ...] = ()
    #: The shell that runs its commands, where that is not the person's own.
    shell: str = ""
