"""A text word by word, small words and signs included: they are what a paraphrase gets wrong."""

import re
import unicodedata

from khipu.search import terms
from khipu.search.everyday import is_everyday
from khipu.trust import language, negation

_TOKEN = re.compile(
    r"(?<![\w-])--?[A-Za-z][\w-]*"  # a flag, whose case counts
    r"|(?<![\w)])[-+]?\d+(?:\.\d+)*"
    r"|[\u3040-\u30ff\u3400-\u9fff]"
    r"|[^\W_\u3040-\u30ff\u3400-\u9fff]+"
    r"|!=|[<>=+%&|^~≤≥≠±×÷#@$*/]|!(?=\w)"
)
_MAX_CHARS = 8000
#: Words by which a model files a statement, and which say nothing of its subject.
_FRAMING = frozenset(terms.analyse("project repo repository team rule convention code"))


def tokens(text: str) -> list[str]:
    """In order, stemmed, without the words that change nothing."""
    text = unicodedata.normalize("NFKC", text[:_MAX_CHARS])
    text = re.sub(r"(?i)n['’]t\b", " not", text)
    text = language.SPEAKER.pattern.sub(" I ", language.FILLER.removed_from(text))
    return [_stem(token) for token in _TOKEN.findall(text)]


def _stem(token: str) -> str:
    if not token[0].isalpha():
        return token
    return (
        next(iter(terms.analyse(token)), token.casefold()) if token.isascii() else token.casefold()
    )


def says_the_same(one: str, other: str) -> bool:
    """Word for word. It needs no list of negations, so it holds in any language."""
    return max(len(one), len(other)) <= _MAX_CHARS and tokens(one) == tokens(other)


def is_repeat(one: str, other: str) -> bool:
    """Letter for letter, apart from spacing, "the", the first capital and the closing stop."""

    def spelling(text: str) -> tuple[list[str], list[str]]:
        words = [word for word in re.sub(r"(?<=\w)[.!。！]\Z", "", text).split() if word != "the"]
        words = words[words[:1] == ["The"] :]
        start = [word.lower() if word.istitle() else word for word in words[:1]]
        return [*start, *words[1:]], indents(text)

    return spelling(one) == spelling(other)


def indents(text: str) -> list[str]:
    """In YAML, Python or a Makefile they are part of what a text says."""
    return re.findall(r"(?m)^[ \t]+(?=\S)", text)


def subject(text: str) -> dict[str, int]:
    """What a text is about. A word weighs 2, and a Chinese character 1."""
    text = negation.without_negators(text[:4000])
    text = re.sub(r"(?<=[A-Za-z]{4})(?=\d)", " ", text)  # "python3" is also written "Python 3"
    for words in (language.ALWAYS, language.REPORTING, language.SPEAKER, language.FILLER):
        text = words.removed_from(text)
    found = [term for term in terms.analyse(text) if _is_telling(term)]
    return {term: 1 if terms.is_cjk(term) else 2 for term in found}


def _is_telling(term: str) -> bool:
    """Rewording breaks too many pairs of characters, and hiragana is mostly grammar."""
    if terms.is_cjk(term) and (len(term) > 1 or "ぁ" <= term <= "ゟ"):
        return False
    return not (terms.is_compound(term) or is_everyday(term) or term in _FRAMING)


def share(part: dict[str, int], whole: dict[str, int]) -> float:
    """How much of one subject the other holds, from 0 to 1."""
    return sum(weight for term, weight in part.items() if term in whole) / (sum(part.values()) or 1)
