"""The clauses that are surely a standing order or a statement. Most that may be one are not."""

import re

from khipu.trust import language, speech, wording

_BREAK = re.compile(r"[,，;；—]| - ")


def orders(words: str) -> list[str]:
    """Those that a marker opens. "The push never went through" only holds one."""
    found: list[str] = []
    reaches_on = False
    for sentence in speech.sentences(words):
        parts = _unconditional(sentence)
        marked = [part for part in parts if _is_marked(part)]
        # A marker that stands alone, as in "From now on, …", is for the words next to it.
        is_bare = any(not subject(part) for part in marked)
        found += [part for part in (parts if is_bare or reaches_on else marked) if subject(part)]
        reaches_on = is_bare and not any(map(subject, parts))
    return found


def statements(words: str) -> list[str]:
    """Those that tell how something is. "Check if the port is 80" does not."""
    parts = (part for sentence in speech.sentences(words) for part in _unconditional(sentence))
    verbs = ((part, language.STATE.pattern.search(part)) for part in parts)
    return [
        part
        for part, verb in verbs
        if verb and not language.LIMIT.found_in(language.CHANGE.removed_from(part[: verb.start()]))
    ]


def subject(clause: str) -> dict[str, int]:
    return wording.subject(bare(clause))


def bare(clause: str) -> str:
    """Without the words that make it an order, a statement or a change."""
    for words in (language.STANDING, language.CHANGE, language.STATE, language.USING):
        clause = words.removed_from(clause)
    return language.ADDRESS.removed_from(clause)


def _unconditional(sentence: str) -> list[str]:
    """None of a sentence that has a condition, or that tells what somebody said."""
    apart = language.CLAUSE_BREAK.pattern.sub(
        lambda found: found[0] if language.CHANGE.found_in(found[0]) else ",", sentence
    )
    parts = [part.strip() for part in _BREAK.split(apart) if part.strip()]
    for aside in (part for part in parts if len(parts) > 1 and not _is_marked(part)):
        is_limit = language.LIMIT.opens(aside) and subject(language.LIMIT.removed_from(aside))
        if is_limit or (aside != parts[-1] and language.REPORTING.found_in(aside)):
            return []
    return parts


def _is_marked(clause: str) -> bool:
    while not language.STANDING.opens(clause):
        clause = re.sub(r"^\W+", "", clause)
        lead = language.ADDRESS.pattern.match(clause) or language.LIMIT.pattern.match(clause)
        if not lead:
            return language.STANDING_ANYWHERE.found_in(clause)
        clause = clause[lead.end() :]
    return True
