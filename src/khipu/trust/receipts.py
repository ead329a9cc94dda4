"""The receipt that a note keeps: the call or the words behind it, and what to watch for change."""

import os
from pathlib import Path

from khipu import clock
from khipu.memory import digest, one_line
from khipu.privacy import guard
from khipu.scope.location import Location
from khipu.sessions.calls import ToolCall
from khipu.sessions.shell import paths
from khipu.trust import literals
from khipu.trust.verdict import Verdict

_MAX_WATCHED = 8
_MAX_WATCHED_BYTES = 1024 * 1024


def issue(verdict: Verdict, body: str, session: str, location: Location) -> dict[str, str]:
    """Even an unchecked text gets its digest, which is how a later hand edit is told."""
    receipt: dict[str, str] = {}
    if run := verdict.run:
        call = run.call
        receipt = {
            "tool": call.tool,
            "command" if call.category == "shell" else "subject": call.subject[:1000],
            "ran": one_line(run.text, 200) if run.command and run.text != call.subject else "",
            "outcome": "failed" if run.went_wrong else "",
            "dir": relative_directory(call, location),
            "exit": "" if call.exit_code is None else str(call.exit_code),
            "output": call.output,
            "call": call.id,
            "place": project_mark(location.key),
            **_watched(call, body, location),
        }
    if verdict.run or verdict.quote:
        receipt |= {"session": session, "at": clock.now()}
    return guard.receipt_for_devices(receipt, body) | {"body": digest(body)}


def project_mark(key: str) -> str:
    return digest(key)[:8]


def relative_directory(call: ToolCall, location: Location, below: str = ".") -> str:
    """From the top of the checkout, so that it means the same in every clone."""
    directory = Path(paths.real(call.directory or location.directory, below))
    inside = directory.is_relative_to(location.root)
    return (directory.relative_to(location.root) if inside else directory).as_posix()


def file_text(path: Path) -> str | None:
    """A watched file's text, as literals are compared; None if it cannot be told."""
    try:
        if not path.is_file() or path.stat().st_size > _MAX_WATCHED_BYTES:
            return None
        return literals.plain(path.read_text("utf-8", "replace"))
    except OSError:
        return None


def _watched(call: ToolCall, body: str, location: Location) -> dict[str, str]:
    """The project's files that the memory or its call names, and the literals read from one."""
    stated = literals.extract(body)
    steps = call.steps
    named = [paths.joined(s.directory, word) for s in steps if s.only_looks for word in s.words[1:]]
    read = _existing([call.subject] if call.category == "file" else named, call, location)
    run = [paths.joined(step.directory, step.words[0]) for step in steps if "/" in step.words[0]]
    cited = [
        word for item in stated if item.kind in ("path", "command") for word in item.text.split()
    ]
    files = list(dict.fromkeys([*read[:1], *_existing([*run, *cited], call, location)]))
    text = file_text(location.root / read[0]) if read else None
    held = [f"{i.kind} {i.text}" for i in stated if text and literals.occurs(i, text)]
    return {"files": "\n".join(files[:_MAX_WATCHED]), "holds": "\n".join(held[:_MAX_WATCHED])}


def _existing(names: list[str], call: ToolCall, location: Location) -> list[str]:
    found = []
    for name in names[:40]:
        if name.isprintable() and len(name) < 300:
            relative = relative_directory(call, location, name)
            if not os.path.isabs(relative) and os.path.isfile(location.root / relative):
                found.append(relative)
    return found
