"""`/dsh-memory/entries`, as dsh-memory-vault answers it. Its entries are the global memories."""

from starlette.responses import JSONResponse, Response

from khipu.compat.routes.request import Handler, Request
from khipu.operations import lifecycle, saving
from khipu.operations.drafts import PERSON, Draft

PREFIX = "/dsh-memory"


def entries(request: Request) -> Response:
    found = request.workspace.catalog.select(request.scoped.in_namespace("global").view())
    listed = [
        {
            "id": m.id,
            "content": m.body,
            "tags": m.tags,
            "createdAt": m.created,
            "updatedAt": m.updated,
        }
        | {"source": "ui" if m.trust == "stated" else "tool"}
        for m in found
    ]
    return JSONResponse({"entries": listed})


def change(request: Request) -> Response:
    scoped, catalog = request.scoped.in_namespace("global"), request.workspace.catalog
    if request["action"] == "delete":
        memory = catalog.get(request["id"])
        is_live = (
            memory
            and memory.status != "archived"
            and lifecycle.archive(request.workspace, memory, PERSON)
        )
        return JSONResponse({"deleted": bool(is_live)})
    if request["action"] != "add":
        return JSONResponse({"error": "unknown action"}, 400)
    content, tags = request.values.get("content"), request.values.get("tags")
    if not isinstance(content, str) or not content.strip():
        return JSONResponse({"added": False, "error": "content required"}, 400)
    saved = saving.save(
        scoped, Draft(content, tags=tags if isinstance(tags, list) else None), PERSON
    )
    return JSONResponse(
        {"added": True, "id": saved.memory.id, "count": catalog.count(scoped.view())}
    )


ROUTES: dict[str, Handler] = {f"GET {PREFIX}/entries": entries, f"POST {PREFIX}/entries": change}
