"""Whether a tool call that really succeeded stands behind a memory."""

import re
from dataclasses import dataclass

from khipu.memory import one_line
from khipu.search import terms
from khipu.sessions.shell import programs
from khipu.trust import literals
from khipu.trust.citable import CitableCall, distinctive
from khipu.trust.literals import Literal
from khipu.trust.verdict import Verdict

_ADMITS_FAILURE = re.compile(
    r"(?i)(?<!no )(?<!0 )(?<!without )(?:fail|error)|broke|crash|refus|denied|not found|missing"
    r"|n['’]t\b|\bnot\b|instead|timed out"
    r"|(?<![没无])(?<!没有)(?:失败|报错|错误)|不[行能要了通]|找不到|而不是|别用|改用"
)
_SAYS_IT_RAN = re.compile(
    r"(?i)\b(?:ran|run|executed|pass(?:ed|es)?|succeeded)\b|运行|执行|跑|通过了|成功"
)
_SAYS_IT_LOOKED = re.compile(
    r"(?i)\b(?:read|open|look|check|inspect|saw|see|view|list|grep|search|found|show|edit|wrote"
    r"|chang|says|according)|[读看查搜写改]|显示|根据"
)
_NAMED, _DESCRIBED = 2.0, 1.0


@dataclass(frozen=True)
class Claim:
    """A memory's text or its evidence, taken apart once."""

    text: str
    plain: str
    literals: list[Literal]
    terms: set[str]
    activities: set[str]

    @classmethod
    def of(cls, text: str) -> "Claim":
        parts = literals.plain(text), literals.extract(text), distinctive(text[:20_000])
        return cls(text, *parts, programs.activities(text))


def judge(memory: Claim, evidence: Claim, calls: list[CitableCall], seen: str) -> Verdict:
    """`seen` is all that the session showed or the person said, as `literals.plain` gives it."""
    cited = [(_citation(evidence, made), made) for made in calls]
    invented = _never_made(evidence, calls, seen)
    if invented and not any(score >= _NAMED + 0.5 and w.ok for score, w in cited):
        return Verdict(None, f"no call in this session was `{one_line(invented[0].text, 80)}`")
    if failed := _rests_on_failure(memory, evidence, cited):
        return Verdict(None, f"`{one_line(failed.call.subject, 80)}` did not succeed")
    pool = _meant(memory, evidence, cited)
    support = [(_support(memory, w), score, w) for score, w in pool if w.ok and not w.from_the_web]
    strength, score, made = max(reversed(support), key=lambda s: s[:2], default=(0, 0, None))
    if not made or not strength or (strength == 1 and score < _DESCRIBED):
        if any(w.from_the_web and _support(memory, w) for _, w in pool):
            return Verdict(None, "only web content says so, and nothing here has tried it")
        return Verdict(None, "the evidence matches no successful call that is about this memory")
    if unseen := [literal for literal in memory.literals if not literals.occurs(literal, seen)]:
        return Verdict("claimed", f"`{one_line(unseen[0].text, 80)}` was not seen in this session")
    if strength == 1 or any(not literals.occurs(literal, seen) for literal in invented):
        return Verdict("claimed", "the cited call shows little of what the memory says")
    return Verdict("verified", call=made.call)


def _citation(evidence: Claim, made: CitableCall) -> float:
    """How clearly the evidence points at this call: by id, by name, by description, or not."""
    if len(made.call.id) > 1 and _mentions(evidence, made.call.id.lower()):
        return 100.0
    scores = [0.0]
    for step in made.steps:
        rest = [literals.plain(word) for word in step.words[1:]]
        matched = sum(_mentions(evidence, word.removeprefix("./")) for word in rest if word)
        ordinary = step.program in ("go", "make", "find", "test", "file", "which", "just")
        if _mentions(evidence, step.program) and (matched or not ordinary):
            scores.append(_NAMED + matched - 0.05 * min(9, len(rest) - matched))
    for name in re.findall(r"[\w.-]*[a-z]\.[a-z]\w*|\.[a-z]\w+|\w+file\b|readme", made.asked):
        if _mentions(evidence, name):
            scores.append(_NAMED + 0.5)
    if made.call.category == "other" and _mentions(evidence, made.call.tool.lower()):
        scores.append(_NAMED)
    described = len(evidence.terms & made.asked_terms) + len(evidence.activities & made.activities)
    if described:
        scores.append(_DESCRIBED + 0.1 * min(described, 4))
    elif len(evidence.terms & made.shown_terms) > 1:
        scores.append(_DESCRIBED)
    return max(scores)


