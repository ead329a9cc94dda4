"""Whether the person's newer words take the place of an older memory."""

from khipu.search import terms
from khipu.trust import alternatives, giving_up, language, negation, similarity, wording
from khipu.trust.similarity import Clash

#: How much of the old memory the new words must be about. Below it, the old one says more.
_LEAST_COVERED = 0.6
#: From here on the model is asked whether the two can both hold.
_LEAST_SHARED = 0.4


def takes_back(words: str, paraphrase: str, old: str) -> bool:
    """The two cannot both hold, and the new words cover all that the old memory is about.

    The model's paraphrase is heard where it bridges two languages, or where the person announced
    a change and left it to the model to name what they gave up.
    """
    if language.ADDITION.found_in(words):
        return False
    if giving_up.gives_up(words, old) and not _is_exception(language.FORM.removed_from(words), old):
        return True
    announced, old = language.CHANGE.found_in(words), _orders(old)
    is_heard = paraphrase and (announced or _translates(paraphrase, words, old))
    texts = [words, paraphrase] if is_heard else [words]
    # "Stop running all tests. Run the changed ones" denies words and then needs them again.
    first, *rest = terms.sentences(words) or [""]
    if rest and negation.is_negator(first) and not any(map(language.RESERVATION.opens, rest)):
        texts.append(first)
    return not _reaffirms(words, old) and any(_overrules(text, old, announced) for text in texts)


def may_take_back(words: str, paraphrase: str, old: str) -> bool:
    """They announce a change, and on the old memory's subject. Words alone cannot tell more."""
    if not (language.CHANGE.found_in(words) or language.ONWARD.found_in(words)):
        return False
    shared = wording.share(wording.subject(_orders(old)), wording.subject(f"{words}; {paraphrase}"))
    return shared >= _LEAST_SHARED and not _reaffirms(words, old)


def is_about(words: str, paraphrase: str, old: str) -> bool:
    """Enough to replace a memory that the model has named, by its title or its id."""
    if takes_back(words, paraphrase, old):
        return True
    text = paraphrase if _translates(paraphrase, words, old) else words
    subject = wording.subject(old)
    covered = wording.share(subject, wording.subject(text))
    if language.CHANGE.found_in(words):
        is_bare_choice = len(subject) <= 3 and language.CHOICE.found_in(old)
        return covered > 0 or (is_bare_choice and not negation.is_negator(old))
    if language.ADDITION.found_in(words) or _may_both_hold(text, old):
        return False
    return covered == 1 or (covered >= 0.5 and not _is_exception(text, old))


def _orders(text: str) -> str:
    """Without the sentences' asides and reasons, as in "use yarn, npm mangles the lockfile"."""
    marks = (language.ORDER, language.ALWAYS, language.PREFERENCE, language.LIMIT)
    kept = []
    for sentence in terms.sentences(text):
        clauses = negation.clauses(sentence)
        kept += [c for c in clauses if any(words.found_in(c) for words in marks)] or clauses
    return "; ".join(kept)


def _reaffirms(words: str, old: str) -> bool:
    return any(
        group.stance(words)[0] & group.stance(old)[0] for group in alternatives.named_in(words, old)
    )


def _may_both_hold(new: str, old: str) -> bool:
    """Two commands to run, or two things never to do."""
    clash = similarity.clash(new, old)
    both_forbid = negation.is_negator(new) and negation.is_negator(old)
    keeps_old = wording.subject(old).keys() <= wording.subject(new).keys()
    return clash is Clash.LITERAL or (both_forbid and not keeps_old)


def _translates(paraphrase: str, words: str, old: str) -> bool:
    if negation.is_negator(paraphrase) != negation.is_negator(words):
        return False
    return language.of(words) not in (language.of(old), language.of(paraphrase))


def _overrules(new: str, old: str, announced: bool) -> bool:
    if group := alternatives.dividing(new, old):
        rest = group.rest(old)
        covered = not rest or wording.share(rest, wording.subject(new)) >= _LEAST_COVERED
        meant_for = group.rest(f"{group.last_clause(new)} {_limits(new)}")
        return covered and meant_for.keys() <= rest.keys()
    if _is_exception(new, old):
        return False
    subject = wording.subject(old)
    if _bans_something_else(new, subject):
        return False
    denied = dict.fromkeys(negation.opposed(new, old) & subject.keys(), 1)
    if wording.share(subject, denied) >= _LEAST_COVERED:
        return True
    starts_anew = announced or language.ONWARD.found_in(new)
    if denied and starts_anew and subject.keys() <= wording.subject(new).keys():
        return True  # "never commit without asking" is lifted, and "without asking" stays
    clash = similarity.clash(new, old)
    if clash is Clash.NEGATION:
        return wording.share(subject, wording.subject(new)) >= _LEAST_COVERED
    if clash is Clash.CHOICE:  # "check it on Safari" and "check it on Firefox" may both be meant
        return starts_anew
    return clash is not None and (announced or not _may_both_hold(new, old))


def _bans_something_else(new: str, old_subject: dict[str, int]) -> bool:
    """A ban such as "never restart Redis" leaves "use Redis" standing."""
    bans = [
        wording.subject(language.CHANGE.removed_from(clause[found.start() :]))
        for clause in negation.clauses(new)
        if (found := language.NEGATION.pattern.search(clause))
    ]
    shares = [wording.share(ban, old_subject) for ban in bans]
    return 0 < max(shares, default=0) < _LEAST_COVERED


def _is_exception(new: str, old: str) -> bool:
    """It is limited to a place or a case of which the old memory says nothing."""
    return not wording.subject(_limits(new)).keys() <= wording.subject(old).keys()


def _limits(text: str) -> str:
    """What follows words such as "for" and "in", to the end of the clause."""
    clauses = negation.clauses(language.ALWAYS.removed_from(text))
    starts = ((clause, language.LIMIT.pattern.search(clause)) for clause in clauses)
    return " ".join(clause[found.end() :] for clause, found in starts if found)
