"""Why a command failed, as its error line tells. Tools word these much alike."""

import re
from enum import Enum
from functools import lru_cache


class Cause(Enum):
    #: The shell itself refused the line.
    SHELL = "shell"
    MISSING_PROGRAM = "missing program"
    #: A flag, subcommand, script or target that does not exist, or arguments of the wrong kind.
    USAGE = "usage"
    WRONG_FOLDER = "wrong folder"
    #: Something that the command needs is not installed, set, running or allowed.
    SETUP = "setup"
    #: A test runner that found nothing to run.
    RAN_NOTHING = "ran nothing"
    OTHER = "other"
    #: Nothing in the output says whose fault it was. Only a cure can show that.
    UNEXPLAINED = "unexplained"


SHELL_PREFIX = (
    r"(?:\S*/)?(?:\(eval\)|zsh|(?:ba|da|k)?sh)(?::\w+)?: ?(?:-c: )?(?:line |eval: )?(?:\d+: )?"
)
#: By the host or one of its hooks, which is as much a fact of this place as a missing flag.
_BLOCKED = r"^(?:<tool_use_error>)?blocked\b|^PreToolUse:\w+ hook error"

_SIGNS = {
    Cause.SHELL: rf"^{SHELL_PREFIX}.{{0,80}}?(?P<sign>no matches found|parse error|syntax error"
    r"|bad \w+|unmatched|unexpected EOF|read-?only variable|=+ not found"
    r"|invalid option)"
    r"|^ParserError|is not a valid statement separator",
    Cause.MISSING_PROGRAM: r"command not found|^\S*sh: (?:\d+: )?\S+: not found|未找到命令"
    r"|is not recognized as (?:an? |the )|不是内部或外部命令|项识别为|failed to spawn"
    r"|(?:could not|cannot|unable to) (?:locate|find|determine) (?:the )?executable"
    r"|executable file not found|^\S*env: \S+: No such file|^\S*python\S*: No module named",
    Cause.USAGE: r"\b(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|no such|unsupported|bad)"
    r" (?:\w+ )?(?:option|argument|flag|switch|(?:sub)?command(?! code)|choice|task|primary|usage)"
    r"|unrecognized file type|unknown command-line"
    r"|flag provided but not defined|missing script|(?:script|command|task) \S+ not found"
    r"|script not found|\bno (?:task|script|target|recipe)\b|no rule to make target"
    r"|does not contain recipe|is not a \w+ command|accepts (?:at most |between )?\d+.* arg"
    r"|too many arguments$|(?:option|flag) (?:requires|needs) an argument|cannot be used with"
    r"|arguments? (?:is|are) required|required flag|did not match any packages|unknown json field"
    r"|is configured to use|invalid command code|extra characters at the end|没有规则可制作目标"
    r"|parameter cannot be found"
    r"|^sed: .*(?P<sign>undefined label|expects \\|unterminated substitute)"
    r"|illegal (?:line|byte) count|(?:无效|未知|无法识别|未识别|不适用)的?(?:选项|参数|子?命令)"
    r"|不是一个 \w+ 命令|找不到与参数名称"
    r"|" + _BLOCKED,
    Cause.WRONG_FOLDER: r"not a git repository|不是(?:一个)? ?git 仓库|找不到 makefile"
    r"|(?:not contain|cannot find) main module"
    r"|no makefile found|no configuration file provided|\b(?:not (?:find|read|locate)|no|missing)"
    r" (?:an? )?\W?(?:package\.json|cargo\.toml|pyproject\.toml|go\.mod|pom\.xml|gemfile)",
    Cause.SETUP: r"no module named"
    r"|(?:cannot|could not|can't) (?:find|resolve) (?:module|package)(?! ['\"][./])"
    r"|\b(?:missing|not set|unset|required|must (?:be set|set))\b.{0,40}"
    r"(?-i:\b[A-Z]{2,}_[A-Z_]{2,})"
    r"|(?-i:\b[A-Z]{2,}_[A-Z_]{2,}\b).{0,40}\b(?:not set|missing|required|must be set|not defined)"
    r"|connection refused|ECONNREFUSED|cannot connect to|is the .{0,30} running"
    r"|not (?:trusted|installed|logged in|authenticated)|operation not permitted|EACCES"
    r"|externally.managed|verify certificate|certificate verify|cannot open shared object"
    r"|\.h: No such file|build constraints exclude|ERESOLVE|EBADENGINE|requires? "
    r"(?:node|python|go) "
    r"|already (?:checked out|used by worktree)|are ignored by one of|must specify|/dev/tty\b"
    r"|not a (?:tty|terminal)|is non-?interactive|protected branch"
    r"|permission to \S+ denied|required scopes?|denied \(publickey|executable not found"
    r"|cannot load such file|unbound variable|(?:未设置|缺少)环境变量|环境变量.{0,40}未设置"
    r"|未安装|拒绝连接|连接被拒绝|权限不够|running scripts is disabled"
    rf"|^{SHELL_PREFIX}(?:(?!\d+:)\S+: permission denied|permission denied: \S)",
    Cause.RAN_NOTHING: r"\b0 passed; 0 failed;.* [1-9]\d* filtered out|no tests? (?:ran"
    r"|to run|found)"
    r"|no test files found|did not match any test files|^Ran 0 tests",
}
_PATTERNS = {cause: re.compile(sign, re.IGNORECASE) for cause, sign in _SIGNS.items()}
#: A cheap test that nearly every line of ordinary output fails. Give it the line in lower case.
MAY_BE_AN_ERROR = re.compile(
    r"err|fatal|fail|no[t ]|n't|unable|un(?:kn|rec|exp|sup|mat|set)|invalid|illegal"
    r"|missing|bad "
    r"|denied|refus|usage|requir|must|already|blocked|ignored|exclude|accepts|0 (?:passed|tests)"
    r"|too many|interactive|protected|needs|configured|extra ch|read-?only|tty|extern|disabled"
    r"|unbound|unterm|undefined label|expects|[未不无没错缺拒]|失败"
)
NO_SUCH_PATH = re.compile(
    r"(?i)no such file or directory|did not match any file|directory not found"
    r"|cannot find (?:the )?path"
    r"|unknown revision or path|没有那个文件"
)
#: How things stood just then, or one object by its hash, which says little of the next session.
OF_THE_MOMENT = re.compile(
    r"(?i)already (?:exists|running)|file exists|no such process|not empty|已存在|已经存在"
    r"|\b[0-9a-f]{20,}\b"
)
#: What a wrong guess at a name or a number gets.
NOT_FOUND = re.compile(r"(?i)\bnot found\b|\b404\b")
#: The code under work is at fault: a compiler's or linter's finding, or a red test.
ABOUT_THE_CODE = re.compile(
    r"(?m)^\S*\.\w{1,5}[:(]\d+[:,)]|^\s*--> \S+:\d+|error(?:\[E\d+\]| TS\d+)|Assertion|panicked at"
    r"|\b[1-9]\d* (?:tests? )?(?:fail(?:ed|ing|ures?)?|errors?|issues?|problems?)\b|^\W*FAIL"
    r"|^CONFLICT|^Diff in |Code style issues|Would reformat|^Traceback|^\s+at .*:\d+:\d+"
    r"|\b(?:Failures|Errors|Failed): +[1-9]|\b[1-9]\d* offenses?\b"
)
#: A test's or a linter's verdict, unlike a crash, which the surroundings may have caused.
A_VERDICT = re.compile(
    r"(?im)assert|\b[1-9]\d* (?:tests? )?(?:fail(?:ed|ing|ures?)?|issues?|problems?|offenses?)\b"
    r"|\b(?:failures|failed): +[1-9]|^\W*--- FAIL|\bfound \d+ error|error(?:\[E\d+\]| TS\d+)"
    r"|^CONFLICT|^Diff in |code style issues|would reformat"
)
_ASSERTED = re.compile(
    r"(?im)assert|\bexpect|\bwant(?:ed)?\b|\bshould\b|mismatch|timed? ?out|\A\W*\d+ \w+\W*\Z"
    r"|^CONFLICT|^Diff in |code style issues|would reformat"
)