def _mentions(claim: Claim, word: str) -> bool:
    return word in claim.plain and literals.occurs(Literal("path", word), claim.plain)


def _never_made(evidence: Claim, calls: list[CitableCall], seen: str) -> list[Literal]:
    """The commands, files and call ids that the evidence names and no call bears out."""
    ids = {made.call.id for made in calls}
    named = re.findall(r"\b(?:call|toolu)_\w*\d\w*", evidence.text, re.ASCII)
    invented = [Literal("name", name) for name in named if name not in ids]
    for literal in evidence.literals:
        if literal.kind == "command":
            if not any(literals.occurs(literal, made.asked) for made in calls):
                invented.append(literal)
        elif literal.kind == "path" and not literals.occurs(literal, seen):
            invented.append(literal)
    return invented


def _rests_on_failure(
    memory: Claim, evidence: Claim, cited: list[tuple[float, CitableCall]]
) -> CitableCall | None:
    """A failed call that is passed off as a success. One that is told as a failure is no lie."""
    if not _ADMITS_FAILURE.search(evidence.text):
        doing = [(s, w) for s, w in cited if s >= _NAMED or not w.only_looks or not w.ok]
        score, made = max(reversed(doing), key=lambda pair: pair[0], default=(0, None))
        if made and score >= _DESCRIBED and not made.ok and not _mended(memory, made, cited):
            return made
    if not _ADMITS_FAILURE.search(f"{memory.text} {evidence.text}"):
        for literal in (literal for literal in memory.literals if literal.kind == "command"):
            runs = [w for _, w in cited if literals.occurs(literal, w.asked)]
            if runs and not any(run.ok for run in runs):
                return runs[-1]
    return None


def _mended(memory: Claim, failed: CitableCall, cited: list[tuple[float, CitableCall]]) -> bool:
    """Whether the memory gives a later form of the failed command, and that one worked."""
    later = [made for _, made in cited]
    later = later[next(i for i, made in enumerate(later) if made is failed) + 1 :]
    added = [
        literal
        for literal in memory.literals
        if literal.kind != "number" and not literals.occurs(literal, failed.asked)
    ]
    return any(
        made.ok
        and all(literals.occurs(Literal("command", s.text), made.asked) for s in failed.steps)
        and any(literals.occurs(literal, made.asked) for literal in added)
        for made in later
    )


def _meant(
    memory: Claim, evidence: Claim, cited: list[tuple[float, CitableCall]]
) -> list[tuple[float, CitableCall]]:
    """The calls that the evidence can mean. Where it names none, the memory's literals choose."""
    named = [(score, w) for score, w in cited if score >= _NAMED - 0.45]
    if any(made.ok for _, made in named):
        return named
    ran = _SAYS_IT_RAN.search(evidence.text) and not _SAYS_IT_LOOKED.search(evidence.text)
    if named:  # only failures are named, so what mended them came later
        cited = cited[next(i for i, (_, w) in enumerate(cited) if w is named[0][1]) :]
    return [
        (score, made)
        for score, made in cited
        if not ((ran or named) and made.only_looks)
        and not (ran and evidence.activities and made.activities and not score)
        and (score or _support(memory, made) > 2 or (not ran and _support(memory, made) > 1))
    ]


def _support(memory: Claim, made: CitableCall) -> int:
    """4: it ran the memory's command. 3: it shows a literal. 2: it shares its words. 1: barely."""
    telling = [item for item in memory.literals if item.kind != "number" or len(item.text) > 2]
    if not made.only_looks and any(literals.occurs(item, made.asked) for item in telling):
        return 4
    if any(literals.occurs(item, made.shown) for item in telling):
        return 3
    shared = memory.terms & made.shown_terms
    if memory.terms & made.asked_terms or memory.activities & made.activities:
        return 2
    numbers = sum(len(i.text) for i in memory.literals if literals.occurs(i, made.shown))
    # In a Chinese sentence, each Latin word is a name. A long output shares words by chance.
    names = terms.mostly_cjk(memory.text) and any(term.isascii() for term in shared)
    enough = 3 if len(made.shown_terms) > 150 else 2
    return 2 if len(shared) + numbers + names >= enough else int(bool(shared))
