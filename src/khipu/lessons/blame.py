"""Which command of a line an error is about, and which of its words."""

import re

from khipu.lessons import causes
from khipu.sessions.calls import ToolCall
from khipu.sessions.shell.command import SimpleCommand, head

#: What these print is someone else's text.
_FETCHING = ("curl", "wget", "http", "xh")
#: These name themselves in their errors.
_HOUSEKEEPING = ("rm", "mkdir", "cp", "mv", "touch", "chmod", "kill", "wait")


def command_for(call: ToolCall, line: str) -> SimpleCommand | None:
    if causes.is_blocked(line):  # the host names what it objects to
        return next((c for c in call.commands if c.program in line), call.commands[0])
    commands = [
        command for command in call.commands if not command.only_says or causes.shell_trap(line)
    ]
    suspects = [c for c in commands if speaks(c, line)] or _may_have_printed(call, commands, line)
    naming = [command for command in suspects if culprit(command, line)]
    failed = [command for command in suspects if command.outcome == "failed"]
    working = [command for command in suspects if not command.is_plumbing]
    # A chain stops at its first failure; a line that ended well shows its last command's output.
    return next(
        iter(naming or failed or (working if call.failed else working[::-1]) or suspects), None
    )


def speaks(command: SimpleCommand, line: str) -> bool:
    """Whether the line is that program's own, or the shell's about it."""
    if command.program not in line:
        return False
    name, shell = re.escape(command.program), causes.SHELL_PREFIX
    own = rf"^(?:{shell})?(?:\S*/)?{name}(?:\.exe)?: |^\(eval\):{name}:|not found: {name}$"
    return re.search(rf"{own}|^(?i:usage): +{name}\b", line) is not None


def culprit(command: SimpleCommand, line: str) -> str:
    if missing_name(line) == command.program:
        return command.program
    letter = re.search(r"option -- '?(\w)\b", line)
    if letter and any(re.fullmatch(rf"-\w*{letter[1]}\w*", word) for word in command.words):
        return f"-{letter[1]}"
    if line.lower().startswith("usage:"):
        return ""
    mentioned = set(re.findall(r"""[^\s"'`‘’,()]+""", line))
    mentioned |= {word.rstrip(end) for word in mentioned for end in (":", ":.")}
    for flag in (word.partition("=")[0] for word in command.words[1:] if word.startswith("-")):
        if len(flag) > 1 and (flag in mentioned or (len(flag) > 4 and flag[2:] in mentioned)):
            return flag
    named = [
        word for word in command.words[1:] if word in mentioned and word not in head(command)[:-1]
    ]
    return named[-1] if named else ""


def missing_name(error: str) -> str:
    found = re.search(
        r"not found: (\S+)|(?<![^\s:])([^\s:]+)[:：] ?(?:command not found(?!:)|未找到|not found$)"
        r"|'([^']+)' (?:is not recogn|不是)|(?:executable|spawn:) ['`]([^'`]+)",
        error,
    )
    return next(filter(None, found.groups())).rpartition("/")[2].lower() if found else ""


def _may_have_printed(
    call: ToolCall, commands: list[SimpleCommand], line: str
) -> list[SimpleCommand]:
    commands = [command for command in commands if not command.unseen] or commands
    open_ended = [command for command in commands if command.outcome != "succeeded"] or commands
    if causes.is_from_shell(line):
        return open_ended
    git = [command for command in open_ended if command.program == "git"]
    if git and re.match(r"fatal:|error: (?:unknown|invalid) (?:option|switch)", line):
        return git
    if not call.failed and any(c.only_looks and not c.is_plumbing for c in commands):
        return []  # it may be a line of the file that was shown
    if any({"logs", "--log", "--log-failed"} & set(command.words) for command in commands):
        return []
    silent = (*_FETCHING, *_HOUSEKEEPING)
    return [c for c in open_ended if not (c.only_looks or c.is_plumbing or c.program in silent)]
