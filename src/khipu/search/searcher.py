"""Explicit search, which always answers, and recall, which answers only when it is sure."""

from collections.abc import Callable
from dataclasses import dataclass

from khipu.memory import Hit, Memory
from khipu.search import gate, ranking, terms
from khipu.search.catalog import Catalog
from khipu.search.index import Index, View
from khipu.search.lexical import Candidate, Query

_CANDIDATES = 100
_MAX_QUERY_CHARS = 100_000
#: Beside a memory that passed the gate, another is recalled if it scores this share of it.
_COMPANION = 0.6
#: More rows than asked for are loaded, so that a newer twin can move up from just below the cut.
_SPARE = 2


@dataclass(frozen=True)
class Recall:
    hits: list[Hit]
    #: The nearest of those that the gate held back.
    held_back: list[Hit]


class Searcher:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def search(self, text: str, view: View, limit: int) -> list[Hit]:
        text = text[:_MAX_QUERY_CHARS].strip()
        wanted = terms.analyse(text)
        if not wanted:
            found = self._catalog.containing(text, view, limit) if text else []
            return [Hit(memory, 1.0, "holds the query's characters") for memory in found]

        def rank(index: Index) -> list[Candidate]:
            query = Query(index, wanted)
            candidates = query.candidates(query.rows(view, max(_CANDIDATES, limit)))
            ranking.scale(candidates)
            ranking.add_context(index, view, query, candidates)
            ranking.add_title_and_date(text, query, candidates)
            ranking.break_ties(index, candidates)
            return ranking.best_first(candidates)[: limit + _SPARE]

        return self._hits(rank)[:limit]

    def similar(self, text: str, view: View, limit: int) -> list[Memory]:
        """The memories that share most words with a text."""

        def find(index: Index) -> list[int]:
            query = Query(index, terms.analyse(text[:4000]))
            candidates = query.candidates(query.rows(view, 3 * limit, budget=300))
            return [candidate.row for candidate in ranking.best_first(candidates)[:limit]]

        return list(self._catalog.checked(find).values())

    def recall(self, prompt: str, view: View, limit: int, *, explain: bool = False) -> Recall:
        asked = gate.questions(prompt)
        passed = 0

        def rank(index: Index) -> list[Candidate]:
            nonlocal passed
            through, held = _gated(index, view, prompt, asked, explain=explain)
            passed = len(through[: limit + _SPARE])
            return [*through[: limit + _SPARE], *(held[:limit] if explain else [])]

        hits = self._hits(rank) if asked else []
        return Recall(hits[: min(passed, limit)], hits[passed:])

    def _hits(self, rank: Callable[[Index], list[Candidate]]) -> list[Hit]:
        ranked: list[Candidate] = []

        def find(index: Index) -> list[int]:
            ranked[:] = rank(index)
            return [candidate.row for candidate in ranked]

        memories = self._catalog.checked(find)
        found = [candidate for candidate in ranked if candidate.row in memories]
        hits = [Hit(memories[c.row], round(c.score, 4), "; ".join(c.reasons)) for c in found]
        return ranking.newer_twin_first(hits, [set(candidate.held) for candidate in found])


def _gated(
    index: Index, view: View, prompt: str, asked: list[gate.Question], *, explain: bool
) -> tuple[list[Candidate], list[Candidate]]:
    """The candidates that pass and those that do not, each best first."""
    query = Query(index, (term for question in asked for term in sorted(question.terms)))
    judge = gate.Gate(query, asked)
    hopeful = asked if explain and not judge.open else judge.open
    if not hopeful:
        return [], []
    rows = query.rows(view, _CANDIDATES // 2, {term for q in hopeful for term in q.terms})
    for question in [question for question in hopeful if question.asks][:2] * (len(hopeful) > 1):
        rows += query.rows(view, 10, question.terms)
    candidates = query.candidates(rows)
    judgements = {candidate.row: judge.judge(candidate) for candidate in candidates}
    for candidate in candidates:  # by its own question, not by all the words of a long prompt
        own = judgements[candidate.row].question
        shared = own.terms.intersection(candidate.held) if own else ()
        candidate.score = sum(query.weight[term] * candidate.held[term] for term in sorted(shared))
    ranking.scale(candidates)
    ranking.add_title_and_date(prompt, query, candidates)
    ranking.break_ties(index, candidates)
    ranked = ranking.best_first(candidates)
    leaders = {
        judgements[c.row].question: c for c in reversed(ranked) if judgements[c.row].margin >= 0
    }
    through, held = list[Candidate](), list[Candidate]()
    for candidate in ranked:
        judgement = judgements[candidate.row]
        leader = leaders.get(judgement.question)
        passes = leader is not None and candidate.score >= _COMPANION * leader.score
        if passes and judgement.margin < 0:
            candidate.reasons.append("let through: nearly as good as one that passed")
        elif judgement.margin >= 0 and not passes:
            candidate.reasons.append("held back: far behind a better match")
        else:
            candidate.reasons.append(f"{'let through' if passes else 'held back'}: {judgement.why}")
        (through if passes else held).append(candidate)
    return through, held
