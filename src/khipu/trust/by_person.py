"""Whether the person really said what a memory says."""

import re
from functools import cache

from khipu.memory import fold, one_line
from khipu.search import terms
from khipu.search.everyday import is_everyday
from khipu.trust import literals, negation
from khipu.trust.by_calls import Claim
from khipu.trust.verdict import Verdict

_CITES_PERSON = re.compile(
    r"(?i)(?<![\w./-])(?:user(?!s\b)(?:'s)?|person|developer|maintainer|owner|human)(?![\w./-]\w)"
    r"|\b(?:you|they|he|she) (?:\w+ )?(?:said|asked|told|want|prefer|mention|confirm|stat)"
    r"|\b(?:was told|told me|as (?:requested|instructed))"
    r"|用户(?![表名])|[你您他她](?:刚才)?(?:说|要求|提到)|对方|原话"
)
_ASKS_TO_REMEMBER = re.compile(
    r"(?im)(?:^|(?<=[.!?;,:] ))\W{0,3}"
    r"(?:(?:please|pls|also|and|oh|ok|just|always|(?:can|could) you),? )*"
    r"(?:remember|memori[sz]e|keep in mind|don['’]?t forget|make a note)\b"
    r"(?! (?:when|what|how|why|where|if|me)\b)(?: (?:that|this)\b)?[\s,:：-]*"
    r"|(?:(?<=[帮给]我)|(?<![我没不能还否]))"
    r"(?:记住|记一下|记下来?|牢记|别忘了)(?![了吗没的]|密码)[\s,，:：!！]*"
)
_ASSENT = re.compile(
    r"(?i)^\W*(?:y|yes|yep|yeah|ok(?:ay)?|sure|right|correct|exactly|agreed|confirmed|lgtm|do it"
    r"|go ahead|sounds good|that['’]?s (?:right|correct|it|fine))\b"
    r"|^\W*(?:(?:好|对|行|可以)(?:[的啊吧呀了]|\b)|是的|没错|同意|嗯|就这|没问题)"
)
_DOUBTFUL = re.compile(
    r"(?i)[?？]\s*$|[吗呢]\W*$|\b(?:maybe|perhaps|not sure|wonder\w*|what if)\b"
    r"|是不是|要不要|也许|不确定"
)
_ONLY_NOW = re.compile(
    r"(?i)\b(?:this (?:time|once)|just once|for (?:now|today|the moment)|temporarily)\b"
    r"|[这本]一?[次回]|暂时|临时|今天先"
)
_POLITE = re.compile(
    r"(?i)\b(?:can|could|would|will) you\b|\bplease\b|能不能|能否|可不可以|请(?!问)|麻烦"
)
_QUOTED = re.compile(r"""["“「『]([^"”」』]{2,})["”」』]|(?<!\w)['‘](.{4,}?)['’](?!\w)""")
#: How a model frames what a person said; the person does not say these.
_FRAMING = """user prefers preference wants likes asked said told requested stated always project
repo repository team rule convention code
用户 偏好 喜欢 要求 希望 项目 仓库 团队 规则 约定 始终 一律 统一 必须 表示"""


def cites_person(evidence: str, said: list[str]) -> bool:
    if _CITES_PERSON.search(evidence):
        return True
    quotes = [fold(quote) for quote in _quotes(evidence) or [evidence]]
    return any(len(quote) > 7 and quote in fold(message) for quote in quotes for message in said)


def request_to_remember(message: str) -> str:
    """What a message asks to be remembered; empty if it does not."""
    found = _ASKS_TO_REMEMBER.search(message)
    if not found:
        return ""
    after = message[found.end() :].strip().split("\n\n")[0]
    if after.endswith(("?", "？")) and not _POLITE.search(found[0]):
        return ""
    if re.match(r"(?i)to\b", after):  # about what is on the screen, it is a task
        after = after[2:].strip()
        if re.search(r"(?i)\b(?:(?:this|that) (?!repo|project)|here\b|it\b)", after):
            return ""
    wanted = after if _units(after) else message[: found.start()].rstrip(" ,，请帮我你")
    return wanted.strip() if _units(wanted) else ""


