"""What a text says no to."""

import re

from khipu.search import terms

_BEFORE = (
    r"\b(?:not|no|never|without|avoid\w*|stop|cannot|dont|hates?|dislikes?|instead of|rather than"
    r"|disabl\w+|skip)\b|n['’]t\b|不(?![过错同仅断少管然]|得不)|(?<![特区分类级识个性告])别(?![的人名])|勿|禁止|严禁|避免"
    r"|无需|无法|没有|讨厌|而非|禁用"
)
_AFTER = r"\b(?:forbidden|prohibited|banned|disallowed|off.limits|disabled|unsupported)\b"
_NEGATOR = re.compile(f"(?i){_BEFORE}|{_AFTER}")
_CLAUSE_END = re.compile(
    r"(?i)[,;:!?\n，。；：！？()（）—]|\.\s|\b(?:but|because|so|unless)\b|而是|但是?"
)


def is_negator(text: str) -> bool:
    return _NEGATOR.search(text) is not None


def without_negators(text: str) -> str:
    return _NEGATOR.sub(" ", re.sub(r"(?i)\b[a-z]+n['’]t\b", " ", text))


def opposed(one: str, other: str) -> set[str]:
    """The terms that one text affirms and the other denies."""
    (yes, no, topic), (other_yes, other_no, other_topic) = _sides(one), _sides(other)
    ours, theirs = yes & other_no, other_yes & no
    # "On Fridays never deploy" only moves a word of "never deploy on Fridays".
    only_moved = not (ours and theirs) and ours <= topic and theirs <= other_topic
    return set() if only_moved and no & other_no else ours | theirs


def _sides(text: str) -> tuple[set[str], set[str], set[str]]:
    """The terms that it only affirms, that it only denies, and that lead up to a negator."""
    affirmed, denied, leading = set[str](), set[str](), set[str]()
    for clause in _CLAUSE_END.split(text):
        found = _NEGATOR.search(clause)
        start = len(clause) if not found else 0 if re.search(_AFTER, clause) else found.start()
        (leading if found else affirmed).update(terms.analyse(without_negators(clause[:start])))
        denied.update(terms.analyse(without_negators(clause[start:])))
    return (affirmed | leading) - denied, denied - affirmed - leading, leading - affirmed
