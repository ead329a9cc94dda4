"""Which command of a line an error is about, and which of its words."""

import re

from khipu.lessons import causes
from khipu.sessions.calls import ToolCall
from khipu.sessions.shell import programs
from khipu.sessions.shell.command import SimpleCommand, head

#: What these print is someone else's text.
_FETCHING = ("curl", "wget", "http", "xh")
#: These also print what strangers wrote, so only their exit status shows that they failed.
FORGES = ("gh", "glab")
#: These name themselves in their errors.
_HOUSEKEEPING = ("rm", "mkdir", "cp", "mv", "touch", "chmod", "kill", "wait")
#: These say nothing unless they fail, and then the shell names them.
_QUIET = ("source", ".", "eval")


def command_for(call: ToolCall, line: str) -> SimpleCommand | None:
    if causes.is_blocked(line):  # the host names what it objects to
        return next((c for c in call.commands if c.program in line), call.commands[0])
    commands = [
        command for command in call.commands if not command.only_says or causes.shell_trap(line)
    ]
    suspects = [c for c in commands if speaks(c, line)] or _may_have_printed(call, commands, line)
    naming = [command for command in suspects if culprit(command, line)]
    naming.sort(key=lambda command: len(culprit(command, line)) < 2)  # `.` is in any sentence
    failed = [command for command in suspects if command.outcome == "failed"]
    working = [command for command in suspects if not command.is_plumbing]
    if working[1:] and not causes.ABOUT_THE_CODE.search(call.output):
        # A build that fails names the code, so this is likelier what it built, or what followed.
        builds = [c for c in working[:-1] if "build" in programs.activities(" ".join(head(c)))]
        working = [c for c in working if c not in builds or "/" not in working[-1].words[0]]
    # A chain stops at its first failure; a line that ended well shows its last command's output.
    return next(
        iter(naming or failed or (working if call.failed else working[::-1]) or suspects), None
    )


def only_suspect(call: ToolCall) -> SimpleCommand | None:
    """The command that failed or may have, if no other that is likely to can have."""
    ran = [c for c in call.steps if not c.unseen and c.outcome != "succeeded"]
    failed = [
        c for c in ran if c.outcome == "failed" and (c.program == "git" or may_print_anything(c))
    ]
    acting = failed or [command for command in ran if may_print_anything(command)]
    if len(acting) > 1:
        acting = [c for c in acting if head(c)[:2] != ("git", "add") and c.program not in _QUIET]
    return acting[0] if len(acting) == 1 else None


def speaks(command: SimpleCommand, line: str) -> bool:
    """Whether the line is that program's own, or the shell's about it."""
    if command.program not in line:
        return False
    name, shell = re.escape(command.program), causes.SHELL_PREFIX
    own = rf"^(?:{shell})?(?:\S*/)?{name}(?:\.exe)?(?: ?: |：)|^(?i:usage): +{name}\b"
    about_it = rf"^\(eval\):{name}:|(?:not found|permitted): {name}$"
    return re.search(f"{own}|{about_it}", line) is not None


def culprit(command: SimpleCommand, line: str) -> str:
    if (missing := missing_name(line)) in (command.program, *command.prefix):
        return missing
    letter = re.search(r"(?:option|选项) -- '?(\w)\b", line)
    if letter and any(re.fullmatch(rf"-\w*{letter[1]}\w*", word) for word in command.words):
        return f"-{letter[1]}"
    if line.lower().startswith("usage:"):
        return ""
    mentioned = set(re.findall(r"""[^\s"'`‘’“”,()：]+""", line))
    mentioned |= {word.rstrip(end) for word in mentioned for end in (":", ":.")}
    for flag in (word.partition("=")[0] for word in command.words[1:] if word.startswith("-")):
        if len(flag) > 1 and (flag in mentioned or (len(flag) > 4 and flag[2:] in mentioned)):
            return flag
    named = [
        word for word in command.words[1:] if word in mentioned and word not in head(command)[:-1]
    ]
    inside = (
        word for word in command.words[1:] if word.rpartition("/")[0] in mentioned - {"", "."}
    )
    return named[-1] if named else next(inside, "")


def missing_name(error: str) -> str:
    found = re.search(
        r"not found: (\S+)|(?<![^\s:])([^\s:]+)[:：] ?(?:command not found(?!:)|未找到|not found$)"
        r"|'([^']+)' (?:is not recogn|不是)|(?:executable|spawn:) ['`]([^'`]+)"
        r"|无法将“([^”]+)”项",
        error,
    )
    return next(filter(None, found.groups())).rpartition("/")[2].lower() if found else ""


def shows_a_log(command: SimpleCommand) -> bool:
    return not {"logs", "--log", "--log-failed"}.isdisjoint(command.words)


def _may_have_printed(
    call: ToolCall, commands: list[SimpleCommand], line: str
) -> list[SimpleCommand]:
    commands = [command for command in commands if not command.unseen] or commands
    open_ended = [command for command in commands if command.outcome != "succeeded"] or commands
    if causes.is_from_shell(line):
        return open_ended
    git = [command for command in open_ended if command.program == "git"]
    if git and re.match(r"fatal:|致命错误|error: (?:unknown|invalid) (?:option|switch)", line):
        return git
    if not call.failed and any(c.only_looks and not c.is_plumbing for c in commands):
        return []  # it may be a line of the file that was shown
    if any(map(shows_a_log, commands)):
        return []
    acting = [command for command in open_ended if may_print_anything(command)]
    if not re.search(r"ignore|pathspec|index", line):  # else `git add` would answer for a hook
        acting = [command for command in acting if head(command) != ("git", "add")] or acting
    return acting


def may_print_anything(command: SimpleCommand) -> bool:
    """An error that names no program may be this one's own."""
    is_exempt = command.program in (*_FETCHING, *_HOUSEKEEPING)
    return not (is_exempt or command.only_looks or command.is_plumbing or command.only_says)
