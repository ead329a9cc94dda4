"""The memories that a call needs: by their triggers, or by the commands and files they name."""

import os
import posixpath
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from khipu import triggers
from khipu.frozen import frozen
from khipu.memory import Memory
from khipu.operations.scoped_store import ScopedStore
from khipu.search import terms
from khipu.sessions.calls import ToolCall
from khipu.sessions.shell import programs
from khipu.sessions.shell.command import SimpleCommand, head

if TYPE_CHECKING:
    from khipu.trust.literals import Literal

_MAX_COMMANDS = _MAX_PATHS = 20
_NAMING_CONSIDERED = 12
_LIKE_A_PATH = re.compile(r"(?!-)[^\s*?=$]*[./][^\s*?=$]+")


@frozen
class Touched:
    """What a call runs, and the files that it names, from the project's root."""

    commands: Sequence[SimpleCommand]
    paths: Sequence[str]


def by_call(scoped: ScopedStore, call: ToolCall) -> list[Memory]:
    """Active memories and lessons: those with triggers first, and among each kind the rules."""
    touched = Touched(call.commands[:_MAX_COMMANDS], _paths(scoped, call))
    if not touched.commands and not touched.paths:
        return []
    catalog = scoped.workspace.catalog
    text = "\n".join([*(command.text for command in touched.commands), *touched.paths])
    with_triggers = catalog.with_trigger_in(text, scoped.view("active", "pending"))
    found = [
        m for m in with_triggers if (m.status == "active" or m.is_lesson) and _matches(m, touched)
    ]
    naming = catalog.with_phrase(_phrases(touched), scoped.view(), _NAMING_CONSIDERED)
    return found + [m for m in naming if not (m.commands or m.paths) and _names(m, touched)]


def _paths(scoped: ScopedStore, call: ToolCall) -> list[str]:
    named = call.subject.split("\n") if call.category == "file" else []
    for command in call.commands[:_MAX_COMMANDS]:
        words = [] if command.only_says else filter(_LIKE_A_PATH.fullmatch, command.words)
        named += [posixpath.join(command.directory, w) for w in (*words, command.stdout) if w]
    root, start = scoped.location.root, call.directory or scoped.location.directory
    found = []
    for name in [name for name in named if name and name.isprintable()][:_MAX_PATHS]:
        path = os.path.realpath(os.path.join(start, name))
        if path.startswith(os.path.join(root, "")):
            found.append(os.path.relpath(path, root).replace(os.sep, "/"))
    return found


def _matches(memory: Memory, touched: Touched) -> bool:
    for command in touched.commands:
        spellings = command.spellings
        if any(triggers.matches_command(p, words) for p in memory.commands for words in spellings):
            return True
    return any(triggers.matches_path(g, path) for g in memory.paths for path in touched.paths)


def _phrases(touched: Touched) -> list[list[str]]:
    """Search terms that a memory holds if it names one of these commands or files."""
    phrases = []
    for command in (c for c in touched.commands if not (c.only_says or c.is_plumbing)):
        words = head(command)
        words = words[: 2 if words[0] in programs.WITH_SUBCOMMAND else 1]
        phrases.append(terms.analyse(" ".join(words)))
    for path in touched.paths:
        folder, _, name = path.rpartition("/")
        phrases += [terms.analyse(name)[-1:], terms.analyse(folder.partition("/")[0])[:1]]
    return [phrase for phrase in phrases if phrase]


def _names(memory: Memory, touched: Touched) -> bool:
    for literal in _literals(memory.text[:4000]):
        if literal.kind == "path" and any(_is_at(literal.text, path) for path in touched.paths):
            return True
        if literal.kind != "number" and _runs(literal.text, touched, exactly=memory.hold):
            return True
    watched = memory.receipt.get("files", "").split("\n")
    ran = "" if memory.hold else memory.receipt.get("command", "")
    return not set(watched).isdisjoint(touched.paths) or _runs(
        ran, touched, exactly=False, looks=False
    )


@lru_cache(maxsize=256)
def _literals(text: str) -> "list[Literal]":
    """A session's calls are much alike, so a server meets the same memories again and again."""
    from khipu.trust import literals  # few calls come this far

    return literals.extract(text)


def _is_at(named: str, path: str) -> bool:
    named = named.replace("\\", "/").removeprefix("./")
    return f"/{path}".endswith(f"/{named}") or path.startswith(named.rstrip("/") + "/")


def _runs(line: str, touched: Touched, *, exactly: bool, looks: bool = True) -> bool:
    """A command that only looks, and one that is held, must have all the words that are named."""
    if not any(command.program in line.lower() for command in touched.commands):
        return False
    from khipu.sessions.shell import outcomes

    for named in outcomes.commands(line):
        if named.is_plumbing or named.only_says or (named.only_looks and not looks):
            continue
        strict = exactly or named.only_looks or len(head(named)) == 1
        needed = {
            word
            for word in named.words[1:]
            if strict and (exactly or word[0] != "-" or named.only_looks)
        }
        if len(named.words) == 1 and (
            named.only_looks or named.program in programs.WITH_SUBCOMMAND
        ):
            continue
        for command in touched.commands:
            start = head(named)
            if head(command)[: len(start)] == start and needed <= set(command.words):
                return True
    return False
