"""What came of a failure: how the session got past it, if it did."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum, auto

from khipu.lessons.causes import Cause
from khipu.lessons.failures import Failure
from khipu.sessions.calls import ToolCall
from khipu.sessions.shell import programs
from khipu.sessions.shell.command import SimpleCommand, head

#: For this many calls, any command that does the same kind of work may be the cure. Later, only
#: one that is much like the failed one.
_SOON = 6
_GUARD_BYPASS = re.compile(
    r"--no-verify|--force\b|--insecure|--no-check-certificate|--no-gpg-sign|--no-sandbox|--admin\b"
    r"|--trusted-host|--break-system-packages|--dangerously|--allow-(?:dirty|root)|--unsafe-perm"
    r"|(?i:ssl_?(?:no_?)?verify|strict-ssl|TLS_REJECT|hooksPath|stricthostkeychecking)"
    r"|\b(?:HUSKY|LEFTHOOK)=0|\bSKIP=|^(?:git (?:push|add|rm|checkout)|curl)\b.* -[a-zA-Z]*[fk]\b"
    r"|^git (?:branch .*-D|stash (?:drop|clear)|reset .*--hard|clean)\b"
    r"|^rm .*\.lock\b|^chmod .*777|^(?:sudo|doas) "
)
_PREPARES = re.compile(
    r"\b(?:install|ci|sync|build|generate|codegen|migrate|seed|setup|configure|bootstrap|init|up"
    r"|start|trust|login|download|tidy|link|use)\b|^(?:export|source|chmod|\.)$"
)


class Ending(Enum):
    OPEN = auto()
    #: Another form of the command worked, or the same one after a set-up step.
    CURED = auto()
    #: The same command worked later, for no reason that shows.
    PASSED = auto()
    #: It worked once files were edited, or it was a slip of the fingers.
    ORDINARY_WORK = auto()
    BYPASSED = auto()


@dataclass(frozen=True)
class Run:
    """One command of a session, in order."""

    call: ToolCall
    command: SimpleCommand
    folder: str
    #: How many of the session's shell calls came before it, and how many edits.
    position: int
    edits: int
    worked: bool


@dataclass(frozen=True)
class Cure:
    ending: Ending
    run: Run | None = None
    #: What had to run before it.
    setup: tuple[Run, ...] = ()

    @property
    def rank(self) -> int:
        """A set-up step that made the very command work says more than another command does."""
        return bool(self.run) + bool(self.setup)


def find(failure: Failure, failed: Run, later: Sequence[Run]) -> Cure:
    alternative: Cure | None = None
    for index, run in enumerate(later):
        if not run.worked:
            continue
        edited = run.edits > failed.edits
        if is_same(failed, run):
            cure = _same_again(failure, later[:index], run, edited=edited)
            # Once the failed form itself works, another form was no cure but a stage of the work.
            outdated = cure.ending is Ending.ORDINARY_WORK and failure.cause in (
                Cause.USAGE,
                Cause.OTHER,
            )
            return (
                cure if cure.ending is Ending.CURED or outdated or not alternative else alternative
            )
        if not alternative and _does_the_job(failure, failed, run):
            alternative = _other_form(failure, run, edited=edited)
            if alternative.ending is Ending.BYPASSED:
                break
    return alternative or Cure(Ending.OPEN)


def is_same(one: Run, other: Run) -> bool:
    return (one.command.text, one.folder) == (other.command.text, other.folder)


def _same_again(failure: Failure, between: Sequence[Run], run: Run, *, edited: bool) -> Cure:
    done = [step for step in between if step.worked]
    needs_setup = failure.cause in (Cause.SETUP, Cause.MISSING_PROGRAM)
    setup = [step for step in done if _prepares(step.command)]
    if any(_bypasses(failure, step.command) for step in done if step not in setup):
        return Cure(Ending.BYPASSED)
    if not needs_setup:  # where the error does not call for set-up, only its own program's counts
        setup = [step for step in setup if step.command.program == failure.command.program]
    if edited and not (needs_setup and setup):
        return Cure(Ending.ORDINARY_WORK)
    steps = tuple({head(step.command): step for step in setup}.values())[-2:]
    return Cure(Ending.CURED, run, steps) if steps else Cure(Ending.PASSED)


def _prepares(command: SimpleCommand) -> bool:
    named = (
        (*head(command), *command.words[3:4]) if command.words[1:2] == ("-m",) else head(command)
    )
    return command.words[-1] not in ("--help", "-h") and bool(_PREPARES.search(" ".join(named)))


def _other_form(failure: Failure, run: Run, *, edited: bool) -> Cure:
    before, after = failure.command.words, run.command.words
    if _bypasses(failure, run.command):
        return Cure(Ending.BYPASSED)
    is_typo = before != after and list(map(sorted, before)) == list(map(sorted, after))
    if is_typo or (edited and failure.cause in (Cause.OTHER, Cause.RAN_NOTHING)):
        return Cure(Ending.ORDINARY_WORK)
    return Cure(Ending.CURED, run)


def _bypasses(failure: Failure, command: SimpleCommand) -> bool:
    used = _GUARD_BYPASS.findall(command.text)
    return bool(set(used) - set(_GUARD_BYPASS.findall(failure.command.text)))


def _does_the_job(failure: Failure, failed: Run, run: Run) -> bool:
    before, after = failed.command, run.command
    if after.only_says or after.words[-1] in ("--help", "-h", "--version", "help"):
        return False
    if before.words == after.words:
        return True
    if after.program in ("which", "type", "whereis", "command"):
        return False
    if after.is_plumbing and not before.is_plumbing:
        return False
    soon = run.position - failed.position <= _SOON
    if failure.cause is Cause.WRONG_FOLDER:
        return soon and head(before) == head(after) and run.folder != failed.folder
    if before.program == after.program:
        return _is_mended(failure, before, after, soon=soon)
    if after.only_looks and not before.only_looks:
        return False
    same_work = programs.activities(" ".join(head(before))) & programs.activities(after.text)
    wraps = before.program in after.words[1:] and (
        _operands(before) <= _operands(after) or bool(soon and same_work)
    )
    same_arguments = before.words[1:] == after.words[1:] and len(before.words) > 1
    replaceable = failure.cause in (Cause.MISSING_PROGRAM, Cause.USAGE)
    return wraps or (replaceable and (same_arguments or (soon and _do_alike(before, after))))


def _is_mended(
    failure: Failure, before: SimpleCommand, after: SimpleCommand, *, soon: bool
) -> bool:
    same_head, same_target = head(before) == head(after), _operands(before) <= _operands(after)
    if failure.cause not in (Cause.USAGE, Cause.SHELL):
        # Fewer tests, or other files, are other work. A flag or a setting more is a new form.
        more = same_target and bool(_options(after) - _options(before))
        if failure.cause is not Cause.OTHER:
            return same_head and more
        # Another name or number is a better guess, and no lesson. Another spelling is one.
        respelled = _likeness(before, after) > 0.8 and _outline(before) != _outline(after)
        return same_head and soon and (more or respelled)
    culprit = failure.culprit
    if culprit.startswith("-") or culprit in head(before):
        if any(word.partition("=")[0] == culprit for word in after.words):
            return False
        if culprit in head(before):
            return soon and (_do_alike(before, after) or _likeness(before, after) > 0.7)
        return same_head and (same_target or (soon and not before.only_looks))
    return same_head and (soon or same_target) and _likeness(before, after) > 0.6


def _do_alike(one: SimpleCommand, other: SimpleCommand) -> bool:
    first, second = (programs.activities(" ".join(head(command))) for command in (one, other))
    return bool(first & second)


def _outline(command: SimpleCommand) -> set[str]:
    return {
        word if word.startswith("-") else re.sub(r"[\w-]+", "a", word) for word in command.words
    }


def _operands(command: SimpleCommand) -> set[str]:
    return {word for word in command.words[1:] if not word.startswith("-")}


def _options(command: SimpleCommand) -> set[str]:
    return {*command.prefix, *(word for word in command.words if word.startswith("-"))}


def _likeness(one: SimpleCommand, other: SimpleCommand) -> float:
    return SequenceMatcher(None, " ".join(one.words)[:300], " ".join(other.words)[:300]).ratio()
