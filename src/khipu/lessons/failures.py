"""The failure in a call that could teach something: which command, which error, and why."""

import posixpath
import re
from dataclasses import dataclass

from khipu.lessons import causes
from khipu.lessons.causes import Cause
from khipu.sessions.calls import ToolCall
from khipu.sessions.shell import programs
from khipu.sessions.shell.command import SimpleCommand

#: These say by themselves that the command was at fault, and not the code under work.
PLAIN_CAUSES = (Cause.SHELL, Cause.MISSING_PROGRAM, Cause.USAGE, Cause.WRONG_FOLDER)

_STATES_AN_ERROR = re.compile(
    r"(?i)^\W{0,3}(?:[\w.-]+:? ){0,2}(?:err(?:or)?|fatal|\w+Error)\b|\b(?:cannot|could not|unable to|failed to)\b"
)
_ONLY_A_SUMMARY = re.compile(
    r"(?i)exit(?:ed)? (?:with )?(?:code|status)|command failed|failed to push|complete log|timed out"
    r"|task failed|\*\*\* \[|for more information|^(?:hint|warning|note):|could not compile"
)
#: What these print is someone else's text.
_FETCHING = ("curl", "wget", "http", "xh")
_VARYING = re.compile(r"""["'`‘][^"'`’]*["'`’]|\S*[/\\]\S*|\b[0-9a-f]{7,}\b|\d+""")
_MAX_LINE_CHARS = 400


@dataclass(frozen=True)
class Failure:
    call: ToolCall
    command: SimpleCommand
    error: str
    cause: Cause
    #: Where it ran, from the project's root; None outside the project.
    folder: str | None
    #: The word of the command that the error is about, if it names one.
    culprit: str = ""

    @property
    def key(self) -> str:
        """Equal for one cause, whatever the files, numbers and other arguments were."""
        error = re.sub(f"^{causes.SHELL_PREFIX}", "", self.error)
        if self.cause is Cause.SHELL:
            return f"shell: {_shape(error.partition(': ')[0] if 'no matches' in error else error)}"
        if self.cause is Cause.WRONG_FOLDER and causes.NO_SUCH_PATH.search(error):
            return "left in a folder"
        if self.cause is Cause.MISSING_PROGRAM:
            return f"missing: {self.culprit or _missing_name(error) or _shape(error)}"
        if self.cause is Cause.SETUP and (name := re.search(r"\b[A-Z]{2,}_[A-Z_]{2,}\b", error)):
            return f"needs: {name[0]}"
        broad = self.cause in (Cause.WRONG_FOLDER, Cause.SETUP)
        about = self.command.program if broad else " ".join(head(self.command)[:2])
        flag = self.culprit if self.cause is Cause.USAGE and _is_name(self.culprit) else ""
        return f"{about}: {flag or _shape(error)}"


def head(command: SimpleCommand) -> tuple[str, ...]:
    """The program and its subcommands, such as `gh pr diff` or `npm run build`."""
    words = [command.program]
    if command.program not in programs.LOOKING:
        for word in command.words[1:3]:
            if not re.fullmatch(r"[a-z][a-z:-]{0,24}", word):
                break
            words.append(word)
    deep = words[1:2] in (["run"], ["exec"], ["compose"]) or words[0] in ("gh", "aws", "gcloud")
    return tuple(words[: 3 if deep and words[0] in programs.WITH_SUBCOMMAND else 2])


def folder_of(call: ToolCall, command: SimpleCommand, root: str) -> str | None:
    where = posixpath.normpath(posixpath.join(_slashed(call.directory), _slashed(command.directory)))
    top = _slashed(root).rstrip("/")
    return "." if where == top else where[len(top) + 1 :] if where.startswith(f"{top}/") else None


def in_call(call: ToolCall, root: str) -> Failure | None:
    """`root` is the project's folder."""
    if not call.commands or call.outcome == "unknown":
        return None
    found = []
    for line in _lines(call.output):
        if failure := _from_line(call, line, root):
            found.append(failure)
    about_the_code = causes.ABOUT_THE_CODE.search(call.output)
    for failure in sorted(found, key=lambda f: list(Cause).index(f.cause)):
        # Amid red tests, a line counts only if it is about the command itself or its set-up.
        from_shell = re.match(causes.SHELL_PREFIX, failure.error)
        own = from_shell or (failure.cause in PLAIN_CAUSES and _speaks(failure.command, failure.error))
        if not about_the_code or own or failure.cause is Cause.SETUP:
            return failure
    return None


