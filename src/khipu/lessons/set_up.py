"""Which of the steps between a failure and the same command's success made it work."""

import re
from collections.abc import Sequence

from khipu.lessons import causes, runs
from khipu.lessons.causes import Cause
from khipu.lessons.failures import Failure
from khipu.lessons.runs import Run
from khipu.sessions.shell.command import SimpleCommand, head

_PREPARES = re.compile(
    r"\b(?:install|ci|sync|build|generate|codegen|migrate|upgrade|seed|setup|configure|bootstrap"
    r"|rebuild|init|up|start|trust|login|download|restore|tidy|link|use)\b|^(?:export|source|chmod|\.)$"
)
_SETS_THE_SHELL = re.compile(
    r"(?:export|unset|source|\.|eval|ulimit|set -a|\w+ (?:use|activate))( |$)"
)
#: If no more than these were done before the command worked, they were the cure.
_FEW = 2
_OF_GIT_SET_UP = frozenset(("submodule", "lfs", "config", "auth"))
_MOVING = ("cp", "mv", "patch", "touch", "tee", "perl", "awk", "xargs", "kill", "pkill")


def prepares(command: SimpleCommand) -> bool:
    named = " ".join(dict.fromkeys((*head(command), *head(runs.launched(command)))))
    is_asking = command.words[-1] in ("--help", "-h") or head(command) == ("git", "restore")
    return not is_asking and bool(_PREPARES.search(named))


def sets_the_shell(command: SimpleCommand) -> bool:
    """What it does lasts only as long as its shell, which in most hosts is one call."""
    return _SETS_THE_SHELL.match(" ".join(command.words[:2])) is not None


def steps(failure: Failure, between: Sequence[Run], again: Run, *, edited: bool) -> list[Run]:
    """The likeliest first: what the error advises, what the line gained, and what prepares."""
    done = [step for step in between if step.worked]
    needs_some = failure.cause in (Cause.SETUP, Cause.MISSING_PROGRAM)
    if edited and not needs_some:
        return []
    found = [step for step in done if _is_advised(failure, step.command)]
    found = found or _gained_by_the_line(failure, done, again)
    preparing = [step for step in done if prepares(step.command)]
    if found or (needs_some and (preparing or edited)):
        return found or preparing
    acts = [r for r in between if sets_the_shell(r.command) or not runs.changes_nothing(r.command)]
    is_about_the_code = causes.ABOUT_THE_CODE.search(failure.call.output)
    if causes.is_assertion(failure.call.output):  # it may have passed by chance
        return []
    if len(acts) <= _FEW and all(
        run.worked and _may_be_a_step(failure, run.command) for run in acts
    ):
        return [] if is_about_the_code and any(map(_adds_a_package, acts)) else acts
    own = [step for step in preparing if step.command.program == failure.command.program]
    return [] if is_about_the_code else own


def _is_advised(failure: Failure, step: SimpleCommand) -> bool:
    """Whether the failure's output names this step, as in "run `tool warm` first"."""
    output = failure.call.output
    if not _may_be_a_step(failure, step) or (
        causes.A_VERDICT.search(output) and not prepares(step)
    ):
        return False
    tool = runs.launched(step)
    name = " ".join(tool.words[: max(2, len(head(tool)))])
    return (" " in name or "/" in name) and name in output


def _gained_by_the_line(failure: Failure, done: list[Run], again: Run) -> list[Run]:
    """As `source .env` in `source .env && make`, where `make` alone had failed."""
    had = {command.text for command in failure.call.commands}
    own = (step for step in done if step.call is again.call and step.command.text not in had)
    return [step for step in own if sets_the_shell(step.command) and not step.command.unseen]


def _adds_a_package(step: Run) -> bool:
    """Which the code under work has just come to need, and will not need added again."""
    tool = runs.launched(step.command)
    return not {"add", "install", "i", "get"}.isdisjoint(tool.words[1:2]) and (
        len(runs.operands(tool)) > 1
    )


def _may_be_a_step(failure: Failure, step: SimpleCommand) -> bool:
    """Not what may have changed the code, or the state of the work."""
    tool = runs.launched(step)
    if step.only_looks or step.stdin or head(tool) == head(runs.launched(failure.command)):
        return False
    if step.program in ("git", "gh"):
        return not _OF_GIT_SET_UP.isdisjoint(head(step)[1:2])
    if (
        step.program in _MOVING
        or runs.is_inline_script(step)
        or {"--fix", "--write"} & {*step.words}
    ):
        return False
    if step.program == "rm":  # a folder of generated files, and not a file of the code
        return any(re.match(r"-\w*r", word) for word in step.words)
    return not runs.activities(step) & (runs.CHECKS - {"build"}) or "add" in step.words
