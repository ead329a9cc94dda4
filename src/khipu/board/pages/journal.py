"""A journal archive, in five segments."""

from pathlib import Path

from starlette.responses import Response

from khipu.board.rendering import page
from khipu.board.request import PageRequest, go
from khipu.errors import InvalidInput
from khipu.journal import bootstrap, merging, names, resume, roots, searching
from khipu.journal.archive import Archive
from khipu.journal.diary import SEGMENTS, NewEntry

TABS = ("overview", "diary", "status", "events", "search")
_PAGE_SIZE = 30


def show(request: PageRequest, runs: list[merging.Run] | None = None) -> Response:
    settings = request.workspace.settings
    found, tab = roots.find(settings), request["tab"] if request["tab"] in TABS else TABS[0]
    archive = found and Archive(found.path)
    chosen: Path | None = roots.absolute(request["path"]) if request["path"].strip() else None
    return page(
        request,
        "journal",
        found=found,
        archive=archive,
        tab=tab,
        tabs=TABS,
        may_write=settings.read_only == "false",
        unlocked=settings.read_only == "false" and request.write_switch.on,
        chosen=chosen
        and {
            "path": chosen,
            "kind": roots.kind_of(chosen),
            "missing": names.missing_markers(chosen),
        },
        hits=searching.search(archive, request["q"], 100) if archive and tab == "search" else [],
        merges=merging.status(archive.root) if archive and tab == "overview" else None,
        runs=runs,
        resumes=resume.is_enabled(),
        segments=SEGMENTS,
        shown=max(1, request.number("more", _PAGE_SIZE, 100_000)),
    )


def choose(request: PageRequest) -> Response:
    match request["action"]:
        case "switch":
            request.write_switch.turn(request.workspace.settings, on=bool(request["on"]))
        case "resume":
            resume.set_enabled(bool(request["on"]))
        case "adopt":
            roots.adopt(request["path"], request["device"])
        case "bootstrap":
            request.write_switch.require_on(request.workspace.settings)
            bootstrap.create(request["path"], request.workspace.settings, request["device"])
            return go("journal")
    return go(
        "journal", tab=request["tab"], path=request["path"] if request["action"] == "switch" else ""
    )


def write(request: PageRequest) -> Response:
    workspace = request.workspace
    writing = request.write_switch.writer(workspace.root, workspace.settings, request["fp"])
    match request["action"]:
        case "append":
            segments = {name: request[name] for name in SEGMENTS}
            written = writing.append_entry(
                NewEntry("", "", body=request["body"], segments=segments)
            )
        case "growth":
            written = writing.append_growth(request["line"])
        case "edit":
            written = writing.edit_section(request["title"], request["body"])
        case "delete-entry":
            written = writing.delete_entry(request.number("seq"), request["typed"])
        case "delete-section":
            written = writing.delete_section(request["title"], request["typed"])
        case "dry-run" | "merge":
            return show(
                request,
                merging.run(
                    writing,
                    request["which"],
                    request["typed"] if request["action"] == "merge" else None,
                ),
            )
        case _:
            raise InvalidInput("That is no action of the journal. Reload the page.")
    return go("journal", tab=request["tab"], done="written" if written.changed else "unchanged")


ROUTES = {"GET /journal": show, "POST /journal-choose": choose, "POST /journal": write}
