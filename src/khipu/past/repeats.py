"""Where a text repeats a purged memory word for word, whatever its case, spacing and punctuation.

A wording is known by hashes, so that it can be recognised long after its text is gone.
"""

import itertools
import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from khipu.memory import digest
from khipu.search.everyday import content_words
from khipu.search.scripts import CJK, MARKS, SOUTHEAST_ASIAN

PURGED = "[purged]"

_UNSPACED = CJK + SOUTHEAST_ASIAN
#: A line break that is spelled `\n` parts words too, and a decimal point does not.
_WORD = re.compile(
    rf"(?i)\\[ntr]|([{_UNSPACED}]|(?:[^\W_{_UNSPACED}]+|[{MARKS}]|(?<=\d)\.(?=\d))+)"
)
_ENDS_A_SENTENCE = re.compile(r"""[.:]["'’)*`]*\s|[!?;"“”。！？；：「」\n]""")
#: A line that goes on in lower case was only wrapped.
_BETWEEN_SENTENCES = re.compile(r"(?<=[。！？；।])|(?<=[.!?;])[\"”’)*]*\s|\n(?![ \t]*[a-z])")
_FENCED = re.compile(r"(?s)```[^\n`]*\n(.*?)```")
_HEADING = re.compile(r"(?m)^#+ .*|^[^\n.!?。！？]*[:：][* ]*$")
_BULLET = re.compile(r"(?m)^\s*\d+[.)]\s")
#: In letters, of which a digit or a Chinese character says as much as three. Below the first size
#: people say the same by chance, and below the second they do if the words are everyday ones.
_SHORT, _LONG = 16, 20
#: A sentence or a title of this size is the memory's own wherever it stands. A shorter one, or a
#: step of a list, may be what anyone says or runs.
_UNMISTAKABLE = 32
_START_CHARS = 6
_NEITHER_LETTER_NOR_DIGIT = bytes(code for code in range(128) if not chr(code).isalnum())


class Wording(NamedTuple):
    hash: str
    #: Its length, and a coarse hash of its first letters, by which it is sought. A short wording
    #: has neither, and counts only as a sentence of its own in the talk of its projects.
    length: int = 0
    start: int = 0
    #: The keys of those projects. A global memory has none, and belongs to all. A long wording
    #: that has some counts only in their talk.
    projects: tuple[str, ...] = ()


