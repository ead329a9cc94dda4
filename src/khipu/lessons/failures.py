"""The failure in a call that could teach something: which command, which error, and why."""

import posixpath
import re
from dataclasses import dataclass

from khipu.lessons import blame, causes, error_line
from khipu.lessons.causes import Cause
from khipu.sessions.calls import ToolCall
from khipu.sessions.shell import programs
from khipu.sessions.shell.command import SimpleCommand, head

#: These say by themselves that the command was at fault, and not the code under work.
PLAIN_CAUSES = (Cause.SHELL, Cause.MISSING_PROGRAM, Cause.USAGE, Cause.WRONG_FOLDER)

_VARYING = re.compile(r"""["'`‘][^"'`’]*["'`’]|\S*[/\\]\S*|\b[0-9a-f]{7,}\b|\d+""")
_MAX_LINE_CHARS, _MAX_LINES = 400, 40
_COMPLAINT_LINES = 12
#: "These files are ignored:" says little without the line that follows it.
_ANNOUNCES_A_PATH = r"(?m)(?<=\w):\r?\n[ \t]{0,8}(?=[\w./-]{1,200}\r?$)"


@dataclass(frozen=True)
class Failure:
    call: ToolCall
    command: SimpleCommand
    error: str
    cause: Cause
    #: Where it ran: from the project's root, or absolute outside the project.
    folder: str
    #: The word of the command that the error is about, if it names one.
    culprit: str = ""
    #: False where a pipe hid its status, and its output only sounds like a complaint.
    is_certain: bool = True

    @property
    def is_left_in_a_folder(self) -> bool:
        return self.cause is Cause.WRONG_FOLDER and not causes.of_line(self.error)

    @property
    def ran_backticks(self) -> bool:
        """Markdown in a message, as in ``-m "Fix `parse`"``, which the shell took for a command."""
        name = blame.missing_name(self.error) if self.cause is Cause.MISSING_PROGRAM else ""
        quoted = rf'"[^"]*`{re.escape(name)}[`( ]'
        return bool(name) and re.search(quoted, self.call.subject[:4000].lower()) is not None

    @property
    def found_nothing(self) -> bool:
        """A service knows no such thing: a wrong guess, or an address of the wrong form."""
        return self.cause is Cause.OTHER and causes.NOT_FOUND.search(self.error) is not None

    @property
    def key(self) -> str:
        """Equal for one cause, whatever the files, numbers and other arguments were."""
        error, sign = causes.statement(self.error), _shape(causes.telling_part(self.error))
        if self.is_left_in_a_folder:
            return "left in a folder"
        if self.ran_backticks:
            return "backticks"
        if causes.is_blocked(self.error):
            return f"{' '.join(head(self.command)[:2])}: blocked"
        match self.cause:
            case Cause.SHELL:
                return f"shell: {sign}"
            case Cause.MISSING_PROGRAM:
                return f"missing: {blame.missing_name(error) or self.culprit or sign}"
            case Cause.SETUP if name := causes.needed_name(error):
                return f"needs: {name}"
            case Cause.SETUP:
                return f"{self.command.program}: {sign or _shape(error)}"
            case Cause.WRONG_FOLDER | Cause.RAN_NOTHING:
                return f"{self.command.program}: {self.cause.value}"
        is_name = (
            re.fullmatch(r"--?[A-Za-z][\w-]*|[a-z][a-z:-]*", self.culprit)
            and self.command.words[1:]
        )
        what = self.culprit if self.cause is Cause.USAGE and is_name else _shape(error)
        # What is wrong before the subcommand, or is no flag, is wrong for any subcommand.
        is_general = (
            self.cause is Cause.USAGE
            and is_name
            and (self.culprit[0] != "-" or self.command.words[1] == self.culprit)
        )
        start = " ".join(head(self.command)[: 1 if is_general else 2])
        start = re.sub(r"^(python|pip)[\d.]+", r"\1", start)
        return f"{start}: {what} {address(self.command) if self.found_nothing else ''}".rstrip()


def address(command: SimpleCommand) -> str:
    """Its first argument with a `/`, with `N` for each number: `pulls/N/comments`."""
    word = next((w for w in command.words[1:] if "/" in w and " " not in w), "")
    return any_number(word.partition("?")[0])


def any_number(text: str) -> str:
    return re.sub(r"(?<=/)\d+(?![\w.-])", "N", text)


def folder_of(call: ToolCall, root: str, below: str = ".") -> str:
    start, below, top = (_comparable(path) for path in (call.directory or root, below, root))
    where = posixpath.normpath(posixpath.join(start, below))
    return posixpath.relpath(where, top) if f"{where}/".startswith(f"{top.rstrip('/')}/") else where


def is_inside(folder: str) -> bool:
    return not re.search(r"^[/~]|\$", folder)


