"""Whether a command that worked is another form of one that failed, and not other work."""

import re
from difflib import SequenceMatcher
from itertools import pairwise

from khipu.lessons import causes, runs
from khipu.lessons.causes import Cause
from khipu.lessons.failures import Failure, is_inside
from khipu.lessons.runs import Run, operands, options
from khipu.sessions.shell import programs
from khipu.sessions.shell.command import SimpleCommand, head, program_name

#: For this many calls, any command that does the same kind of work may be the cure. Later, only
#: one that is much like the failed one.
_SOON = 6
_BRIEF_LINES = 3
#: These choose what is run or how much is shown, so a command may pass with them and be no better.
_MENDS_NOTHING = re.compile(
    r"(?:-[kmpqstvx]|-v+|-run|-count|-short|-timeout|--(?:lf|verbose|quiet|silent|debug|json|watch|tb|report\w*"
    r"|output|no-?(?:color|capture|header)|dry-run|allow-empty|(?:de)?select|ignore|exclude|skip"
    r"|only|filter|grep|bail|retr\w+|lib|package|project|tests?|test-?(?:name|path)[\w-]*|last-failed))"
    r"(?:=|$)",
    re.IGNORECASE,
)
_HANDLES_FILES = ("chmod", "cp", "git", "mv", "rm", "touch")
_TASK_RUNNERS = {*programs.PACKAGE_MANAGERS, "make", "just", "task", "mise", "rake", "tox", "nox"}
_MAIN_BRANCHES = {"main", "master", "develop", "trunk"}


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
        return soon and (
            points_there or (head(before) == head(after) and run.folder != failed.folder)
        )
    if failure.cause is not Cause.RAN_NOTHING and _has_another_runner(before, after):
        return True
    if before.program == after.program:
        is_put_right = soon and _is_put_right(failure, before, after)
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
    if run.folder != failed.folder or 0 < _tests_in(run.call.output) < _tests_in(output):
        return False
    if _has_another_runner(before, after):
        return True
    if not soon:
        return False
    if before.program == after.program and _is_put_right(failure, before, after):
        return True
    if not failure.is_certain:
        return False
    return _checks_the_same_files(before, after) or _is_the_projects_way(failure, run)


def _is_the_projects_way(failure: Failure, run: Run) -> bool:
    """As `make test`, after a bare `pytest` in which no test got as far as passing."""
    before, after = failure.command, run.command
    if after.program not in _TASK_RUNNERS or runs.launched(before).program in _TASK_RUNNERS:
        return False
    are_tests = "test" in runs.activities(before) & runs.activities(after)
    some_passed = re.search(r"(?m)\b[1-9]\d* pass|^ok\s", failure.call.output)
    return are_tests and not some_passed and run.command.outcome == "succeeded"


def _tests_in(output: str) -> int:
    """By the summary that counts most. A form that runs fewer has only left the red ones out."""
    lines = (line for line in output[-3000:].split("\n") if "pass" in line)
    counts = (re.findall(r"\b(\d{1,9}) (?:pass|fail)", line) for line in lines)
    return max((sum(map(int, found)) for found in counts if found), default=0)


def _is_put_right(failure: Failure, before: SimpleCommand, after: SimpleCommand) -> bool:
    """The same command with a flag more, or with another word in place of one that was wrong."""
    if before.only_looks and before.program != "git":
        return False
    lost = [word for word in dict.fromkeys(before.words) if word not in after.words]
    gained = [word for word in dict.fromkeys(after.words) if word not in before.words]
    if not lost:
        return _adds_what_was_lacking(failure, after, gained)
    if len(lost) > 2 or not 0 < len(gained) <= 2 or not _keeps_its_head(before, after):
        return False
    return any(_was_the_mistake(failure, word, gained) for word in lost)


def _adds_what_was_lacking(failure: Failure, after: SimpleCommand, gained: list[str]) -> bool:
    before, output = failure.command, failure.call.output
    flags = [word for word in gained if word.startswith(("-", "+")) and word != "--"]
    if any(_names(output, flag.partition("=")[0]) for flag in flags):
        return True
    work = runs.activities(before)
    has_findings = work - {"test"} and causes.ABOUT_THE_CODE.search(output)
    narrows = work & runs.CHECKS and any(map(_is_path, gained))
    if has_findings or narrows or not failure.is_certain:
        return False
    return not all(map(_MENDS_NOTHING.match, flags)) and _keeps_its_head(before, after)


