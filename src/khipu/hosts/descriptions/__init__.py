"""The hosts, one module each."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from khipu.hosts.description import Host

if TYPE_CHECKING:
    from khipu.sessions.transcripts.source import Source

#: Each is the name of a host and of its module.
_NAMES = ("dsh", "claude", "codex", "hermes", "gemini", "qwen", "opencode", "copilot", "kimi", "pi")
#: Their hooks name no host, since their events tell them apart.
UNNAMED = ("claude", "codex")


class _Hosts(Mapping[str, Host]):
    """A description loads when it is asked for, since a hook needs only its own."""

    def __getitem__(self, name: str) -> Host:
        if name not in _NAMES:
            raise KeyError(name)
        host: Host = import_module(f"{__name__}.{name}").HOST
        return host

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)


HOSTS = _Hosts()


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
