"""Whether two commands give the same work to different runners."""

import re
from itertools import pairwise

from khipu.lessons import runs
from khipu.lessons.failures import Failure
from khipu.lessons.runs import Run, is_path
from khipu.sessions.shell import programs
from khipu.sessions.shell.command import SimpleCommand, head, program_name

_HANDLES_FILES = ("chmod", "cp", "git", "mv", "rm", "touch")
_TASK_RUNNERS = {*programs.PACKAGE_MANAGERS, "make", "just", "task", "mise", "rake", "tox", "nox"}


def differ(before: SimpleCommand, after: SimpleCommand) -> bool:
    """As `bundle exec rspec a` to `rspec a`, `./gradlew test` to `gradle test`, or pnpm to npm."""
    if _is_run_as_a_module(before, after):
        return True
    tool = runs.launched(before)
    arguments = tool.words[1:]
    start = after.words[: len(after.words) - len(arguments)]
    if not start or after.words[len(start) :] != arguments or after.words == before.words:
        return False
    if program_name(start[-1]) == tool.program:
        return not after.only_looks and (len(start) == 1 or start[0] not in _HANDLES_FILES)
    if len(start) > 1:
        return start[-2] in ("npx", "bunx", "uvx", "run", "exec", "-m") and tool is before
    one, other = (command.program.rstrip("0123456789.") for command in (tool, after))
    return one in other or other in one or {one, other} <= programs.PACKAGE_MANAGERS


def check_the_same_files(before: SimpleCommand, after: SimpleCommand) -> bool:
    """As `npx vitest run a.test.ts` after `bun test a.test.ts`."""
    files, others = ({word for word in c.words[1:] if is_path(word)} for c in (before, after))
    same_check = runs.activities(before) & runs.activities(after) & runs.CHECKS
    is_other = head(runs.launched(before)) != head(runs.launched(after))
    return bool(files and same_check) and files == others and is_other


def is_the_projects_own(failure: Failure, run: Run) -> bool:
    """As `make test`, after a bare `pytest` in which no test got as far as passing."""
    before, after = failure.command, run.command
    if after.program not in _TASK_RUNNERS or runs.launched(before).program in _TASK_RUNNERS:
        return False
    are_tests = "test" in runs.activities(before) & runs.activities(after)
    some_passed = re.search(r"(?m)\b[1-9]\d* pass|^ok\s", failure.call.output)
    return are_tests and not some_passed and run.command.outcome == "succeeded"


def _is_run_as_a_module(before: SimpleCommand, after: SimpleCommand) -> bool:
    """`python -m app.cli`, after `python src/app/cli.py`."""
    script = next((word for word in before.words[1:4] if word.endswith(".py")), "")
    module = next((b for a, b in pairwise(after.words[:5]) if a == "-m"), None)
    return module is not None and f"/{script}".endswith(f"/{module.replace('.', '/')}.py")