def in_call(call: ToolCall, root: str) -> Failure | None:
    """`root` is the project's folder."""
    if not call.commands or (call.outcome == "unknown" and not causes.is_blocked(call.output)):
        return None
    lines = _suspect_lines(call.output)
    found = [failure for line in lines if (failure := _from_line(call, line, root))]
    about_the_code = causes.ABOUT_THE_CODE.search(call.output)
    for failure in sorted(found, key=_rank):
        # Amid red tests, a line counts only if it is about the command itself or its set-up.
        own = causes.is_from_shell(failure.error) or blame.speaks(failure.command, failure.error)
        if (
            not about_the_code
            or failure.cause is Cause.SETUP
            or (own and failure.cause in PLAIN_CAUSES)
        ):
            return failure
    return _unexplained(call, root)


def _unexplained(call: ToolCall, root: str) -> Failure | None:
    """A line that failed in words that no sign knows, where only one command can have said them."""
    command = blame.only_suspect(call)
    if not command or blame.shows_a_log(command):
        return None
    if call.outcome != "failed" and command.program in blame.FORGES:
        return None
    has_failed = command.outcome == "failed" or call.outcome == "failed"
    shown = [c for c in call.steps if c is not command and c.only_looks and not c.only_says]
    if not has_failed and (shown or call.output.count("\n") > _COMPLAINT_LINES):
        return None
    must_state = bool(shown) or command.only_looks
    # A line that does not even sound like an error may be what another step printed.
    must_sound = not has_failed or sum(not step.only_says for step in call.steps) > 1
    if not (line := error_line.of(call.output, stated=must_state, sounded=must_sound)):
        return None
    is_certain = has_failed or re.match(r"(?i)\W{0,3}(?:error|fatal)\b", line) is not None
    folder = folder_of(call, root, command.directory)
    return Failure(call, command, line, Cause.UNEXPLAINED, folder, is_certain=is_certain)


def _rank(failure: Failure) -> tuple[int, bool]:
    return list(Cause).index(failure.cause), failure.error.lower().startswith("usage:")


def _suspect_lines(output: str) -> list[str]:
    output = re.sub(_ANNOUNCES_A_PATH, ": ", output)
    lines = (line[:_MAX_LINE_CHARS] for line in dict.fromkeys(output.split("\n")))
    alarming = (line for line in lines if causes.MAY_BE_AN_ERROR.search(line.lower()))
    suspects = (" ".join(line.split()) for line in alarming)
    return [line for line in suspects if not causes.ONLY_QUOTES.search(line)][:_MAX_LINES]


def _from_line(call: ToolCall, line: str, root: str) -> Failure | None:
    cause, no_such_path = causes.of_line(line), causes.NO_SUCH_PATH.search(line)
    if not (cause or no_such_path or call.failed) or not (command := blame.command_for(call, line)):
        return None
    culprit = blame.culprit(command, line)
    if cause is None and no_such_path:
        start = folder_of(call, root)
        if start == "." or not is_inside(start) or not re.match(r"[\w.][^:]*$", culprit):
            return None  # a guess at a path, which the next guess mends
        return Failure(call, command, line, Cause.WRONG_FOLDER, start, culprit)
    cause = cause or _unnamed_cause(command, line)
    if cause is None or not _is_borne_out(call, command, cause, line):
        return None
    return Failure(call, command, line, cause, folder_of(call, root, command.directory), culprit)


def _unnamed_cause(command: SimpleCommand, line: str) -> Cause | None:
    speaks = blame.speaks(command, line)
    if line.lower().startswith("usage:"):
        return (
            Cause.USAGE
            if speaks or (command.outcome == "failed" and not command.only_looks)
            else None
        )
    states_an_error = speaks or causes.STATES_AN_ERROR.search(line)
    only_looked = command.only_looks and command.program != "jq"
    return (
        Cause.OTHER
        if states_an_error and not (only_looked or causes.ONLY_A_SUMMARY.search(line))
        else None
    )


def _is_borne_out(call: ToolCall, command: SimpleCommand, cause: Cause, line: str) -> bool:
    if cause is Cause.RAN_NOTHING:
        is_test = "test" in programs.activities(" ".join(head(command)))
        return is_test and not re.search(r"(?m)\b[1-9]\d* pass|^ok\s(?!.*no tests)", call.output)
    if call.failed or command.outcome != "succeeded" or causes.is_from_shell(line):
        return True
    return cause is Cause.SETUP and line.lower().startswith(("error", "fatal"))


def _shape(error: str) -> str:
    return " ".join(re.findall(r"[^\W\d]+", _VARYING.sub(" ", error).lower())[:8])


def _comparable(path: str) -> str:
    """`D:\\x` as Git Bash spells it too."""
    return re.sub(r"^([A-Za-z]):/", lambda drive: f"/{drive[1].lower()}/", path.replace("\\", "/"))