#: Source code beside a stack trace, a passing test's name, a log record, a shell's start-up file.
ONLY_QUOTES = re.compile(
    r"^(?:\d+ ?[|:]|[+>-] |throw |raise |[{\[]\"|\S*/\.\w+rc: )|\(pass\)|[✓✔]|\.\.\. ok$"
    r"|^(?:E )?(?:AssertionError|assert )"
)
STATES_AN_ERROR = re.compile(
    r"(?i)^(?![+-])\W{0,3}(?:[\w.-]+:? ){0,2}(?:err(?:or)?|fatal|\w+Error)\b"
    r"|\b(?:cannot|could not|unable to|failed to)\b|^(?:致命)?错误|无法|失败"
)
ONLY_A_SUMMARY = re.compile(
    r"(?i)exit(?:ed)? (?:with )?(?:code|status)|command failed|failed to push|complete log"
    r"|timed out|task failed|\*\*\* \[|for more information|^(?:hint|warning|note):|^<tool_use"
    r"|could not compile|compile errors?$"
)
_LABELS = (
    r"^(?:[│✘✖×>] |(?i:error|fatal)(?: TS\d+)?:? (?!from )|\[ERROR\] |E |(?:致命)?错误[:：] ?)+"
)
#: What the shell refuses in any project, and what to do about it.
_SHELL_TRAPS = {
    "no matches found": "An unquoted `*`, `?` or `[` that matches no file aborts the command "
    "(zsh: no matches found). Quote it.",
    "= not found": "An unquoted word that starts with `=`, as in `echo ===`, fails "
    "(zsh: not found). Quote it.",
    "read-only variable": "Some variable names, such as `status`, cannot be set "
    "(zsh: read-only variable). Use another.",
    "valid statement separator": "`&&` fails (this PowerShell: not a valid statement separator). "
    "Use `;`.",
}
BACKTICK_TRAP = (
    "Backticks inside double quotes run as a command (command not found). Use single quotes."
)


