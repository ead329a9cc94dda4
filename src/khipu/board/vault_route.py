"""`/dsh-memory/entries`, as dsh-memory-vault answers it. Its entries are the global memories."""

from starlette.responses import JSONResponse, Response

from khipu.board.asking import Ask
from khipu.operations import lifecycle, saving
from khipu.operations.drafts import PERSON, Draft


def entries(ask: Ask) -> Response:
    found = ask.workspace.catalog.select(ask.place_in("global").view())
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


def change(ask: Ask) -> Response:
    place, catalog = ask.place_in("global"), ask.workspace.catalog
    if ask["action"] == "delete":
        memory = catalog.get(ask["id"])
        is_live = (
            memory and memory.status != "archived" and lifecycle.archive(ask.workspace, memory)
        )
        return JSONResponse({"deleted": bool(is_live)})
    if ask["action"] != "add":
        return JSONResponse({"error": "unknown action"}, 400)
    content, tags = ask.values.get("content"), ask.values.get("tags")
    if not isinstance(content, str) or not content.strip():
        return JSONResponse({"added": False, "error": "content required"}, 400)
    saved = saving.save(
        place, Draft(content, tags=tags if isinstance(tags, list) else None), PERSON
    )
    return JSONResponse(
        {"added": True, "id": saved.memory.id, "count": catalog.count(place.view())}
    )


ROUTES = {"GET /dsh-memory/entries": entries, "POST /dsh-memory/entries": change}
