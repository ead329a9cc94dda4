"""From a line's one exit status, and its output, to the outcome of each command in it."""

import re
from dataclasses import replace

from khipu.sessions.shell import output as signs
from khipu.sessions.shell import programs, syntax
from khipu.sessions.shell.command import Outcome, SimpleCommand
from khipu.sessions.shell.syntax import Group

MAX_COMMANDS = 100

Item = SimpleCommand | Group | str


def commands(
    line: str, status: Outcome = "unknown", output: str = "", *, posix: bool = True
) -> tuple[SimpleCommand, ...]:
    """`status` is the whole line's. While that is unknown, so is every command's outcome."""
    settling = _Settling(output)
    settling.group(syntax.parse(line, posix=posix), status)
    found = settling.found[:MAX_COMMANDS]
    return tuple(found if status == "unknown" else _by_output(found, output))


class _Settling:
    def __init__(self, output: str) -> None:
        self.output = output
        self.found: list[SimpleCommand] = []
        self.pipefail = self.errexit = False

    def group(self, group: Group, status: Outcome, *, unseen: bool = False) -> None:
        lists = _split(group.items, (";", "&"))
        if group.kind == "opaque" or any(map(_may_exit_with_zero, _flat(group.items)[:-1])):
            status = "unknown"
        for position, (items, ending) in enumerate(lists):
            own: Outcome = "unknown"
            if position == len(lists) - 1:
                own = "unknown" if self.errexit and status == "failed" else status
            elif self.errexit and status == "succeeded" and not {"&&", "||"} & _operators(items):
                own = "succeeded"
            elif group.kind == "block":
                own = self._echoed_status(lists[position + 1][0])
            behind = ending == "&"
            self._and_or(items, "unknown" if behind else own, unseen=unseen or behind)

    def _and_or(self, items: list[Item], status: Outcome, *, unseen: bool) -> None:
        parts = _split(items, ("&&", "||"))
        operators = [operator for _, operator in parts[:-1]]
        outcomes: list[Outcome] = ["unknown"] * len(parts)
        if status == "succeeded":  # all that follow the last alternative have run, and worked
            first = max((i + 2 for i, name in enumerate(operators) if name == "||"), default=0)
            outcomes[first:] = ["succeeded"] * (len(parts) - first)
        elif status == "failed" and "&&" not in operators:
            outcomes = ["failed"] * len(parts)
        culprit = None
        if status == "failed" and set(operators) == {"&&"}:
            culprit = self._culprit([_flat(part) for part, _ in parts])
        for position, (part, _) in enumerate(parts):
            if culprit is not None and position <= culprit:
                outcomes[position] = "failed" if position == culprit else "succeeded"
            never_ran = culprit is not None and position > culprit
            self._pipeline(part, outcomes[position], unseen=unseen or never_ran)

    def _culprit(self, parts: list[list[SimpleCommand]]) -> int | None:
        """Of `a && b && c`, the one that the output blames, else the only one that can fail."""
        blamed = [i for i, part in enumerate(parts) if part and signs.blame(part[-1], self.output)]
        idle = programs.BUILTINS | programs.SAYING
        able = [i for i, part in enumerate(parts) if not part or part[-1].program not in idle]
        return next((found[0] for found in (blamed, able) if len(found) == 1), None)

    def _pipeline(self, items: list[Item], status: Outcome, *, unseen: bool) -> None:
        stages = [item for item in items if not isinstance(item, str)]
        for position, stage in enumerate(stages):
            if self.pipefail and len(stages) > 1:
                own: Outcome = status if status == "succeeded" else "unknown"
            else:
                own = status if position == len(stages) - 1 else "unknown"
            if isinstance(stage, Group):
                self.group(stage, own, unseen=unseen)
                continue
            self.found.append(replace(stage, outcome=own, unseen=unseen or stage.unseen))
            if stage.program == "set":
                self.errexit = _option(stage, r"\w*e\w*|o errexit", self.errexit)
                self.pipefail = _option(stage, r"\w*o pipefail", self.pipefail)

    def _echoed_status(self, following: list[Item]) -> Outcome:
        """`make; echo "exit: $?"` prints the status that it hides."""
        echo = following[0]
        if not isinstance(echo, SimpleCommand) or echo.program != "echo":
            return "unknown"
        before, marker, after = " ".join(echo.words[1:]).partition("$?")
        pattern = rf"(?m)^{re.escape(before)}(\d+){re.escape(after)}\r?$"
        codes = re.findall(pattern, self.output) if marker else []
        return "unknown" if len(codes) != 1 else "succeeded" if codes == ["0"] else "failed"


def _by_output(found: list[SimpleCommand], output: str) -> list[SimpleCommand]:
    """Where a pipe or a `;` hides a status, the output may still show it."""
    speaking = [c for c in found if not (c.unseen or c.is_plumbing or c.only_says)]
    working = [command for command in speaking if not command.only_looks]

    def shown(command: SimpleCommand) -> Outcome:
        if command.outcome != "unknown" or command.unseen:
            return command.outcome
        if signs.blame(command, output):
            return "failed"
        if command.only_looks:
            alone = speaking == [command] and not command.stdout
            return "succeeded" if alone and signs.is_content(output) else "unknown"
        if working == [command] and speaking == working and signs.shows_failure(output):
            return "failed"
        worked = working == [command] and signs.shows_success(_unsaid(output, found))
        return "succeeded" if worked else "unknown"

    return [replace(command, outcome=shown(command)) for command in found]


def _unsaid(output: str, found: list[SimpleCommand]) -> str:
    for command in found:
        if command.only_says and len(command.words) > 1:
            output = output.replace(" ".join(command.words[1:]), "")
    return output


def _split(items: list[Item], operators: tuple[str, ...]) -> list[tuple[list[Item], str]]:
    """The runs between those operators, each with the one that ends it."""
    parts: list[tuple[list[Item], str]] = []
    run: list[Item] = []
    for item in [*items, operators[0]]:
        if not isinstance(item, str) or item not in operators:
            run.append(item)
        elif run:
            parts.append((run, item))
            run = []
    return parts


def _operators(items: list[Item]) -> set[str]:
    return {item for item in items if isinstance(item, str)}


def _flat(items: list[Item]) -> list[SimpleCommand]:
    found = []
    for item in items:
        if not isinstance(item, str):
            found += _flat(item.items) if isinstance(item, Group) else [item]
    return found


def _may_exit_with_zero(command: SimpleCommand) -> bool:
    return command.program == "exit" and not re.fullmatch(r"[1-9]\d*", command.words[-1])


def _option(command: SimpleCommand, spelling: str, before: bool) -> bool:
    found = re.search(rf" ([-+])(?:{spelling})\b", command.text)
    return found[1] == "-" if found else before
