"""BM25 twice: for a session's best passages, and for the session as a whole."""

import math
import operator
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from khipu.past.index import PastIndex, PastSession
from khipu.past.passages import Voice
from khipu.search import questions, terms
from khipu.search.everyday import is_filler

#: What the person said names a session's subject better than what was run.
_IN_PASSAGE: dict[Voice, float] = {"person": 1.2, "agent": 1.0, "task": 0.8, "work": 0.6}
_IN_SESSION: dict[Voice, float] = {"person": 2.0, "agent": 1.0, "task": 0.7, "work": 0.6}
#: A term saturates slowly in a session: one that is about it keeps saying it.
_SESSION_K1, _SESSION_B, _PASSAGE_B = 3.0, 0.75, 0.27
_WHOLE = 1.2
#: For its best passage, its second and its third.
_PASSAGES = (1.0, 0.3, 0.3)
_FILLER, _PAIR = 0.35, 0.5
_MAX_TERMS = 60
#: These ask for a session, and say nothing of its subject.
_ASKING = re.compile(
    r"(?i)\b(?:which|what) (?:session|conversation|chat)\b|哪一?[次个個](?:会话|會話|对话|對話)?"
)


@dataclass
class Match:
    session: PastSession
    score: float
    #: The row of its best passage, or for a match by meaning alone the text that was near.
    passage: int = 0
    gist: str = ""
    runner_up: int = 0


def subject_of(query: str) -> str:
    return _ASKING.sub(" ", query).strip() or query


def rank(index: PastIndex, query: str, sessions: Sequence[PastSession]) -> list[Match]:
    """The sessions with a word of the query that is more than a filler, best first."""
    by_row = {session.row: session for session in sessions}
    length = max(1, sum(session.length for session in sessions))
    count = sum(session.passages for session in sessions)
    whole = defaultdict[int, float](float)
    parts = defaultdict[int, dict[int, float]](lambda: defaultdict(float))
    wanted = _wanted(query)
    all_fillers = all(map(is_filler, wanted))
    found = set[int]()
    for term in wanted:
        holders = index.holders(term, list(by_row))
        often = defaultdict[int, float](float)
        for _, session, voice, _ in holders:
            often[session] += _IN_SESSION[voice]
        rarity = (_idf(len(often), len(sessions)) + _idf(len(holders), count)) / 2
        weight = rarity * _share(term)
        for row, session, voice, size in holders:
            damping = 1 - _PASSAGE_B + _PASSAGE_B * size * count / length
            parts[session][row] += weight * _IN_PASSAGE[voice] / damping
        for session, times in often.items():
            relative = by_row[session].length * len(sessions) / length
            damping = _SESSION_K1 * (1 - _SESSION_B + _SESSION_B * relative)
            whole[session] += weight * times * (_SESSION_K1 + 1) / (times + damping)
        if all_fillers or not is_filler(term):
            found.update(often)
    matches = [_match(s, whole[s.row], parts[s.row]) for s in sessions if s.row in found]
    return sorted(matches, key=lambda match: -match.score)


def _match(session: PastSession, whole: float, parts: dict[int, float]) -> Match:
    score = sum(map(operator.mul, _PASSAGES, sorted(parts.values(), reverse=True)))
    best, second, *_ = *sorted(parts, key=lambda row: (-parts[row], row)), 0
    return Match(session, score + _WHOLE * whole, best, runner_up=second)


def _wanted(query: str) -> list[str]:
    found = questions.read(query).terms or set(terms.analyse(query))
    return sorted(found, key=lambda term: (is_filler(term), -len(term), term))[:_MAX_TERMS]


def _share(term: str) -> float:
    return (_FILLER if is_filler(term) else 1.0) * (_PAIR if terms.is_paired(term) else 1.0)


def _idf(holding: int, among: int) -> float:
    return math.log(1 + (max(0, among - holding) + 0.5) / (holding + 0.5))
