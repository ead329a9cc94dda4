"""The list of memories, and one memory's page."""

from starlette.responses import Response

from khipu.board.asking import Ask, go
from khipu.board.rendering import page
from khipu.errors import EditConflict, InvalidInput, NotFound
from khipu.memory import STATUSES, Memory
from khipu.operations import lifecycle, reading, saving
from khipu.operations.drafts import PERSON, Draft
from khipu.operations.place import Place
from khipu.search.catalog import Filter
from khipu.search.index import View

PAGE_SIZE = 25
_SEARCHED = 200
_VERSIONS_SHOWN = 20


def listing(ask: Ask) -> Response:
    place, scope, catalog = ask.place, ask["scope"], ask.workspace.catalog
    statuses = STATUSES if ask["status"] == "any" else (ask["status"] or "active",)
    view = View((scope,) if scope else None, None, statuses, with_global=scope in ("", "global"))
    only = Filter(tag=ask["tag"].strip(), kind=ask["kind"], trust=ask["trust"])
    start = (max(1, ask.number("page", 1)) - 1) * PAGE_SIZE
    if ask["q"].strip():
        hits = reading.search(
            place, ask["q"], _SEARCHED, view, only if any(vars(only).values()) else None
        )
        found = [hit.memory for hit in hits]
        total, found = len(found), found[start : start + PAGE_SIZE]
    else:
        total, found = (
            catalog.count(view, only),
            reading.listing(place, view, only, limit=PAGE_SIZE, offset=start),
        )
    return page(
        ask,
        "memories",
        memories=found,
        total=total,
        number=start // PAGE_SIZE + 1,
        pages=-(-total // PAGE_SIZE),
        filters={key: ask[key] for key in ("q", "scope", "kind", "tag", "trust", "status")},
        projects=ask.projects(),
        home="global" if place.default_scope == "global" else place.projects[0].folder,
    )


def add(ask: Ask) -> Response:
    draft = Draft(ask["body"], ask["title"], ask["kind"] or None, ask["tags"] or None)
    place = ask.conversation.last_place() if ask["session"] else ask.place_in(ask["scope"])
    saved = saving.save(place, draft, PERSON)
    return go("", done=saved.action, masked=saved.masked)


def show(ask: Ask, status: int = 200, typed: Draft | None = None) -> Response:
    place, workspace = ask.place, ask.workspace
    memory = reading.get(place, ask["id"])
    versions = lifecycle.versions(workspace, memory)
    before = ["", *(version.memory.body for version in versions)]
    return page(
        ask,
        "memory",
        status,
        memory=memory,
        projects=ask.projects(),
        typed=typed,
        versions=list(zip(versions, before, strict=False))[: -_VERSIONS_SHOWN - 1 : -1],
        related=_related(ask.place_in(memory.project or "global"), memory),
        uses=workspace.catalog.uses([memory.id])[memory.id].uses,
    )


def _related(place: Place, memory: Memory) -> list[Memory]:
    found = []
    for name in (*memory.conflicts, memory.replaces, *memory.related):
        try:
            found += [place.find(name, prefixes=False)] if name else []
        except NotFound:
            continue
    found += place.workspace.searcher.similar(memory.text[:300], place.view(), 4)
    return list({other.id: other for other in found if other.id != memory.id}.values())


def edit(ask: Ask) -> Response:
    place = ask.place
    memory = place.find(ask["id"])
    title = None if memory.title_from and ask["title"] == memory.title else ask["title"]
    draft = Draft(ask["body"], title, ask["kind"] or None, ask["tags"], ask["importance"] or None)
    try:
        saved = saving.save(place, draft, PERSON, target=memory, if_revision=ask["revision"])
    except EditConflict:
        return show(ask, 409, draft)
    return go(
        "memory",
        id=memory.id,
        done=saved.action,
        masked=saved.masked,
    )


def act(ask: Ask) -> Response:
    place, workspace = ask.place, ask.workspace
    memory = place.find(ask["id"])
    match ask["action"]:
        case "archive":
            lifecycle.archive(workspace, memory)
        case "restore":
            lifecycle.restore(workspace, memory)
        case "promote":
            lifecycle.promote(place, memory)
        case "rollback":
            lifecycle.rollback(workspace, memory, PERSON, ask.number("version"))
        case "purge" if ask["typed"].strip() == memory.id:
            copies_remain = lifecycle.purge(workspace, memory, PERSON)
            return go("", done="purged here" if copies_remain else "purged")
        case _:
            raise InvalidInput(f"Nothing was changed. To purge, type the id {memory.id} exactly.")
    return go("memory", id=memory.id, done="updated")


ROUTES = {
    "GET /": listing,
    "POST /add": add,
    "GET /memory": show,
    "POST /edit": edit,
    "POST /act": act,
}
