"""Which memories, lessons and team notes the list's search and filters choose."""

import math
from dataclasses import dataclass, replace

from khipu.board.request import PageRequest
from khipu.memory import STATUSES, TEAM, Memory
from khipu.operations import reading
from khipu.search.catalog import Filter
from khipu.search.index import View

FILTERS = ("q", "scope", "kind", "tag", "trust", "status")
PAGE_SIZE = 25
LESSON = "lesson"
_SEARCHED = 100


@dataclass(frozen=True)
class Found:
    shown: list[Memory]
    start: int
    #: How many there are in all.
    memories: int
    lessons: int
    is_cut: bool = False

    @property
    def number(self) -> int:
        return self.start // PAGE_SIZE + 1

    @property
    def pages(self) -> int:
        return math.ceil((self.memories + self.lessons) / PAGE_SIZE)


def find(request: PageRequest) -> Found:
    only = Filter(tag=request["tag"].strip(), kind=request["kind"], trust=request["trust"])
    start = (max(1, request.number("page", 1)) - 1) * PAGE_SIZE
    if request["q"].strip():
        return _searched(request, only, start)
    return _listed(request, only, start)


def _listed(request: PageRequest, only: Filter, start: int) -> Found:
    """The memories, then the lessons."""
    catalog, view = request.workspace.catalog, _view(request)
    only = replace(only, without_lessons=True)
    count = 0 if only.kind == LESSON else catalog.count(view, only)
    lessons = catalog.lessons(view) if _wants_lessons(request) else []
    lessons = [lesson for lesson in lessons if _passes(lesson, only)]
    start = min(start, max(0, count + len(lessons) - 1) // PAGE_SIZE * PAGE_SIZE)
    shown = reading.listing(request.chosen, view, only, limit=PAGE_SIZE, offset=start)
    shown += lessons[max(0, start - count) :][: PAGE_SIZE - len(shown)]
    return Found(shown, start, count, len(lessons))


def _searched(request: PageRequest, only: Filter, start: int) -> Found:
    view, with_lessons = _view(request), _wants_lessons(request)
    wider = replace(view, statuses=(*view.statuses, "pending")) if with_lessons else view
    narrowing = replace(only, kind=None) if only.kind == LESSON else only
    is_filtered = any(vars(only).values())
    hits = reading.search(
        request.chosen, request["q"], _SEARCHED, wider, narrowing if is_filtered else None
    )
    kept = [
        memory
        for memory in (hit.memory for hit in hits)
        if _passes(memory, only)
        and (with_lessons if memory.is_lesson else memory.status in view.statuses)
    ]
    lessons = sum(memory.is_lesson for memory in kept)
    shown = kept[start : start + PAGE_SIZE]
    return Found(shown, start, len(kept) - lessons, lessons, is_cut=len(hits) == _SEARCHED)


def _wants_lessons(request: PageRequest) -> bool:
    return request["status"] in ("", "any") and request["kind"] in ("", LESSON)


def _passes(memory: Memory, only: Filter) -> bool:
    if only.kind == LESSON and not memory.is_lesson:
        return False
    return Filter(tag=only.tag, trust=only.trust).holds(memory)


def _view(request: PageRequest) -> View:
    """The scope is `all`, `team`, `global`, a project's folder, or none for what is seen here."""
    scope = request["scope"]
    statuses = STATUSES if request["status"] == "any" else (request["status"] or "active",)
    view = request.chosen.view(*statuses)
    if scope == "all":
        view = View(statuses=statuses, team=view.team)
    elif scope == TEAM:
        view = request.chosen.team_view(*statuses)
    elif scope:
        view = View((scope,), None, statuses, with_global=scope == "global")
    return replace(view, with_expired=True)
