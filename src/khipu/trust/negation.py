"""What a text says no to."""

import re

from khipu.search import terms
from khipu.trust import language

_PUNCTUATION = re.compile(r"[,;:!?\n，。；：！？、()（）—]|\.\s| - ")


def is_negator(text: str) -> bool:
    return language.NEGATION.found_in(text)


def without_negators(text: str) -> str:
    return language.NEGATION.removed_from(text)


def clauses(text: str) -> list[str]:
    """The stretches that one negation can reach."""
    parts = _PUNCTUATION.split(text)
    return [clause for part in parts for clause in language.CLAUSE_BREAK.pattern.split(part)]


def opposed(one: str, other: str) -> set[str]:
    """The terms that one text affirms and the other denies."""
    (yes, no, topic), (other_yes, other_no, other_topic) = _sides(one), _sides(other)
    ours, theirs = yes & other_no, other_yes & no
    # "On Fridays never deploy" only moves a word of "never deploy on Fridays".
    only_moved = not (ours and theirs) and ours <= topic and theirs <= other_topic
    says_the_same = only_moved and no & other_no and _depth(one) == _depth(other)
    return set() if says_the_same else ours | theirs


def _depth(text: str) -> int:
    """The most negators in one clause: "never push without asking" has two."""
    return max(len(language.NEGATION.pattern.findall(clause)) for clause in clauses(text))


def _sides(text: str) -> tuple[set[str], set[str], set[str]]:
    """The terms that it only affirms, that it only denies, and that lead up to a negator."""
    affirmed, denied, leading = set[str](), set[str](), set[str]()
    for clause in clauses(text):
        found = language.NEGATION.pattern.search(clause)
        start = found.start() if found else len(clause)
        if language.NEGATION_AFTER.found_in(clause):
            start = 0
        (leading if found else affirmed).update(terms.analyse(without_negators(clause[:start])))
        denied.update(terms.analyse(without_negators(clause[start:])))
    return (affirmed | leading) - denied, denied - affirmed - leading, leading - affirmed
