"""A sighting as one line: the form that fails, the error, and the form that worked."""

import re
from dataclasses import dataclass
from itertools import takewhile

from khipu import secrets, triggers
from khipu.errors import InvalidInput
from khipu.lessons import causes, runs, set_up, shortening
from khipu.lessons.causes import Cause
from khipu.lessons.failures import PLAIN_CAUSES, Failure, any_number, is_inside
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
    """Its parts are masked, yet side by side they may look like a secret, which would not sync."""
    words = _unmasked(sighting, root)
    trigger = "" if secrets.kinds_found(f'["{words.trigger}"]') else words.trigger
    return Wording(secrets.mask(words.title), secrets.mask(words.body), trigger)


def _unmasked(sighting: Sighting, root: str) -> Wording:
    failure, cure = sighting.failure, sighting.cure
    other = cure.run.command if cure.run and not cure.setup else None
    failing = shortening.command(failure.command, root, failure.culprit, beside=other)
    if failure.found_nothing and not cure.run:  # it has recurred, so the form is at fault
        failing = any_number(failing)
    said = shortening.with_place(failure.error, failure.call.output)
    error = _sentence(shortening.error(said, root, failure.call.subject))
    if failure.is_left_in_a_folder:
        body = (
            f"The shell stays where a `cd` left it:{_where(failure.folder)}, `{failing}` fails: "
            f"{error} Go back to the project root first."
        )
        return Wording("The shell stays where a cd left it", body, "")
    where = _where(failure.folder) if _was_moved(sighting) or _is_local(failure, root) else ""
    where += _after(sighting, root)
    if failure.cause is not Cause.RAN_NOTHING:
        problem = f"`{failing}` fails{where}: {error}"
    elif cure.run:
        problem = f"`{failing}` runs no test{where}."
    else:
        problem = f"`{failing}` runs no test{where}: {error}"
    body = f"{problem} {_what_works(sighting, failing, root)}".rstrip()
    return Wording(f"When `{failing}` fails", body, _trigger(failure))


def _sentence(text: str) -> str:
    return text if text.endswith(tuple("!?…。！？")) else f"{text}."


def _what_works(sighting: Sighting, failing: str, root: str) -> str:
    cure = sighting.cure
    if cure.setup:
        steps = [shortening.command(step.command, root) for step in cure.setup]
        if all(set_up.sets_the_shell(step.command) for step in cure.setup):
            return f"Works after `{' && '.join(steps)}` in the same call."
        return f"Works after `{'`, then `'.join(steps)}`."
    if not cure.run:
        return ""
    working = shortening.command(cure.run.command, root, beside=sighting.failure.command)
    where = _where(cure.run.folder) if _was_moved(sighting) else ""
    if working != failing:
        return f"Works{where}: `{working}`."
    return f"Works{where}." if where else ""


def _was_moved(sighting: Sighting) -> bool:
    """Whether another folder is part of the cure."""
    failure, cure = sighting.failure, sighting.cure
    if not cure.run or cure.run.folder == failure.folder:
        return False
    is_same = cure.run.command.words == failure.command.words
    is_same = is_same or runs.is_same_from_elsewhere(sighting.run, cure.run)
    return failure.cause is Cause.WRONG_FOLDER or is_same


def _is_local(failure: Failure, root: str) -> bool:
    """The project's root may well have the script that a folder lacks, or be what is in its way."""
    lacks_subcommand = failure.cause is Cause.USAGE and failure.culprit in head(failure.command)
    names_the_root = re.search(rf"{re.escape(root)}(?![\w/\\-]|\.\w)", failure.error) is not None
    return (lacks_subcommand or names_the_root) and failure.folder != "."


def _after(sighting: Sighting, root: str) -> str:
    """Where neither the error nor a cure gives the cause, it may be what the line did before."""
    failure = sighting.failure
    if failure.cause is not Cause.OTHER or sighting.cure.run:
        return ""
    earlier = takewhile(lambda step: step is not failure.command, failure.call.commands)
    checks = [step for step in earlier if runs.checks_the_code(step)]
    return f" after `{shortening.command(checks[-1], root)}`" if checks else ""


def about_machine(sighting: Sighting) -> Wording | None:
    failure, cure = sighting.failure, sighting.cure
    if failure.cause is Cause.SHELL or failure.ran_backticks:
        trap = causes.BACKTICK_TRAP if failure.ran_backticks else causes.shell_trap(failure.error)
        return Wording(trap.partition(" (")[0], trap, "", about_machine=True) if trap else None
    if cure.setup:
        return None
    is_general = cure.run and cure.run.command.program in programs.SYSTEM
    other = cure.run.command if cure.run and is_general else None
    if failure.cause is Cause.MISSING_PROGRAM and failure.culprit in programs.SYSTEM:
        return _missing_program(failure, other)
    if failure.cause is Cause.USAGE and failure.command.program in programs.UTILITIES:
        return _missing_flag(failure, other)
    return None


def _missing_program(failure: Failure, other: SimpleCommand | None) -> Wording | None:
    name = failure.culprit
    if name not in (failure.command.program, *failure.command.prefix):
        return None
    body = f"`{name}` fails on this machine: command not found."
    if other and other.program != failure.command.program:
        as_subcommand = "-".join(head(other)[:2]) == name  # `docker compose`
        body += f" Works: `{name.replace('-', ' ') if as_subcommand else other.program}`."
    return Wording(f"`{name}` is missing", body, name, about_machine=True)


def _missing_flag(failure: Failure, other: SimpleCommand | None) -> Wording | None:
    program = failure.command.program
    is_flag = re.fullmatch(r"--?[A-Za-z][a-z-]*", failure.culprit)
    if not _flags(failure.command) or not (is_flag or other):
        return None
    failing = f"{program} {failure.culprit}" if is_flag else _general(failure.command)
    body = f"`{failing}` fails on this machine: {causes.telling_part(failure.error)}."
    if other and (_flags(other) or other.program != program) and _general(other) != failing:
        body += f" Works: `{_general(other)}`."
    return Wording(f"When `{failing}` fails", body, program, about_machine=True)


def _flags(command: SimpleCommand) -> list[str]:
    flags = [w.partition("=")[0] for w in command.words[1:] if re.match(r"--?[A-Za-z]|$", w)]
    return [flag or "''" for flag in flags if re.fullmatch(r"(?:--?[A-Za-z][\w-]{0,20})?", flag)]


def _general(command: SimpleCommand) -> str:
    return " ".join([command.program, *_flags(command)[:4]])


def _trigger(failure: Failure) -> str:
    words, typed = head(failure.command), failure.command.words
    culprit = failure.culprit if failure.cause in PLAIN_CAUSES else ""
    if words[0].startswith("python") and typed[1:]:  # it runs anything
        words = ("python*", *typed[1 : 3 if typed[1] == "-m" else 2])
    elif words[0] not in programs.WITH_SUBCOMMAND or culprit in typed[1:2]:
        words = words[:1]
    elif culprit in words[1:]:
        words = words[: words.index(culprit)]
    pattern = re.sub(r"(?<!^python)\*|[^\w ./:+*-]", "?", " ".join(words))
    try:
        return triggers.checked_commands([pattern])[0]
    except (InvalidInput, IndexError):  # no program has such a name, so it waits for its error
        return ""


def _where(folder: str) -> str:
    if folder == ".":
        return " at the project root"
    shown = folder if is_inside(folder) else f"…/{folder.rpartition('/')[2]}"
    return f" in {shortening.inert(one_line(shown, 60))}/"
