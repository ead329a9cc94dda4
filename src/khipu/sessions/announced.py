"""What a host has said that it is about to run, kept until the call or its turn has ended.

A record holds digests and ids, and no text, so it is kept even while Khipu is off.
"""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from khipu.errors import KhipuError
from khipu.files import layout, side_files
from khipu.memory import digest
from khipu.sessions.calls import ToolCall
from khipu.sessions.events import CallFinished, CallRequested, Event, TurnEnded
from khipu.sessions.shell.command import SimpleCommand, program_name

_FOLDER = "announced"
#: A call may wait this long for the person's leave to run.
_VALID_SECONDS = 3600
_CHARS_COMPARED = 100
#: Where a word has one of these, the program may get another: it is expanded, quoted or masked.
_UNSURE = r"""[$`*?\[{~%"'<>|;&]"""
_USES_STORE = r"\b(?:from|import) +khipu\b"
#: Stands for the arguments of a program that opens a `Store`.
STORE = ("<Store>",)


def follow(root: Path, session: str, event: Event) -> None:
    """Memory never breaks the turn, so a disk that refuses costs only the record."""
    with suppress(KhipuError, OSError):
        if isinstance(event, CallRequested) and (starts := _starts(event.call)):
            keep(root, session, event.call, "starts", starts)
        elif isinstance(event, CallFinished) and "khipu" in event.call.subject.lower():
            runs_on = event.call.outcome == "unknown" or any(c.unseen for c in event.call.commands)
            if not runs_on:
                take(root, session, event.call, "starts")
        elif isinstance(event, TurnEnded):
            for file in (root / layout.LOCAL / _FOLDER).glob("*"):
                if file.name.startswith(digest(session)) or _has_expired(file):
                    file.unlink()


def has_start(root: Path, arguments: Sequence[str]) -> bool:
    """Whether a call that is under way starts Khipu with these arguments."""
    given = list(map(digest, _pieces(arguments)))
    for file in (root / layout.LOCAL / _FOLDER).glob("*-starts"):
        with suppress(OSError, TypeError):  # its call has just ended, or it is damaged
            starts = [] if _has_expired(file) else side_files.read(file).get("starts", [])
            if any(given[: len(start)] == start for start in starts):
                return True
    return False


def keep(root: Path, session: str, call: ToolCall, name: str, value: object) -> None:
    side_files.write(_file(root, session, call, name), {name: value})


def take(root: Path, session: str, call: ToolCall, name: str) -> Any:
    """What was kept for the call; None if its request was not seen."""
    file = _file(root, session, call, name)
    value = side_files.read(file).get(name)
    with suppress(OSError):
        file.unlink()
    return value


def _file(root: Path, session: str, call: ToolCall, name: str) -> Path:
    """Some hosts give a call an id only once it has ended."""
    return root / layout.LOCAL / _FOLDER / f"{digest(session)}-{digest(call.subject)}-{name}"


def _starts(call: ToolCall) -> list[list[str]]:
    """For each start of Khipu, its arguments as far as the line spells them out."""
    if call.category not in ("shell", "code") or "khipu" not in call.subject.lower():
        return []
    found = [words for command in call.commands for words in _arguments(command)]
    found += [STORE] if re.search(_USES_STORE, call.subject) else []
    return [list(map(digest, words)) for words in found]


def _arguments(command: SimpleCommand) -> Iterator[Sequence[str]]:
    """Khipu may stand behind a launcher, as in `uvx khipu` or `python -m khipu`."""
    for position, word in enumerate(command.words):
        if program_name(word) != "khipu":
            continue
        rest = command.words[position + 1 :]
        sure = list(takewhile(lambda piece: not re.search(_UNSURE, piece), _pieces(rest)))
        if sure or (rest and not position):
            yield sure


def _pieces(words: Sequence[str]) -> list[str]:
    """Split at blanks and cut short, as the words of a long or an unparsed line are.

    A shell may take a backslash for an escape, so none counts.
    """
    return " ".join(words).replace("\\", "")[:_CHARS_COMPARED].split()


def _has_expired(file: Path) -> bool:
    return time.time() - file.stat().st_mtime > _VALID_SECONDS
