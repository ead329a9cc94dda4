"""The memories that a call needs: by their triggers, or by the commands and files they name."""

import os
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
from khipu.sessions.shell import paths, programs
from khipu.sessions.shell.command import SimpleCommand, head

if TYPE_CHECKING:
    from khipu.trust.literals import Literal

_MAX_PATHS = 40
#: Every command of a line is matched against patterns; only so many are looked up by name.
_COMMANDS_LOOKED_UP = 20
_NAMING_CONSIDERED = 12
_LIKE_A_PATH = re.compile(r"(?!-)[^\s=$]*[./\\][^\s=$]*")
_MAX_PATH_CHARS = 1000
#: Any argument of these is a path, even one without a dot or a slash.
_TAKING_PATHS = ("rm", "rmdir", "mv", "cp", "touch")


@frozen
class Touched:
    """What a call runs, and the files that it names, from the project's root."""

    commands: Sequence[SimpleCommand]
    paths: Sequence[str]


def by_call(scoped: ScopedStore, call: ToolCall) -> list[Memory]:
    """Active memories and lessons: those with triggers first, and among each kind the rules."""
    touched = Touched(call.commands, _paths(scoped, call))
    if not touched.commands and not touched.paths:
        return []
    catalog = scoped.workspace.catalog
    text = "\n".join([*(command.text for command in touched.commands), *touched.paths])
    with_triggers = catalog.with_trigger_in(text, scoped.view("active", "pending"))
    found = [
        m for m in with_triggers if (m.status == "active" or m.is_lesson) and _matches(m, touched)
    ]
    naming = catalog.with_phrase(*_phrases(touched), scoped.view(), _NAMING_CONSIDERED)
    return found + [m for m in naming if not (m.commands or m.paths) and _names(m, touched)]


def _paths(scoped: ScopedStore, call: ToolCall) -> list[str]:
    """Those inside the project. A folder's ends with a slash."""
    named = call.subject.split("\n") if call.category == "file" else []
    for command in call.commands:
        named += [paths.joined(command.directory, word) for word in _path_words(command)]
    usable = [name for name in named if 0 < len(name) < _MAX_PATH_CHARS and name.isprintable()]
    root, start = scoped.location.root, call.directory or scoped.location.directory
    found = []
    for name in list(dict.fromkeys(usable))[:_MAX_PATHS]:
        path = paths.real(start, name)
        if path.startswith(os.path.join(root, "")):
            relative = os.path.relpath(path, root).replace(os.sep, "/")
            found.append(f"{relative}/" if os.path.isdir(path) else relative)
    return found


def _path_words(command: SimpleCommand) -> list[str]:
    written = [command.stdout] if command.stdout else []
    if command.only_says or command.program in programs.BUILTINS:
        return written
    if command.program in _TAKING_PATHS:
        return [word for word in command.words[1:] if not word.startswith("-")] + written
    return [word for word in command.words if _LIKE_A_PATH.fullmatch(word)] + written


def _matches(memory: Memory, touched: Touched) -> bool:
    for command in touched.commands:
        spellings = command.spellings
        if any(triggers.matches_command(p, words) for p in memory.commands for words in spellings):
            return True
    return any(triggers.matches_path(g, path) for g in memory.paths for path in touched.paths)


def _phrases(touched: Touched) -> tuple[list[list[str]], list[list[str]]]:
    """Search terms of a memory that names one of these commands or files: exactly, or by its
    program or top folder."""
    exact, loose = [], []
    for command in touched.commands[:_COMMANDS_LOOKED_UP]:
        if command.only_says or command.is_plumbing:
            continue
        words = head(command)
        exact.append(terms.analyse(" ".join(words)))
        words = words[: 2 if words[0] in programs.WITH_SUBCOMMAND else 1]
        loose.append(terms.analyse(" ".join(words)))
    for path in touched.paths:
        folder, _, name = path.rstrip("/").rpartition("/")
        exact.append(terms.analyse(name)[-1:])
        loose.append(terms.analyse(folder.partition("/")[0])[:1])
    return list(filter(None, exact)), list(filter(None, loose))


def _names(memory: Memory, touched: Touched) -> bool:
    """Whether its text or its receipt names one of these commands or files."""
    named = []
    for literal in _literals(memory.text[:4000]):
        if literal.kind == "path" and any(_is_at(literal.text, path) for path in touched.paths):
            return True
        if literal.kind != "number":
            named += _commands_in(literal.text, touched)
    if not set(memory.receipt.get("files", "").split("\n")).isdisjoint(touched.paths):
        return True
    if not memory.hold:
        ran = _commands_in(memory.receipt.get("command", ""), touched)
        named += [command for command in ran if not command.only_looks]
    return any(
        _is_case_of(command, wanted, exactly=memory.hold)
        for wanted in named
        for command in touched.commands
    )


@lru_cache(maxsize=256)
def _literals(text: str) -> "list[Literal]":
    """A session's calls are much alike, so a server meets the same memories again and again."""
    from khipu.trust import literals  # few calls come this far

    return literals.extract(text)


def _is_at(named: str, path: str) -> bool:
    named = named.replace("\\", "/").removeprefix("./")
    return f"/{path}".endswith(f"/{named}") or path.startswith(named.rstrip("/") + "/")


def _commands_in(line: str, touched: Touched) -> list[SimpleCommand]:
    """Those that say enough to tie a memory to a call: a bare `git` or `ls` does not."""
    if not any(command.program in line.lower() for command in touched.commands):
        return []
    from khipu.sessions.shell import outcomes

    found = []
    for command in outcomes.commands(line):
        needs_arguments = command.only_looks or command.program in programs.WITH_SUBCOMMAND
        is_bare = needs_arguments and len(command.words) == 1
        if not (is_bare or command.is_plumbing or command.only_says):
            found.append(command)
    return found


def _is_case_of(command: SimpleCommand, named: SimpleCommand, *, exactly: bool) -> bool:
    """A subcommand is enough. Without one the operands count, and for a look the flags too."""
    start, arguments = head(named), named.words[1:]
    if head(command)[: len(start)] != start:
        return False
    if exactly or named.only_looks:
        return set(arguments) <= set(command.words)
    operands = {word for word in arguments if not word.startswith("-")}
    return len(start) > 1 or operands <= set(command.words)
