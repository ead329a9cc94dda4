"""The commands of a session in order, and what each is for, whatever launched it."""

import posixpath
import re
from dataclasses import dataclass, replace
from functools import cached_property

from khipu.sessions.calls import ToolCall
from khipu.sessions.shell import programs
from khipu.sessions.shell.command import SimpleCommand, head

CHECKS = {"test", "lint", "types", "build", "format"}
#: Each runs the tool that follows it, in the project's own environment.
_LAUNCHER = re.compile(
    r"(?:npx|bunx|uvx|python[\d.]* -m|(?:uv|poetry|pdm|hatch|pipenv|pipx) run"
    r"|(?:bundle|npm|pnpm|yarn|mise) (?:exec|dlx|x)) (?:--?(?:y|yes)? )?(?=[^-])"
)
_ASKING = frozenset(
    """sleep curl wget lsof pgrep ps ls list status view show log logs info inspect version remote
    branch diff checks""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Run:
    call: ToolCall
    command: SimpleCommand
    folder: str
    #: How many of the session's shell calls came before it, and how many edits.
    position: int
    edits: int
    worked: bool

    @cached_property
    def tests(self) -> int:
        """How many its call ran, by the summary that counts most."""
        lines = (line for line in self.call.output[-3000:].split("\n") if "pass" in line)
        counts = (re.findall(r"\b(\d{1,9}) (?:pass|fail)", line) for line in lines)
        return max((sum(map(int, found)) for found in counts if found), default=0)


def is_same(one: Run, other: Run) -> bool:
    return (one.command.text, one.folder) == (other.command.text, other.folder)


def is_same_from_elsewhere(one: Run, other: Run) -> bool:
    """`cd web && vitest a.ts`, for `vitest web/a.ts`."""
    first, second = (
        [posixpath.normpath(f"{run.folder}/{w}") if is_path(w) else w for w in run.command.words]
        for run in (one, other)
    )
    return first == second and one.command.words != other.command.words


def is_path(word: str) -> bool:
    return " " not in word and re.search(r"^[^-@].*[/\\]|\.[a-z]{1,4}$|::", word) is not None


def launched(command: SimpleCommand) -> SimpleCommand:
    """`pytest -q`, of `uv run python -m pytest -q`."""
    start = " ".join((command.program, *command.words[1:5]))
    if not (launcher := _LAUNCHER.match(start)):
        return command
    return launched(replace(command, words=command.words[launcher[0].count(" ") :]))


def activities(command: SimpleCommand) -> set[str]:
    return programs.activities(" ".join((*head(command), *head(launched(command)))))


def checks_the_code(command: SimpleCommand) -> bool:
    return bool(activities(command) & CHECKS)


def changes_nothing(command: SimpleCommand) -> bool:
    asks = not _ASKING.isdisjoint((command.program, *launched(command).words[1:3]))
    return command.only_looks or asks


def is_inline_script(command: SimpleCommand) -> bool:
    tool = launched(command)
    is_interpreter = re.fullmatch(
        r"python[\d.]*|node|ruby|perl|php|bun|tsx|\w{0,2}sh", tool.program
    )
    is_given = tool.stdin == "heredoc" or tool.words[1:2] in (("-c",), ("-e",))
    return bool(is_interpreter) and is_given


def hands_a_shell_a_script(command: SimpleCommand) -> bool:
    """`ssh host sh -c '…'`. A name in there may be that script's own."""
    return re.search(r"\b(?:ba|da|k|z)?sh(?: -\w+)* -\w*c ", " ".join(command.words)) is not None


def operands(command: SimpleCommand) -> set[str]:
    return {word for word in command.words[1:] if not word.startswith("-")}


def options(command: SimpleCommand) -> set[str]:
    return {*command.prefix, *(word for word in command.words if word.startswith("-"))}
