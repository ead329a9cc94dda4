"""A whole session, read for its failures and what came of each."""

import re
from dataclasses import dataclass, field

from khipu.lessons import blame, causes, cures, failures, runs
from khipu.lessons.causes import Cause
from khipu.lessons.cures import Cure, Ending
from khipu.lessons.failures import PLAIN_CAUSES, Failure
from khipu.lessons.runs import Run
from khipu.sessions.calls import ToolCall
from khipu.sessions.session import Session
from khipu.sessions.shell import output, programs
from khipu.sessions.shell.command import SimpleCommand

#: How many commands after a failure are searched for its cure.
_HORIZON = 300
_MAX_FAILURES = 100
_BRIEF_LINES = 3
_TRIAL_BUILD = r"\$|/(?:tmp|Temp|var/folders)/"


@dataclass(frozen=True)
class Sighting:
    failure: Failure
    run: Run
    cure: Cure

    @property
    def sessions_needed(self) -> int:
        """In how many sessions it must be met to be a lesson. 0: it teaches nothing."""
        cause, ending = self.failure.cause, self.cure.ending
        if causes.shell_trap(self.failure.error) or self.failure.ran_backticks:
            return 1
        if cause is Cause.UNEXPLAINED:
            if ending is Ending.CURED:
                return 2 if self._may_be_chance else 1
            return 2 if ending is Ending.OPEN and self._gave_up_at_once else 0
        if ending in (Ending.ORDINARY_WORK, Ending.BYPASSED):
            return 0
        is_of_this_place = cause is Cause.SETUP or causes.is_blocked(self.failure.error)
        if ending is Ending.PASSED and not is_of_this_place:
            return 0
        if ending is Ending.OPEN and self._may_be_a_finding:
            return 0
        is_clear = ending is Ending.CURED or self._error_is_clear
        return 1 if is_clear and not self._may_be_chance else 2

    @property
    def _gave_up_at_once(self) -> bool:
        """It did no work whose result the failure could be."""
        call, command = self.failure.call, self.failure.command
        is_brief = call.outcome == "failed" and call.output.strip().count("\n") < _BRIEF_LINES
        reports = runs.checks_the_code(command) or runs.changes_nothing(command)
        is_of_the_work = causes.ABOUT_THE_CODE.search(call.output) or causes.NO_SUCH_PATH.search(
            call.output
        )
        return is_brief and not (reports or is_of_the_work)

    @property
    def _error_is_clear(self) -> bool:
        """Even without a cure, it shows that the command or its surroundings are at fault."""
        failure = self.failure
        if failure.cause in PLAIN_CAUSES:
            return True
        if causes.ABOUT_THE_CODE.search(failure.call.output):
            # A script that was written for this one call has no project whose fault it could be.
            lacks = failure.cause is Cause.SETUP and causes.needed_name(failure.error)
            return bool(lacks) and runs.is_inline_script(failure.command)
        if failure.found_nothing:
            return False
        return failure.cause is Cause.SETUP or blame.speaks(failure.command, failure.error)

    @property
    def _may_be_a_finding(self) -> bool:
        """Of the tool that checks the code, or of a filter that matches no test."""
        return self.failure.cause is Cause.RAN_NOTHING or (
            self.failure.cause is Cause.OTHER and runs.checks_the_code(self.failure.command)
        )

    @property
    def _may_be_chance(self) -> bool:
        failure, command = self.failure, self.failure.command
        if failure.cause is Cause.SHELL:  # in a long line, nothing says which part it was
            return len(failure.call.steps) > 2
        if re.search(_TRIAL_BUILD, command.words[0]):
            return True
        if failure.cause not in PLAIN_CAUSES and causes.OF_THE_MOMENT.search(failure.error):
            return True
        if failure.cause is Cause.MISSING_PROGRAM:  # one line may have spoiled its own PATH
            is_basic = command.program in programs.UTILITIES and causes.is_from_shell(failure.error)
            name = blame.missing_name(failure.error)
            texts = [word.split() for word in command.words]
            if runs.hands_a_shell_a_script(command) and not any(t[:1] == [name] for t in texts):
                return True
            return is_basic or any(name in text[1:] for text in texts)
        if failure.cause is Cause.WRONG_FOLDER and not failures.is_inside(failure.folder):
            return True
        # A path that is not there says nothing of the folder, until it works from another.
        return failure.is_left_in_a_folder and not self.cure.run


@dataclass
class Reading:
    runs: list[Run] = field(default_factory=list)
    #: The most telling one of each cause.
    sightings: dict[str, Sighting] = field(default_factory=dict)
    #: For each cause, the position of the last call that failed of it.
    last_failed: dict[str, int] = field(default_factory=dict)


def read(session: Session, root: str) -> Reading:
    """`root` is the folder of the project, as the session saw it."""
    reading, found, edits = Reading(), list[tuple[Failure, int]](), 0
    position = 0
    for call in session.calls:
        failure = failures.in_call(call, root)
        for command in call.commands:
            if failure and command is failure.command:
                found.append((failure, len(reading.runs)))
            folder = failures.folder_of(call, root, command.directory)
            worked = _worked(call, command, failure if failure and failure.is_certain else None)
            reading.runs.append(Run(call, command, folder, position, edits, worked))
        edits += call.edits and call.outcome == "succeeded"
        position += bool(call.commands)
    unexplained = [each for each in found if each[0].cause is Cause.UNEXPLAINED]
    explained = [each for each in found if each[0].cause is not Cause.UNEXPLAINED]
    for failure, index in explained[-_MAX_FAILURES:] + unexplained[-_MAX_FAILURES:]:
        run, earlier = reading.runs[index], reading.sightings.get(failure.key)
        reading.last_failed[failure.key] = max(
            run.position, reading.last_failed.get(failure.key, 0)
        )
        if earlier and earlier.cure.setup:
            continue
        later = [r for r in reading.runs[index + 1 : index + _HORIZON] if r.call is not run.call]
        sighting = Sighting(failure, run, cures.find(failure, run, later))
        if not earlier or (sighting.sessions_needed and sighting.cure.rank > earlier.cure.rank):
            reading.sightings[failure.key] = sighting
    return reading


def _worked(call: ToolCall, command: SimpleCommand, failure: Failure | None) -> bool:
    """For a lesson it is enough that a line ended well and showed no error."""
    if failure and (command is failure.command or command.outcome != "succeeded"):
        return False
    if command.outcome != "unknown" or command.unseen:
        return command.outcome == "succeeded"
    return call.outcome == "succeeded" and not call.failed and not output.shows_failure(call.output)
