"""The routes that change something, or run the archive's code."""

import sys

from khipu.compat.routes.journal import views
from khipu.compat.routes.journal.views import Reply
from khipu.compat.routes.request import Request
from khipu.journal import bootstrap, merging, names, resume, roots
from khipu.journal.archive import Archive
from khipu.journal.diary import SEGMENTS, NewEntry
from khipu.journal.errors import JournalError
from khipu.journal.writer import Writer, Written

_SEGMENT_NAMES = dict(
    zip(SEGMENTS, ("event", "userMood", "moodTags", "notes", "details", "moodTail"), strict=True)
)


def append_entry(request: Request) -> Reply:
    given = {segment: request.values.get(name) or "" for segment, name in _SEGMENT_NAMES.items()}
    segments = {
        key: "\n".join(map(str, v)) if isinstance(v, list) else str(v) for key, v in given.items()
    }
    written = _writer(request).append_entry(
        NewEntry(request["date"], request["time"], request["device"], request["body"], segments)
    )
    diary = views.archive_of(request).diary
    title = diary.entry(written.seq).title if written.seq else None
    return _written(written) | {
        "seq": written.seq,
        "title": title,
        "version": diary.value("diary_version"),
    }


def delete_entry(request: Request) -> Reply:
    written = _writer(request).delete_entry(request.number("seq", -1), request["ack"])
    return _written(written) | {"seq": written.seq}


def edit_section(request: Request) -> Reply:
    return _written(_writer(request).edit_section(request["title"], request["body"])) | {
        "title": request["title"]
    }


def delete_section(request: Request) -> Reply:
    return _written(_writer(request).delete_section(request["title"], request["ack"])) | {
        "title": request["title"]
    }


def append_growth(request: Request) -> Reply:
    return _written(_writer(request).append_growth(request["line"], dated=False)) | {
        "line": " ".join(request["line"].split())
    }


def switch(request: Request) -> Reply:
    if on := _is_on(request["on"]):
        _require_confirmed(request)
    request.write_switch.turn(request.workspace.settings, on=on)
    return views.write_status(request)


def create(request: Request) -> Reply:
    request.write_switch.require_on(request.workspace.settings)
    _require_confirmed(request)
    used = bootstrap.create(request["root"], request.workspace.settings, request["device"])
    root, chosen = roots.absolute(request["root"]), roots.chosen()
    files = [
        {"path": str(root / name), "bytes": (root / name).stat().st_size, "from": str(path)}
        for name, path in used.items()
    ]
    templates = {
        "templates": str(used[names.IDENTITY].parent),
        "usedFallback": any(p.parent == bootstrap.BUNDLED for p in used.values()),
    }
    return {
        "root": str(root),
        "device": chosen.get("device"),
        "dirs": names.FOLDERS,
        "files": files,
    } | templates


def adopt(request: Request) -> Reply:
    if request["confirm"] != request["path"]:
        raise JournalError("confirm-mismatch", "Send the path again, as `confirm`.")
    state = roots.adopt(request["path"], request["device"])
    counts = views.counts(Archive(roots.absolute(state["root"])))
    return state | {
        "kind": "archive",
        "source": "state",
        "counts": counts,
        "stateFile": str(roots.state_file()),
    }


def set_preferences(request: Request) -> Reply:
    if request["bootTasksEnabled"]:
        resume.set_enabled(_is_on(request["bootTasksEnabled"]))
    return views.preferences(request)


def dry_run(request: Request) -> Reply:
    """It runs the owner's code, so it needs the write switch, and never answers a GET."""
    merging.require_allowed(request["which"])
    if request.method == "GET":
        raise JournalError("not-allowed", "A dry run executes code. Send it as a POST.")
    writer = _switched_on_writer(request)
    return {"root": str(writer.root)} | report(merging.run(writer, request["which"])[0])


def merge(request: Request) -> Reply:
    merging.require_allowed(request["which"])
    writer = _writer(request)
    runs = [report(run) for run in merging.run(writer, request["which"], request["ack"])]
    reports = {"dryrun": runs[0], "applied": runs[1] if runs[1:] else None}
    return {"ok": runs[-1]["ok"], "root": str(writer.root), "which": request["which"]} | reports


def report(run: merging.Run) -> Reply:
    return {
        **{key: getattr(run, key) for key in ("which", "applied", "stdout", "stderr")},
        "ok": not run.error,
        "script": str(run.script),
        "python": sys.executable,
        "error": run.error or None,
        "exitCode": run.exit_code,
        "signal": -run.exit_code if run.exit_code < 0 else None,
        "durationMs": run.duration_ms,
    }


def _switched_on_writer(request: Request) -> Writer:
    workspace, expect = request.workspace, request["fp"] or request["expect"]
    return request.write_switch.writer(workspace.root, workspace.settings, expect)


def _writer(request: Request) -> Writer:
    writer = _switched_on_writer(request)
    _require_confirmed(request)
    return writer


def _require_confirmed(request: Request) -> None:
    if request["confirm"] != "yes":
        raise JournalError("confirm-required", "Nothing was changed. Send `confirm=yes`.")


def _is_on(value: str) -> bool:
    return value.lower() in ("1", "true", "on")


def _written(written: Written) -> Reply:
    if not written.changed:
        return {"changed": False, "reason": "no-op"}
    kept = {"removedChars": written.removed, "archive": str(written.kept)} if written.kept else {}
    return {
        "changed": True,
        "file": str(written.file),
        "backup": str(written.backup),
        "bytes": written.file.stat().st_size,
    } | kept


ROUTES = {
    "POST /diary/append": append_entry,
    "POST /diary/delete": delete_entry,
    "POST /state/edit": edit_section,
    "POST /state/delete": delete_section,
    "POST /growth/append": append_growth,
    "POST /write": switch,
    "POST /init": create,
    "POST /adopt": adopt,
    "POST /prefs": set_preferences,
    "GET /sync/dryrun": dry_run,
    "POST /sync/dryrun": dry_run,
    "POST /sync/merge": merge,
}
