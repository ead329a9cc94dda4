"""What came of a failure: how the session got past it, if it did."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum, auto

from khipu.lessons import failures
from khipu.lessons.causes import Cause
from khipu.lessons.failures import Failure, head
from khipu.sessions.calls import ToolCall
from khipu.sessions.shell import programs
from khipu.sessions.shell.command import SimpleCommand

#: For this many calls, any command that does the same kind of work may be the cure. Later, only
#: one that is much like the failed one.
_SOON = 6
_GUARD_BYPASS = re.compile(
    r"--no-verify|--force\b|--insecure|--no-check-certificate|--no-gpg-sign|--no-sandbox|--admin\b"
    r"|--trusted-host|--break-system-packages|--dangerously|--allow-(?:dirty|root)|--unsafe-perm"
    r"|(?i:ssl_?(?:no_?)?verify|strict-ssl|TLS_REJECT|hooksPath|stricthostkeychecking)"
    r"|\b(?:HUSKY|LEFTHOOK)=0|\bSKIP=|^(?:git (?:push|add|checkout)|curl)\b.* -[a-zA-Z]*[fk]\b"
    r"|^rm .*\.lock\b|^chmod .*777|^(?:sudo|doas) "
)
_PREPARES = re.compile(
    r"\b(?:install|ci|sync|build|generate|codegen|migrate|seed|setup|bootstrap|init|up|start|trust"
    r"|login|activate|download|tidy|link|use)\b|^(?:export|source|chmod|\.) "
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
    folder: str | None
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


def find(failure: Failure, failed: Run, later: Sequence[Run]) -> Cure:
    alternative: Cure | None = None
    for index, run in enumerate(later):
        if not run.worked:
            continue
        edited = run.edits > failed.edits
        if is_same(failed, run):
            cure = _same_again(failure, later[:index], run, edited=edited)
            return cure if cure.ending is Ending.CURED or not alternative else alternative
        if not alternative and _does_the_job(failure, failed, run):
            alternative = _other_form(failure, run, edited=edited)
            if alternative.ending is Ending.BYPASSED or not _PREPARES.search(run.command.text):
                break  # else it may prove to be the set-up of the failed command
    return alternative or Cure(Ending.OPEN)


def is_same(one: Run, other: Run) -> bool:
    return (one.command.text, one.folder) == (other.command.text, other.folder)


def _same_again(failure: Failure, between: Sequence[Run], run: Run, *, edited: bool) -> Cure:
    done = [step for step in between if step.worked]
    setup = [step for step in done if _PREPARES.search(" ".join(step.command.words[:4]))]
    if any(_bypasses(failure, step.command) for step in done if step not in setup):
        return Cure(Ending.BYPASSED)
    if edited and (failure.cause not in (Cause.SETUP, Cause.MISSING_PROGRAM) or not setup):
        return Cure(Ending.ORDINARY_WORK)
    steps = tuple({step.command.text: step for step in setup}.values())[-2:]
    return Cure(Ending.CURED, run, steps) if steps else Cure(Ending.PASSED)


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
    if after.is_plumbing and not before.is_plumbing:
        return False
    soon = run.position - failed.position <= _SOON
    if failure.cause is Cause.WRONG_FOLDER:
        return soon and head(before) == head(after) and run.folder != failed.folder
    names, new_names = (_operands(command) for command in (before, after))
    wrapped = before.program in after.words[1:] and not after.only_looks and names <= new_names
    if wrapped or (not soon and _likeness(before, after) < 0.8):
        return wrapped
    same_work = programs.activities(" ".join(head(before))) & programs.activities(" ".join(head(after)))
    if before.program != after.program:
        same_arguments = before.words[1:] == after.words[1:] and len(before.words) > 1
        replaceable = failure.cause in (Cause.MISSING_PROGRAM, Cause.USAGE)
        return same_arguments or (replaceable and bool(same_work) and not after.only_looks)
    if failure.cause is Cause.USAGE and failure.culprit:
        still_there = any(word.partition("=")[0] == failure.culprit for word in after.words)
        renamed = failure.culprit in head(before) and (same_work or _likeness(before, after) > 0.7)
        related = head(before) == head(after) and (not before.only_looks or names & new_names)
        return not still_there and bool(related or renamed)
    if failure.cause is Cause.MISSING_PROGRAM and failure.culprit == before.program:
        return False
    # Fewer tests, or other files, are other work. A flag or a setting more is a new form.
    new_options = _options(after) - _options(before)
    changed = new_options or failure.cause in (*failures.PLAIN_CAUSES, Cause.RAN_NOTHING)
    return head(before) == head(after) and bool(changed) and _likeness(before, after) > 0.6


def _operands(command: SimpleCommand) -> set[str]:
    return {word for word in command.words[1:] if not word.startswith("-")}


def _options(command: SimpleCommand) -> set[str]:
    return {*command.prefix, *(word for word in command.words if word.startswith("-"))}


def _likeness(one: SimpleCommand, other: SimpleCommand) -> float:
    if one.program != other.program and one.words[1:2] != other.words[1:2]:
        return 0.0
    return SequenceMatcher(None, " ".join(one.words)[:150], " ".join(other.words)[:150]).ratio()
