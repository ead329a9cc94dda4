"""The routes that change something, or run the archive's code."""

import sys

from khipu.board.asking import Ask
from khipu.board.journal_api import views
from khipu.board.journal_api.views import Reply
from khipu.board.pages import journal as gates
from khipu.journal import bootstrap, merging, names, resume, roots
from khipu.journal.archive import Archive
from khipu.journal.diary import SEGMENTS, NewEntry
from khipu.journal.errors import JournalError
from khipu.journal.writer import Writer, Written

_SEGMENT_NAMES = dict(
    zip(SEGMENTS, ("event", "userMood", "moodTags", "notes", "details", "moodTail"), strict=True)
)


def append_entry(ask: Ask) -> Reply:
    given = {segment: ask.values.get(name) or "" for segment, name in _SEGMENT_NAMES.items()}
    segments = {
        key: "\n".join(map(str, v)) if isinstance(v, list) else str(v) for key, v in given.items()
    }
    written = _writer(ask).append_entry(
        NewEntry(ask["date"], ask["time"], ask["device"], ask["body"], segments)
    )
    diary = views.archive_of(ask).diary
    title = diary.entry(written.seq).title if written.seq else None
    return _written(written) | {
        "seq": written.seq,
        "title": title,
        "version": diary.value("diary_version"),
    }


def delete_entry(ask: Ask) -> Reply:
    written = _writer(ask).delete_entry(ask.number("seq", -1), ask["ack"])
    return _written(written) | {"seq": written.seq}


def edit_section(ask: Ask) -> Reply:
    return _written(_writer(ask).edit_section(ask["title"], ask["body"])) | {"title": ask["title"]}


def delete_section(ask: Ask) -> Reply:
    return _written(_writer(ask).delete_section(ask["title"], ask["ack"])) | {"title": ask["title"]}


def append_growth(ask: Ask) -> Reply:
    return _written(_writer(ask).append_growth(ask["line"], dated=False)) | {
        "line": " ".join(ask["line"].split())
    }


def switch(ask: Ask) -> Reply:
    if on := _is_on(ask["on"]):
        _require_confirmed(ask)
    gates.set_switch(ask, on)
    return views.write_status(ask)


def create(ask: Ask) -> Reply:
    gates.require_unlocked(ask)
    _require_confirmed(ask)
    used = bootstrap.create(ask["root"], ask.workspace.settings, ask["device"])
    root, chosen = roots.absolute(ask["root"]), roots.chosen()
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


def adopt(ask: Ask) -> Reply:
    if ask["confirm"] != ask["path"]:
        raise JournalError("confirm-mismatch", "Send the path again, as `confirm`.")
    state = roots.adopt(ask["path"], ask["device"])
    counts = views.counts(Archive(roots.absolute(state["root"])))
    return state | {
        "kind": "archive",
        "source": "state",
        "counts": counts,
        "stateFile": str(roots.state_file()),
    }


def set_preferences(ask: Ask) -> Reply:
    if ask["bootTasksEnabled"]:
        resume.set_enabled(_is_on(ask["bootTasksEnabled"]))
    return views.preferences(ask)


def dry_run(ask: Ask) -> Reply:
    """It runs the owner's code, so it needs the write switch, and never answers a GET."""
    merging.require_allowed(ask["which"])
    if ask.method == "GET":
        raise JournalError("not-allowed", "A dry run executes code. Send it as a POST.")
    writer = gates.writer(ask)
    return {"root": str(writer.root)} | report(merging.run(writer, ask["which"])[0])


def merge(ask: Ask) -> Reply:
    merging.require_allowed(ask["which"])
    writer = _writer(ask)
    runs = [report(run) for run in merging.run(writer, ask["which"], ask["ack"])]
    reports = {"dryrun": runs[0], "applied": runs[1] if runs[1:] else None}
    return {"ok": runs[-1]["ok"], "root": str(writer.root), "which": ask["which"]} | reports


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


def _writer(ask: Ask) -> Writer:
    writer = gates.writer(ask)
    _require_confirmed(ask)
    return writer


def _require_confirmed(ask: Ask) -> None:
    if ask["confirm"] != "yes":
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
