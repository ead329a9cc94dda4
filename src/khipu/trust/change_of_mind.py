"""Signs that the person's newer words bear on an older memory. No sign ever ends a memory."""

from khipu.trust import alternatives, language, negation, similarity, wording

#: How much of the old memory's subject the new words must share.
_LEAST_SHARED = 0.4


def is_suspected(words: str, paraphrase: str, old: str) -> bool:
    """The two may not both hold, so the reply names the old one."""
    if similarity.clash(words, old) or alternatives.dividing(words, old):
        return True
    new = f"{words}; {paraphrase}"
    if wording.share(wording.subject(old), wording.subject(new)) < _LEAST_SHARED:
        return False
    return announces_change(words) or any(negation.opposed(t, old) for t in (words, paraphrase))


def is_unrelated(words: str, old: str) -> bool:
    """Nothing at all links the two, so a writer who names the old one has to ask first."""
    if announces_change(words) or (language.of(words) or "en") != (language.of(old) or "en"):
        return False
    both_choose = language.USING.found_in(words) and language.USING.found_in(old)
    shares_a_word = not wording.subject(words).keys().isdisjoint(wording.subject(old))
    return not (both_choose or shares_a_word or alternatives.named_in(words, old))


def announces_change(words: str) -> bool:
    return language.CHANGE.found_in(words) or language.ONWARD.found_in(words)
