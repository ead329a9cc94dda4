"""Explicit search, which always answers, and recall, which answers only when it is sure."""

from collections.abc import Callable

from khipu.frozen import frozen
from khipu.memory import Hit, Memory
from khipu.search import forms, questions, ranking, terms
from khipu.search.catalog import Catalog
from khipu.search.gate import Gate
from khipu.search.index import Index, View
from khipu.search.lexical import Candidate, Query
from khipu.search.semantic.embeddings import Embeddings

_CANDIDATES = 100
_MAX_QUERY_CHARS = 100_000
#: Explicit search shows a note that shares no word only if it stands this far above the usual.
_LEAST_LEAD = 0.05
#: More rows than asked for are loaded, so that a newer rival can move up from just below the cut.
_SPARE = 2


@frozen
class Recall:
    hits: list[Hit]
    #: The nearest of those that the gate held back.
    held_back: list[Hit]


class Searcher:
    def __init__(self, catalog: Catalog, embeddings: Embeddings) -> None:
        self._catalog, self._embeddings = catalog, embeddings

    def search(self, text: str, view: View, limit: int) -> list[Hit]:
        text = text[:_MAX_QUERY_CHARS].strip()
        wanted = terms.analyse(text)
        if not wanted:
            found = self._catalog.containing(text, view, limit) if text else []
            return [Hit(memory, 1.0, "holds the query's characters") for memory in found]
        question = questions.read(text)
        wanted = [term for term in wanted if term in question.terms] or wanted
        measure = self._embeddings.measure([text])

        def rank(index: Index) -> list[Candidate]:
            others = forms.of_words(index, wanted, question.language)
            query = Query(
                index, wanted, forms.with_last_word_completed(index, text, others, wanted)
            )
            rows = query.rows(view, max(_CANDIDATES, limit))
            if nearness := next(iter(measure(index, view)), None) if measure else None:
                candidates = query.candidates([*rows, *nearness.nearest(max(_CANDIDATES, limit))])
                near = nearness.of([candidate.row for candidate in candidates])
                for candidate in candidates:
                    candidate.near = near.get(candidate.row)
                    ranking.fuse(candidate, query.coverage(candidate), nearness.spread)
                candidates = [
                    c
                    for c in candidates
                    if c.held or (c.near and c.near[0] - c.near[1] >= _LEAST_LEAD)
                ]
            else:
                candidates = query.candidates(rows)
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

    def recall(
        self, prompt: str, view: View, limit: int, *, explain: bool = False, by_words: bool = False
    ) -> Recall:
        """`by_words` leaves the model out, for text such as an error that must match as it is."""
        asked = questions.in_prompt(prompt)
        embedded = [] if by_words else questions.worth_embedding(asked)
        measure = self._embeddings.measure([question.text for question in embedded])
        passed = 0

        def rank(index: Index) -> list[Candidate]:
            nonlocal passed
            nearness = dict(zip(embedded, measure(index, view), strict=False)) if measure else {}
            through, held = Gate(index, view, asked, nearness).sort(prompt, explain=explain)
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
        return ranking.rivals_in_order(hits, [set(candidate.held) for candidate in found])
