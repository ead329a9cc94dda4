"""BM25. SQLite finds candidates by the rarest terms; they are then scored by all terms, exactly."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from khipu.files import usage
from khipu.search import terms
from khipu.search.everyday import is_everyday
from khipu.search.index import Index, View

K1, B = 0.9, 0.4

#: Memories that IDF imagines besides the real ones: in a tiny store every term looks common.
_PRIOR_NOTES = 100
#: The share of those that hold any one everyday word.
_PRIOR_EVERYDAY = 0.3
_MAX_LOOKUP_TERMS = 40


@dataclass
class Candidate:
    row: int
    #: The note's terms, each between spaces.
    spelled: str
    length: int
    title_terms: str
    session: str
    position: int
    created: str
    importance: str
    is_cjk: bool
    heat: float
    doubted: bool
    #: For each query term that it holds, how strongly: about 1 for once in a note of usual length.
    held: dict[str, float] = field(default_factory=dict)
    score: float = 0.0
    #: With a model: its cosine to the query, and the usual cosine of notes in its script.
    near: tuple[float, float] | None = None
    reasons: list[str] = field(default_factory=list)


class Query:
    """Distinct terms, with what the store knows about each."""

    def __init__(self, index: Index, wanted: Iterable[str]) -> None:
        self._index = index
        self._notes, length, _ = index.totals()
        self._usual_length = max(1.0, length / max(1, self._notes))
        distinct = list(dict.fromkeys(wanted))
        self.frequency = index.frequencies(distinct)
        self.weight = {
            term: self._idf(self.frequency.get(term, 0), is_everyday(term)) * self._share(term)
            for term in distinct
        }
        #: The weight of a term that one note holds.
        self.unit = self._idf(1, everyday=False)

    def rows(
        self, view: View, limit: int, among: Iterable[str] | None = None, budget: int = 0
    ) -> list[int]:
        """Common terms cost most and decide least, so they are asked only if rarer ones fail."""
        known = [term for term in among or self.frequency if term in self.frequency]
        known.sort(key=lambda term: (self.frequency[term], term))
        budget = budget or max(2000, self._notes // 5)
        rows: list[int] = []
        for _ in range(4):
            batch, postings = list[str](), 0
            for term in known[:_MAX_LOOKUP_TERMS]:
                postings += self.frequency[term]
                if batch and postings > budget:
                    break
                batch.append(term)
            known = known[len(batch) :]
            rows += self._index.matching(batch, view, limit) if batch else []
            if not known or len(rows) >= limit / 2:
                break
        return list(dict.fromkeys(rows))

    def candidates(self, rows: Iterable[int]) -> list[Candidate]:
        sql = """SELECT row, terms, length, title_terms, session, position, created, importance,
                        is_cjk, warmth, doubt != '' AND doubt_body = body_digest
                 FROM json_each(?) CROSS JOIN notes ON row = value
                 LEFT JOIN usage ON usage.id = notes.id"""
        found = []
        for *values, warmth, doubted in self._index.run(sql, list(dict.fromkeys(rows))):
            heat = usage.heat(warmth) if warmth else 0.0
            candidate = Candidate(*values, heat=heat, doubted=bool(doubted))  # type: ignore[misc]
            self._score(candidate)
            found.append(candidate)
        return found

    def coverage(self, candidate: Candidate) -> float:
        """Its score as a share of what a note that holds every term once would get."""
        return candidate.score / (sum(self.weight.values()) or 1)

    def _score(self, candidate: Candidate) -> None:
        damping = K1 * (1 - B + B * candidate.length / self._usual_length)
        words = candidate.spelled.split()
        for term in self.frequency.keys() & words:
            count = words.count(term)
            candidate.held[term] = count * (K1 + 1) / (count + damping)
        candidate.score = math.fsum(self.weight[t] * held for t, held in candidate.held.items())

    def _idf(self, frequency: int, everyday: bool) -> float:
        holding = frequency + _PRIOR_NOTES * _PRIOR_EVERYDAY * everyday
        return math.log(1 + (self._notes + _PRIOR_NOTES - holding + 0.5) / (holding + 0.5))

    def _share(self, term: str) -> float:
        """Terms that overlap others count for less, and for little where no note holds them."""
        known = term in self.frequency
        if terms.is_cjk(term):
            return 0.5 if known else 0.15 if len(term) > 1 else 0.4
        return (0.5 if known else 0.0) if terms.is_compound(term) else 1.0
