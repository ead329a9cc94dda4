"""The list of memories: search, add, and act on several."""

from dataclasses import replace

from starlette.responses import Response

from khipu.board import filtering, refusals
from khipu.board.rendering import page
from khipu.board.request import PageRequest
from khipu.errors import InvalidInput
from khipu.memory import TEAM, Memory
from khipu.operations import batches, planning, revisions, saving, team_notes
from khipu.operations.differences import Effect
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
    kind = request["kind"] or "fact"
    hold = None if kind == "rule" else False
    draft = Draft(request["body"], request["title"], kind, request["tags"] or None, hold=hold)
    if request["session"]:
        scoped = request.conversation.last_scoped()
    elif request["scope"] == TEAM:
        scoped, draft = request.chosen, replace(draft, scope=TEAM)
    else:
        scoped = request.place(request["scope"]) if request["scope"] else request.scoped
    with request.workspace.writing():
        effect = _on_existing(scoped, draft)
        if effect and effect.before and request["replaces"] != revisions.stamp(effect.before):
            if effect.before.body == effect.after.body:
                question = request.words("A memory says this already. Adding it changes that one.")
            else:
                question = request.words(
                    "A memory has this title already. Choose another, or replace its text."
                )
            return refusals.ask_to_replace(request, question, effect, "new-memory")
        saved = saving.save(scoped, draft, PERSON)
    return request.back("memories", *account_of(request, saved))


def _on_existing(scoped: ScopedStore, draft: Draft) -> Effect | None:
    """What the write would change in a memory that has its title or its text."""
    clean, _ = draft.cleaned()
    if clean.scope == TEAM:
        new = planning.with_draft(clean, Memory("", "", "", title_from="body"))
        found = team_notes.counterpart(scoped, new)
        effect = found and Effect(found, planning.with_draft(clean, found))
    else:
        plan = planning.plan(scoped, clean, PERSON, scoped.home(None))
        effect = plan.target and Effect(plan.target, replace(plan.wanted, status="active"))
    return effect if effect and effect.differences else None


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
