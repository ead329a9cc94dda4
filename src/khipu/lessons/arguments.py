"""Whether a change of arguments put right what a failure was about."""

import re
from difflib import SequenceMatcher

from khipu.lessons import causes, runs
from khipu.lessons.failures import Failure
from khipu.lessons.runs import is_path
from khipu.sessions.shell.command import SimpleCommand, head

#: These choose what is run or how much is shown, so a command may pass with them and be no better.
_MENDS_NOTHING = re.compile(
    r"(?:-[kmpqstvx]|-v+|-run|-count|-short|-timeout|--(?:lf|verbose|quiet|silent|debug|watch|tb|report\w*"
    r"|output|no-?(?:color|capture|header)|dry-run|allow-empty|(?:de)?select|ignore|exclude|skip"
    r"|only|filter|grep|bail|retr\w+|lib|package|project|tests?|test-?(?:name|path)[\w-]*|last-failed))"
    r"(?:=|$)",
    re.IGNORECASE,
)
_MAIN_BRANCHES = {"main", "master", "develop", "trunk"}


def are_put_right(failure: Failure, before: SimpleCommand, after: SimpleCommand) -> bool:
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
    flags = [word for word in gained if re.match(r"[-+]-?\w|[A-Z_]+=", word)]
    if any(_names(output, flag.partition("=")[0]) for flag in flags):
        return True
    work = runs.activities(before)
    has_findings = work - {"test"} and causes.ABOUT_THE_CODE.search(output)
    narrows = work & runs.CHECKS and any(map(is_path, gained))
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
    if runs.is_inline_script(command) or chooses_tests or is_path(word):
        return False
    if " " in word:
        is_alike = SequenceMatcher(None, word[:300], " ".join(gained)[:300]).ratio() > 0.8
        return is_alike and any(_names(output, part) for part in wrong)
    return flag.startswith("-") and any(not re.fullmatch(r"\d+|[0-9a-f]{7,}", w) for w in wrong)


def _parts(text: str) -> set[str]:
    return set(re.findall(r"\w\w+", text))


def _names(text: str, word: str) -> bool:
    return len(word) > 1 and re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text) is not None
