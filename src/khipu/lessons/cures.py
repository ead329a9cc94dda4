"""What came of a failure: how the session got past it, if it did."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum, auto

from khipu.lessons import causes, guards
from khipu.lessons.causes import Cause
from khipu.lessons.failures import Failure, is_inside
from khipu.sessions.calls import ToolCall
from khipu.sessions.shell import programs
from khipu.sessions.shell.command import SimpleCommand, head

#: For this many calls, any command that does the same kind of work may be the cure. Later, only
#: one that is much like the failed one.
_SOON = 6
_BRIEF_LINES = 3
_CHECKS = {"test", "lint", "types", "build", "format"}
#: With these a checker changes the code, or what it expects of it.
_REWRITES = re.compile(r"--(?:fix|write|update|auto-?correct|bless|accept)|-u$")
#: Each runs what follows it, in the project's own environment.
_RUNNERS = ("npx", "bunx", "uvx", "run", "exec", "-m")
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
        if edited and failure.cause is Cause.UNEXPLAINED:
            break
        if is_same(failed, run):
            cure = _same_again(failure, later[:index], run, edited=edited)
            # Once the failed form itself works, another form was no cure but a stage of the work.
            may_be_the_code = failure.cause in (Cause.USAGE, Cause.OTHER)
            outdated = cure.ending is Ending.ORDINARY_WORK and may_be_the_code
            return cure if cure.ending is Ending.CURED or outdated else alternative or cure
        if not alternative and _does_the_job(failure, failed, run):
            alternative = _other_form(failure, run, edited=edited)
            if alternative.ending is Ending.BYPASSED:
                break
    return alternative or Cure(Ending.OPEN)


def is_same(one: Run, other: Run) -> bool:
    return (one.command.text, one.folder) == (other.command.text, other.folder)


def checks_the_code(command: SimpleCommand) -> bool:
    return bool(programs.activities(" ".join(head(command))) & _CHECKS)


def _same_again(failure: Failure, between: Sequence[Run], run: Run, *, edited: bool) -> Cure:
    done = [step for step in between if step.worked]
    setup = [step for step in done if _prepares(step.command)]
    if any(_bypasses(failure, step.command) for step in done if step not in setup):
        return Cure(Ending.BYPASSED)
    needs_setup = failure.cause in (Cause.SETUP, Cause.MISSING_PROGRAM)
    if advised := [step for step in done if _is_advised(failure, step.command)]:
        setup = advised
    elif failure.cause is Cause.UNEXPLAINED and causes.ABOUT_THE_CODE.search(failure.call.output):
        setup = []
    elif not needs_setup:  # where the error does not call for set-up, only its own program's counts
        setup = [step for step in setup if step.command.program == failure.command.program]
    if edited and not (needs_setup and setup):
        return Cure(Ending.ORDINARY_WORK)
    setup = setup or _only_step(failure, between)
    steps = tuple({head(step.command): step for step in setup}.values())
    return Cure(Ending.CURED, run, steps[-2:]) if steps else Cure(Ending.PASSED)


def _is_advised(failure: Failure, step: SimpleCommand) -> bool:
    """Whether the failure's output names this step, as in "run `tool warm` first"."""
    if not _may_be_a_step(failure, step) or causes.A_VERDICT.search(failure.call.output):
        return False
    if step.program == failure.command.program == "git":  # it advises on the work in hand
        return False
    name = " ".join(step.words[: max(2, len(head(step)))])
    return (" " in name or "/" in name) and name in failure.call.output


def _only_step(failure: Failure, between: Sequence[Run]) -> list[Run]:
    """If one thing alone was done before the command worked, that was the cure."""
    acts = [run for run in between if run.command.program != "sleep" and not run.command.only_looks]
    if len(acts) != 1 or causes.ABOUT_THE_CODE.search(failure.call.output):
        return []
    step = acts[0].command
    is_related = step.program == failure.command.program or failure.cause is Cause.SETUP
    is_step = acts[0].worked and _may_be_a_step(failure, step) and step.program not in ("git", "gh")
    return acts if is_related and is_step else []


def _may_be_a_step(failure: Failure, step: SimpleCommand) -> bool:
    if step.only_looks or step.stdin or head(step) == head(failure.command):
        return False
    checks = programs.activities(" ".join(head(step))) & (_CHECKS - {"build"})
    return not checks or "add" in step.words


