"""Credentials in text, known by their own shape or by the structure that they stand in.

Masking destroys text for good, so a false alarm is a fault too. Time is linear: a plain search
finds a rule's cue, and only there does a bounded pattern run, compiled when it is first needed.
"""

from collections.abc import Iterator
from typing import NamedTuple

from khipu.secrets import assignments, keys, names, repeats, sentences, syntax, tables
from khipu.secrets.scanning import MASK, Found, Text, Value

__all__ = ["MASK", "Hidden", "hide", "kinds_found", "mask", "values_of"]

#: Masking shortens a line, which can bring one more value within reach of its name.
_MAX_ROUNDS = 8
#: Where it goes on after so many, the rest of the line is masked too.
_PRECISE_ROUNDS = 4


class Hidden(NamedTuple):
    text: str
    #: The masked values, as far as they can be told from ordinary text wherever they stand.
    values: frozenset[str]


def mask(text: str) -> str:
    """The text with each sure secret replaced by `MASK`. Masking twice changes nothing more."""
    return _hidden(text, likely=False).text


def hide(text: str) -> Hidden:
    """For Khipu's own copy of a session, whose original stays with the host.

    Here a value is masked too where it is only likely to be a secret.
    """
    return _hidden(text, likely=True)


def values_of(text: str) -> frozenset[str]:
    """Those of its sure secrets that can be told from ordinary text wherever they stand."""
    return _hidden(text, likely=False).values


def kinds_found(text: str) -> list[str]:
    spellings = (text, text.replace("\0", "")) if "\0" in text else (text,)
    found = (each for spelling in spellings for each in _find(spelling, likely=False))
    return list(dict.fromkeys(each.kind for each in found))


def _hidden(text: str, *, likely: bool) -> Hidden:
    hidden = _masked(text, likely)
    # It may be UTF-16 that was read as UTF-8.
    if "\0" in text and _find(bare := hidden.text.replace("\0", ""), likely=likely):
        again = _masked(bare, likely)
        return Hidden(again.text, hidden.values | again.values)
    return hidden


def _masked(text: str, likely: bool) -> Hidden:
    values = set[str]()
    for done_rounds in range(_MAX_ROUNDS):
        found = _find(text, likely=likely)
        if not found:
            break
        pieces, done = [], 0
        for start, end, *_ in found:
            pieces += [text[done:start], MASK] if start >= done else []
            if end > done:
                is_precise = done_rounds < _PRECISE_ROUNDS
                done = end if is_precise else (text.find("\n", end) + 1 or len(text) + 1) - 1
        new = repeats.distinctive(text[each.start : each.end] for each in found)
        values |= new
        text = repeats.mask("".join(pieces) + text[done:], new)
    return Hidden(text, frozenset(values))


def _find(raw: str, *, likely: bool) -> list[Found]:
    """In order, with those that overlap joined."""
    if len(raw) < 12 and raw.isascii() and raw.isalnum():  # most of a header's values
        return []
    text = Text(raw)
    everything = (*keys.find(text), *syntax.find(text), *_after_names(text, likely))
    wanted = [found for found in everything if likely or found.is_sure]
    joined: list[Found] = []
    for found in sorted(_around_masks(raw, wanted), key=lambda found: found.start):
        if joined and found.start <= joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, found.end))
        else:
            joined.append(found)
    return joined


def _around_masks(raw: str, everything: list[Found]) -> Iterator[Found]:
    """An earlier mask is taken whole or not at all, and is no secret by itself."""
    reach = len(MASK) - 1
    for start, end, kind, _ in everything:
        first = raw.find(MASK, max(0, start - reach), start + reach)
        last = raw.find(MASK, max(0, end - reach), end + reach)
        found = Found(start if first < 0 else first, end if last < 0 else last + len(MASK), kind)
        if raw[found.start : found.end] != MASK:
            yield found


def _after_names(text: Text, likely: bool) -> Iterator[Found]:
    done, everyone = 0, list(names.find(text))
    yield from tables.find(text, everyone)
    for name in everyone:
        if name.end <= done:
            continue
        if groups := sentences.in_groups(text, name):
            yield groups
        if value := assignments.value_of(text, name):
            is_sure = _is_syntax(text, name, value) or sentences.is_sure(text, name, value)
        elif value := sentences.value_of(text, name):
            is_sure = sentences.is_sure(text, name, value)
        else:
            value, is_sure = sentences.likely_value_of(text, name) if likely else None, False
        if value and (likely or is_sure):
            found = text.found(value, name.kind)
            done = found.end
            yield found


def _is_syntax(text: Text, name: names.Name, value: Value) -> bool:
    """With only a space after it, a plain word may as well be part of a sentence."""
    is_spaced = text.raw[name.end : value.start].isspace()
    return not is_spaced or not name.text.isalpha() or name.text == "requirepass"
