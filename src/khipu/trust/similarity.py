"""Two texts that are nearly the same: one repeats the other, or contradicts it."""

import re
from collections import Counter
from enum import Enum, auto
from functools import lru_cache
from typing import Literal

from khipu.frozen import frozen
from khipu.memory import Memory
from khipu.search import terms
from khipu.search.everyday import is_everyday
from khipu.sessions.shell import programs
from khipu.trust import alternatives, language, literals, negation, wording

Relation = Literal["repeats", "conflicts", "overlaps", "unrelated"]

_NEAR_DUPLICATE, _OVERLAP = 0.7, 0.5
_COMPARED_CHARS = 8000
#: A longer text is about more than one choice.
_MAX_CHOICE_CHARS = 300
_ORDERING = frozenset({"before", "after", "over", "than", "not", "<", ">", "前", "后", "後"})
#: Capitalised words, code, a Latin word amid Chinese, or one word before "for".
_NAME = re.compile(
    r" ?(?:[A-Z][\w+#.-]*(?: [A-Z][\w+#.]*)*|`[^`]+`|[\w+#-]+(?= for | ?[一-鿿。]))"
    r"|(?<=against) [\w/-]+",
    re.ASCII,
)


class Clash(Enum):
    NEGATION = auto()
    NUMBER = auto()
    #: A command, a path or a name in backticks.
    LITERAL = auto()
    #: Such as "before" for "after", or `<` for `>`.
    SMALL_WORD = auto()
    CHOICE = auto()


@frozen
class Shape:
    #: What is said, apart from the values.
    frame: frozenset[str]
    values: frozenset[str]


@lru_cache(maxsize=512)
def shape(text: str) -> Shape:
    text = literals.counts_as_digits(text[:_COMPARED_CHARS])
    sequence = tuple(_units(text))
    values = {literals.plain(literal.text) for literal in literals.extract(text)}
    values |= {term for term in sequence if term in programs.WITH_SUBCOMMAND - {"go", "make"}}
    rest = negation.without_negators(text.lower())
    numbers = {term for term in sequence if term[0].isdigit()}
    words = {term for term in _units(rest) if not is_everyday(term)} - numbers
    frame = words - set(_units(" ".join(values)))
    return Shape(frozenset(frame or words), frozenset(values))


def _units(text: str) -> list[str]:
    found = terms.analyse(text)
    return [t for t in found if not terms.is_compound(t) and not (len(t) > 1 and terms.is_cjk(t))]


def relate(new: str, old: str) -> Relation:
    """`repeats`: they differ only in articles, endings, case and punctuation."""
    if clash(new, old):
        return "conflicts"
    if _likeness(shape(new), shape(old)) < _OVERLAP:
        return "unrelated"
    return "repeats" if wording.says_the_same(new, old) else "overlaps"


def clash(new: str, old: str) -> Clash | None:
    """In what two texts on one subject contradict each other."""
    new, old = new[:_COMPARED_CHARS], old[:_COMPARED_CHARS]
    ours, theirs = shape(new), shape(old)
    likeness = _likeness(ours, theirs)
    one_within_other = ours.frame <= theirs.frame or theirs.frame <= ours.frame
    if likeness >= _NEAR_DUPLICATE or (likeness >= _OVERLAP and one_within_other):
        if negation.opposed(new, old):
            return Clash.NEGATION
        if ours.values - theirs.values and theirs.values - ours.values:
            numbers = all(value[0].isdigit() for value in ours.values ^ theirs.values)
            return Clash.NUMBER if numbers else Clash.LITERAL
        if _turned_round(new, old):
            return Clash.SMALL_WORD
    is_short = max(len(new), len(old)) <= _MAX_CHOICE_CHARS
    return Clash.CHOICE if is_short and _choose_differently(new, old) else None


def _likeness(ours: Shape, theirs: Shape) -> float:
    return len(ours.frame & theirs.frame) / (len(ours.frame | theirs.frame) or 1)


def _small_words(text: str) -> list[str]:
    lists = (language.NEGATION, language.CONTRAST)
    return [word.lower() for words in lists for word in words.pattern.findall(text)]


def _turned_round(new: str, old: str) -> bool:
    """They differ in one small word or sign, or two things have changed places around one."""
    ours, theirs = wording.tokens(new), wording.tokens(old)
    added, gone = Counter(ours) - Counter(theirs), Counter(theirs) - Counter(ours)
    if not added and not gone:
        pivots = [i for i, token in enumerate(ours) if token in _ORDERING and token == theirs[i]]
        return any(set(ours[:i]) != set(theirs[:i]) for i in pivots)
    if added.total() != 1 or gone.total() != 1:
        return False
    one, other = (token.lstrip("+-").lower() for token in (*added, *gone))
    if one == other or not (one[:1].isalnum() or other[:1].isalnum()):
        return True
    small, other_small = set(_small_words(new)), set(_small_words(old))
    return bool(small - other_small and other_small - small) and not negation.is_negator(one)


def _choose_differently(new: str, old: str) -> bool:
    """Each chooses another thing for one purpose."""
    if group := alternatives.dividing(new, old):
        return group.rest(new).keys() == group.rest(old).keys()
    ours, theirs = wording.subject(new).keys(), wording.subject(old).keys()
    if not ours & theirs or negation.is_negator(new) or negation.is_negator(old):
        return False
    # "The API uses Redis" names no purpose, and the API may use Postgres as well.
    for_a_purpose = len(ours & theirs) > 1 or all(map(_names_purpose, (new, old)))
    return for_a_purpose and _is_choice(new, ours - theirs) and _is_choice(old, theirs - ours)


def _names_purpose(text: str) -> bool:
    return language.LIMIT.found_in(text) or re.search(r"\b(?:is|are)\b|是", text) is not None


def _is_choice(text: str, own: set[str]) -> bool:
    """Whether the words that only this text has are one name, after a word such as "use"."""
    names = (_NAME.match(text, word.end()) for word in language.CHOICE.pattern.finditer(text))
    return bool(own) and any(name and wording.subject(name[0]).keys() == own for name in names)


def contradict(new: Memory, old: Memory) -> bool:
    """A pair that a person has called distinct is left in peace."""
    distinct = old.id in new.distinct or new.id in old.distinct
    return not distinct and clash(new.body, old.body) is not None
