"""A value that was masked once, where it stands again with nothing to give it away."""

import hashlib
import os
import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, Self

from khipu.secrets.scanning import MASK, compiled
from khipu.secrets.shapes import GENERATED, Shape, shape_of

#: The plainer a value is, the longer it must be: `postgres` and `123456` mean other things too.
_SHORTEST = {Shape.NUMBER: 7, Shape.WORD: 14, Shape.NAME: 12, Shape.NUMBERED: 8}
_SHORTEST_OTHER, _LONGEST = 6, 4000
#: No more than so many values are looked for at once, which keeps the time linear.
MAX_VALUES = 500
#: What a whole value may follow: no letter or digit, unless that ends an escape or is an option.
_STARTS = r"(?:(?<![A-Za-z\d])|(?<=\\[nrt])|(?<=%[\dA-F]{2})|(?<= -[A-Za-z]))(?=\S)"
_ENDS = r"(?![A-Za-z\d])"
#: For scrypt. The slow one takes 4 MiB and about 10 ms.
_QUICK, _SLOW = 2, 4096
#: Each slow mark may cost an event that much, so a session has only so many.
_MAX_SLOW_MARKS = 32


def distinctive(values: Iterable[str]) -> frozenset[str]:
    """Those that no ordinary text would hold, from the first on."""
    found = [
        value
        for value in dict.fromkeys(each for value in values for each in (value, _unescaped(value)))
        if _SHORTEST.get(shape_of(value[:300]), _SHORTEST_OTHER) <= len(value) <= _LONGEST
        and MASK not in value
    ]
    return frozenset(found[:MAX_VALUES])


def _unescaped(value: str) -> str:
    """A password that a URL spells with `%40` is typed elsewhere with `@`."""
    return compiled(r"%([2-7][\dA-Fa-f])").sub(lambda code: chr(int(code[1], 16)), value)


def mask(text: str, values: Collection[str]) -> str:
    """Where one value holds another, the longer goes whole."""
    for value in sorted((v for v in values if v in text), key=lambda v: (-len(v), v)):
        pieces, done = [], 0
        at = text.find(value)
        while at >= 0:
            end = at + len(value)
            is_whole = compiled(_STARTS).match(text, at) and compiled(_ENDS).match(text, end)
            if is_whole and MASK not in text[max(0, at - 1) : end + 1]:
                pieces += [text[done:at], MASK]
                done = end
            at = text.find(value, end)
        text = "".join(pieces) + text[done:]
    return text


class Mark(NamedTuple):
    """Recognises a value in another process, without holding it.

    The length and the sieve, which is one byte of a checksum, pass over nearly all of a text.
    What is left is tried against a salted hash, which is slow for a value that could be guessed.
    """

    length: int
    sieve: int
    cost: int
    salt: str
    digest: str

    @classmethod
    def read(cls, record: dict[str, object]) -> Self | None:
        """None for a damaged record."""
        values = [record.get(name) for name in cls._fields]
        is_whole = list(map(type, values)) == [int, int, int, str, str]
        return cls._make(values) if is_whole and record["cost"] in (_QUICK, _SLOW) else None

    def is_of(self, value: str) -> bool:
        is_near = (self.length, self.sieve) == (len(value), _sieve(value))
        return is_near and self.digest == _digest(value, self.salt, self.cost)


def new_marks(values: Iterable[str], known: Collection[Mark]) -> Iterator[tuple[str, Mark]]:
    """For the values that have none yet."""
    slow = sum(mark.cost == _SLOW for mark in known)
    for value in sorted(values):
        if not any(mark.is_of(value) for mark in known):
            is_slow = shape_of(value[:300]) not in GENERATED and slow < _MAX_SLOW_MARKS
            slow += is_slow
            salt, cost = os.urandom(16).hex(), _SLOW if is_slow else _QUICK
            yield value, Mark(len(value), _sieve(value), cost, salt, _digest(value, salt, cost))


def recognised(text: str, marks: Collection[Mark]) -> set[str]:
    """The marked values that the text holds."""
    if not marks:
        return set()
    by_look: dict[tuple[int, int], list[Mark]] = {}
    for mark in marks:
        by_look.setdefault((mark.length, mark.sieve), []).append(mark)
    starts = [found.start() for found in compiled(_STARTS).finditer(text)]
    ends = {found.start() for found in compiled(rf"(?<=\S){_ENDS}").finditer(text)}
    words = {
        text[start : start + length]
        for length in {mark.length for mark in marks}
        for start in starts
        if start + length in ends
    }
    near = ((word, by_look.get((len(word), _sieve(word)), ())) for word in words)
    return {
        word
        for word, alike in near
        if alike and _may_be_one(word) and any(mark.is_of(word) for mark in alike)
    }


def _may_be_one(word: str) -> bool:
    """Most pieces of a text span several words, as only a passphrase or a private key does."""
    is_one_word = not re.search(r"\s", word)
    return is_one_word or word.startswith("-----") or shape_of(word) is Shape.PHRASE


def _sieve(value: str) -> int:
    return zlib.crc32(value.encode("utf-8", "replace")) & 0xFF


@lru_cache(maxsize=256)
def _digest(value: str, salt: str, cost: int) -> str:
    secret, salted = (part.encode("utf-8", "replace") for part in (value, salt))
    return hashlib.scrypt(secret, salt=salted, n=cost, r=8, p=1, dklen=12).hex()
