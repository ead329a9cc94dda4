"""Whether the world still agrees with a memory. Nothing here runs a remembered command."""

import os
import posixpath
from collections.abc import Iterable
from typing import Literal

from khipu.files.projects import Project
from khipu.memory import Memory, one_line
from khipu.reasons import Cause, Reason
from khipu.scope.location import Location
from khipu.sessions.calls import ToolCall
from khipu.sessions.shell import outcomes, output, paths
from khipu.trust import literals, receipts

_NOT_FOUND_STATUS = (127, 9009)


def watched_here(memory: Memory, location: Location, projects: Iterable[Project]) -> bool:
    """Only in the project where its call ran, which for a global memory its receipt tells."""
    keys = (location.key, location.former_key, location.path_key)
    marks = [receipts.project_mark(key) for key in keys]
    at_home = any(p.folder == memory.project and p.is_at(location) for p in projects)
    return at_home or memory.receipt.get("place") in marks


def after_call(memory: Memory, call: ToolCall, location: Location) -> Reason | Literal[True] | None:
    """The reason for a doubt; True if the remembered command worked; None if this tells nothing."""
    if memory.receipt.get("outcome") == "failed":  # that it cannot run is what it says
        return None
    commands = outcomes.commands(memory.receipt.get("command", ""))
    remembered = [step for step in commands if not (step.only_says or step.is_plumbing)]
    said = literals.plain(memory.text)
    named = [step for step in remembered if step.program in said]
    start = memory.receipt.get("dir", ".")
    watched = {
        (posixpath.normpath(paths.joined(start, step.directory)), step.text)
        for step in named or remembered
    }
    ran = call.steps
    for step in ran:
        if (receipts.relative_directory(call, location, step.directory), step.text) in watched:
            line = output.missing_part(step, call.output)
            if not line and len(ran) == 1 and call.exit_code in _NOT_FOUND_STATUS:
                line = "" if output.tests_are_red(call.output) else "a program is not found"
            if step.outcome == "succeeded":
                return True
            if line:
                return Reason(Cause.COMMAND_GONE, one_line(step.text, 80), line)
    return None


def doubt_from_files(memory: Memory, location: Location) -> Reason | None:
    """The doubt as the files now stand. One about a command stays until that command works."""
    if memory.doubt and memory.doubt.cause is Cause.COMMAND_GONE:
        return memory.doubt
    files = [name for name in memory.receipt.get("files", "").split("\n") if name]
    for name in files:
        if not os.path.lexists(location.root / name):
            return Reason(Cause.FILE_GONE, name)
    held = memory.receipt.get("holds")
    text = receipts.file_text(location.root / files[0]) if files and held else None
    for line in held.split("\n") if held and text is not None else ():
        kind, _, spelled = line.partition(" ")
        if not literals.occurs(literals.Literal(kind, spelled), text or ""):  # type: ignore[arg-type]
            return Reason(Cause.LITERAL_GONE, one_line(spelled, 80), files[0])
    return None
