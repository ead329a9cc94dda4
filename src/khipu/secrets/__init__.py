"""Credentials in text, known by their own shape or by their shape and what stands around them.

Masking destroys text for good, so a false alarm is a fault too. Time is linear: a plain search
finds a rule's cue, and only there does a bounded pattern run, compiled when it is first needed.
"""

from collections.abc import Iterator

from khipu.secrets import assignments, keys, names, sentences, syntax
from khipu.secrets.scanning import MASK, Found, Text

__all__ = ["MASK", "kinds_found", "mask"]

#: Masking shortens a line, which can bring one more value within reach of its name.
_MAX_ROUNDS = 8
#: Where it goes on after so many, the rest of the line is masked too.
_PRECISE_ROUNDS = 4


def mask(text: str) -> str:
    """The text with each secret replaced by `MASK`. Masking twice changes nothing more."""
    text = _masked(text)
    if "\0" in text and _find(bare := text.replace("\0", "")):  # UTF-16 that was read as UTF-8
        return _masked(bare)
    return text


def _masked(text: str) -> str:
    for done_rounds in range(_MAX_ROUNDS):
        found = _find(text)
        if not found:
            break
        pieces, done = [], 0
        for start, end, _kind in found:
            if start >= done:
                pieces += [text[done:start], MASK]
            if end > done:
                is_precise = done_rounds < _PRECISE_ROUNDS
                done = end if is_precise else (text.find("\n", end) + 1 or len(text) + 1) - 1
        text = "".join(pieces) + text[done:]
    return text


def kinds_found(text: str) -> list[str]:
    hidden = _find(text.replace("\0", "")) if "\0" in text else []
    return list(dict.fromkeys(found.kind for found in (*_find(text), *hidden)))


def _find(raw: str) -> list[Found]:
    """In order, with those that overlap joined."""
    if len(raw) < 12 and raw.isascii() and raw.isalnum():  # most of a header's values
        return []
    text = Text(raw)
    everything = [*keys.find(text), *syntax.find(text), *_after_names(text)]
    joined: list[Found] = []
    for found in sorted(_around_masks(raw, everything), key=lambda found: found.start):
        if joined and found.start <= joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, found.end))
        else:
            joined.append(found)
    return joined


def _around_masks(raw: str, everything: list[Found]) -> Iterator[Found]:
    """An earlier mask is taken whole or not at all, and is no secret by itself."""
    reach = len(MASK) - 1
    for start, end, kind in everything:
        first = raw.find(MASK, max(0, start - reach), start + reach)
        last = raw.find(MASK, max(0, end - reach), end + reach)
        found = Found(start if first < 0 else first, end if last < 0 else last + len(MASK), kind)
        if raw[found.start : found.end] != MASK:
            yield found


def _after_names(text: Text) -> Iterator[Found]:
    done = 0
    for start, end, role in names.find(text):
        if end <= done:
            continue
        value = assignments.value_of(text, start, end, role)
        if value := value or sentences.value_of(text, start, end, role):
            kind = "password" if role is names.Role.PASSWORD else "assigned secret"
            found = text.found(value, kind)
            done = found.end
            yield found
