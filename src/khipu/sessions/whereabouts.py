"""The folders that a call may have been in. It errs towards naming too many."""

import os
import re

from khipu.sessions.calls import ToolCall
from khipu.sessions.shell import paths

_HOME = re.compile(r"(?i)^(?:\$\{?HOME\b\}?|\$env:(?:USERPROFILE|HOME)\b|%USERPROFILE%)")
#: A quoted text is one word, and its words count too: it may be a script.
_WORDS = (r"[^\s'\"`=;|&<>(),]+", r"(?<=\")[^\"\n]+(?=\")", r"(?<=')[^'\n]+(?=')")


def of_call(call: ToolCall) -> set[str]:
    """Where it ran, and wherever one of its words leads from there."""
    # A path from another system names no folder here, least of all the current one.
    start = call.directory if os.path.isabs(call.directory) else os.path.abspath(os.sep)
    bases = {start, *(_resolved(start, command.directory) for command in call.commands)}
    if call.category in ("web", "model", "memory"):
        return bases
    words = {word for command in call.commands for word in (*command.words, command.stdout)}
    if call.category in ("shell", "code"):
        words.update(word for pattern in _WORDS for word in re.findall(pattern, call.subject))
    else:
        words.update(call.subject.split("\n"))
    named = {_resolved(base, word) for base in bases for word in words if _may_be_path(base, word)}
    return bases | {path if os.path.isdir(path) else os.path.dirname(path) for path in named}


def _may_be_path(base: str, word: str) -> bool:
    if len(word) > 4000 or "\n" in word:
        return False
    return "/" in word or "\\" in word or os.path.isdir(paths.joined(base, word))


def _resolved(base: str, word: str) -> str:
    """Empty for a path on another server, which would keep the caller waiting."""
    try:
        path = paths.real(base, os.path.expanduser(_HOME.sub("~", word)))
    except (OSError, ValueError):
        return ""
    drive, own = (os.path.splitdrive(each)[0] for each in (path, base))
    return "" if drive.startswith("\\\\") and drive != own else path
