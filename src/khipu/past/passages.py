"""A digest cut into passages of about one size, each in one voice."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from khipu.past.entries import Entry, Kind
from khipu.search import passages

#: `work` is commands, errors and file names.
Voice = Literal["person", "agent", "task", "work"]

_BYTES = 500
_VOICES: dict[Kind, Voice] = {
    "person": "person",
    "title": "person",
    "agent": "agent",
    "task": "task",
}


class Passage(NamedTuple):
    voice: Voice
    text: str


def of(entries: Iterable[Entry]) -> Iterator[Passage]:
    """Short entries of one voice are joined, but never across a prompt."""
    begun: dict[Voice, str] = {}
    for entry in entries:
        voice = _VOICES.get(entry.kind, "work")
        if voice in ("person", "task"):
            yield from map(Passage._make, begun.items())
            begun = {}
        is_short = len(entry.text.encode("utf-8", "replace")) <= _BYTES
        for piece in [entry.text] if is_short else passages.split(entry.text, _BYTES):
            if voice in begun and len(begun[voice]) + len(piece) > _BYTES:
                yield Passage(voice, begun.pop(voice))
            if voice not in begun:
                begun[voice] = piece
            elif piece not in begun[voice]:
                begun[voice] += f"\n{piece}"
    yield from map(Passage._make, begun.items())
