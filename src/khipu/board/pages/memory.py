"""One memory's page."""

import re
from dataclasses import replace

from starlette.responses import Response

from khipu.board import places, refusals
from khipu.board.pages.memories import account_of
from khipu.board.rendering import page
from khipu.board.request import PageRequest
from khipu.errors import InvalidInput, NotFound
from khipu.memory import Memory
from khipu.operations import (
    batches,
    differences,
    lessons,
    lifecycle,
    purge,
    reading,
    review,
    revisions,
    saving,
    team_notes,
)
from khipu.operations.differences import Effect
from khipu.operations.drafts import PERSON, Draft
from khipu.operations.scoped_store import ScopedStore
from khipu.team import sharing

_VERSIONS_SHOWN = 20


def show(request: PageRequest) -> Response:
    workspace = request.workspace
    scoped = _home_of(request, request.chosen.find(request["id"]))
    memory = reading.get(scoped, request["id"])
    versions = lifecycle.versions(workspace, memory)[-_VERSIONS_SHOWN - 1 :]
    fields = [differences.fields_of(version.memory) for version in versions]
    changes = [[], *map(differences.between, fields, fields[1:])]
    return page(
        request,
        "memory",
        memory=memory,
        fields=differences.fields_of(memory),
        versions=list(zip(versions, changes, strict=True))[::-1][:_VERSIONS_SHOWN],
        lesson=lessons.ranked(scoped, [memory])[0] if memory.is_lesson else None,
        can_share=scoped.is_of_checkout and (memory.status == "active" or memory.is_lesson),
        teams_copy=None if memory.is_teams else team_notes.counterpart(scoped, memory),
        overwritten=team_notes.overwritten(scoped, memory) if memory.is_teams else [],
        purged=[] if memory.is_teams else purge.plan(workspace, memory).sentences(),
        related=_related(scoped, memory),
        uses=workspace.catalog.uses([memory.id])[memory.id].uses,
    )


def _home_of(request: PageRequest, memory: Memory) -> ScopedStore:
    return (
        request.chosen
        if request.chosen.sees(memory)
        else request.place(memory.project or places.GLOBAL)
    )


def _related(scoped: ScopedStore, memory: Memory) -> list[Memory]:
    found = []
    for name in filter(None, (*memory.conflicts, memory.replaces, *memory.related)):
        try:
            found.append(scoped.find(name, prefixes=False))
        except NotFound:
            continue
    found += scoped.workspace.searcher.similar(memory.text[:300], scoped.view(), 4)
    return list({other.id: other for other in found if other.id != memory.id}.values())


def edit(request: PageRequest) -> Response:
    memory = request.chosen.find(request["id"])
    commands, paths = (_retyped(request, memory, name) for name in ("commands", "paths"))
    draft = Draft(
        body=_retyped(request, memory, "body"),
        title=None if memory.title_from and request["title"] == memory.title else request["title"],
        kind=request["kind"] or None,
        tags=_retyped(request, memory, "tags"),
        importance=request["importance"] or None,
        commands=None if commands is None else commands.splitlines(),
        paths=None if paths is None else paths.splitlines(),
        hold=bool(request["hold"]) if "hold" in request.values else None,
        until=request["until"].strip() if "until" in request.values else None,
    )
    scoped = _home_of(request, memory)
    saved = saving.save(scoped, draft, PERSON, target=memory, if_revision=request["revision"])
    return request.go("memory", *account_of(request, saved), id=memory.id)


def _retyped(request: PageRequest, memory: Memory, name: str) -> str | None:
    """None for a field that was left as shown, since a form does not give every text back."""
    sent, shown = request.given(name), differences.fields_of(memory)[name]
    as_sent = re.sub(r"\r\n?", "\n", shown).replace("\0", "\ufffd")
    return None if sent is None or sent.replace("\r\n", "\n") == as_sent else sent


def act(request: PageRequest) -> Response:
    workspace, t = request.workspace, request.words
    memory = request.chosen.find(request["id"])
    scoped, picked = _home_of(request, memory), {memory.id: request["revision"]}
    match request["action"]:
        case "archive":
            change, said = batches.archive(scoped, picked), t("Archived.")
        case "restore":
            change, said = batches.restore(scoped, picked), t("Restored.")
        case "accept":
            change = batches.apply(scoped, picked, lambda m: review.accept(scoped, m, PERSON))
            said = t("It is an ordinary memory now.")
        case "ban":
            change = batches.apply(scoped, picked, lambda m: review.discard(workspace, m, PERSON))
            said = t("Banned: it is not served, and not learned again.")
        case "promote":
            change = batches.apply(scoped, picked, lambda m: lifecycle.promote(scoped, m, PERSON))
            said = t("Promoted.")
        case "rollback":
            version = request.number("version")
            change = batches.apply(
                scoped, picked, lambda m: lifecycle.rollback(workspace, m, PERSON, version)
            )
            said = t("Rolled back.")
        case "share":
            return _share(request, scoped, revisions.require(memory, request["revision"]))
        case "purge":
            return _purge(request, memory)
        case _:
            raise InvalidInput("That is no action of this page. Reload it.")
    return request.go("memory", said, change=change, id=memory.id)


def _share(request: PageRequest, scoped: ScopedStore, memory: Memory) -> Response:
    """It asks before it overwrites what someone else wrote into the team's copy."""
    with team_notes.writing(scoped):
        theirs = team_notes.copy_of(scoped, memory)
        is_foreign = theirs and not team_notes.was_shared(scoped, memory, theirs)
        if theirs and is_foreign and request["replaces"] != revisions.stamp(theirs):
            question = request.words("The team has another version of this. Sharing replaces it.")
            effect = Effect(theirs, replace(memory, hold=False, status=theirs.status))
            return refusals.ask_to_replace(request, question, effect, "share")
        saved = sharing.share(scoped, memory, PERSON)
    return request.go("memory", *account_of(request, saved), id=memory.id)


def _purge(request: PageRequest, memory: Memory) -> Response:
    if request["typed"].strip() != memory.id:
        raise InvalidInput(f"Nothing was changed. To purge, type the id {memory.id} exactly.")
    scoped, t = _home_of(request, memory), request.words
    with request.workspace.writing():
        seen = revisions.require(scoped.find(memory.id), request["revision"])
        notes = purge.purge_memory(request.workspace, seen, PERSON, scoped)
    request.board.outcomes.clear()  # they may hold its text
    return request.go("memories", t("Purged."), *map(t.message, notes))


ROUTES = {"GET /memory": show, "POST /edit": edit, "POST /act": act}
