"""What came of a failure: how the session got past it, if it did."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from khipu.lessons import guards, other_forms, runs, set_up
from khipu.lessons.causes import Cause
from khipu.lessons.failures import Failure
from khipu.lessons.runs import Run
from khipu.sessions.shell import output
from khipu.sessions.shell.command import SimpleCommand, head

#: With these a checker changes the code, or what it expects of it.
_REWRITES = re.compile(r"--(?:fix|write|update|auto-?correct|bless|accept)|-u$")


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
class Cure:
    ending: Ending
    run: Run | None = None
    #: What had to run before it.
    setup: tuple[Run, ...] = ()

    @property
    def rank(self) -> int:
        """Set-up steps that made the very command work say more than another command does."""
        return bool(self.run) + len(self.setup)


def find(failure: Failure, failed: Run, later: Sequence[Run]) -> Cure:
    alternative: Cure | None = None
    also_failed = set[tuple[str, str, int]]()
    for index, run in enumerate(later):
        if not run.worked or not (failure.is_certain or _shows_that_it_worked(run)):
            if run.command.outcome == "failed":
                also_failed.add((run.command.text, run.folder, run.edits))
            continue
        edited = run.edits > failed.edits
        if runs.is_same(failed, run):
            cure = _same_again(failure, later[:index], run, edited=edited)
            # Once the failed form itself works, another form was no cure but a stage of the work.
            may_be_the_code = failure.cause in (Cause.USAGE, Cause.OTHER)
            outdated = cure.ending is Ending.ORDINARY_WORK and may_be_the_code
            outdated = outdated or failure.cause is Cause.UNEXPLAINED
            return cure if cure.ending is Ending.CURED or outdated else alternative or cure
        if alternative:
            continue
        if (run.command.text, run.folder, run.edits) in also_failed:
            continue  # it needed a cure of its own
        if other_forms.does_the_job(failure, failed, run):
            alternative = _other_form(failure, run, edited=edited)
            if alternative.ending is Ending.BYPASSED:
                break
    return alternative or Cure(Ending.OPEN)


def _shows_that_it_worked(run: Run) -> bool:
    said = run.call.output.strip()
    return run.command.outcome == "succeeded" or not said or output.shows_success(said)


def _same_again(failure: Failure, between: Sequence[Run], run: Run, *, edited: bool) -> Cure:
    others = (step.command for step in between if step.worked)
    if any(_bypasses(failure, step) for step in others if not set_up.prepares(step)):
        return Cure(Ending.BYPASSED)
    setup = set_up.steps(failure, between, run, edited=edited)
    if steps := tuple({head(step.command): step for step in setup}.values()):
        return Cure(Ending.CURED, run, steps[-2:])
    return Cure(Ending.ORDINARY_WORK if edited else Ending.PASSED)


def _other_form(failure: Failure, run: Run, *, edited: bool) -> Cure:
    before, after = failure.command, run.command
    if _bypasses(failure, after):
        return Cure(Ending.BYPASSED)
    may_be_the_code = failure.cause in (Cause.OTHER, Cause.RAN_NOTHING, Cause.UNEXPLAINED)
    added = runs.options(after) - runs.options(before)
    rewrote = runs.checks_the_code(before) and any(map(_REWRITES.match, added))
    if other_forms.is_typo(before, after) or (may_be_the_code and (edited or rewrote)):
        return Cure(Ending.ORDINARY_WORK)
    return Cure(Ending.CURED, run)


def _bypasses(failure: Failure, command: SimpleCommand) -> bool:
    return guards.is_bypassed(failure.command, failure.error, command)
