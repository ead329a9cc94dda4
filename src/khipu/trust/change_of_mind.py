"""How the person's newer words bear on an older memory. A suspicion never ends one."""

from khipu.trust import alternatives, clauses, language, negation, similarity, speech, wording
from khipu.trust.similarity import Clash

#: How much of the old memory's subject the new words must share.
_LEAST_SHARED = 0.4
_HALF = 0.5


def is_suspected(words: str, paraphrase: str, old: str) -> bool:
    """The two may not both hold, so the reply names the old one."""
    if similarity.clash(words, old) or alternatives.dividing(words, old):
        return True
    new = f"{words}; {paraphrase}"
    if wording.share(wording.subject(old), wording.subject(new)) < _LEAST_SHARED:
        return False
    return announces_change(words) or any(negation.opposed(t, old) for t in (words, paraphrase))


def is_linked(clause: str, old: str) -> bool:
    """Whether they may be on one subject. Two languages cannot be compared."""
    if (language.of(clause) or "en") != (language.of(old) or "en"):
        return True
    both_choose = language.USING.found_in(clause) and language.USING.found_in(old)
    shares_a_word = not clauses.subject(clause).keys().isdisjoint(clauses.subject(old))
    return both_choose or shares_a_word or bool(alternatives.named_in(clause, old))


def leaves_nothing(said: list[str], old: str, title: str) -> bool:
    """Whether these clauses take back or repeat each thing that the old text says."""
    parts = []
    for sentence in speech.sentences(old):
        orders = clauses.orders(sentence)
        parts += orders if len(orders) > 1 else [sentence]
    parts = [part for part in parts if clauses.subject(part)]
    return bool(parts) and all(any(_displaces(c, part, title) for c in said) for part in parts)


def differs_in_one_word(new: str, old: str) -> bool:
    ours, theirs = clauses.subject(new).keys(), clauses.subject(old).keys()
    return bool(ours & theirs) and len(theirs - ours) == 1 and len(ours - theirs) <= 1


def _displaces(new: str, old: str, title: str) -> bool:
    """An exception or an addition does not: the old words still hold for the other cases."""
    ours, theirs = clauses.subject(new), clauses.subject(old)
    known = theirs.keys() | clauses.subject(title).keys()
    if group := alternatives.dividing(new, old):
        case, old_case = group.rest(clauses.bare(new)), group.rest(clauses.bare(old))
        is_no_narrower = all(term in known or term.isdigit() for term in case)
        return is_no_narrower and (not old_case or wording.share(old_case, case) >= _HALF)
    covers = wording.share(theirs, ours)
    forbids, forbade = negation.is_negator(new), negation.is_negator(old)
    if negation.opposed(new, old):
        return ours.keys() <= known and (covers > _HALF or not forbade)
    if ours.keys() == theirs.keys() and forbids == forbade:
        return True
    # "Instead" says that something is replaced. "Now" and "actually" also open a task.
    is_instead = language.CHANGE.found_in(
        language.ADDRESS.removed_from(language.TASK.removed_from(new))
    )
    if forbade or forbids or (language.RUNNING.found_in(old) and not is_instead):
        return False  # many things can be forbidden, or run
    if is_instead and covers >= _HALF:
        return True
    values, old_values = similarity.shape(new).values, similarity.shape(old).values
    if 0 < len(old_values - values) <= len(values - old_values):
        about = ours.keys() - wording.subject(" ".join(values)).keys()
        return bool(about) and about <= known
    return similarity.clash(_unmarked(new), _unmarked(old)) in (Clash.CHOICE, Clash.SMALL_WORD)


def _unmarked(text: str) -> str:
    return language.STANDING_ANYWHERE.removed_from(text).strip()


def announces_change(words: str) -> bool:
    return language.CHANGE.found_in(words) or language.ONWARD.found_in(words)