def _keeps_its_head(before: SimpleCommand, after: SimpleCommand) -> bool:
    named = head(before)[1:]
    if before.program == "git":  # its subcommands' operands look like subcommands
        return head(after)[1:] == named
    return set(named) <= set(after.words) and len(head(after)) <= len(named) + 1


def _was_the_mistake(failure: Failure, word: str, gained: list[str]) -> bool:
    """A flag, its value or a name in a query. Another path or number is only a better guess."""
    command, error, output = failure.command, failure.error, failure.call.output
    flag, has_value, _ = word.partition("=") if word.startswith("-") else ("", "", "")
    if flag and not (has_value and any(new.startswith(f"{flag}=") for new in gained)):
        return _names(error, flag) or (len(flag) > 5 and flag[2:].lower() in error.lower())
    if command.program in ("source", "."):
        return True
    if head(command) == ("git", "commit"):
        return re.search(r"(?i)commit.?(?:msg|message|lint)", output) is not None
    kept = _parts(" ".join(gained))
    wrong = {part for part in _parts(word) - kept if _names(error, part) or " " in word}
    if command.program == "git":
        return bool(wrong & _MAIN_BRANCHES and kept & _MAIN_BRANCHES)
    flag = flag or command.words[command.words.index(word) - 1]
    chooses_tests = _MENDS_NOTHING.match(flag) and causes.A_VERDICT.search(output)
    if runs.is_inline_script(command) or chooses_tests or _is_path(word):
        return False
    if " " in word:
        is_alike = SequenceMatcher(None, word[:300], " ".join(gained)[:300]).ratio() > 0.8
        return is_alike and any(_names(output, part) for part in wrong)
    return flag.startswith("-") and any(not re.fullmatch(r"\d+|[0-9a-f]{7,}", w) for w in wrong)


def _parts(text: str) -> set[str]:
    return set(re.findall(r"\w\w+", text))


def _names(text: str, word: str) -> bool:
    return len(word) > 1 and re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text) is not None


def _is_path(word: str) -> bool:
    return " " not in word and re.search(r"^[^-@].*[/\\]|\.[a-z]{1,4}$|::", word) is not None


def _checks_the_same_files(before: SimpleCommand, after: SimpleCommand) -> bool:
    """As `npx vitest run a.test.ts` after `bun test a.test.ts`."""
    files, others = ({word for word in c.words[1:] if _is_path(word)} for c in (before, after))
    same_check = runs.activities(before) & runs.activities(after) & runs.CHECKS
    is_other = head(runs.launched(before)) != head(runs.launched(after))
    return bool(files and same_check) and files == others and is_other


def _has_another_runner(before: SimpleCommand, after: SimpleCommand) -> bool:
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


def _is_run_as_a_module(before: SimpleCommand, after: SimpleCommand) -> bool:
    """`python -m app.cli`, after `python src/app/cli.py`."""
    script = next((word for word in before.words[1:4] if word.endswith(".py")), "")
    module = next((b for a, b in pairwise(after.words[:5]) if a == "-m"), None)
    return module is not None and f"/{script}".endswith(f"/{module.replace('.', '/')}.py")


def _is_another_tool(
    failure: Failure, before: SimpleCommand, after: SimpleCommand, *, soon: bool
) -> bool:
    if after.only_looks and not before.only_looks:
        return False
    same_work = programs.activities(" ".join(head(before))) & programs.activities(after.text)
    wraps = before.program in after.words[1:] and (
        operands(before) <= operands(after) or bool(soon and same_work)
    )
    same_arguments = before.words[1:] == after.words[1:] and len(before.words) > 1
    replaceable = failure.cause in (Cause.MISSING_PROGRAM, Cause.USAGE)
    if wraps or (soon and _checks_the_same_files(before, after)):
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
    does_all_checks = head(other)[-1] in ("check", "verify", "validate") and runs.checks_the_code(
        one
    )
    return does_all_checks or bool(runs.activities(one) & runs.activities(other))


def _outline(command: SimpleCommand) -> set[str]:
    return {
        word if word.startswith("-") else re.sub(r"[\w-]+", "a", word) for word in command.words
    }


def _likeness(one: SimpleCommand, other: SimpleCommand) -> float:
    return SequenceMatcher(None, " ".join(one.words)[:300], " ".join(other.words)[:300]).ratio()
