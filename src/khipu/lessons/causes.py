"""Why a command failed, as its error line tells. Tools word these much alike."""

import re
from enum import Enum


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


SHELL_PREFIX = r"(?:\S*/)?(?:\(eval\)|zsh|(?:ba|da|k)?sh)(?::\w+)?: ?(?:-c: )?(?:line |eval: )?(?:\d+: )?"

_SIGNS = {
    Cause.SHELL: rf"^{SHELL_PREFIX}.{{0,80}}?(?:no matches found|parse error|syntax error|bad \w+"
    r"|unmatched|unexpected EOF|read-?only variable|=+ not found|invalid option)"
    r"|^ParserError|is not a valid statement separator",
    Cause.MISSING_PROGRAM: r"command not found|^\S*sh: (?:\d+: )?\S+: not found|未找到命令"
    r"|is not recognized as (?:an? |the )|不是内部或外部命令|项识别为|failed to spawn"
    r"|(?:could not|cannot|unable to) (?:locate|find|determine) (?:the )?executable"
    r"|executable file not found|^\S*env: \S+: No such file|^\S*python\S*: No module named",
    Cause.USAGE: r"\b(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|no such|unsupported|bad)"
    r" (?:\w+ )?(?:option|argument|flag|switch|(?:sub)?command(?! code)|choice|task|primary|usage)"
    r"|flag provided but not defined|missing script|(?:script|command|task) \S+ not found"
    r"|script not found|\bno (?:task|script|target|recipe)\b|no rule to make target"
    r"|does not contain recipe|is not a \w+ command|accepts (?:at most |between )?\d+.* arg"
    r"|too many arguments$|(?:option|flag) (?:requires|needs) an argument|cannot be used with"
    r"|arguments? (?:is|are) required|required flag|did not match any packages|unknown json field"
    r"|is configured to use|invalid command code|extra characters at the end|没有规则可制作目标"
    r"|parameter cannot be found|^(?:<tool_use_error>)?blocked\b",
    Cause.WRONG_FOLDER: r"not a git repository|(?:not contain|cannot find) main module"
    r"|no makefile found|no configuration file provided|\b(?:not (?:find|read|locate)|no|missing)"
    r" (?:an? )?\W?(?:package\.json|cargo\.toml|pyproject\.toml|go\.mod|pom\.xml|gemfile)",
    Cause.SETUP: r"no module named|(?:cannot|could not|can't) (?:find|resolve) (?:module|package)"
    r"|\b(?:missing|not set|unset|required|must (?:be set|set))\b.{0,40}(?-i:\b[A-Z]{2,}_[A-Z_]{2,})"
    r"|(?-i:\b[A-Z]{2,}_[A-Z_]{2,}\b).{0,40}\b(?:not set|missing|required|must be set|not defined)"
    r"|connection refused|ECONNREFUSED|cannot connect to|is the .{0,30} running"
    r"|not (?:trusted|installed|logged in|authenticated)|operation not permitted|EACCES"
    r"|externally.managed|verify certificate|certificate verify|cannot open shared object"
    r"|\.h: No such file|build constraints exclude|ERESOLVE|EBADENGINE|requires? (?:node|python|go) "
    r"|already (?:checked out|used by worktree)|are ignored by one of|must specify|/dev/tty"
    r"|not a (?:tty|terminal)|executable not found",
    Cause.RAN_NOTHING: r"\b0 passed; 0 failed;.* [1-9]\d* filtered out|no tests? (?:ran|to run|found)"
    r"|no test files found|did not match any test files|^Ran 0 tests",
}
_PATTERNS = {cause: re.compile(sign, re.IGNORECASE) for cause, sign in _SIGNS.items()}
#: A cheap test that nearly every line of ordinary output fails.
MAY_BE_AN_ERROR = re.compile(
    r"(?i)err|fatal|fail|no[t ]|n't|unable|un(?:kn|rec|exp|sup|mat|set)|invalid|illegal|missing|bad "
    r"|denied|refus|usage|requir|must|already|blocked|ignored|exclude|accepts|0 (?:passed|tests)"
    r"|too many|needs|configured|extra ch|read-?only|tty|extern|[未不无没]"
)
NO_SUCH_PATH = re.compile(
    r"(?i)no such file or directory|did not match any file|directory not found|cannot find (?:the )?path"
    r"|unknown revision or path|没有那个文件"
)
#: The code under work is at fault: a compiler's or linter's finding, or a red test.
ABOUT_THE_CODE = re.compile(
    r"(?m)^\S*\.\w{1,5}[:(]\d+[:,)]|^\s*--> \S+:\d+|error(?:\[E\d+\]| TS\d+)|Assertion|panicked at"
    r"|\b[1-9]\d* (?:tests? )?(?:fail(?:ed|ing|ures?)?|errors?|issues?|problems?)\b|^\W*FAIL"
    r"|^CONFLICT|^Diff in |Code style issues|Would reformat|^Traceback|^\s+at .*:\d+:\d+"
)


def telling_part(line: str) -> str:
    """Only the words that give the cause, which are the program's own and name no file."""
    found = next(filter(None, (pattern.search(line) for pattern in _PATTERNS.values())), None)
    return found[0] if found else "it prints its usage"


def of_line(line: str) -> Cause | None:
    return next((cause for cause, pattern in _PATTERNS.items() if pattern.search(line)), None)
