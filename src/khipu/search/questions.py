"""The parts of a prompt that are judged apart, since a question is a small part of a log."""

import re
from dataclasses import dataclass
from functools import cache, cached_property

from khipu.search import languages, terms
from khipu.search.everyday import is_filler

_SHORT_PROMPT_CHARS = 200
_MAX_SENTENCES = 3000
_MAX_EMBEDDED = 4
_WORDY = 8
_CODE = re.compile(
    r"\b(?:E(?!RROR|X[ACP]|NABLE)[A-Z]{5,}|ERR_[A-Z_]+|[A-Z]{1,4}-?\d{4,5})\b", re.ASCII
)
_ASKS = re.compile(
    r"(?i)[?？]|^(how|what|why|where|which)\b|\b(remind|tell) me\b|怎么|如何|为什么|什么|哪|吗"
)


@dataclass(frozen=True, eq=False)
class Question:
    text: str
    terms: frozenset[str]
    asks: bool
    #: None for English, and where no grammar word tells.
    language: str | None = None

    @cached_property
    def codes(self) -> frozenset[str]:
        """The terms of error codes, such as EADDRINUSE and TS2345."""
        return frozenset(
            term for code in _CODE.findall(self.text) for term in terms.analyse(code)[-1:]
        )

    @property
    def is_wordy(self) -> bool:
        """It asks at such length that its plain words outweigh its subject."""
        words = len(self.text) / 1.6 if self.is_cjk else len(self.text.split())
        return self.asks and words >= _WORDY

    @cached_property
    def is_cjk(self) -> bool:
        return terms.mostly_cjk(self.text)


def in_prompt(prompt: str) -> list[Question]:
    """Small talk has none."""
    parts = {}
    for sentence in terms.sentences(prompt):  # lines of a log differ mostly in their numbers
        parts[
            re.sub(r"\w*\d\w*", "0", sentence[:2000], flags=re.ASCII)
            if len(prompt) > 4000
            else sentence
        ] = sentence[:2000]
    texts = list(parts.values())
    if len(texts) > _MAX_SENTENCES:
        half = _MAX_SENTENCES // 2
        asked = [text for text in texts[half:-half] if _ASKS.search(text)]
        texts = [*texts[:half], *asked[:half], *texts[-half:]]
    if len(texts) > 1 and len(prompt) <= _SHORT_PROMPT_CHARS:
        texts.append(prompt)
    return [question for question in map(read, texts) if not all(map(_says_little, question.terms))]


def _says_little(term: str) -> bool:
    """A small number on its own counts the items of a list, or picks one."""
    return is_filler(term) or (len(term) <= 2 and term.isdigit())


def read(text: str) -> Question:
    """Without its language's grammar words, which the index keeps as it knows no language."""
    language = languages.of(text)
    found = frozenset(terms.analyse(text)) - _grammar_terms(language)
    return Question(text, found, bool(_ASKS.search(text)), language)


@cache
def _grammar_terms(language: str | None) -> frozenset[str]:
    return frozenset(terms.analyse(languages.grammar(language)) if language else ())


def worth_embedding(asked: list[Question]) -> list[Question]:
    """Embedding is slow, so only real questions and the two ends, where people write."""
    ordered = [
        *[q for q in reversed(asked) if q.asks][: _MAX_EMBEDDED - 1],
        *asked[-1:],
        *asked[:1],
        *asked,
    ]
    return list(dict.fromkeys(ordered))[:_MAX_EMBEDDED]
