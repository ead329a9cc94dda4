"""A sighting as one line: the form that fails, the error, and the form that worked."""

import re
from dataclasses import dataclass

from khipu.lessons import causes, shortening
from khipu.lessons.causes import Cause
from khipu.lessons.failures import Failure, is_inside
from khipu.lessons.sightings import Sighting
from khipu.memory import one_line
from khipu.sessions.shell import programs
from khipu.sessions.shell.command import SimpleCommand, head


@dataclass(frozen=True)
class Wording:
    title: str
    body: str
    #: The command pattern at which it is served.
    trigger: str
    #: It holds for every project on this device, and names nothing of the one that met it.
    about_machine: bool = False


def of(sighting: Sighting, root: str) -> Wording:
    if general := _about_machine(sighting):
        return general
    failure, cure = sighting.failure, sighting.cure
    other = cure.run.command if cure.run and not cure.setup else None
    failing = shortening.command(failure.command, root, failure.culprit, beside=other)
    error = shortening.error(failure.error, root)
    if failure.is_left_in_a_folder:
        body = (
            f"The shell stays where a `cd` left it:{_where(failure.folder)}, `{failing}` fails: "
            f"{error}. Go back to the project root first."
        )
        return Wording("The shell stays where a cd left it", body, "")
    moved = cure.run is not None and cure.run.folder != failure.folder
    moved &= failure.cause is Cause.WRONG_FOLDER or (
        other is not None and other.words == failure.command.words
    )
    verb = "runs no test" if failure.cause is Cause.RAN_NOTHING else "fails"
    # What a folder lacks, such as a script, the project's root may well have.
    is_local = (
        failure.cause is Cause.USAGE
        and failure.culprit in head(failure.command)
        and failure.folder != "."
    )
    body = f"`{failing}` {verb}{_where(failure.folder) if moved or is_local else ''}"
    body += "." if failure.cause is Cause.RAN_NOTHING and cure.run else f": {error}."
    if cure.setup:
        steps = (shortening.command(step.command, root) for step in cure.setup)
        body += " Works after " + ", then ".join(f"`{step}`" for step in steps) + "."
    elif cure.run:
        working = shortening.command(cure.run.command, root, beside=failure.command)
        where = _where(cure.run.folder) if moved else ""
        body += (
            f" Works{where}: `{working}`." if working != failing else where and f" Works{where}."
        )
    return Wording(f"When `{failing}` fails", body, _trigger(failure))


def _about_machine(sighting: Sighting) -> Wording | None:
    failure, run = sighting.failure, sighting.cure.run
    program = failure.command.program
    if failure.cause is Cause.SHELL:
        trap = causes.shell_trap(failure.error)
        return Wording(trap.partition(" (")[0], trap, "", about_machine=True) if trap else None
    if program not in programs.SYSTEM or sighting.cure.setup:
        return None
    other = run.command if run and run.command.program in programs.SYSTEM else None
    if failure.cause is Cause.MISSING_PROGRAM and failure.culprit == program:
        body = f"`{program}` fails on this machine: command not found."
        body += f" Works: `{other.program}`." if other and other.program != program else ""
        return Wording(f"`{program}` is missing", body, program, about_machine=True)
    if failure.cause is Cause.USAGE and program in programs.UTILITIES and _flags(failure.command):
        is_flag = re.fullmatch(r"--?[A-Za-z][a-z-]*", failure.culprit)
        if not (is_flag or other):
            return None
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
    if words[0] not in programs.WITH_SUBCOMMAND or failure.culprit in failure.command.words[1:2]:
        words = words[:1]
    elif failure.culprit in words[1:]:
        words = words[: words.index(failure.culprit)]
    return re.sub(r"[^\w .:+-]", "?", " ".join(words))


def _where(folder: str) -> str:
    if not is_inside(folder):
        folder = f"…/{folder.rpartition('/')[2]}"
    return (
        " at the project root"
        if folder == "."
        else f" in {shortening.inert(one_line(folder, 60))}/"
    )
