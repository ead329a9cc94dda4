"""Whether the script, make target or recipe that a command names is still defined."""

import fnmatch
import json
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from khipu.sessions.shell.command import SimpleCommand
from khipu.team.check import paths
from khipu.team.check.checkout import Checkout

#: `pnpm x` may also run a program of a dependency. These are known to be scripts.
_SCRIPT_LIKE = re.compile(r".+:.+|test|build|lint|dev|start|format|typecheck|e2e|docs")
_QUIET_FLAGS = re.compile(r"-s|--silent|-j\d*|-B|-k")


def _scripts(text: str) -> list[str]:
    try:
        return list(json.loads(text).get("scripts", {}))
    except (ValueError, AttributeError, TypeError, RecursionError):  # then nothing is known
        return ["*"]


def _targets(text: str) -> list[str]:
    """As glob patterns, since a rule may be one, or take its name from a variable."""
    text = re.sub(r"\\\r?\n", " ", text)
    values = dict(re.findall(r"(?m)^(\w+)\s*[:?]?=[ \t]*([^$\r\n]*)\r?$", text))
    text = re.sub(r"\$[({](\w+)[)}]", lambda found: values.get(found[1], "%"), text)
    heads = re.findall(r"(?m)^ *([^\s#:=][^#:=\n]*):(?!:?=)", text)
    from_elsewhere = re.findall(r"(?m)^-?include\s+(.*)", text)
    names = [name.replace("%", "*") for head in heads for name in head.split()]
    is_open = ".DEFAULT" in names or any("%" in line or "$" in line for line in from_elsewhere)
    return ["*"] if is_open else names


def _recipes(text: str) -> list[str]:
    return re.findall(r"(?m)^(?:alias |mod\?? )?@?([\w-]+)(?=[^\n]*:|\s*$)", text)


@dataclass(frozen=True)
class _Runner:
    #: What it calls a task, and where they are defined.
    noun: str
    files: str
    defined_in: Callable[[str], list[str]]


_MAKE = _Runner("make target", r"(?:GNU)?[Mm]akefile(?:\..+)?|.+\.mk", _targets)
_JUST = _Runner("just recipe", r"\.?[Jj]ustfile|.+\.just", _recipes)
_NODE = _Runner("package script", r"package\.json", _scripts)


class Tasks:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout

    def missing(self, command: SimpleCommand) -> str:
        """The problem, if any. The text may mean any folder, so a task of any folder will do."""
        runner, names = _named(command)
        if not runner or (runner is _MAKE and self._makefile_is_generated):
            return ""
        for name in names:
            may_be_file = runner is _MAKE and ("/" in name or "." in name)
            if may_be_file or paths.is_placeholder(name.replace(":", "-")):
                continue
            if not any(fnmatch.fnmatchcase(name, known) for known in self._defined[runner]):
                return f"There is no {runner.noun} `{name}`."
        return ""

    @cached_property
    def _defined(self) -> dict[_Runner, list[str]]:
        return {
            runner: [
                name
                for file in self._checkout.files
                if re.fullmatch(runner.files, posixpath.basename(file))
                for name in runner.defined_in(self._checkout.text(file))
            ]
            for runner in (_MAKE, _JUST, _NODE)
        }

    @cached_property
    def _makefile_is_generated(self) -> bool:
        makers = ("CMakeLists.txt", "configure", "configure.ac", "Makefile.PL")
        return any(map(self._checkout.has, makers))


def _named(command: SimpleCommand) -> tuple[_Runner | None, list[str]]:
    """Another flag may change what the words after it mean, so they are not judged."""
    words = [word for word in command.words[1:] if not _QUIET_FLAGS.fullmatch(word)]
    if command.program == "make":
        if words[:1] == ["-C"]:
            words = words[2:]
        is_plain = not any(word.startswith("-") for word in words)
        return _MAKE, [
            word for word in words if is_plain and "=" not in word and not word.isdigit()
        ]
    if command.program == "just":
        return _JUST, [word.partition("::")[0] for word in words[:1]]
    if command.program not in ("npm", "pnpm", "yarn", "bun") or not words:
        return None, []
    if words[0] in ("run", "run-script"):
        may_be_program = command.program in ("yarn", "bun")
        return _NODE, [w for w in words[1:2] if not may_be_program or _SCRIPT_LIKE.fullmatch(w)]
    if command.program == "npm":
        return _NODE, ["test"] * (words[0] == "test")
    is_built_in = command.program == "bun" and words[0] in ("test", "build")
    return _NODE, words[:1] if _SCRIPT_LIKE.fullmatch(words[0]) and not is_built_in else []
