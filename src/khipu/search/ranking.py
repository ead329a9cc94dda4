"""From how well memories match to the order in which they are shown."""

from collections import Counter, defaultdict
from itertools import combinations

from khipu.memory import Hit, Memory, fold
from khipu.search import dates
from khipu.search.catalog import recency
from khipu.search.index import PARTITION_BITS, Index, View
from khipu.search.lexical import Candidate, Query

#: What is added to a score of at most 1.
_TITLE, _DATE = 0.4, 0.8
_AFTER_MATCH, _BEFORE_MATCH, _SAME_SESSION = 0.5, 0.25, 0.8
_CONTEXT_SEEDS = 30
_COVERAGE = 3.5


def fuse(candidate: Candidate, coverage: float, spread: float) -> None:
    """How far it stands out by meaning, plus how much of the query's wording it has.

    Both mean the same in every query, so a weak match in the query's own language cannot beat a
    true match in another, as it does when ranks are fused.
    """
    cosine, usual = candidate.near or (0.0, 0.0)
    candidate.score = max(0.0, (cosine - usual) / spread + _COVERAGE * coverage)
    candidate.reasons.append(f"meaning {cosine:.2f} against a usual {usual:.2f}")


def scale(candidates: list[Candidate]) -> None:
    best = max((candidate.score for candidate in candidates), default=0) or 1
    for candidate in candidates:
        candidate.score /= best
        if candidate.held:
            matched = ", ".join(sorted(candidate.held, key=lambda term: (-len(term), term))[:8])
            candidate.reasons.insert(0, f"match {candidate.score:.2f} ({matched})")


def add_context(index: Index, view: View, query: Query | None, candidates: list[Candidate]) -> None:
    """In an imported conversation, the answer often follows the line that matches.

    With a `query`, neighbours that did not match become candidates too.
    """
    in_session = [candidate for candidate in best_first(candidates) if candidate.session]
    if not in_session:
        return
    bonus: dict[int, float] = defaultdict(float)
    best: dict[str, float] = {}
    neighbour = f"""(SELECT row FROM notes WHERE session != '' AND session = seed.session AND
        position %s seed.position AND {index.within(view)} ORDER BY position %s LIMIT 1)"""
    sql = f"""SELECT {neighbour % (">", "ASC")}, {neighbour % ("<", "DESC")}
              FROM json_each(?) CROSS JOIN notes seed ON seed.row = value"""
    seeds = in_session[:_CONTEXT_SEEDS]
    around = index.run(sql, [seed.row for seed in seeds])
    for seed, (following, preceding) in zip(seeds, around, strict=False):
        bonus[following or 0] += _AFTER_MATCH * seed.score
        bonus[preceding or 0] += _BEFORE_MATCH * seed.score
    for candidate in in_session:
        best.setdefault(candidate.session, candidate.score)
    absent = bonus.keys() - {candidate.row for candidate in candidates}
    for added in query.candidates(absent) if query else ():
        added.score = 0.0
        candidates.append(added)
    for candidate in candidates:
        # A note from no session is its own, or every note from one would outrank it.
        session = best.get(candidate.session, candidate.score)
        _add(candidate, bonus[candidate.row] + _SAME_SESSION * session, "its session")


def add_title_and_date(text: str, query: Query, candidates: list[Candidate]) -> None:
    period = dates.period(text)
    for candidate in candidates:
        title = candidate.title_terms.split()
        if title and all(term in query.weight for term in title):
            _add(candidate, _TITLE, "the query holds its title")
        if period and period[0] <= candidate.created < period[1]:
            _add(candidate, _DATE, "the query names its date")


def break_ties(index: Index, candidates: list[Candidate]) -> None:
    """Together these move a score by less than a third, so a clearly better match stays ahead."""
    local = {
        partition
        for (partition,) in index.run("SELECT partition FROM partitions WHERE project != ''")
    }
    for candidate in candidates:
        factors = {
            "project scope": 0.02 * (candidate.row >> PARTITION_BITS in local),
            "importance": {"high": 0.04, "low": -0.04}.get(candidate.importance, 0),
            "recent use": 0.04 * candidate.heat / (candidate.heat + 3),
            "doubted": -0.15 * candidate.doubted,
        }
        for reason, factor in factors.items():
            if factor:
                _add(candidate, candidate.score * factor, reason)


def best_first(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(
        candidates, key=lambda c: (round(c.score, 9), c.created, c.position), reverse=True
    )


def rivals_in_order(hits: list[Hit], held: list[set[str]]) -> list[Hit]:
    """Of two that disagree the likelier leads, unless the query asks for what the other says."""
    entries = list(zip(hits, held, strict=True))
    for upper, lower in combinations(_places_of_rivals(hits), 2):
        (above, terms_above), (below, terms_below) = entries[upper], entries[lower]
        as_well = terms_above <= terms_below
        if reason := _precedence(below.memory, above.memory, matches_as_well=as_well):
            why = f"{below.why}; {reason}"
            entries[upper] = Hit(below.memory, above.score, why), terms_below
            entries[lower] = Hit(above.memory, below.score, above.why), terms_above
    return [hit for hit, _ in entries]


def _places_of_rivals(hits: list[Hit]) -> list[int]:
    """Only a shared title or a conflict gives precedence, so the rest need not be compared."""
    titles = Counter(fold(hit.memory.title) for hit in hits)
    given = {fold(hit.memory.title) for hit in hits if not hit.memory.title_from}
    shared = {title for title in given if titles[title] > 1}
    flagged = {name for hit in hits for name in hit.memory.conflicts}
    return [
        place
        for place, memory in enumerate(hit.memory for hit in hits)
        if memory.conflicts or memory.id in flagged or fold(memory.title) in shared
    ]


def _precedence(one: Memory, other: Memory, *, matches_as_well: bool) -> str:
    """Why `one` goes before `other`; empty if it does not."""
    if one.doubted:
        return ""
    if one.overrides(other):
        return f"it overrides the global {other.id}"
    if matches_as_well and one.id in other.conflicts and recency(one) > recency(other):
        return f"newer than {other.id}, which it contradicts"
    return ""


def _add(candidate: Candidate, amount: float, reason: str) -> None:
    candidate.score += amount
    if abs(amount) >= 0.005:
        candidate.reasons.append(f"{reason} {amount:+.2f}")
