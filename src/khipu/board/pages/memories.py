"""The list of memories: search, add, and act on several."""

from dataclasses import dataclass, replace

from starlette.responses import Response

from khipu.board import refusals
from khipu.board.rendering import page
from khipu.board.request import PageRequest
from khipu.errors import InvalidInput
from khipu.memory import STATUSES, TEAM, Memory
from khipu.operations import batches, planning, reading, saving, team_notes
from khipu.operations.drafts import PERSON, Draft, Saved
from khipu.operations.scoped_store import ScopedStore
from khipu.search.catalog import Filter
from khipu.search.index import View

FILTERS = ("q", "scope", "kind", "tag", "trust", "status")
PAGE_SIZE = 25
LESSON = "lesson"
_SEARCHED = 100
_PICKED = "pick:"
_SAVED = {
    "created": "Saved.",
    "updated": "Updated.",
    "unchanged": "Nothing changed: it says that already.",
}


def listing(request: PageRequest) -> Response:
    only = Filter(tag=request["tag"].strip(), kind=request["kind"], trust=request["trust"])
    start = (max(1, request.number("page", 1)) - 1) * PAGE_SIZE
    found = (
        _searched(request, only, start) if request["q"].strip() else _listed(request, only, start)
    )
    return page(
        request,
        "memories",
        found=found,
        number=found.start // PAGE_SIZE + 1,
        pages=-(-(found.memories + found.lessons) // PAGE_SIZE),
        has_checkout=request.chosen.is_of_checkout,
        filters={key: request[key] for key in FILTERS},
    )


@dataclass(frozen=True)
class Found:
    shown: list[Memory]
    start: int
    #: How many there are in all.
    memories: int
    lessons: int
    is_cut: bool = False


def _listed(request: PageRequest, only: Filter, start: int) -> Found:
    """The memories, then the lessons."""
    catalog, view, only = (
        request.workspace.catalog,
        _view(request),
        replace(only, without_lessons=True),
    )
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


def add(request: PageRequest) -> Response:
    draft = Draft(
        request["body"], request["title"], request["kind"] or None, request["tags"] or None
    )
    if request["session"]:
        scoped = request.conversation.last_scoped()
    elif request["scope"] == TEAM:
        scoped, draft = request.chosen, replace(draft, scope=TEAM)
    else:
        scoped = request.place(request["scope"]) if request["scope"] else request.scoped
    with request.workspace.writing():
        taken = _with_title(scoped, draft)
        if taken and request["replaces"] != taken.revision:
            question = request.words(
                "A memory has this title already. Choose another, or replace its text."
            )
            return refusals.refuse(request, 409, question, namesake=taken)
        saved = saving.save(scoped, draft, PERSON)
    return request.back("memories", *account_of(request, saved))


def _with_title(scoped: ScopedStore, draft: Draft) -> Memory | None:
    """The memory whose text a write by title would replace."""
    clean, _ = draft.cleaned()
    if not clean.title:
        return None
    if clean.scope == TEAM:
        found = team_notes.counterpart(scoped, Memory("", clean.title, ""))
    else:
        found = planning.plan(scoped, clean, PERSON, scoped.home(None)).target
    return found if found and found.body != clean.body else None


def account_of(request: PageRequest, saved: Saved) -> list[str]:
    t = request.words
    remarks = [t.reason(remark) for remark in saved.remarks if saved.action != "unchanged"]
    said = [t(_SAVED[saved.action]), *(t("Note: {}.", remark) for remark in remarks)]
    if saved.memory.is_teams and saved.action != "unchanged":
        said.append(t("Commit `{}`, and the team has it.", f".khipu/{saved.memory.path.name}"))
    return said


def act_on_picked(request: PageRequest) -> Response:
    scoped, t = request.chosen, request.words
    names = [name for name in request.values if name.startswith(_PICKED)]
    picked = {name.removeprefix(_PICKED): request[name] for name in names}
    match request["action"]:
        case "archive":
            change, said = batches.archive(scoped, picked), t("Archived {}.", len(picked))
        case "restore":
            change, said = batches.restore(scoped, picked), t("Restored {}.", len(picked))
        case "tag":
            change = batches.tag(scoped, picked, request["tags"])
            said = t("Tagged {}.", len(picked))
        case "move":
            change = batches.move(request.place(request["to"]), picked)
            said = t("Moved {} to {}.", len(picked), request.title_of(request["to"]))
        case _:
            raise InvalidInput("That is no action of this page. Reload it.")
    return request.back("memories", said, change=change)


ROUTES = {"GET /memories": listing, "POST /add": add, "POST /batch": act_on_picked}
