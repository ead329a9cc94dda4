"""Two texts that are nearly the same: one repeats the other, or contradicts it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from khipu.memory import Memory
from khipu.search import terms
from khipu.search.everyday import is_everyday
from khipu.sessions.shell import programs
from khipu.trust import literals, negation

Relation = Literal["repeats", "conflicts", "overlaps", "unrelated"]

_NEAR_DUPLICATE, _OVERLAP = 0.7, 0.5
_COMPARED_CHARS = 8000


@dataclass(frozen=True)
class Shape:
    #: Words and Chinese characters, in order.
    sequence: tuple[str, ...]
    #: What is said, apart from the values.
    frame: frozenset[str]
    values: frozenset[str]


@lru_cache(maxsize=512)
def shape(text: str) -> Shape:
    text = literals.counts_as_digits(text)
    sequence = tuple(_units(text))
    values = {literals.plain(literal.text) for literal in literals.extract(text)}
    values |= {term for term in sequence if term in programs.WITH_SUBCOMMAND - {"go", "make"}}
    rest = negation.without_negators(text.lower())
    numbers = {term for term in sequence if term[0].isdigit()}
    words = {term for term in _units(rest) if not is_everyday(term)} - numbers
    frame = words - set(_units(" ".join(values)))
    return Shape(sequence, frozenset(frame or words), frozenset(values))


def _units(text: str) -> list[str]:
    found = terms.analyse(text)
    return [t for t in found if not terms.is_compound(t) and not (len(t) > 1 and terms.is_cjk(t))]


def relate(new: str, old: str) -> Relation:
    """`repeats`: the new text says nothing that the old one does not."""
    whole = max(len(new), len(old)) <= _COMPARED_CHARS
    new, old = new[:_COMPARED_CHARS], old[:_COMPARED_CHARS]
    ours, theirs = shape(new), shape(old)
    likeness = len(ours.frame & theirs.frame) / (len(ours.frame | theirs.frame) or 1)
    if likeness < _OVERLAP:
        return "unrelated"
    differs = bool(ours.values - theirs.values and theirs.values - ours.values)
    one_within_other = ours.frame <= theirs.frame or theirs.frame <= ours.frame
    if (likeness >= _NEAR_DUPLICATE or one_within_other) and (
        differs or negation.opposed(new, old)
    ):
        return "conflicts"
    remaining = iter(theirs.sequence)
    in_order = all(term in remaining for term in ours.sequence)
    same_sense = negation.is_negator(new) == negation.is_negator(old)
    if (
        whole
        and likeness >= _NEAR_DUPLICATE
        and in_order
        and same_sense
        and ours.values <= theirs.values
    ):
        return "repeats"
    return "overlaps"


def contradict(new: Memory, old: Memory) -> bool:
    """A pair that a person has called distinct is left in peace."""
    distinct = old.id in new.distinct or new.id in old.distinct
    return not distinct and relate(new.body, old.body) == "conflicts"