def _prepares(command: SimpleCommand) -> bool:
    named = (
        (*head(command), *command.words[3:4]) if command.words[1:2] == ("-m",) else head(command)
    )
    return command.words[-1] not in ("--help", "-h") and bool(_PREPARES.search(" ".join(named)))


def _other_form(failure: Failure, run: Run, *, edited: bool) -> Cure:
    before, after = failure.command, run.command
    if _bypasses(failure, after):
        return Cure(Ending.BYPASSED)
    may_be_the_code = failure.cause in (Cause.OTHER, Cause.RAN_NOTHING, Cause.UNEXPLAINED)
    added = _options(after) - _options(before)
    rewrote = checks_the_code(before) and any(map(_REWRITES.match, added))
    if _is_typo(before, after) or (may_be_the_code and (edited or rewrote)):
        return Cure(Ending.ORDINARY_WORK)
    return Cure(Ending.CURED, run)


def _is_typo(before: SimpleCommand, after: SimpleCommand) -> bool:
    if before.words == after.words:
        return False
    if list(map(sorted, before.words)) == list(map(sorted, after.words)):
        return True
    typed, meant = before.program, after.program
    if typed in programs.PROGRAMS | programs.SYSTEM or meant not in programs.PROGRAMS:
        return False
    return typed[:1] == meant[:1] and SequenceMatcher(None, typed, meant).ratio() > 0.85


def _bypasses(failure: Failure, command: SimpleCommand) -> bool:
    return guards.is_bypassed(failure.command, failure.error, command)


def _explains(failure: Failure, failed: Run, run: Run) -> bool:
    """Whether this is the same work in other surroundings, or with one thing more said."""
    before, after, output = failure.command, run.command, failure.call.output
    added = set(after.prefix) - set(before.prefix)
    settings = {word.partition("=")[0] for word in added if "=" in word}
    if causes.A_VERDICT.search(output):  # it may pass by chance, so the error must name the cure
        return before.words == after.words and any(name in output for name in settings)
    if before.words == after.words:
        # Long output shows that it did its work there, and another folder is then other work.
        gave_up = output.strip().count("\n") < _BRIEF_LINES and "cd:" not in output
        return bool(settings) or (gave_up and is_inside(failed.folder) and is_inside(run.folder))
    if _has_another_runner(before, after):
        return True
    if causes.ABOUT_THE_CODE.search(output) or run.position - failed.position > _SOON:
        return False
    adds_a_flag = set(before.words) < set(after.words) and bool(_options(after) - _options(before))
    return adds_a_flag and head(before) == head(after) and not checks_the_code(before)


def _has_another_runner(before: SimpleCommand, after: SimpleCommand) -> bool:
    """As `bundle exec rspec a` to `rspec a`, `./gradlew test` to `gradle test`, or pnpm to npm."""
    arguments = before.words[1:]
    start = after.words[: len(after.words) - len(arguments)]
    if not start or after.words[len(start) :] != arguments or start == before.words[:1]:
        return False
    if len(start) > 1:
        return start[-2] in _RUNNERS or (start[-1] == before.words[0] and not after.only_looks)
    one, other = (command.program.rstrip("0123456789.") for command in (before, after))
    return one in other or other in one or {one, other} <= programs.PACKAGE_MANAGERS


def _does_the_job(failure: Failure, failed: Run, run: Run) -> bool:
    before, after = failed.command, run.command
    if after.only_says or after.words[-1] in ("--help", "-h", "--version", "help"):
        return False
    if failure.cause is Cause.UNEXPLAINED:
        return _explains(failure, failed, run)
    if before.words == after.words or (before.program != after.program and _is_typo(before, after)):
        return True
    if after.program in ("which", "type", "whereis", "command"):
        return False
    if after.is_plumbing and not before.is_plumbing:
        return False
    soon = run.position - failed.position <= _SOON
    if failure.cause is Cause.WRONG_FOLDER:
        return soon and head(before) == head(after) and run.folder != failed.folder
    if failure.cause is not Cause.RAN_NOTHING and _has_another_runner(before, after):
        return True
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
