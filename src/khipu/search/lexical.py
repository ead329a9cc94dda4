"""BM25. SQLite finds candidates by the rarest terms; they are then scored by all terms, exactly."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from khipu.files import usage
from khipu.search import terms
from khipu.search.everyday import is_everyday
from khipu.search.forms import Forms
from khipu.search.index import Index, View

K1, B = 0.9, 0.4

#: Memories that IDF imagines besides the real ones: in a tiny store every term looks common.
_PRIOR_NOTES = 100
#: The share of those that hold any one everyday word.
_PRIOR_EVERYDAY = 0.3
_MAX_LOOKUP_TERMS = 40
#: SQLite scores every note that holds a term. A lookup has it score this many for each row that it
#: wants, and that many in all, unless the store is large.
_POSTINGS_A_ROW, _POSTINGS = 20, 2000
#: A note of this many terms is also scored by its best passage, of this many.
_LONG_NOTE, _PASSAGE = 300, 40


@dataclass(eq=False, repr=False)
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

    def __init__(self, index: Index, wanted: Iterable[str], forms: Forms | None = None) -> None:
        self._index = index
        self._notes, length, _ = index.totals()
        self._usual_length = max(1.0, length / max(1, self._notes))
        distinct = list(dict.fromkeys(wanted))
        self._forms = {term: others for term, others in (forms or {}).items() if others}
        self.frequency = index.frequencies(distinct)
        for term, others in self._forms.items():  # a word that notes hold keeps its own weight
            self.frequency.setdefault(term, max(index.frequencies(others).values(), default=1))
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
        budget = budget or max(min(_POSTINGS_A_ROW * limit, _POSTINGS), self._notes // 5)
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
            if others := [other for term in batch for other in self._forms.get(term, ())]:
                rows += self._index.matching(others, view, limit // 2)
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
        words = candidate.spelled.split()
        candidate.held = self._held(words)
        if len(words) > _LONG_NOTE and candidate.held:
            for term, held in self._held(self._best_passage(words)).items():
                candidate.held[term] = max(held, candidate.held[term])
        candidate.score = math.fsum(self.weight[t] * held for t, held in candidate.held.items())

    def _held(self, words: list[str]) -> dict[str, float]:
        damping = K1 * (1 - B + B * len(words) / self._usual_length)

        def strength(term: str) -> float:
            count = words.count(term)
            return count * (K1 + 1) / (count + damping)

        held = {term: strength(term) for term in self.frequency.keys() & words}
        for term, others in self._forms.items():
            if term not in held and (present := others.keys() & words):
                held[term] = max(others[other] * strength(other) for other in present)
        return held

    def _best_passage(self, words: list[str]) -> list[str]:
        """Else its length would bury a long note, however well one line of it matches."""

        def weight(start: int) -> float:
            held = self.frequency.keys() & words[start : start + _PASSAGE]
            return math.fsum(self.weight[term] for term in held)

        best = max(range(0, len(words) - _PASSAGE // 2, _PASSAGE // 2), key=weight)
        return words[best : best + _PASSAGE]

    def _idf(self, frequency: int, everyday: bool) -> float:
        holding = frequency + _PRIOR_NOTES * _PRIOR_EVERYDAY * everyday
        return math.log(1 + (self._notes + _PRIOR_NOTES - holding + 0.5) / (holding + 0.5))

    def _share(self, term: str) -> float:
        """Terms that overlap others count for less, and for little where no note holds them."""
        known = term in self.frequency
        if terms.is_paired(term):
            return 0.5 if known else 0.15 if len(term) > 1 else 0.4
        return (0.5 if known else 0.0) if terms.is_compound(term) else 1.0
