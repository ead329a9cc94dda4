"""The routes that only read."""

from typing import Any

from khipu import clock
from khipu.compat.routes.request import Request
from khipu.journal import merging, names, resume, roots
from khipu.journal.archive import Archive
from khipu.journal.diary import SEGMENTS, Entry

Reply = dict[str, Any]


def archive_of(request: Request) -> Archive:
    return Archive(roots.require(request.workspace.settings))


def tried(request: Request) -> list[Reply]:
    return [
        {
            "source": c.source,
            "origin": c.origin,
            "path": str(c.path),
            "ok": not c.missing,
            "missing": c.missing,
        }
        for c in roots.candidates(request.workspace.settings)
    ]


def counts(archive: Archive) -> Reply:
    shown = archive.overview()
    numbers = {
        "diary": ("diary", shown["diary"]["count"]),
        "sections": ("state", shown["state"]["count"]),
        "growth": ("growth", shown["growth"]["non_blank_lines"]),
        "events": ("events", len(archive.events)),
    }
    return {
        name: None if shown[part]["bytes"] is None else count
        for name, (part, count) in numbers.items()
    }


def write_status(request: Request) -> Reply:
    available, unlocked = request.workspace.settings.read_only == "false", request.write_switch.on
    return {
        "readOnly": not available,
        "available": available,
        "unlocked": unlocked,
        "allowed": available and unlocked,
    }


def summary(request: Request) -> Reply:
    archive = archive_of(request)
    shown = archive.overview()
    state, growth = shown["state"], shown["growth"]
    return {
        "readOnly": write_status(request)["readOnly"],
        "root": shown["root"],
        "generatedAt": clock.now(),
        "backup": shown["backups"],
        "diary": _diary_summary(archive) | archive.about(names.DIARY),
        "state": {
            "sections": state["count"],
            **_state_header(archive),
            "unfinished": len(state["unfinished"]),
            **archive.about(names.STATE),
        },
        "growth": {
            "lines": growth["non_blank_lines"],
            "records": growth["records"],
            "last": growth["last"],
            **archive.about(names.GROWTH),
        },
        "stream": {
            "count": len(archive.events),
            "last": shown["events"]["last"],
            **archive.about(names.EVENTS),
        },
    }


def info(request: Request) -> Reply:
    return summary(request) | _origin(request)


def health(request: Request) -> Reply:
    found, write = roots.find(request.workspace.settings), write_status(request)
    files = {}
    for name in names.FILES if found else ():
        assert found
        about = Archive(found.path).about(name)
        files[name] = {
            "path": str(found.path / name),
            "exists": about["bytes"] is not None,
            **about,
        }
    root = found and str(found.path)
    return {
        "readOnly": write["readOnly"],
        "root": root,
        **_origin(request),
        "tried": tried(request),
        "write": write,
        "files": files,
    }


def diary(request: Request) -> Reply:
    archive = archive_of(request)
    reply = {"root": str(archive.root), "fingerprint": archive.diary.document.fingerprint}
    if request["seq"]:
        entry = archive.diary.entry(request.number("seq", -1))
        text = archive.diary.document.text(entry.span.start, entry.span.stop)
        return reply | {"text": text, "entry": _entry(entry) | {"fields": list(entry.fields)}}
    entries = [_entry(entry) for entry in archive.diary.entries]
    return reply | {
        "count": len(entries),
        "fields": SEGMENTS,
        "summary": _diary_summary(archive),
        "entries": entries,
    }


def state(request: Request) -> Reply:
    archive = archive_of(request)
    found = archive.state
    reply = {"root": str(archive.root), "fingerprint": found.document.fingerprint}
    if request["title"]:
        section = found.section(request["title"])
        return reply | {"title": section.title, "text": section.body}
    sections = [{"title": section.title, "chars": len(section.body)} for section in found.sections]
    unfinished = {
        "unfinished": [f"- {item}" for item in found.unfinished],
        "hasUnfinished": bool(found.unfinished),
    }
    return reply | {
        "count": len(sections),
        "sections": sections,
        "meta": _state_header(archive) | unfinished,
    }


def events(request: Request) -> Reply:
    archive, limit = archive_of(request), max(1, request.number("limit", 30, 500))
    latest = [event.brief(160) for event in reversed(archive.events[-limit:])]
    return {
        "root": str(archive.root),
        "total": len(archive.events),
        "limit": limit,
        "entries": latest,
    }


def search(request: Request) -> Reply:
    """Every word, in file order, as callers of this route expect."""
    archive, words = archive_of(request), request["q"].lower().split()
    found = [
        e
        for e in archive.events
        if words and e.values and all(word in e.text.lower() for word in words)
    ]
    hits = [event.brief(200) for event in found[: max(1, request.number("limit", 50, 200))]]
    reply = {
        "root": str(archive.root),
        "query": request["q"],
        "scanned": len(archive.events),
        "terms": words,
    }
    return (
        reply
        | {"total": len(found), "hits": hits}
        | ({} if words else {"note": "The query is blank."})
    )


def where(request: Request) -> Reply:
    if not request["path"].strip():
        return {
            "kind": "missing",
            "root": None,
            "missing": [],
            "note": "No folder is named.",
            "counts": None,
        }
    root = roots.absolute(request["path"])
    kind, missing = roots.kind_of(root), names.missing_markers(root)
    note = f"It lacks {', '.join(missing)}." if missing else "It is an archive."
    return {
        "kind": kind,
        "root": str(root),
        "missing": missing,
        "note": note,
        "counts": counts(Archive(root)),
    }


def preferences(_: Request) -> Reply:
    return {"bootTasksEnabled": resume.is_enabled()}


def merge_status(request: Request) -> Reply:
    root = archive_of(request).root
    return {"root": str(root), **merging.status(root)}


def _origin(request: Request) -> Reply:
    found = roots.find(request.workspace.settings)
    return {"source": found and found.source, "origin": found and found.origin}


def _entry(entry: Entry) -> Reply:
    named = {
        key: getattr(entry, key) for key in ("seq", "date", "time", "device", "format", "title")
    }
    return named | {"chars": len(entry.body)}


def _diary_summary(archive: Archive) -> Reply:
    found, version = archive.diary, archive.diary.value("diary_version")
    meta = {
        "lastDiarySeq": found.number("last_diary_seq"),
        "totalCount": found.number("total_count"),
    }
    return found.extent() | {
        "meta": meta
        | {"diaryVersion": version, "version": version, "owner": found.value("owner_character")}
    }


def _state_header(archive: Archive) -> Reply:
    found = archive.state
    return {
        "lastUpdated": found.value("last_updated"),
        "diaryCount": found.diary_count,
        "moodBase": found.value("mood_base"),
    }


ROUTES = {
    "GET /info": info,
    "GET /summary": summary,
    "GET /health": health,
    "GET /diary": diary,
    "GET /state": state,
    "GET /events": events,
    "GET /search": search,
    "GET /write/status": write_status,
    "GET /where": where,
    "GET /prefs": preferences,
    "GET /sync/status": merge_status,
}
