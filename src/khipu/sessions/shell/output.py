"""What a command's output shows of how it went."""

import re

from khipu.memory import one_line
from khipu.sessions.shell.command import SimpleCommand

# Patterns are compiled when first used: a hook before a call needs none of them.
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
_MAY_BE_MISSING = r"(?i)not |no |can't|missing|unknown|unrecogn|invalid|unexpected|spawn|[未没不无]"
_ERROR_LINE = (
    r"(?i)\berr(?:or)?\b|\wError\b|exception|fatal|panic|denied|refused|not found|no such|cannot"
    r"|illegal|can't|could not|couldn't|unable|fail|invalid|unknown|unrecognized|missing"
    r"|timed out|already|错误|失败|无法|找不到|未找到|拒绝|超时|异常"
)
_RED_TESTS = (
    r"(?m)\b[1-9]\d* (?:tests? )?(?:failed|failing|failures?)\b|^(?:--- )?FAIL(?:ED)?\b"
    r"|AssertionError|test result: FAILED"
)
_SURELY_FAILED = (
    r"(?im)^(?:error\b|fatal:|npm err|traceback \(most recent|make: \*\*\*)|\berror TS\d+"
    r"|BUILD FAIL|command not found|\b[1-9]\d* errors?\b|^exit(?: code)?[ =:]+[1-9]"
    r"|^(?:aborted|killed|segmentation fault|panic:)|\b[1-9]\d* fail\b|exited with code [1-9]"
    r"|^(?:\[[^\]\n]{1,60}\] )?(?-i:\[ERROR\]|ERROR\b)"  # behind a task runner's label
    r'|^level=(?:error|fatal)\b|^\{ ?"error": ?["{]'
)
_SURELY_WORKED = (
    r"(?im)\b[1-9]\d* (?:\w+ )?pass(?:ed|ing)?\b|^(?:ok\s|pass\b|success\b|done\b|\s*finished\b)"
    r"|test result: ok|\ball (?:\w+ )?passed|\b(?:0|no) (?:issues|errors|problems)\b"
    r"|\bsuccessful(?:ly)?\b|\bsucceeded\b|\b(?:built|compiled|completed?|done) in \d|成功|全部通过"
)
#: Words that any error may hold, and that so tie it to no memory.
GENERIC = """error errors failed failure fatal command found bash sh line exit code status file
directory cannot unable exception traceback warning test tests usr bin err log
错误 失败 命令 无法"""


def missing_part(command: SimpleCommand, output: str) -> str:
    """The line that says that a part of this very command is not there; else empty."""
    words = {_leaf(word) for word in command.words} - {""}
    for line in output.split("\n"):
        if (
            len(line) < 500
            and re.search(_MAY_BE_MISSING, line)
            and any(word in line for word in words)
        ):
            for pattern in _CANNOT_RUN:
                found = re.search(pattern, line.strip(), re.IGNORECASE)
                if found and _leaf(found[1]) in words:
                    return one_line(line, 160)
    return ""


def blame(command: SimpleCommand, output: str) -> str:
    """The line in which this command, or the shell about it, states an error; else empty."""
    own = rf"(?m)^(?:\S+:\d*:? ?)?(?:line \d+: )?(?:\S*/)?{re.escape(command.program)}:.{{0,300}}"
    stated = re.findall(own, output) if f"{command.program}:" in output else []
    line = next((line for line in stated if re.search(_ERROR_LINE, line)), "")
    return one_line(line, 160) or ("" if command.only_looks else missing_part(command, output))


def _leaf(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].lstrip("-").partition("=")[0]


def tests_are_red(output: str) -> bool:
    return re.search(_RED_TESTS, output) is not None


def shows_failure(output: str) -> bool:
    return tests_are_red(output) or re.search(_SURELY_FAILED, output) is not None


def shows_success(output: str) -> bool:
    return re.search(_SURELY_WORKED, output) is not None and not shows_failure(output)


def is_content(output: str) -> bool:
    """Whether a program that only looks has shown something, and not a complaint."""
    first = output.strip().partition("\n")[0]
    return bool(first) and not re.match(r"(?i)(?:fatal|error|usage|\(eval\)|\w*sh)\b\S*:", first)


def error_lines(output: str, limit: int = 4) -> list[str]:
    """The lines that state the error; failing that, the last ones."""
    lines = list(dict.fromkeys(one_line(line, 300) for line in output.split("\n")))
    lines = [line for line in lines if re.search(r"\w", line) and not line.startswith("[exit code")]
    stating = [line for line in lines if re.search(_ERROR_LINE, line)]
    if len(stating) > limit:
        return [*stating[: limit // 2], *stating[-(limit - limit // 2) :]]
    return stating or lines[-2:]
