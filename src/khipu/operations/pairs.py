"""Finds the memories that are nearly alike, without comparing all pairs."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

from khipu.memory import Memory
from khipu.search import terms
from khipu.search.catalog import recency

#: Texts that share four words in five meet in at least one band 19 times in 20.
_BANDS, _HASHES_A_BAND = 4, 2
#: Within a bucket each is compared with only this many newer ones, which bounds the work.
_NEIGHBOURS = 2
_MAX_CHOICE_CHARS = 300
_NAME = re.compile(r"(?<=[^\s.]) ?\b[A-Z]\w+", re.ASCII)


def likely_duplicates(memories: Sequence[Memory]) -> Iterator[tuple[Memory, Memory]]:
    """Pairs, the newer first, that one reader can see together and that share most words."""
    ordered = sorted(memories, key=recency, reverse=True)
    words = [_words(memory) for memory in ordered]
    hashes: dict[str, tuple[int, ...]] = {}
    buckets: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for position, own in enumerate(words):
        for word in own - hashes.keys():
            seeds = range(_BANDS * _HASHES_A_BAND)
            hashes[word] = tuple(hash((zlib.crc32(word.encode()), seed)) for seed in seeds)
        least = [min(column) for column in zip(*(hashes[word] for word in own), strict=True)]
        for band in range(0, len(least), _HASHES_A_BAND):
            buckets[band, *least[band : band + _HASHES_A_BAND]].append(position)
        if purpose := _purpose(ordered[position], own):
            buckets[-1, hash(purpose)].append(position)
    pairs = {
        (newer, older)
        for bucket in buckets.values()
        for rank, older in enumerate(bucket)
        for newer in bucket[max(0, rank - _NEIGHBOURS) : rank]
    }
    for newer, older in sorted(pairs):
        alike = 2 * len(words[newer] & words[older]) >= len(words[newer] | words[older])
        purpose = _purpose(ordered[newer], words[newer])
        rivals = purpose and purpose == _purpose(ordered[older], words[older])
        if (alike or rivals) and _seen_together(ordered[newer], ordered[older]):
            yield ordered[newer], ordered[older]


def _words(memory: Memory) -> set[str]:
    """Without numbers, which is where near-duplicates differ."""
    return {term for term in terms.analyse(memory.body[:4000]) if not term[0].isdigit()}


def _purpose(memory: Memory, words: set[str]) -> frozenset[str]:
    """The words of a short text without its names, which is where rival choices differ."""
    names = _NAME.findall(memory.body) if len(memory.body) <= _MAX_CHOICE_CHARS else []
    return frozenset(words.difference(terms.analyse(" ".join(names))) if names else ())


def _seen_together(one: Memory, other: Memory) -> bool:
    same_branch = one.branch == other.branch or not (one.branch and other.branch)
    return (one.project == other.project and same_branch) or not (one.project and other.project)
