"""The list of memories, and one memory's page."""

from starlette.responses import Response

from khipu.board.rendering import page
from khipu.board.request import PageRequest, go
from khipu.errors import EditConflict, InvalidInput, NotFound
from khipu.memory import STATUSES, Memory
from khipu.operations import lifecycle, reading, saving
from khipu.operations.drafts import PERSON, Draft
from khipu.operations.purge import purge_memory
from khipu.operations.scoped_store import ScopedStore
from khipu.search.catalog import Filter
from khipu.search.index import View

PAGE_SIZE = 25
_SEARCHED = 200
_VERSIONS_SHOWN = 20


def listing(request: PageRequest) -> Response:
    scoped, scope, catalog = request.scoped, request["scope"], request.workspace.catalog
    statuses = STATUSES if request["status"] == "any" else (request["status"] or "active",)
    view = View((scope,) if scope else None, None, statuses, with_global=scope in ("", "global"))
    only = Filter(tag=request["tag"].strip(), kind=request["kind"], trust=request["trust"])
    start = (max(1, request.number("page", 1)) - 1) * PAGE_SIZE
    if request["q"].strip():
        hits = reading.search(
            scoped, request["q"], _SEARCHED, view, only if any(vars(only).values()) else None
        )
        found = [hit.memory for hit in hits]
        total, found = len(found), found[start : start + PAGE_SIZE]
    else:
        total, found = (
            catalog.count(view, only),
            reading.listing(scoped, view, only, limit=PAGE_SIZE, offset=start),
        )
    return page(
        request,
        "memories",
        memories=found,
        total=total,
        number=start // PAGE_SIZE + 1,
        pages=-(-total // PAGE_SIZE),
        filters={key: request[key] for key in ("q", "scope", "kind", "tag", "trust", "status")},
        projects=request.projects(),
        home="global" if scoped.default_scope == "global" else scoped.projects[0].folder,
    )


def add(request: PageRequest) -> Response:
    draft = Draft(
        request["body"], request["title"], request["kind"] or None, request["tags"] or None
    )
    scoped = (
        request.conversation.last_scoped()
        if request["session"]
        else request.place_in(request["scope"])
    )
    saved = saving.save(scoped, draft, PERSON)
    return go("", done=saved.action, masked=saved.masked)


def show(request: PageRequest, status: int = 200, typed: Draft | None = None) -> Response:
    scoped, workspace = request.scoped, request.workspace
    memory = reading.get(scoped, request["id"])
    versions = lifecycle.versions(workspace, memory)
    before = ["", *(version.memory.body for version in versions)]
    return page(
        request,
        "memory",
        status,
        memory=memory,
        projects=request.projects(),
        typed=typed,
        versions=list(zip(versions, before, strict=False))[: -_VERSIONS_SHOWN - 1 : -1],
        related=_related(request.place_in(memory.project or "global"), memory),
        uses=workspace.catalog.uses([memory.id])[memory.id].uses,
    )


def _related(scoped: ScopedStore, memory: Memory) -> list[Memory]:
    found = []
    for name in (*memory.conflicts, memory.replaces, *memory.related):
        try:
            found += [scoped.find(name, prefixes=False)] if name else []
        except NotFound:
            continue
    found += scoped.workspace.searcher.similar(memory.text[:300], scoped.view(), 4)
    return list({other.id: other for other in found if other.id != memory.id}.values())


def edit(request: PageRequest) -> Response:
    scoped = request.scoped
    memory = scoped.find(request["id"])
    title = None if memory.title_from and request["title"] == memory.title else request["title"]
    draft = Draft(
        request["body"],
        title,
        request["kind"] or None,
        request["tags"],
        request["importance"] or None,
    )
    try:
        saved = saving.save(scoped, draft, PERSON, target=memory, if_revision=request["revision"])
    except EditConflict:
        return show(request, 409, draft)
    return go(
        "memory",
        id=memory.id,
        done=saved.action,
        masked=saved.masked,
    )


def act(request: PageRequest) -> Response:
    scoped, workspace = request.scoped, request.workspace
    memory = scoped.find(request["id"])
    match request["action"]:
        case "archive":
            lifecycle.archive(workspace, memory, PERSON)
        case "restore":
            lifecycle.restore(workspace, memory, PERSON)
        case "promote":
            lifecycle.promote(scoped, memory, PERSON)
        case "rollback":
            lifecycle.rollback(workspace, memory, PERSON, request.number("version"))
        case "purge" if request["typed"].strip() == memory.id:
            copies_remain = purge_memory(workspace, memory, PERSON)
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
