"""Whether the command, or a program that opens a `Store`, was started by an agent."""

import os
from collections.abc import Sequence
from pathlib import Path

from khipu.hosts.descriptions import HOSTS
from khipu.sessions import announced


def agents_sign(root: Path, arguments: Sequence[str]) -> str:
    """What shows that it was, as a clause for the reader; empty for a person."""
    at_terminal = any(map(os.isatty, range(3)))
    for host in HOSTS.values():
        names = host.shell_marks if at_terminal else (*host.shell_marks, *host.shared_marks)
        if name := next(filter(os.environ.get, names), ""):
            return f"{name} is set, as in the shell that {host.product} gives its agent"
    if not at_terminal and announced.has_start(root, arguments):
        return "an agent has just asked its host to run this"
    return ""


def advice(sign: str) -> str:
    """For a person who is taken for the agent."""
    return (
        f"This counts as an agent's call: {sign}. "
        "A person runs it in a new terminal of their own, outside the agent."
    )


def marks() -> list[str]:
    """Every variable that can mark a process as an agent's."""
    return [name for host in HOSTS.values() for name in (*host.shell_marks, *host.shared_marks)]
