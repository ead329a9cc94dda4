"""The one line of a failure's output that says most about its cause."""

import re

from khipu.lessons import causes

_MAX_LINE_CHARS, _MAX_LINES = 400, 200
#: What comes before an error, or around it: a heading, an echoed command, a stack frame.
_FRAME = re.compile(
    r"Traceback|File \"|at |(?:--- )?FAIL|BUILD |[$*=#] |==|\(\w+ completed with no output"
    r"|\W*Test suite failed|\w+Error while |thread '.*' panicked|.* \.\.\. FAILED$|Oops"
    r"|Failed to compile\.$"
    r"|\W*(?:Tests?|Test Suites|test result): |\W*(?:found )?\d+ \w+(?:, \d+ \w+)*$"
)
_EXCEPTION = re.compile(r"(?:E +)?(?:\w+\.)*[A-Z]\w*(?:Error|Exception|Configured|Exist): \S")
_SOUNDS_WRONG = re.compile(
    r"(?i)\b(?:errors?|fatal|fail(?:ed|s)?|not?|\w+n't|cannot|unable|unknown|invalid|missing|denied"
    r"|require[sd]|must|crashed|locked|pending|deprecated|replaced|removed)\b|^[✖✘×]|错误|失败|无法"
)
_ALL_IS_WELL = re.compile(
    r"(?i)\b(?:0|no) (?:errors?|issues|problems|fixes|warnings|changes|test files|fail\w*)\b"
)


def of(output: str, *, stated: bool = False, sounded: bool = False) -> str:
    """It must state an error if `stated`, and at least sound like one if `sounded`."""
    lines = [" ".join(line[:_MAX_LINE_CHARS].split()) for line in output.split("\n")[:_MAX_LINES]]
    telling = [
        line
        for line in lines
        if re.search(r"[^\W\d]{2}", line)
        and not (_FRAME.match(line) or _ALL_IS_WELL.search(line))
        and not causes.ONLY_A_SUMMARY.search(line)
        and not (causes.ONLY_QUOTES.search(line) and not _follows_a_heading(line, lines))
    ]
    raised = [line for line in telling if _EXCEPTION.match(line)]
    choices = [
        raised[::-1] if "Traceback" in output else raised,  # Python prints the cause last
        [line for line in telling if causes.STATES_AN_ERROR.search(line)],
        [] if stated else [line for line in telling if _SOUNDS_WRONG.search(line)],
        [line for line in lines if line.startswith("Command timed out")],
        [] if stated or sounded else telling,
    ]
    return next((found[0] for found in choices if found), "")


def _follows_a_heading(line: str, lines: list[str]) -> bool:
    """Gradle gives its causes as `> …`, which elsewhere is an echoed command."""
    return line.startswith("> ") and "* What went wrong:" in lines[: lines.index(line)][-2:]
