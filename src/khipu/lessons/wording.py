"""A sighting as one short, inert line. Its parts come from commands and their output."""

import re
import shlex
from dataclasses import dataclass

from khipu.lessons import causes
from khipu.lessons.causes import Cause
from khipu.lessons.cures import Run
from khipu.lessons.failures import Failure, head
from khipu.lessons.sightings import Sighting
from khipu.memory import one_line
from khipu.sessions.shell import programs
from khipu.sessions.shell.command import SimpleCommand

_COMMAND_CHARS, _ERROR_CHARS, _WORD_CHARS = 70, 100, 36
#: What the shell refuses in any project, and what to do about it.
_SHELL_TRAPS = {
    "no matches found": "An unquoted `*`, `?` or `[` that matches no file aborts the command "
    "(zsh: no matches found). Quote it.",
    "= not found": "An unquoted word that starts with `=`, as in `echo ===`, fails "
    "(zsh: not found). Quote it.",
    "read-only variable": "Some variable names, such as `status`, cannot be set "
    "(zsh: read-only variable). Use another.",
    "valid statement separator": "`&&` fails (this PowerShell: not a valid statement separator). "
    "Use `;`.",
}


@dataclass(frozen=True)
class Wording:
    title: str
    body: str
    #: The command pattern at which it is served.
    trigger: str
    #: It holds for every project on this device, and names nothing of the one that met it.
    about_machine: bool = False


def of(sighting: Sighting, root: str) -> Wording:
    failure = sighting.failure
    if general := _about_machine(sighting):
        return general
    failing = _command(failure.command, root, failure.culprit)
    error = _error(failure.error, root)
    if failure.key == "left in a folder":
        body = (
            f"The shell stays where a `cd` left it: in {failure.folder}/, `{failing}` fails: "
            f"{error}. Go back to the project root first."
        )
        return Wording("The shell stays where a cd left it", body, "")
    run, moved = sighting.cure.run, False
    if run and run.folder != failure.folder and run.folder is not None:
        moved = failure.cause is Cause.WRONG_FOLDER or run.command.words == failure.command.words
    verb = "runs no test" if failure.cause is Cause.RAN_NOTHING else "fails"
    body = f"`{failing}` {verb}{_where(failure.folder) if moved else ''}: {error}."
    if run and sighting.cure.setup:
        steps = (_command(step.command, root) for step in sighting.cure.setup)
        body += " Works after " + ", then ".join(f"`{step}`" for step in steps) + "."
    elif run:
        body += _works(failure, run, root, moved=moved)
    return Wording(f"When `{failing}` fails", body, _trigger(failure))


def _works(failure: Failure, run: Run, root: str, *, moved: bool) -> str:
    if moved and run.command.text == failure.command.text:
        return f" Works{_where(run.folder)}."
    new = [word for word in run.command.words if word not in failure.command.words]
    working = _command(run.command, root, *new[:3])
    return f" Works{_where(run.folder) if moved else ''}: `{working}`."


def _about_machine(sighting: Sighting) -> Wording | None:
    failure, run = sighting.failure, sighting.cure.run
    program = failure.command.program
    if failure.cause is Cause.SHELL:
        trap = next((text for sign, text in _SHELL_TRAPS.items() if sign in failure.error), None)
        return Wording(trap.partition(" (")[0], trap, "", about_machine=True) if trap else None
    if program not in programs.SYSTEM or sighting.cure.setup:
        return None
    other = run.command if run and run.command.program in programs.SYSTEM else None
    if failure.cause is Cause.MISSING_PROGRAM and failure.culprit == program:
        body = f"`{program}` fails on this machine: command not found."
        body += f" Works: `{other.program}`." if other else ""
        return Wording(f"`{program}` is missing", body, program, about_machine=True)
    if failure.cause is Cause.USAGE and program in programs.UTILITIES and _flags(failure.command):
        is_flag = re.fullmatch(r"--?[A-Za-z][a-z-]*", failure.culprit)
        failing = f"{program} {failure.culprit}" if is_flag else _general(failure.command)
        body = f"`{failing}` fails on this machine: {causes.telling_part(failure.error)}."
        if other and (_flags(other) or other.program != program) and _general(other) != failing:
            body += f" Works: `{_general(other)}`."
        return Wording(f"When `{failing}` fails", body, program, about_machine=True)
    return None


def _flags(command: SimpleCommand) -> list[str]:
    flags = [w.partition("=")[0] for w in command.words[1:] if re.match(r"--?[A-Za-z]|$", w)]
    return [flag or "''" for flag in flags if re.fullmatch(r"(?:--?[A-Za-z][\w-]{0,20})?", flag)]


def _general(command: SimpleCommand) -> str:
    return " ".join([command.program, *_flags(command)[:4]])


def _trigger(failure: Failure) -> str:
    words = head(failure.command)
    if words[0] not in programs.WITH_SUBCOMMAND:
        words = words[:1]
    elif failure.culprit in words[1:]:
        words = words[: words.index(failure.culprit)]
    return re.sub(r"[^\w .:+-]", "?", " ".join(words))


def _where(folder: str | None) -> str:
    if folder is None:
        return " outside the project"
    return " at the project root" if folder == "." else f" in {_inert(one_line(folder, 60))}/"


def _command(command: SimpleCommand, root: str, *telling: str) -> str:
    """Its start and the telling words, as far as they fit. Nothing that gets round a guard."""
    words = [*(word for word in command.prefix if "=" in word), *command.words]
    spelled = [_word(word, root) for word in words]
    needed = {i for i, word in enumerate(words) if word.partition("=")[0] in telling or word in telling}
    needed |= set(range(len(words) - len(command.words) + len(head(command))))
    kept, room = [], _COMMAND_CHARS - sum(len(spelled[i]) + 1 for i in needed)
    for index, word in enumerate(spelled):
        room -= 0 if index in needed else len(word) + 1
        kept.append(word if index in needed or room >= 0 else "…")
    return one_line(re.sub(r"…(?: …)+", "…", " ".join(kept)), 2 * _COMMAND_CHARS)


def _word(word: str, root: str) -> str:
    short = _inert(_without_paths(word, root))
    if len(short) > _WORD_CHARS and "/" in short and " " not in short:
        short = f"{short[: _WORD_CHARS // 3]}…{short[-2 * _WORD_CHARS // 3 :]}"
    short = one_line(short, _WORD_CHARS + 1)
    return shlex.quote(short) if not short or " " in short else short


def _error(line: str, root: str) -> str:
    bare = re.sub(rf"^(?:{causes.SHELL_PREFIX}|<tool_use_error>|(?i:error|fatal): )+", "", line)
    bare = re.sub(r"https?://([^/\s\"]+)[^\s\"]*", r"\1", _without_paths(bare, root))
    return one_line(_inert(bare), _ERROR_CHARS).rstrip(" .:")


def _without_paths(text: str, root: str) -> str:
    """Paths from the project's root, and of others only the end, so that no home is named."""
    text = text.replace(f"{root}/", "").replace(f"{root}\\", "").replace(root, ".")
    long_path = r"(?<![\w.:/])(?:[A-Za-z]:|~)?(?:[/\\]+[\w.@ -]*[\w.@-]){2,}?[/\\]+(?=[\w.@*-]+(?![\w.@*/\\-]))"
    return re.sub(long_path, "…/", text)


def _inert(text: str) -> str:
    return re.sub(r"[`§]|[^\S ]|[\x00-\x1f\x7f-\x9f]", lambda m: "'" if m[0] == "`" else " ", text)
