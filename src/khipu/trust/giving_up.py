"""Newer words that name the very thing which a rule says to use, and give it up.

It needs no list of alternatives: "use httpx instead of requests" says which of the two goes.
"""

from khipu.search import terms
from khipu.trust import language, negation, wording

_LEAST_COVERED = 0.6
#: "…, never float" belongs to the choice. A longer ban is an order of its own.
_MAX_ASIDE_WEIGHT = 3
_MAX_NAME_TOKENS = 4


def gives_up(new: str, old: str) -> bool:
    """For all that the rule uses it for: the words name that purpose, or name none."""
    name, purpose = _chosen(old)
    clauses = negation.clauses(new)
    last = next((n for n, clause in enumerate(clauses) if name and _left(clause) == name), None)
    if last is None:
        return False
    # What comes afterwards is a reason, unless it chooses the successor.
    meant = [*clauses[: last + 1], *filter(language.USING.found_in, clauses[last + 1 :])]
    if purpose and wording.share(purpose, wording.subject("; ".join(meant))) >= _LEAST_COVERED:
        return True
    about = wording.subject("; ".join(map(_without_names, meant)))
    return about.keys() <= wording.subject(old).keys()


def _chosen(rule: str) -> tuple[list[str], dict[str, int]]:
    """What a rule of one order says to use, and for what."""
    clauses = [clause for clause in negation.clauses(rule) if wording.tokens(clause)]
    orders = [clause for clause in clauses if not negation.is_negator(clause)]
    asides = wording.subject("; ".join(filter(negation.is_negator, clauses)))
    if len(terms.sentences(rule)) > 1 or len(orders) != 1:
        return [], {}
    using = language.USING.pattern.search(orders[0])
    if not using or sum(asides.values()) > _MAX_ASIDE_WEIGHT:
        return [], {}
    name, rest = _name_at(orders[0][using.end() :])
    return name, wording.subject(f"{orders[0][: using.start()]}; {rest}")


def _left(clause: str) -> list[str]:
    """The name after "not", "stop using" or "switched from"."""
    clause = language.ONWARD.removed_from(clause)
    leaving = language.LEAVING.pattern.search(clause)
    if not leaving:
        return []
    after = clause[leaving.end() :].lstrip()
    using = language.USING.pattern.match(after)
    return _name_at(after[using.end() :] if using else after)[0]


def _name_at(text: str) -> tuple[list[str], str]:
    """The name that opens a text, and what follows it."""
    ending = language.NAME_END.pattern.search(text)
    end = ending.start() if ending else len(text)
    return wording.tokens(text[:end]), text[end:]


def _without_names(clause: str) -> str:
    """Without the successor, and the words that only announce the change."""
    clause = language.ONWARD.removed_from(clause)
    choices = [*language.SUCCESSOR.pattern.finditer(clause)]
    for choice in reversed(choices):
        name, rest = _name_at(clause[choice.end() :])
        if len(name) <= _MAX_NAME_TOKENS:
            clause = f"{clause[: choice.end()]} {rest}"
    for words in (language.LEAVING, language.CHANGE, language.CHOICE):
        clause = words.removed_from(clause)
    return clause
