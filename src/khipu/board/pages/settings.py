"""Projects, sync, hosts and health."""

import os
from dataclasses import dataclass

from starlette.responses import Response

from khipu.board import places
from khipu.board.rendering import page
from khipu.board.request import PageRequest
from khipu.errors import InvalidInput
from khipu.operations import projects, switch
from khipu.operations.drafts import PERSON
from khipu.operations.projects import Summary
from khipu.operations.scoped_store import ScopedStore, scoped_to
from khipu.operations.switch import Off
from khipu.sync import exchange


@dataclass(frozen=True)
class Row:
    summary: Summary
    #: Only a project with a folder on this device can be switched.
    has_checkout: bool
    is_off: bool


def show(request: PageRequest) -> Response:
    root = request.workspace.root
    return page(
        request,
        "settings",
        rows=[_row(request, summary) for summary in projects.listing(request.scoped)],
        off_everywhere=switch.state(root, request.scoped.location) in (Off.EVERYWHERE, Off.DAMAGED),
        has_remote=bool(request.workspace.settings.sync_remote),
        synced=exchange.last(request.workspace),
    )


def _row(request: PageRequest, summary: Summary) -> Row:
    scoped = request.place(summary.key)
    is_off = switch.state(request.workspace.root, scoped.location) is Off.PROJECT
    return Row(summary, places.has_checkout(scoped), is_off)


def turn(request: PageRequest) -> Response:
    """The form names the state that is wanted, so sending it twice changes nothing more."""
    root, location = request.workspace.root, None
    if request["key"]:
        scoped = request.place(request["key"])
        if not places.has_checkout(scoped):
            raise InvalidInput("That project has no folder on this device. Link it to one first.")
        location = scoped.location
    if request["to"] == "off":
        switch.turn_off(root, location, request.board.sources())
        return request.go("settings", request.words("Switched off."))
    switch.turn_on(root, location, request.board.sources())
    return request.go("settings", request.words("Switched on."))


def link(request: PageRequest) -> Response:
    """Where the folder has a project already, the person sees both before they are merged."""
    scoped, key, t = _at_folder(request), request["key"], request.words
    merge = projects.planned_link(scoped, key, PERSON)
    if merge.staying and not request["seen"]:
        return request.go("link", key=key, folder=request["folder"])
    joined = projects.link(scoped, key, PERSON, request["seen"] or merge.revision)
    if merge.staying:
        said = t(
            "Merged {} into {}. Memories now: {}.", merge.leaving.name, joined.name, joined.memories
        )
    else:
        said = t("Linked {} to that folder. Memories: {}.", joined.name, joined.memories)
    return request.go("settings", said, project=joined.key)


def ask_to_merge(request: PageRequest) -> Response:
    merge = projects.planned_link(_at_folder(request), request["key"], PERSON)
    if not merge.staying:
        return request.go("settings")
    return page(request, "settings/link", merge=merge, folder=request["folder"])


def _at_folder(request: PageRequest) -> ScopedStore:
    folder = os.path.expanduser(request["folder"].strip().strip("\"'"))
    if not (os.path.isabs(folder) and os.path.isdir(folder)):
        raise InvalidInput(f"{folder[:200]!r} is no folder. Give the whole path.")
    return scoped_to(request.workspace, folder)


def findings(request: PageRequest) -> Response:
    """Apart from the page, which then need not wait for the checks."""
    found, hosts = request.board.examine(), request.board.hosts
    return page(
        request,
        "findings",
        of_hosts=[(hosts[one.subject], one) for one in found if one.subject in hosts],
        others=[(request.words(one.subject), one) for one in found if one.subject not in hosts],
    )


def sync(request: PageRequest) -> Response:
    report, t = exchange.sync(request.workspace), request.words
    if report.conflicts or report.notes:
        return request.go("settings", t("Synced, but something needs a look."))
    return request.go("settings", t("Synced."))


ROUTES = {
    "GET /settings": show,
    "POST /switch": turn,
    "GET /link": ask_to_merge,
    "POST /link": link,
    "GET /findings": findings,
    "POST /sync": sync,
}
