"""The list of memories: search, add, and act on several."""

from dataclasses import replace

from starlette.responses import Response

from khipu.board import filtering, refusals
from khipu.board.rendering import page
from khipu.board.request import PageRequest
from khipu.errors import InvalidInput
from khipu.memory import TEAM, Memory
from khipu.operations import batches, planning, saving, team_notes
from khipu.operations.drafts import PERSON, Draft, Saved
from khipu.operations.scoped_store import ScopedStore

_PICKED = "pick:"
_SAVED = {
    "created": "Saved.",
    "updated": "Updated.",
    "unchanged": "Nothing changed: it says that already.",
}


def listing(request: PageRequest) -> Response:
    return page(
        request,
        "memories",
        found=filtering.find(request),
        has_checkout=request.chosen.is_of_checkout,
        filters={key: request[key] for key in filtering.FILTERS},
    )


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
