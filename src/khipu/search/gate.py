"""The relevance gate: whether a memory is about a prompt, and not merely the nearest there is."""

import math
import re
from dataclasses import dataclass

from khipu.search import terms
from khipu.search.everyday import is_everyday
from khipu.search.lexical import Candidate, Query

#: A memory passes when `coverage + _MASS_WEIGHT * log2(mass)` reaches the bar. Coverage is the
#: share of the question that it matches. Mass is how much it matches, in terms that one note holds.
_BAR = 0.47
_MASS_WEIGHT = 0.25
#: Each further sentence is another chance to match by accident.
_BAR_PER_DOUBLING = 0.04
_SHORT_PROMPT_CHARS = 200
_MAX_SENTENCES = 3000
_ASKS = re.compile(r"(?i)[?？]|^(how|what|why|where|which)\b|怎么|如何|为什么|什么|哪|吗")


@dataclass(frozen=True)
class Question:
    text: str
    terms: frozenset[str]
    asks: bool


@dataclass(frozen=True)
class Judgement:
    #: How far over the bar; negative when held back.
    margin: float
    question: Question | None
    why: str


def questions(prompt: str) -> list[Question]:
    """The parts of a prompt that are judged apart: a question inside a log covers little of it."""
    parts = {}
    for sentence in terms.sentences(prompt):  # lines of a log differ mostly in their numbers
        parts[re.sub(r"\d+", "0", sentence) if len(prompt) > 4000 else sentence] = sentence[:2000]
    texts = list(parts.values())
    if len(texts) > _MAX_SENTENCES:
        half = _MAX_SENTENCES // 2
        asked = [text for text in texts[half:-half] if _ASKS.search(text)]
        texts = [*texts[:half], *asked[:half], *texts[-half:]]
    if len(texts) > 1 and len(prompt) <= _SHORT_PROMPT_CHARS:
        texts.append(prompt)
    found = [Question(t, frozenset(terms.analyse(t)), bool(_ASKS.search(t))) for t in texts]
    return [question for question in found if not all(map(is_everyday, question.terms))]


class Gate:
    def __init__(self, query: Query, asked: list[Question]) -> None:
        self._query = query
        self._weights = {q: math.fsum(query.weight[term] for term in q.terms) for q in asked}
        doublings = {
            asks: math.log2(max(1, sum(q.asks >= asks for q in asked))) for asks in (True, False)
        }
        self._bars = {q: _BAR + _BAR_PER_DOUBLING * min(doublings[q.asks], 6) for q in asked}
        best = {
            q: self._margin(q, dict.fromkeys(query.frequency.keys() & q.terms, 1.2)) for q in asked
        }
        #: Those that some memory could pass, most promising first.
        self.open = sorted(
            (q for q in asked if best[q][0] >= 0), key=lambda q: (-q.asks, -best[q][0])
        )

    def judge(self, candidate: Candidate) -> Judgement:
        best, best_question = (-math.inf, 0.0, 0.0), None
        for question in self.open[:200] or list(self._weights)[:20]:
            if shared := question.terms.intersection(candidate.held):
                found = self._margin(question, {term: candidate.held[term] for term in shared})
                if found > best:
                    best, best_question = found, question
        margin, coverage, mass = best
        if margin == -math.inf:
            return Judgement(margin, None, "it shares only everyday words with the prompt")
        why = f"it covers {coverage:.0%} of the question, worth {mass:.1f} rare words"
        return Judgement(margin, best_question, f"{why}: {margin:+.2f} from the bar")

    def _margin(self, question: Question, held: dict[str, float]) -> tuple[float, float, float]:
        if all(is_everyday(term) or (len(term) == 1 and terms.is_cjk(term)) for term in held):
            return -math.inf, 0.0, 0.0
        matched = math.fsum(self._query.weight[term] * held[term] for term in held)
        coverage, mass = min(1.0, matched / self._weights[question]), matched / self._query.unit
        return coverage + _MASS_WEIGHT * math.log2(mass) - self._bars[question], coverage, mass
