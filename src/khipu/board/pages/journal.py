"""A journal archive, in five segments."""

from pathlib import Path

from starlette.responses import Response

from khipu.board.asking import Ask, go
from khipu.board.rendering import page
from khipu.errors import InvalidInput
from khipu.journal import bootstrap, merging, names, resume, roots, searching
from khipu.journal.archive import Archive
from khipu.journal.diary import SEGMENTS, NewEntry
from khipu.journal.errors import JournalError
from khipu.journal.writer import Writer, require_writable

TABS = ("overview", "diary", "status", "events", "search")
_PAGE_SIZE = 30


def require_unlocked(ask: Ask) -> None:
    require_writable(ask.workspace.settings)
    if not ask.board.unlocked:
        raise JournalError("write-locked", "The write switch is off. Turn it on, then try again.")


def writer(ask: Ask) -> Writer:
    workspace = ask.workspace
    root = roots.require(workspace.settings)
    require_unlocked(ask)
    return Writer(root, workspace.root, workspace.settings, expect=ask["fp"] or ask["expect"])


def set_switch(ask: Ask, on: bool) -> None:
    if on:
        require_writable(ask.workspace.settings)
    ask.board.unlocked = on


def show(ask: Ask, runs: list[merging.Run] | None = None) -> Response:
    settings = ask.workspace.settings
    found, tab = roots.find(settings), ask["tab"] if ask["tab"] in TABS else TABS[0]
    archive = found and Archive(found.path)
    chosen: Path | None = roots.absolute(ask["path"]) if ask["path"].strip() else None
    return page(
        ask,
        "journal",
        found=found,
        archive=archive,
        tab=tab,
        tabs=TABS,
        may_write=settings.read_only == "false",
        unlocked=settings.read_only == "false" and ask.board.unlocked,
        chosen=chosen
        and {
            "path": chosen,
            "kind": roots.kind_of(chosen),
            "missing": names.missing_markers(chosen),
        },
        hits=searching.search(archive, ask["q"], 100) if archive and tab == "search" else [],
        merges=merging.status(archive.root) if archive and tab == "overview" else None,
        runs=runs,
        resumes=resume.is_enabled(),
        segments=SEGMENTS,
        shown=max(1, ask.number("more", _PAGE_SIZE, 100_000)),
    )


def choose(ask: Ask) -> Response:
    match ask["action"]:
        case "switch":
            set_switch(ask, bool(ask["on"]))
        case "resume":
            resume.set_enabled(bool(ask["on"]))
        case "adopt":
            roots.adopt(ask["path"], ask["device"])
        case "bootstrap":
            require_unlocked(ask)
            bootstrap.create(ask["path"], ask.workspace.settings, ask["device"])
            return go("journal")
    return go("journal", tab=ask["tab"], path=ask["path"] if ask["action"] == "switch" else "")


def write(ask: Ask) -> Response:
    writing = writer(ask)
    match ask["action"]:
        case "append":
            segments = {name: ask[name] for name in SEGMENTS}
            written = writing.append_entry(NewEntry("", "", body=ask["body"], segments=segments))
        case "growth":
            written = writing.append_growth(ask["line"])
        case "edit":
            written = writing.edit_section(ask["title"], ask["body"])
        case "delete-entry":
            written = writing.delete_entry(ask.number("seq"), ask["typed"])
        case "delete-section":
            written = writing.delete_section(ask["title"], ask["typed"])
        case "dry-run" | "merge":
            return show(
                ask,
                merging.run(
                    writing, ask["which"], ask["typed"] if ask["action"] == "merge" else None
                ),
            )
        case _:
            raise InvalidInput("That is no action of the journal. Reload the page.")
    return go("journal", tab=ask["tab"], done="written" if written.changed else "unchanged")


ROUTES = {"GET /journal": show, "POST /journal-choose": choose, "POST /journal": write}