@lru_cache(maxsize=8)  # it is asked again for each command that may be the cure
def is_assertion(output: str) -> bool:
    """Whether a verdict is about what the code does, and not a crash before it could do it."""
    return A_VERDICT.search(output) is not None and _ASSERTED.search(output) is not None


def shell_trap(line: str) -> str:
    return next((advice for sign, advice in _SHELL_TRAPS.items() if sign in line), "")


def is_blocked(line: str) -> bool:
    return re.match(_BLOCKED, line, re.IGNORECASE) is not None and "<khipu-memory" not in line


def is_from_shell(line: str) -> bool:
    return re.match(SHELL_PREFIX, line) is not None


def telling_part(line: str) -> str:
    """Only the words that give the cause, which are the program's own and name no file."""
    found = _sign_in(line)
    return found.groupdict().get("sign") or found[0] if found else "it prints its usage"


def statement(line: str) -> str:
    """The line without the labels before the error, such as a task's name or a place in a file."""
    line = re.sub(
        r"^[\w./-]+: (?:line )?\d+: (?!\")|^npm (?:error|ERR!) (?!code)(?:enoent )?"
        r"|^g?make(?:\[\d+\])?: \*\*\* | +Stop\.$",
        "",
        line,
    )
    line = re.sub(rf"^(?:{SHELL_PREFIX}|PreToolUse:.*?\]: )|</?tool_use_error>", "", line)
    found = _sign_in(line)
    start = line.rfind(": ", 0, max(0, found.start() - 2)) if found and found.start() > 30 else -1
    return re.sub(_LABELS, "", line[start + 2 :] if start > 0 else line)


def needed_name(error: str) -> str:
    """The variable, module or package that a set-up error says is not there."""
    found = re.search(
        r"\b([A-Z]{2,}_[A-Z_]{2,})\b|(?:module|package)(?: named)? ['\"`]([^'\"`]+)",
        error,
        re.ASCII,
    )
    return found[1] or found[2] if found else ""


@lru_cache(maxsize=2000)
def _sign_in(line: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.search(line) for pattern in _PATTERNS.values())), None)


@lru_cache(maxsize=2000)
def of_line(line: str) -> Cause | None:
    return next((cause for cause, pattern in _PATTERNS.items() if pattern.search(line)), None)
