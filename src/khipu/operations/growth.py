"""Which of the hosts' transcripts have grown between two moments. It needs no clock."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from khipu.errors import StorageError
from khipu.memory import digest

if TYPE_CHECKING:
    from khipu.sessions.transcripts.reader import Transcript
    from khipu.sessions.transcripts.source import Source


def sizes(sources: "Sequence[Source]") -> dict[str, int]:
    return {digest(transcript.address): size for transcript, size in _on_disk(sources)}


def written(sources: "Sequence[Source]", before: Mapping[str, int] | None) -> list[str]:
    """The hashes of the sessions whose transcripts are new, or no longer of that size."""
    sessions = set()
    for transcript, size in _on_disk(sources if before is not None else ()):
        if (before or {}).get(digest(transcript.address)) != size:
            with suppress(StorageError):  # `learn` cannot read it either
                sessions |= {transcript.session} if transcript.beginning() else set()
    return sorted(map(digest, sessions))


def _on_disk(sources: "Sequence[Source]") -> "Iterator[tuple[Transcript, int]]":
    for source in sources:
        for file in source.files():
            with suppress(OSError):  # its host has just deleted it
                yield from [(one, one.extent()[0]) for one in source.transcripts(file)]
