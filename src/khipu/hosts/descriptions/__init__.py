"""The hosts, one module each."""

from typing import TYPE_CHECKING

from khipu.hosts.description import Host
from khipu.hosts.descriptions import (
    claude,
    codex,
    copilot,
    dsh,
    gemini,
    hermes,
    kimi,
    opencode,
    pi,
    qwen,
)

if TYPE_CHECKING:
    from khipu.sessions.transcripts.source import Source

HOSTS: dict[str, Host] = {
    module.HOST.name: module.HOST
    for module in (dsh, claude, codex, hermes, gemini, qwen, opencode, copilot, kimi, pi)
}


def transcript_sources() -> "list[Source]":
    """What the layers below need to know of the hosts in order to learn from them."""
    from khipu.sessions.transcripts.source import Source

    return [
        Source(
            host.name,
            host.product,
            (kept.folder or host.folder).path,
            kept.patterns,
            kept.reader,
            host.dialect,
        )
        for host in HOSTS.values()
        if (kept := host.transcripts)
    ]
