"""Finds the person's words that a write rests on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from khipu.memory import fold
from khipu.search import terms
from khipu.trust import language, speech, wording
from khipu.trust.speech import Exchange

_MAX_SENTENCES = 3
_MESSAGES_SEARCHED = 20
#: A sentence is never cut, since its end may turn it round. A longer one is not a person's.
_MAX_CHARS = 1200
#: What a word that the memory lacks costs a passage, where one that it has earns 1.
_COST_OF_A_WORD = 0.15
_QUOTED = re.compile(
    r"""`[^`\n]*`|["“„]([^"“”]{2,})["”“]|[「『«]([^」』»]+)[」』»]|(?<!\w)['‘](.{4,}?)['’](?!\w)"""
)


@dataclass(frozen=True)
class Passage:
    """Whole sentences of one message."""

    text: str
    exchange: Exchange

    @cached_property
    def subject(self) -> dict[str, int]:
        return wording.subject(self.text)


def quotes_in(evidence: str) -> list[str]:
    """A quote with an ellipsis counts as its parts."""
    quotes = ["".join(groups) for groups in _QUOTED.findall(evidence)]
    parts = [part.strip() for quote in quotes for part in re.split(r"\[?(?:\.\.\.|…)+\]?", quote)]
    return [part for part in parts if re.search(r"\w", part)]


def without_quotes(evidence: str) -> str:
    return _QUOTED.sub(lambda found: found[0] if found[0][0] == "`" else " ", evidence)


def quoted(quote: str, exchanges: Sequence[Exchange]) -> Passage | None:
    """The latest passage that holds the quote. Models trim and tidy what they quote."""
    exact, wanted = _bare(quote), set(terms.analyse(quote))

    def spells(text: str) -> bool:
        return exact in _bare(text)

    def holds_most(text: str) -> bool:
        held = wanted.intersection(terms.analyse(text))
        return len(wanted) > 2 and len(held) >= 0.8 * len(wanted)

    # A list may be quoted in one line, with its items set off by commas or dashes.
    longest = len(speech.sentences(quote)) + 1 + min(len(re.findall(r"[,，、]| - ", quote)), 10)
    # A tidied quote is sought only in the latest messages, since that takes longer.
    for holds, among in ((spells, exchanges), (holds_most, exchanges[-_MESSAGES_SEARCHED:])):
        for exchange in reversed(among):
            if holds(exchange.said):
                runs = (run for run in _runs(exchange.said, longest) if holds(run))
                if text := next(runs, ""):
                    return Passage(text, exchange)
    return None


def closest(wanted: dict[str, int], exchanges: Sequence[Exchange]) -> Passage | None:
    """The passage that has most of these words and few others; of equals, the latest."""
    best, best_score = None, 0.0
    for exchange in exchanges:
        if wanted.keys().isdisjoint(terms.analyse(exchange.said)):
            continue
        subjects = {part: wording.subject(part) for part in speech.sentences(exchange.said)}
        for parts in _windows(list(subjects), _MAX_SENTENCES):
            words = {term: weight for part in parts for term, weight in subjects[part].items()}
            shared = sum(wanted.get(term, 0) for term in words)
            others = sum(weight for term, weight in words.items() if term not in wanted)
            score = shared - min(_COST_OF_A_WORD * others, shared / 2) - 0.5 * (len(parts) - 1)
            if score >= best_score and shared and sum(map(len, parts)) <= _MAX_CHARS:
                best, best_score = Passage(_spelled(parts, exchange.said), exchange), score
    return best


def completed(passage: Passage) -> Passage:
    """With the list that it opens, or a next sentence that limits it or says how long it holds."""
    message = passage.exchange.said
    opened = re.search(rf"{re.escape(passage.text)}(?:\s*\n\s*(?:[-*•]|\d+[.)]) .+)+", message)
    if opened and re.search(r"(?m)[:：]\\?$", passage.text) and len(opened[0]) <= _MAX_CHARS:
        return Passage(opened[0].rstrip(), passage.exchange)
    own, parts = speech.sentences(passage.text), speech.sentences(message)
    following = parts[parts.index(own[-1]) + 1 :][:1] if own and own[-1] in parts else []
    for sentence in following:
        lasting = (language.ALWAYS, language.ONCE, language.REMEMBER)
        says_how_long = any(words.found_in(sentence) for words in lasting)
        only_that = says_how_long and len(wording.subject(sentence)) <= 1
        if only_that or language.RESERVATION.opens(sentence):
            return Passage(_spelled([*own, sentence], message), passage.exchange)
    return passage


@lru_cache(maxsize=256)
def _bare(text: str) -> str:
    return " ".join(re.sub(r"[^\w<>=+]+", " ", fold(text)).split())


def _runs(message: str, longest: int) -> Iterator[str]:
    for parts in _windows(speech.sentences(message), longest):
        if sum(map(len, parts)) <= _MAX_CHARS:
            yield _spelled(parts, message)


def _windows(parts: list[str], longest: int) -> Iterator[list[str]]:
    """The shortest first."""
    for length in range(1, longest + 1):
        for start in range(len(parts) - length + 1):
            yield parts[start : start + length]


def _spelled(parts: list[str], message: str) -> str:
    """Adjacent sentences, with the line breaks that the person put between them."""
    text = parts[0]
    for before, part in pairwise(parts):
        joint = next((j for j in (" ", "", "\n\n") if f"{before}{j}{part}" in message), "\n")
        text += joint + part
    return text