def _lines(output: str) -> list[str]:
    lines = (" ".join(line[:_MAX_LINE_CHARS].split()) for line in output.split("\n"))
    suspects = [line for line in dict.fromkeys(lines) if causes.MAY_BE_AN_ERROR.search(line)]
    # A listing of source code, as beside a stack trace, only quotes an error.
    return [line for line in suspects if not re.match(r"\d+ ?[|:]|[+>-] |throw |raise ", line)][:40]


def _from_line(call: ToolCall, line: str, root: str) -> Failure | None:
    cause, command = causes.of_line(line), _blamed(call, line)
    if not command:
        return None
    folder, culprit = folder_of(call, command, root), _culprit(command, line)
    if cause is None and causes.NO_SUCH_PATH.search(line):
        start = folder_of(call, SimpleCommand(("cd",)), root)
        if start in (".", None) or not re.match(r"[\w.][^:]*$", culprit):
            return None  # a guess at a path, which the next guess mends
        return Failure(call, command, line, Cause.WRONG_FOLDER, start, culprit)
    if cause is None and line.lower().startswith("usage:") and call.failed:
        cause = None if any(map(causes.of_line, _lines(call.output))) else Cause.USAGE
    if cause is None and call.failed and not command.only_looks:
        cause = Cause.OTHER if _STATES_AN_ERROR.search(line) and not _ONLY_A_SUMMARY.search(line) else None
    ended_well = command.outcome == "succeeded" and not call.failed
    if cause is None or (ended_well and cause not in (Cause.RAN_NOTHING, Cause.SHELL)):
        return None
    if cause is Cause.RAN_NOTHING and re.search(r"\b[1-9]\d* pass|^ok\s(?!.*no tests)", call.output, re.M):
        return None
    return Failure(call, command, line, cause, folder, culprit)


def _blamed(call: ToolCall, line: str) -> SimpleCommand | None:
    """The command that the line names; else the last that did work and may have failed."""
    commands = [c for c in call.commands if not c.only_says]
    from_shell = re.match(causes.SHELL_PREFIX, line)
    for command in commands:
        if _speaks(command, line):
            return command
    open_ended = [c for c in commands if c.outcome != "succeeded"] or commands
    working = [c for c in open_ended if not (c.only_looks or c.is_plumbing or c.program in _FETCHING)]
    if from_shell or line.startswith(("fatal:", "usage: git")):
        working = [c for c in open_ended if from_shell or c.program == "git"]
    elif any(c.only_looks and not c.is_plumbing for c in commands) and not call.failed:
        return None  # it may be a line of the file that was shown
    naming = [command for command in working if _culprit(command, line)]
    failed = [command for command in working if command.outcome == "failed"]
    return next(iter(naming or failed or [c for c in working if not c.is_plumbing][-1:]), None)


def _speaks(command: SimpleCommand, line: str) -> bool:
    name = re.escape(command.program)
    if re.match(rf"(?:{causes.SHELL_PREFIX})?(?:\S*/)?{name}(?:\.exe)?: |\(eval\):{name}:", line):
        return True
    return re.search(rf"not found: {name}$|^(?i:usage): +{name}\b", line) is not None


def _culprit(command: SimpleCommand, line: str) -> str:
    mentioned = set(re.findall(r"""[^\s"'`‘’,()]+""", line))
    mentioned |= {word.rstrip(":.") for word in mentioned}
    if letter := re.search(r"option -- '?(\w)\b", line):
        mentioned.add(f"-{letter[1]}")
        if any(re.fullmatch(rf"-\w*{letter[1]}\w*", word) for word in command.words):
            return f"-{letter[1]}"
    for word in (w.partition("=")[0] for w in command.words[1:] if w.startswith("-")):
        if len(word) > 1 and (word in mentioned or (len(word) > 4 and word[2:] in mentioned)):
            return word
    own = head(command)[:-1] or (command.program,)
    rest = [word for word in command.words[1:] if word in mentioned and word not in own]
    if rest and not line.lower().startswith("usage"):
        return rest[-1]
    return command.program if _missing_name(line) == command.program else ""


def _missing_name(error: str) -> str:
    found = re.search(
        r"not found: (\S+)|([^\s:]+)[:：] ?(?:command |未找到|not found)|'([^']+)' is not recogn", error
    )
    return next(filter(None, found.groups())).rpartition("/")[2].lower() if found else ""


def _is_name(word: str) -> bool:
    return re.fullmatch(r"--?[A-Za-z][\w-]*|[a-z][a-z:-]*", word) is not None


def _shape(error: str) -> str:
    return " ".join(re.findall(r"[^\W\d]+", _VARYING.sub(" ", error).lower())[:8])


def _slashed(path: str) -> str:
    return path.replace("\\", "/")
