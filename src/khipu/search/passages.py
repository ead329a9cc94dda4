"""The part of a long text that answers a query."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from khipu.frozen import frozen
from khipu.search import questions, terms
from khipu.search.everyday import is_filler

ELLIPSIS = "…"

_SENTENCE_BYTES = 240
_SENTENCE_END = r"\n\s*|[。！？；।]\s*|[.!?;]\s+"
#: A filler word, and a word of a sentence that asks nothing beside one that does, count this much.
_SLIGHT = 0.25
#: So does a word that only a neighbouring sentence holds, such as a heading.
_NEARBY, _NEIGHBOURS = 0.5, 2
_MOST_MISSING = 4


@frozen
class Passage:
    #: A piece of the text as it stands there.
    text: str
    #: Its sentence that matches best; empty if none matches, and the passage is the text's start.
    match: str
    cut_before: bool
    cut_after: bool

    def __str__(self) -> str:
        return ELLIPSIS * self.cut_before + self.text + ELLIPSIS * self.cut_after


def split(text: str, size: int) -> list[str]:
    """Passages of at most `size` bytes that end where sentences do. Joined, they are the text."""
    passages: list[str] = []
    room = 0
    for sentence in _sentences(text, size):
        if _bytes(sentence) > room:
            passages.append("")
            room = size
        passages[-1] += sentence
        room -= _bytes(sentence)
    return passages


def best(text: str, query: str, size: int) -> Passage:
    """The sentence that matches best, with as much around it as fits in `size` bytes."""
    sentences = list(_sentences(text, size)) or [""]
    scores = _scores(sentences, query)
    centre = scores.index(max(scores))
    first, last = _widened([_bytes(sentence) for sentence in sentences], centre, size)
    return Passage(
        "".join(sentences[first : last + 1]).strip(),
        sentences[centre].strip() if scores[centre] else "",
        cut_before=first > 0,
        cut_after=last < len(sentences) - 1,
    )


def excerpt(text: str, query: str, chars: int) -> str:
    """The best passage of about that many characters, with an ellipsis where it is cut."""
    return text if len(text) <= chars else str(best(text, query, _bytes(text[:chars])))


def _sentences(text: str, size: int) -> Iterator[str]:
    """Each with the space after it. One that is too long is cut, between words if it has any."""
    most, start = max(4, min(size, _SENTENCE_BYTES)), 0
    for end in [*(match.end() for match in re.finditer(_SENTENCE_END, text)), len(text)]:
        while start < end:
            piece = text[start : min(end, start + most)]
            while (excess := _bytes(piece) - most) > 0:
                piece = piece[: -math.ceil(excess / 4)]
            if start + len(piece) < end and " " in piece[1:]:
                piece = piece[: piece.rindex(" ") + 1]
            yield piece
            start += len(piece)


def _scores(sentences: Sequence[str], query: str) -> list[float]:
    """A word counts for more the fewer of the sentences hold it."""
    wanted = _wanted(query)
    analysed = [terms.analyse(sentence) for sentence in sentences]
    wanted = _with_longer_forms(wanted, {term for found in analysed for term in found})
    held = [wanted.keys() & found for found in analysed]
    counts = Counter(term for found in held for term in found)
    weight = {t: wanted[t] * math.log(1 + len(sentences) / count) for t, count in counts.items()}
    scores = []
    for at, own in enumerate(held):
        around = held[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS + 1] if own else []
        nearby = set[str]().union(*around) - own
        scores.append(
            math.fsum([*(weight[t] for t in own), *(_NEARBY * weight[t] for t in nearby)])
        )
    return scores


def _with_longer_forms(wanted: dict[str, float], present: set[str]) -> dict[str, float]:
    """A search also finds a text by the start of a word, or by a part of a compound."""
    missing = [t for t, share in wanted.items() if share == 1 and len(t) > 2 and t not in present]
    if len(missing) > _MOST_MISSING:
        return wanted
    starts, parts = tuple(missing), [term for term in missing if len(term) > 4]
    longer = [t for t in present if t.startswith(starts) or any(part in t for part in parts)]
    return dict.fromkeys(longer, _SLIGHT) | wanted


@lru_cache(maxsize=1)
def _wanted(query: str) -> dict[str, float]:
    parts = questions.in_prompt(query)
    asking = [part for part in parts if part.asks] or parts
    foremost = {term for part in asking for term in part.terms if not is_filler(term)}
    others = {term for part in parts for term in part.terms} or terms.analyse(query[:2000])
    return dict.fromkeys(others, _SLIGHT) | dict.fromkeys(foremost, 1.0)


def _widened(sizes: Sequence[int], centre: int, size: int) -> tuple[int, int]:
    """An answer tends to follow its match, so a third of the room goes before it."""
    first = last = centre
    room = size - sizes[centre]
    for spare in (2 * room // 3, 0):
        while first > 0 and sizes[first - 1] <= room - spare:
            first -= 1
            room -= sizes[first]
        while last + 1 < len(sizes) and sizes[last + 1] <= room:
            last += 1
            room -= sizes[last]
    return first, last


def _bytes(text: str) -> int:
    return len(text.encode("utf-8", "replace"))
