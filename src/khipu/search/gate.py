"""The relevance gate: whether a memory is about a prompt, and not merely the nearest there is."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from khipu.frozen import frozen
from khipu.search import forms, key_words, ranking
from khipu.search.everyday import is_everyday, is_filler
from khipu.search.index import Index, View
from khipu.search.lexical import Candidate, Query
from khipu.search.questions import Question
from khipu.search.terms import is_cjk, is_compound

if TYPE_CHECKING:
    from khipu.search.semantic.vectors import Nearness

#: By words, a memory passes when `coverage + _MASS * log2(mass)` reaches the bar. Coverage is the
#: share of the question that it matches; mass is how much it matches, counted in rare words.
_MASS, _BAR = 0.1, 0.568
#: A smaller store offers fewer chances to match by accident, so its bar is lower.
_FULL_STORE, _BAR_PER_HALVING = 256, 0.025
#: In coverage, an everyday word counts as at most this much of a rare one, in a store of any size.
_EVERYDAY = 0.25
#: A request that holds a memory's whole title or its error code is about it, whatever else it says.
_TITLE = 0.25
#: A memory that shares only plain words with the question has a bar that is higher by this much.
_ONLY_PLAIN = 0.12
#: A wordy question also recalls a memory that holds all its key words, if one of them is in no more
#: notes than this, and the prompt has no more sentences than that.
_FEW_NOTES, _FEW_SENTENCES = 3, 4
#: By meaning, it passes when its cosine, less these shares of the usual cosine and of the crowd's
#: lead, plus this share of its margin by words, reaches the bar. That holds for this model only.
_USUAL, _CROWD, _WORDS, _MEANING_BAR = 0.5, 0.6, 0.1, 0.393
#: A margin by words that passes alone counts for this much more.
_PASSING_WORDS = 0.25
#: The plain words of a wordy question lower its cosine too, by about this much.
_KEY_WORDS = 0.04
#: Texts in two scripts can share no words, and their cosines are lower.
_OTHER_SCRIPT = 0.03
#: Each further sentence is another chance to match by accident.
_BAR_PER_DOUBLING = 0.04
#: Beside a memory that passed, another is recalled if it scores this share of it.
_COMPANION = 0.5
_CANDIDATES = 50
_QUESTIONS_JUDGED, _QUESTIONS_INFLECTED = 200, 3


@frozen
class Judgement:
    #: How far over the bar; negative when held back.
    margin: float
    question: Question | None = None
    coverage: float = 0.0
    mass: float = 0.0
    #: Its BM25 as a share of what a note that holds every term once would get.
    share: float = 0.0
    #: It passes by words only because it holds the key words of a wordy question.
    keyed: bool = False

    @property
    def why(self) -> str:
        if not self.question:
            return "it shares only everyday words with the prompt"
        side = "over" if self.margin >= 0 else "under"
        words = f"its words cover {self.coverage:.0%} of the question and weigh {self.mass:.1f}"
        keyed = ", and it holds the question's key words" if self.keyed else ""
        return f"{abs(self.margin):.2f} {side} the bar; {words}{keyed}"


class Gate:
    def __init__(
        self, index: Index, view: View, asked: list[Question], nearness: "dict[Question, Nearness]"
    ) -> None:
        self._index, self._view, self._asked, self._nearness = index, view, asked, nearness
        others: forms.Forms = {}
        for question in [q for q in asked if q.language][-_QUESTIONS_INFLECTED:]:
            others |= forms.of_words(index, question.terms, question.language)
        self._query = query = Query(index, (t for q in asked for t in sorted(q.terms)), others)
        self._bar = _BAR - _BAR_PER_HALVING * min(
            4, max(0, math.log2(_FULL_STORE / max(1, index.totals()[0])))
        )
        self._telling = {
            t: min(w, query.unit * (_EVERYDAY if is_everyday(t) else 1))
            for t, w in query.weight.items()
        }
        self._wholes = {
            q: [math.fsum(w[t] for t in q.terms) for w in (self._telling, query.weight)]
            for q in asked
        }
        rivals = {True: sum(question.asks for question in asked), False: len(asked)}
        self._raises = {q: _BAR_PER_DOUBLING * min(math.log2(rivals[q.asks]), 6) for q in asked}
        self._wordy = [q for q in asked if q.is_wordy] if len(asked) <= _FEW_SENTENCES else []

    def sort(self, prompt: str, *, explain: bool) -> tuple[list[Candidate], list[Candidate]]:
        """The candidates that pass and those that do not, each best first."""
        hopeful = self._hopeful() or (self._asked if explain else [])
        if not hopeful:
            return [], []
        candidates = self._query.candidates(self._rows(hopeful))
        rows = [candidate.row for candidate in candidates]
        near = {question: nearness.of(rows) for question, nearness in self._nearness.items()}
        judged = {c.row: self._judge(c, hopeful[:_QUESTIONS_JUDGED], near) for c in candidates}
        ranking.scale(candidates)
        own = {candidate.row: candidate.score for candidate in candidates}
        leaders: dict[Question | None, float] = {}
        for row, judgement in judged.items():
            if judgement.margin >= 0:
                leaders[judgement.question] = max(own[row], leaders.get(judgement.question, 0))
        if leaders:  # a session may reorder the memories that match, but adds none
            ranking.add_context(self._index, self._view, None, candidates)
        ranking.add_title_and_date(prompt, self._query, candidates)
        ranking.break_ties(self._index, candidates)
        through, held = list[Candidate](), list[Candidate]()
        for candidate in ranking.best_first(candidates):
            judgement = judged[candidate.row]
            passes = own[candidate.row] >= _COMPANION * leaders.get(judgement.question, math.inf)
            if passes == (judgement.margin >= 0):
                why = judgement.why
            else:
                why = "nearly as good as one that passed" if passes else "far behind a better match"
            candidate.reasons.append(f"{'let through' if passes else 'held back'}: {why}")
            (through if passes else held).append(candidate)
        return through, held

    def _hopeful(self) -> list[Question]:
        """Those that some memory could pass, the most promising first."""
        known = self._query.frequency.keys()
        best = {
            q: self._by_words(q, dict.fromkeys(known & q.terms, 1.2), titled=True).margin
            for q in self._asked
        }
        hopeful = [q for q in self._asked if best[q] >= 0 or q in self._nearness]
        return sorted(hopeful, key=lambda q: (q not in self._nearness, not q.asks, -best[q]))

    def _rows(self, hopeful: list[Question]) -> list[int]:
        rows = self._query.rows(self._view, _CANDIDATES, {t for q in hopeful for t in q.terms})
        for question in [q for q in hopeful if q.asks][:2] if len(hopeful) > 1 else ():
            rows += self._query.rows(self._view, 10, question.terms)
        return [
            *rows,
            *(row for n in self._nearness.values() for row in n.nearest(_CANDIDATES // 2)),
        ]

    def _judge(
        self,
        candidate: Candidate,
        hopeful: list[Question],
        near: dict[Question, dict[int, tuple[float, float]]],
    ) -> Judgement:
        """Also scores the candidate: by its own question, not by all the words of a long prompt."""
        best, title = Judgement(-math.inf), _telling_title(candidate)
        for question in hopeful:
            shared = question.terms.intersection(candidate.held)
            closeness = near[question].get(candidate.row) if question in near else None
            if shared or closeness:
                held = {term: candidate.held[term] for term in shared}
                named = (title and title <= shared) or question.codes & shared
                found = self._by_words(question, held, titled=bool(named))
                found = (
                    self._by_meaning(question, candidate, found, closeness) if closeness else found
                )
                best = max(best, found, key=lambda judgement: judgement.margin)
        candidate.score = best.mass
        if best.question and self._nearness:
            nearness = self._nearness.get(best.question)
            candidate.near = near[best.question].get(candidate.row) if nearness else None
            ranking.fuse(candidate, best.share, nearness.spread if nearness else 1)
        return best

    def _by_words(self, question: Question, held: dict[str, float], *, titled: bool) -> Judgement:
        if all(map(is_filler, held)):
            return Judgement(-math.inf)
        telling, whole = self._wholes[question]
        coverage = math.fsum(self._telling[term] for term in held) / telling
        score = math.fsum(self._query.weight[term] * held[term] for term in held)
        mass = score / self._query.unit
        margin = coverage + _MASS * math.log2(mass) + _TITLE * titled - self._bar
        margin -= self._raises[question]
        if 0 <= margin < _ONLY_PLAIN and not key_words.among(held, held):
            margin -= _ONLY_PLAIN
        if margin < 0 and self._holds_key_words(question, held):
            return Judgement(_MASS * coverage, question, coverage, mass, score / whole, keyed=True)
        return Judgement(margin, question, coverage, mass, score / whole)

    def _holds_key_words(self, question: Question, held: dict[str, float]) -> bool:
        if question not in self._wordy:
            return False
        frequency = self._query.frequency
        rare = [t for t in held if frequency[t] <= _FEW_NOTES and _could_name_a_subject(t)]
        if not rare or not key_words.among(rare, frequency):
            return False
        return key_words.among(question.terms, frequency) <= held.keys()

    def _by_meaning(
        self, question: Question, candidate: Candidate, words: Judgement, near: tuple[float, float]
    ) -> Judgement:
        cosine, usual = near
        lead = cosine - _USUAL * usual - _CROWD * self._nearness[question].crowd
        lead += _OTHER_SCRIPT * (candidate.is_cjk != question.is_cjk)
        lead += _WORDS * max(words.margin, -0.3) + _PASSING_WORDS * max(words.margin, 0)
        margin = lead + _KEY_WORDS * words.keyed - _MEANING_BAR
        return replace(words, margin=margin - self._raises[question] / 4, question=question)


def _telling_title(candidate: Candidate) -> set[str]:
    """Empty for a title of one word, which a prompt holds too easily."""
    title = {t for t in candidate.title_terms.split() if not is_filler(t) and not is_compound(t)}
    return title if len(title) > 1 + any(map(is_cjk, title)) else set()


def _could_name_a_subject(term: str) -> bool:
    return len(term) > 1 and not term.isdigit() and not is_filler(term)