class Repeats:
    def __init__(self, wordings: Iterable[Wording] = (), letters: list[str] | None = None) -> None:
        """`letters` are the wordings in the clear, which spare most texts the search."""
        self.wordings, self._letters = list(dict.fromkeys(wordings)), letters
        self._lengths = defaultdict[int, set[int]](set)
        self._long, self._short = (defaultdict[str, list[tuple[str, ...]]](list) for _ in range(2))
        for wording in self.wordings:
            if wording.length:
                self._long[wording.hash].append(wording.projects)
                self._lengths[wording.start].add(wording.length)
            else:
                self._short[wording.hash].append(wording.projects)

    @classmethod
    def of(
        cls,
        bodies: Iterable[str],
        quotes: Iterable[str],
        titles: Iterable[str],
        projects: tuple[str, ...],
    ) -> Self:
        """Each text and each of its sentences. A mere "yes" or "好的" is nobody's in particular."""
        bodies, quotes = set(bodies), set(quotes)
        parts = {sentence for text in bodies | quotes for sentence in _sentences(text)}
        wordings, letters, titles = [], [], set(titles)
        for text in sorted(bodies | quotes | parts | titles):
            spelled, telling = "".join(map(_spelled, _words(text))), len(content_words(text))
            size = len(spelled) + 2 * len(re.findall(rf"[\d{CJK}]", spelled))
            is_long = size >= (_SHORT if telling > 2 or any(map(str.isdigit, spelled)) else _LONG)
            is_prose = text in titles or re.search(r"[.!?;。！？；।]\W*$", text)
            sought = Wording(digest(spelled), len(spelled), _start(spelled, 0) if spelled else 0)
            if (is_long and text in bodies | quotes) or (is_prose and size >= _UNMISTAKABLE):
                wordings.append(sought)
            elif text not in bodies | quotes | parts:
                continue
            elif is_long and projects:
                wordings.append(sought._replace(projects=projects))
            elif telling > (0 if text in bodies else 1):
                wordings.append(Wording(digest(spelled), projects=projects))
            else:
                continue
            letters.append(letters_of(text))
        return cls(wordings, letters)

    def may_be_in(self, text: str) -> bool:
        """It is quick, also for a whole file of JSON, and wrong only in saying yes."""
        if not self._letters:
            return bool(self.wordings)
        letters = letters_of(text)
        return any(wanted in letters for wanted in self._letters)

    def are_in(self, text: str) -> bool:
        """Of the wordings that are long enough to be certain."""
        return self.blanked(text)[1] > 0

    def blanked(self, text: str, talk_in: str | None = None) -> tuple[str, int]:
        """With `[purged]` for each passage, and how many there were.

        `talk_in` is the key of the project in which a person or an agent said the text.
        """
        if not self.may_be_in(text):
            return text, 0
        words = _words(text)
        spelled = list(map(_spelled, words))
        found = list(self._long_in(spelled, talk_in)) if self._long else []
        if self._short and talk_in is not None:
            found += self._short_in(text, words, spelled, talk_in)
        passages: list[list[int]] = []
        for first, end in sorted(found):
            if passages and first <= passages[-1][1]:
                passages[-1][1] = max(end, passages[-1][1])
            else:
                passages.append([first, end])
        for first, end in reversed(passages):
            text = text[: words[first].start()] + PURGED + text[words[end - 1].end() :]
        return text, len(passages)

    def _long_in(self, spelled: list[str], project: str | None) -> Iterator[tuple[int, int]]:
        """Each as the number of its first word, and that of the word after it."""
        whole, offsets = "".join(spelled), itertools.accumulate(map(len, spelled), initial=0)
        numbers = {offset: number for number, offset in enumerate(offsets)}
        for at, first in numbers.items():
            for length in self._lengths.get(_start(whole, at), ()):
                if at + length not in numbers:
                    continue
                homes = self._long.get(digest(whole[at : at + length]), ())
                if any(not keys or project in keys for keys in homes):
                    yield first, numbers[at + length]

    def _short_in(
        self, text: str, words: list[re.Match[str]], spelled: list[str], project: str
    ) -> Iterator[tuple[int, int]]:
        gaps = (text[one.end() : other.start()] for one, other in itertools.pairwise(words))
        breaks = [number for number, gap in enumerate(gaps, 1) if _ENDS_A_SENTENCE.search(gap)]
        for first, end in itertools.pairwise([0, *breaks, len(words)]):
            homes = self._short.get(digest("".join(spelled[first:end])), ())
            if any(not keys or project in keys for keys in homes):
                yield first, end


def letters_of(text: str) -> str:
    """Its letters and digits, in lower case."""
    text = unicodedata.normalize("NFKC", text).casefold()
    data = re.sub(rb"\\[ntr]", b"", text.encode("utf-8", "replace"))
    text = data.translate(None, _NEITHER_LETTER_NOR_DIGIT).decode()
    return text if text.isascii() else re.sub(r"[^\x00-\x7f](?<!\w)", "", text)


def _sentences(text: str) -> list[str]:
    """A block of code counts whole, since its lines are ones that any session runs."""
    prose = _BULLET.sub("\n\n", _HEADING.sub("", _FENCED.sub("\n\n", text)))
    blocks = [block for block in _FENCED.findall(text) if "\n" in block.strip()]
    return [*_BETWEEN_SENTENCES.split(prose), *blocks]


def _words(text: str) -> list[re.Match[str]]:
    return [word for word in _WORD.finditer(text) if word[1]]


def _spelled(word: re.Match[str]) -> str:
    text = word[0]
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def _start(spelled: str, at: int) -> int:
    return zlib.crc32(spelled[at : at + _START_CHARS].encode()) % 4096
