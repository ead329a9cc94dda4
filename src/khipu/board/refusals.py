"""Why an action was not done. The browser shows this over the page, so what was typed stays."""

from dataclasses import dataclass

from starlette.responses import Response

from khipu.board.rendering import page
from khipu.board.request import PageRequest
from khipu.errors import EditConflict, InvalidInput, KhipuError, NotFound, StorageError
from khipu.memory import Memory, with_lf
from khipu.operations import revisions
from khipu.operations.revisions import Outdated

_STATUSES = {InvalidInput: 400, NotFound: 404, StorageError: 500}
#: What a person can edit, by its name in a form.
LABELS = {
    "title": "Title",
    "body": "Text",
    "kind": "Kind",
    "tags": "Tags",
    "importance": "Importance",
    "commands": "Before these commands",
    "paths": "At these files",
    "hold": "Hold",
    "until": "Last day",
}


@dataclass(frozen=True)
class Difference:
    label: str
    old: str
    new: str


def fields_of(memory: Memory) -> dict[str, str]:
    """As its form shows them."""
    return {
        "title": "" if memory.title_from else memory.title,
        "body": memory.body,
        "kind": memory.kind,
        "tags": ", ".join(memory.tags),
        "importance": memory.importance,
        "commands": "\n".join(memory.commands),
        "paths": "\n".join(memory.paths),
        "hold": "on" if memory.hold else "",
        "until": memory.until or "",
    }


def between(old: dict[str, str], new: dict[str, str]) -> list[Difference]:
    names = [name for name in LABELS if name in new and old.get(name, "") != new[name]]
    return [Difference(LABELS[name], old.get(name, ""), new[name]) for name in names]


def status_of(error: KhipuError) -> int:
    return _STATUSES.get(type(error), 409)


def of_error(request: PageRequest, error: KhipuError) -> Response:
    if isinstance(error, Outdated):
        return _of_outdated(request, error)
    message = request.words.message(error)
    return refuse(request, status_of(error), message, is_stale=isinstance(error, EditConflict))


def refuse(request: PageRequest, status: int, message: str, **more: object) -> Response:
    """With `is_stale`, the browser also renews the page, so that the next try can succeed."""
    return page(request, "refusal", status, message=message, **more)


def _of_outdated(request: PageRequest, error: Outdated) -> Response:
    seen = revisions.as_seen(request.workspace, error)
    now = fields_of(error.memory)
    theirs = between(fields_of(seen) if seen else {}, now)
    typed = {name: with_lf(request[name]).strip() for name in LABELS if name in request.values}
    if request.path != "edit":  # in other forms only a corrected text belongs to the memory
        typed = {name: typed[name] for name in typed if name == "body"}
    touched = {change.label for change in between(fields_of(seen) if seen else now, typed)}
    contested = touched & {change.label for change in theirs}
    return refuse(
        request,
        409,
        request.words("“{}” has changed since you saw it. Nothing was done.", error.memory.title),
        is_stale=True,
        theirs=theirs,
        yours=[change for change in between(now, typed) if change.label in contested],
    )
