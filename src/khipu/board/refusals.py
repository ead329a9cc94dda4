"""Why an action was not done. The browser shows this over the page, so what was typed stays."""

from starlette.responses import Response

from khipu.board.rendering import page
from khipu.board.request import PageRequest
from khipu.errors import EditConflict, InvalidInput, KhipuError, NotFound, StorageError
from khipu.memory import with_lf
from khipu.operations import revisions
from khipu.operations.differences import LABELS, Effect, between, fields_of
from khipu.operations.revisions import Outdated

_STATUSES = {InvalidInput: 400, NotFound: 404, StorageError: 500}


def status_of(error: KhipuError) -> int:
    return _STATUSES.get(type(error), 409)


def of_error(request: PageRequest, error: KhipuError) -> Response:
    if isinstance(error, Outdated):
        return _of_outdated(request, error)
    message = request.words.message(error)
    return refuse(request, status_of(error), message, is_stale=isinstance(error, EditConflict))


def refuse(request: PageRequest, status: int, message: str, **more: object) -> Response:
    """With `is_stale`, the browser also renews the page, so that the next try can succeed.

    `shows` is what the form had seen and what this refusal shows in its place. Nothing else
    brings a draft up to date.
    """
    return page(request, "refusal", status, message=message, **more)


def ask_to_replace(request: PageRequest, question: str, effect: Effect, form: str) -> Response:
    """Its button sends `form` again, with the stamp of what it may replace."""
    return refuse(request, 409, question, effect=effect, form=form)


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
        shows=(error.revision, error.memory.revision),
        theirs=theirs,
        yours=[change for change in between(now, typed) if change.label in contested],
    )
