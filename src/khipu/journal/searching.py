"""Ranked search over an archive's four files. There is no index: it would be one more file."""

import heapq
import math
from dataclasses import dataclass

from khipu.journal import logs, names
from khipu.journal.archive import Archive
from khipu.memory import fold, one_line
from khipu.search import terms
from khipu.search.everyday import is_filler
from khipu.search.lexical import K1, B

_MAX_NEEDLES = 24


@dataclass(frozen=True)
class Found:
    #: `diary`, `state`, `growth` or `event`.
    kind: str
    #: The entry's number, the section's title, the record's date or the event's id.
    ref: str
    title: str
    text: str
    score: float = 0.0
    #: The share of the query that it holds.
    coverage: float = 0.0

    def excerpt(self, chars: int = 200) -> str:
        return one_line(self.text[: 10 * chars], chars)


def search(archive: Archive, query: str, limit: int, *, with_events: bool = True) -> list[Found]:
    items = [
        *(
            ("diary", f"#{e.seq}", e.title.lstrip("# "), "\n".join(e.fields.values()) or e.body)
            for e in archive.diary.entries
        ),
        *(
            ("state", section.title, section.title, section.body)
            for section in archive.state.sections
        ),
        *(
            ("growth", line[:10], "", line)
            for line in logs.growth_records(archive.document(names.GROWTH))
        ),
    ]
    texts = [f"{title} {text}".casefold() for _, _, title, text in items]
    events = [event for event in archive.events if event.values] if with_events else []
    texts += [event.text.casefold() for event in events]
    usual = sum(map(len, texts)) / (len(texts) or 1)
    scores: dict[int, list[float]] = {}
    whole = 0.0
    for needle in _needles(query):
        holding = [at for at, text in enumerate(texts) if needle in text]
        weight = math.log(1 + (len(texts) - len(holding) + 0.5) / (len(holding) + 0.5))
        whole += weight if holding or not terms.is_cjk(needle) else weight / 4
        for at in holding:
            count, totals = texts[at].count(needle), scores.setdefault(at, [0.0, 0.0])
            totals[0] += (
                weight * count * (K1 + 1) / (count + K1 * (1 - B + B * len(texts[at]) / usual))
            )
            totals[1] += weight
    found = []
    for at in heapq.nlargest(limit, scores, key=lambda at: (scores[at][0], at)):
        event = events[at - len(items)] if at >= len(items) else None
        item = (
            ("event", event.get("id"), event.get("topic"), event.get("content"))
            if event
            else items[at]
        )
        found.append(Found(*item, round(scores[at][0], 3), scores[at][1] / whole))
    return found


def _needles(query: str) -> list[str]:
    """The start that a word shares with its other forms, and pairs of Chinese characters."""
    needles = []
    for word in fold(query[:2000]).split():
        for term in terms.analyse(word):
            if not is_filler(term):
                needles.append(
                    term if term in word else word.strip(".,?!")[: max(4, len(term) - 1)]
                )
    return list(dict.fromkeys(needles or fold(query[:2000]).split()))[:_MAX_NEEDLES]