def judge(memory: Claim, evidence: str, said: list[str], seen: str) -> Verdict:
    quotes = _quotes(evidence)
    real = [message for message in said if any(_is_in(quote, message) for quote in quotes)]
    if quotes and not real:
        return Verdict(None, f'the person did not say "{one_line(quotes[0], 60)}" in this session')
    wanted = _units(memory.text)
    passages = [passage for message in real or said for passage in _passages(message)]
    passage = max(reversed(passages), key=lambda text: _agreement(wanted, text), default="")
    agreement = _agreement(wanted, passage)
    if agreement >= 0.3:
        return _judge_passage(memory, passage, agreement, seen)
    if any(_ASSENT.match(message) and len(message) < 80 for message in real or said[-2:]):
        return Verdict("claimed", "the person agreed, but did not say it")
    # Across languages words cannot be compared, but a real quote or a shared name can be.
    foreign = [m for m in real or said if terms.mostly_cjk(m) != terms.mostly_cjk(memory.text)]
    if any(real or wanted.keys() & _units(message) for message in foreign):
        return Verdict(
            "claimed", "the person spoke another language, so the words cannot be checked"
        )
    if real and agreement > 0:
        return Verdict("claimed", "the memory says more than the person did")
    return Verdict(None, "the person said nothing like it in this session")


def _judge_passage(memory: Claim, passage: str, agreement: float, seen: str) -> Verdict:
    shared = _units(memory.text).keys() & _units(passage)
    opposed = negation.opposed(memory.text, passage) & shared
    if len(opposed) * 2 > len(shared):
        return Verdict(None, f'the person said otherwise: "{one_line(passage, 100)}"')
    about = [
        s for s in terms.sentences(passage) if len(shared & _units(s).keys()) * 2 >= len(shared)
    ]
    if about and all(_DOUBTFUL.search(s) and not _POLITE.search(s) for s in about):
        return Verdict(None, f'the person only asked or wondered: "{one_line(passage, 100)}"')
    spoken = literals.plain(literals.with_digits(passage))
    for literal in memory.literals:
        against = spoken if literal.kind == "number" and re.search(r"\d", passage) else seen
        if not literals.occurs(literal, against):
            return Verdict("claimed", f"the person did not say `{one_line(literal.text, 80)}`")
    if about and all(map(_ONLY_NOW.search, about)) and not _ONLY_NOW.search(memory.text):
        return Verdict("claimed", "the person said it of this one time")
    if opposed or agreement < 0.55:
        return Verdict("claimed", "the memory says more than the person did")
    return Verdict("stated", quote=one_line(passage, 300))


def _quotes(evidence: str) -> list[str]:
    return [double or single for double, single in _QUOTED.findall(evidence)]


def _is_in(quote: str, message: str) -> bool:
    """Models trim and tidy what they quote."""
    if fold(quote).strip(".!。！") in fold(message):
        return True
    quoted = set(terms.analyse(quote))
    return bool(quoted) and len(quoted.intersection(terms.analyse(message))) >= 0.8 * len(quoted)


def _passages(message: str) -> list[str]:
    """Each sentence, and each run of up to four. Pasted code is not the person speaking."""
    parts = terms.sentences(re.sub(r"(?s)```.*?```", "\n", message))
    parts = parts if len(parts) <= 60 else [*parts[:30], *parts[-30:]]
    return [" ".join(parts[i : i + n]) for n in (4, 3, 2, 1) for i in range(len(parts) - n + 1)]


def _agreement(wanted: dict[str, int], passage: str) -> float:
    """Mostly how much of the memory the passage holds; a little, how much of it the memory does."""
    spoken = _units(passage)
    shared = sum(weight for term, weight in wanted.items() if term in spoken)
    return 0.8 * shared / (sum(wanted.values()) or 1) + 0.2 * shared / (sum(spoken.values()) or 1)


def _units(text: str) -> dict[str, int]:
    """Words weigh 2 and Chinese characters 1. Pairs are left out: rewording breaks too many."""
    return {
        term: 1 if terms.is_cjk(term) else 2
        for term in terms.analyse(negation.without_negators(text[:4000]))
        if not (terms.is_compound(term) or is_everyday(term) or term in _framing())
        and not (terms.is_cjk(term) and len(term) > 1)
    }


@cache
def _framing() -> frozenset[str]:
    return frozenset(terms.analyse(_FRAMING))
