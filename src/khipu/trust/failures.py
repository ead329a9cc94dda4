"""What a command's output says went wrong."""

import re

from khipu.memory import one_line
from khipu.trust.commands import Step

_NAME = r"""(?<![A-Za-z0-9])["'`‘“]?([^\s"'`‘’“”]{1,300}?)["'`’”]?"""
_END = r"(?=[\s,]|\.?$|\.\s|:\s)"
#: Each captures the program, script, target or option that is missing.
_CANNOT_RUN = (
    rf"command not found: {_NAME}{_END}",
    rf"(?:^|[:：] ?){_NAME}[:：] ?(?:command not found|not found|未找到命令)",
    rf"^(?:\S*sh|env|sudo)[:：] ?(?:(?:line |行 ?)?\d+[:：] ?)?{_NAME}"
    r"[:：] ?(?:No such file|没有那个文件)",
    rf"no such file or directory: (\./\S+){_END}",
    rf"{_NAME} (?:is not recognized as|不是内部或外部命令)",
    rf"无法将{_NAME}项识别为",
    rf"Failed to spawn: {_NAME}{_END}",
    rf"can't open file {_NAME}: ",
    rf"^\S*python\S*: No module named {_NAME}{_END}",
    rf"^Error: Cannot find module {_NAME}{_END}",
    rf"Missing script: {_NAME}{_END}",
    rf"(?:Command|Script|Task) {_NAME} not found",
    rf"(?:No rule to make target|does not contain recipe) {_NAME}{_END}",
    rf"没有规则可制作目标{_NAME}。",
    rf"{_NAME} is not a \w+ command",
    r"(?:unknown|unrecognized|invalid|unexpected|no such) (?:shorthand )?"
    rf"(?:option|argument|flag|switch|(?:sub)?command|choice)s?:? {_NAME}{_END}",
)
_ERROR_LINE = re.compile(
    r"(?i)\berr(?:or)?\b|\wError\b|exception|fatal|panic|denied|refused|not found|no such|cannot"
    r"|can't|could not|couldn't|unable|fail|invalid|unknown|unrecognized|missing|timed out|already"
    r"|错误|失败|无法|找不到|未找到|拒绝|超时|异常"
)
_RED_TESTS = re.compile(
    r"(?m)\b[1-9]\d* (?:tests? )?(?:failed|failing|failures?)\b|^(?:--- )?FAIL(?:ED)?\b"
    r"|AssertionError|test result: FAILED"
)
_SURELY_FAILED = re.compile(
    r"(?im)^(?:error\b|fatal:|npm err|traceback \(most recent|make: \*\*\*)|\berror TS\d+"
    r"|BUILD FAIL|command not found|\b[1-9]\d* errors?\b|^exit(?: code)?[ =:]+[1-9]"
)
#: Words that any error may hold, and that so tie it to no memory.
GENERIC = """error errors failed failure fatal command found bash sh line exit code status file
directory cannot unable exception traceback warning test tests usr bin err log
错误 失败 命令 无法"""


def missing_part(step: Step, output: str) -> str:
    """The line that says that a part of this very command is not there; else empty."""
    words = {_leaf(word) for word in step.words} - {""}
    for line in output.split("\n"):
        if len(line) < 500 and any(word in line for word in words):
            for pattern in _CANNOT_RUN:
                found = re.search(pattern, line.strip(), re.IGNORECASE)
                if found and _leaf(found[1]) in words:
                    return one_line(line, 160)
    return ""


def _leaf(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].lstrip("-").partition("=")[0]


def tests_are_red(output: str) -> bool:
    return _RED_TESTS.search(output) is not None


def shows_failure(output: str) -> bool:
    return tests_are_red(output) or _SURELY_FAILED.search(output) is not None


def error_lines(output: str, limit: int = 4) -> list[str]:
    """The lines that state the error; failing that, the last ones."""
    lines = list(dict.fromkeys(one_line(line, 300) for line in output.split("\n")))
    lines = [line for line in lines if re.search(r"\w", line) and not line.startswith("[exit code")]
    stating = [line for line in lines if _ERROR_LINE.search(line)]
    if len(stating) > limit:
        return [*stating[: limit // 2], *stating[-(limit - limit // 2) :]]
    return stating or lines[-2:]
