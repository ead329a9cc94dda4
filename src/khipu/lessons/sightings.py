"""A whole session, read for its failures and what came of each."""

from dataclasses import dataclass, field

from khipu.lessons import cures, failures
from khipu.lessons.causes import Cause
from khipu.lessons.cures import Cure, Ending, Run
from khipu.lessons.failures import PLAIN_CAUSES, Failure
from khipu.sessions.calls import ToolCall
from khipu.sessions.session import Session
from khipu.sessions.shell import output
from khipu.sessions.shell.command import SimpleCommand

#: How many commands after a failure are searched for its cure.
_HORIZON = 300


@dataclass(frozen=True)
class Sighting:
    failure: Failure
    run: Run
    cure: Cure

    @property
    def sessions_needed(self) -> int:
        """In how many sessions it must be met to be a lesson. 0: it teaches nothing."""
        cause, ending = self.failure.cause, self.cure.ending
        if ending in (Ending.ORDINARY_WORK, Ending.BYPASSED):
            return 0
        if ending is Ending.CURED:
            return 1
        if ending is Ending.OPEN and cause in PLAIN_CAUSES:
            # A path that is not there says nothing of the folder, until it works from another.
            return 1 if cause is not Cause.WRONG_FOLDER or not self.failure.culprit else 2
        return 2 if cause in (Cause.SETUP, Cause.RAN_NOTHING) else 3 if ending is Ending.OPEN else 0


@dataclass
class Reading:
    runs: list[Run] = field(default_factory=list)
    #: The most telling one of each cause.
    sightings: dict[str, Sighting] = field(default_factory=dict)


def read(session: Session, root: str) -> Reading:
    """`root` is the folder of the project, as the session saw it."""
    reading, found, edits = Reading(), list[tuple[Failure, int]](), 0
    position = 0
    for call in session.calls:
        failure = failures.in_call(call, root)
        for command in call.commands:
            if failure and command is failure.command:
                found.append((failure, len(reading.runs)))
            folder = failures.folder_of(call, command, root)
            worked = _worked(call, command, failure)
            reading.runs.append(Run(call, command, folder, position, edits, worked))
        edits += call.edits and call.outcome == "succeeded"
        position += bool(call.commands)
    for failure, index in found:
        run, earlier = reading.runs[index], reading.sightings.get(failure.key)
        if earlier and earlier.sessions_needed == 1 and earlier.cure.run:
            continue
        later = [r for r in reading.runs[index + 1 : index + _HORIZON] if r.call is not run.call]
        sighting = Sighting(failure, run, cures.find(failure, run, later))
        if not earlier or (sighting.cure.run and sighting.sessions_needed):
            reading.sightings[failure.key] = sighting
    return reading


def _worked(call: ToolCall, command: SimpleCommand, failure: Failure | None) -> bool:
    """For a lesson it is enough that a line ended well and showed no error."""
    if failure and (command is failure.command or command.outcome != "succeeded"):
        return False
    if command.outcome != "unknown" or command.unseen:
        return command.outcome == "succeeded"
    return call.outcome == "succeeded" and not call.failed and not output.shows_failure(call.output)
