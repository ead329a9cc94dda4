"""A journal archive, in five segments."""

from pathlib import Path

from starlette.responses import Response

from khipu.board import refusals
from khipu.board.rendering import page
from khipu.board.request import PageRequest
from khipu.errors import InvalidInput
from khipu.journal import bootstrap, merging, names, resume, roots, searching
from khipu.journal.archive import Archive
from khipu.journal.diary import SEGMENTS, NewEntry
from khipu.journal.errors import JournalError
from khipu.journal.writer import Writer, Written
from khipu.memory import digest, tidy_body
from khipu.operations.differences import Difference

TABS = ("overview", "diary", "status", "events", "search")
_PAGE_SIZE = 30
#: The refusals after which the page no longer shows what is on disk.
_STALE = ("stale-fingerprint", "changed-since-read", "other-archive", "write-locked")


def show(request: PageRequest, runs: list[merging.Run] | None = None) -> Response:
    settings = request.workspace.settings
    found, tab = roots.find(settings), request["tab"] if request["tab"] in TABS else TABS[0]
    archive = found and Archive(found.path)
    chosen: Path | None = roots.absolute(request["path"]) if request["path"].strip() else None
    return page(
        request,
        f"journal/{tab}" if archive else "journal/frame",
        found=found,
        archive=archive,
        tab=tab,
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
        digest=digest,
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
            return request.go("journal")
    return request.go(
        "journal", tab=request["tab"], path=request["path"] if request["action"] == "switch" else ""
    )


def write(request: PageRequest) -> Response:
    workspace, action, t = request.workspace, request["action"], request.words
    try:
        writer = request.write_switch.writer(
            workspace.root, workspace.settings, request["fp"], request["archive"]
        )
        if action in ("dry-run", "merge"):
            typed = request["typed"] if action == "merge" else None
            return show(request, merging.run(writer, request["which"], typed))
        written = _change(request, writer)
    except JournalError as error:
        if error.reason not in _STALE:
            raise
        return _refuse_as_stale(request, error)
    if written.changed:
        return request.back("journal", t("Written, with a backup."), tab=request["tab"])
    return request.back("journal", t("Nothing changed: it says that already."), tab=request["tab"])


def _change(request: PageRequest, writer: Writer) -> Written:
    match request["action"]:
        case "append":
            segments = {name: request[name] for name in SEGMENTS}
            return writer.append_entry(NewEntry("", "", body=request["body"], segments=segments))
        case "growth":
            return writer.append_growth(request["line"])
        case "edit":
            _require_section_as_seen(request, Archive(writer.root))
            return writer.edit_section(request["title"], request["body"])
        case "delete-entry":
            return writer.delete_entry(request.number("seq"), request["typed"])
        case "delete-section":
            return writer.delete_section(request["title"], request["typed"])
    raise InvalidInput("That is no action of this page. Reload it.")


def _require_section_as_seen(request: PageRequest, archive: Archive) -> None:
    """A text that was typed before a reload is older than the fingerprint that comes with it."""
    now = archive.state.section(request["title"]).body
    if request["revision"] and request["revision"] != digest(now):
        raise JournalError("changed-since-read", "The section has changed.")


def _refuse_as_stale(request: PageRequest, error: JournalError) -> Response:
    t = request.words
    root = roots.require(request.workspace.settings)
    if error.reason in ("other-archive", "write-locked"):
        named = (request["archive"], root) if error.reason == "other-archive" else None
        return refusals.refuse(request, 409, t.message(error), is_stale=True, shows=named)
    archive, shown = Archive(root), dict[str, object]()
    if request["action"] == "edit":
        now = archive.state.section(request["title"]).body
        yours = Difference("Text", now, tidy_body(request["body"]))
        shown = {"yours": [yours], "shows": (request["revision"], digest(now))}
    elif request["action"] == "growth":
        ending = [line for line in archive.document(names.GROWTH).lines if line.strip()][-3:]
        shown = {"theirs": [Difference("Its last lines", "", "\n".join(ending))]}
    message = t("The file has changed since you saw it. Nothing was written.")
    return refusals.refuse(request, 409, message, is_stale=True, **shown)


ROUTES = {"GET /journal": show, "POST /journal-choose": choose, "POST /journal": write}
