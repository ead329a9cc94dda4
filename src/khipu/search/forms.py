"""Other forms of a query's words that the store holds: inflected, in a compound, or typed out.

They are looked up in the index's vocabulary when a query needs them, so notes need no language.
"""

import re
from collections.abc import Iterable, Iterator

from khipu.search import languages, terms
from khipu.search.everyday import is_everyday
from khipu.search.index import Index

#: For a query's term, other terms that stand for it, each with the share of a match that it is.
Forms = dict[str, dict[str, float]]

_INFLECTED, _COMPOUND, _COMPLETED = 0.9, 0.7, 0.6
_MOST_FORMS = 20
#: Only this many of a query's words are looked up.
_MOST_WORDS = 12
#: A query of this many words can be in any language without showing it.
_FEW_WORDS = 3
_SHORTEST_STEM, _SHORTEST_PART = 4, 5


def of_words(index: Index, wanted: Iterable[str], language: str | None) -> Forms:
    """None for an English sentence, whose words are stemmed already."""
    distinct = sorted(set(wanted))
    if language is None and len(distinct) > _FEW_WORDS:
        return {}
    likely = [name for name in languages.LATIN if language in (None, name)]
    words = [t for t in distinct if t.isascii() and t.isalpha() and len(t) >= _SHORTEST_STEM]
    found: Forms = {}
    for word in [word for word in words if not is_everyday(word)][:_MOST_WORDS] if likely else ():
        forms = {}
        if language is None or language in languages.COMPOUNDING:
            forms = dict.fromkeys(_compounds(index, word), _COMPOUND)
        forms |= dict.fromkeys(_inflections(index, word, likely), _INFLECTED)
        forms.pop(word, None)
        found[word] = forms
    return found


def with_last_word_completed(index: Index, text: str, found: Forms, wanted: list[str]) -> Forms:
    """The last word may be one that the person is still typing."""
    last = re.search(r"[^\s./\\:_-]+$", text[-80:])
    typed = terms.analyse(last[0]) if last and not last[0].endswith(tuple("?!,;)\"'")) else []
    if not last or not typed or terms.is_paired(typed[-1]) or typed[0] not in wanted:
        return found
    start = terms.unstemmed(last[0])
    if not start[-1:].isalnum() and start.isascii():
        return found
    known = index.frequencies(terms.completions(start))
    completed = [*known, *index.terms_starting(start, _MOST_FORMS)]
    forms = dict.fromkeys(completed, _COMPLETED) | found.get(typed[0], {})
    forms.pop(typed[0], None)
    return found | {typed[0]: forms}


def _inflections(index: Index, word: str, likely: list[str]) -> Iterator[str]:
    for language in likely:
        stem = languages.stem(word, language)
        if len(stem) >= _SHORTEST_STEM:
            for other in index.terms_starting(stem, _MOST_FORMS):
                if languages.stem(other, language) == stem:
                    yield other


def _compounds(index: Index, word: str) -> Iterator[str]:
    """Those that begin or end with the word, and the two ends of one that no note holds."""
    stem = languages.stem(word, "german")
    if len(word) >= _SHORTEST_PART:
        for other in index.long_terms_holding(stem, _MOST_FORMS):
            is_last = languages.stem(other, "german").endswith(stem)
            is_first = other.startswith(word) and len(other) >= len(word) + _SHORTEST_STEM
            if is_first or (is_last and other.index(stem) >= 3):
                yield other
    cuts = range(_SHORTEST_STEM, len(word) - _SHORTEST_STEM + 1)
    if cuts and not index.frequencies([word]):
        ends = [end for at in cuts for end in (word[:at], word[at:]) if len(end) >= _SHORTEST_PART]
        yield from (end for end in index.frequencies(ends) if not is_everyday(end))
