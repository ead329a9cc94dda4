"""Whether a command that worked is another form of one that failed, and not other work."""

import re
from difflib import SequenceMatcher

from khipu.lessons import arguments, causes, runners, runs
from khipu.lessons.causes import Cause
from khipu.lessons.failures import Failure, address, is_inside
from khipu.lessons.runs import Run, operands, options
from khipu.sessions.shell import programs
from khipu.sessions.shell.command import SimpleCommand, head

#: For this many calls, any command that does the same kind of work may be the cure. Later, only
#: one that is much like the failed one.
_SOON = 6
_BRIEF_LINES = 3


def does_the_job(failure: Failure, failed: Run, run: Run) -> bool:
    before, after = failed.command, run.command
    if after.only_says or after.words[-1] in ("--help", "-h", "--version", "help"):
        return False
    if after.program in ("which", "type", "whereis", "command"):
        return False
    if after.is_plumbing and not before.is_plumbing:
        return False
    soon = run.position - failed.position <= _SOON
    if failure.cause is Cause.UNEXPLAINED:
        return _explains(failure, failed, run, soon=soon)
    if before.words == after.words or (before.program != after.program and is_typo(before, after)):
        return True
    if failure.cause is Cause.WRONG_FOLDER:
        points_there = set(before.words) < set(after.words) and options(after) > options(before)
        went_there = head(before) == head(after) and run.folder != failed.folder
        return soon and (points_there or went_there)
    if failure.cause is not Cause.RAN_NOTHING and runners.differ(before, after):
        return True
    if before.program == after.program:
        if run.folder != failed.folder and runs.is_same_from_elsewhere(failed, run):
            return soon
        is_put_right = soon and arguments.are_put_right(failure, before, after)
        return is_put_right or _is_mended(failure, before, after, soon=soon)
    return _is_another_tool(failure, before, after, soon=soon)


def is_typo(before: SimpleCommand, after: SimpleCommand) -> bool:
    if before.words == after.words:
        return False
    if list(map(sorted, before.words)) == list(map(sorted, after.words)):
        return True
    typed, meant = before.program, after.program
    if typed in programs.PROGRAMS | programs.SYSTEM or meant not in programs.PROGRAMS:
        return False
    return typed[:1] == meant[:1] and SequenceMatcher(None, typed, meant).ratio() > 0.85


def _explains(failure: Failure, failed: Run, run: Run, *, soon: bool) -> bool:
    """Where the error does not say whose fault it was, the change must be one that shows it."""
    before, after, output = failure.command, run.command, failure.call.output
    added = set(after.prefix) - set(before.prefix)
    settings = {word.partition("=")[0] for word in added if "=" in word}
    if causes.is_assertion(output):  # it may pass by chance, so the error must name the cure
        return before.words == after.words and any(name in output for name in settings)
    if before.words == after.words:
        # Long output shows that it did its work there, and another folder is then other work.
        gave_up = output.strip().count("\n") < _BRIEF_LINES and "cd:" not in output
        gave_up = gave_up and failure.is_certain and not causes.A_VERDICT.search(output)
        return bool(settings) or (gave_up and is_inside(failed.folder) and is_inside(run.folder))
    if 0 < run.tests < failed.tests:  # it has only left the red ones out
        return False
    if run.folder != failed.folder:
        return soon and runs.is_same_from_elsewhere(failed, run)
    if runners.differ(before, after):
        return True
    if not soon:
        return False
    if before.program == after.program and arguments.are_put_right(failure, before, after):
        return True
    if not failure.is_certain:
        return False
    ways = runners.check_the_same_files(before, after), _carries_the_same_text(before, after)
    return any(ways) or runners.is_the_projects_own(failure, run)


def _carries_the_same_text(before: SimpleCommand, after: SimpleCommand) -> bool:
    """Another subcommand did it, with the title or the message that this one was given."""
    texts = (word for word in before.words if " " in word and "$(" not in word)
    is_other = before.program == after.program and head(before) != head(after)
    return (
        is_other and not runs.changes_nothing(after) and any(text in after.text for text in texts)
    )


def _is_another_tool(
    failure: Failure, before: SimpleCommand, after: SimpleCommand, *, soon: bool
) -> bool:
    if after.only_looks and not before.only_looks:
        return False
    same_work = programs.activities(" ".join(head(before))) & programs.activities(after.text)
    wraps = before.program in after.words[1:] and (
        operands(before) <= operands(after)
        or bool(soon and (same_work or operands(before) & operands(after)))
    )
    same_arguments = before.words[1:] == after.words[1:] and len(before.words) > 1
    replaceable = failure.cause in (Cause.MISSING_PROGRAM, Cause.USAGE)
    if wraps or (soon and runners.check_the_same_files(before, after)):
        return True
    return replaceable and (same_arguments or (soon and _do_alike(before, after)))


def _is_mended(
    failure: Failure, before: SimpleCommand, after: SimpleCommand, *, soon: bool
) -> bool:
    same_head, same_target = head(before) == head(after), operands(before) <= operands(after)
    if failure.cause not in (Cause.USAGE, Cause.SHELL):
        # Fewer tests, or other files, are other work. A flag or a setting more is a new form.
        more = same_target and bool(options(after) - options(before))
        if failure.cause is not Cause.OTHER:
            return same_head and more
        # Another name or number is a better guess, and no lesson. Another spelling is one.
        respelled = _likeness(before, after) > 0.8 and _outline(before) != _outline(after)
        respelled = respelled or (failure.found_nothing and _is_readdressed(before, after))
        only_adds = set(before.words) < set(after.words)
        return same_head and ((soon and (more or respelled)) or (more and only_adds))
    culprit = failure.culprit
    if culprit.startswith("-") or culprit in head(before):
        if any(word.partition("=")[0] == culprit for word in after.words):
            return False
        if culprit in head(before):
            return soon and (_do_alike(before, after) or _likeness(before, after) > 0.7)
        return same_head and (same_target or (soon and not before.only_looks))
    return same_head and (soon or same_target) and _likeness(before, after) > 0.6


def _is_readdressed(before: SimpleCommand, after: SimpleCommand) -> bool:
    """The same names in an address of another form, whatever else the call has changed."""
    one, other = (address(command).split("/") for command in (before, after))
    return one != other and one[-1] == other[-1] and {*one, "N"} == {*other, "N"}


def _do_alike(one: SimpleCommand, other: SimpleCommand) -> bool:
    does_all_checks = head(other)[-1] in ("check", "verify", "validate")
    same_work = runs.activities(one) & runs.activities(other)
    return bool(same_work) or (does_all_checks and runs.checks_the_code(one))


def _outline(command: SimpleCommand) -> set[str]:
    return {
        word if word.startswith("-") else re.sub(r"[\w-]+", "a", word) for word in command.words
    }


def _likeness(one: SimpleCommand, other: SimpleCommand) -> float:
    return SequenceMatcher(None, " ".join(one.words)[:300], " ".join(other.words)[:300]).ratio()
