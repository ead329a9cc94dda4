"""What a session ran, a command at a time: which of it a write may cite, and what each shows."""

import posixpath
import re
from dataclasses import dataclass
from functools import cache, cached_property

from khipu.search.everyday import content_words
from khipu.sessions.calls import ToolCall
from khipu.sessions.shell import output, paths, programs
from khipu.sessions.shell.command import Outcome, SimpleCommand, program_name
from khipu.trust import literals

_COMMONPLACE = """app application code command config configuration data default directory error
file folder function main name output path project repo repository result root script server service
set src success successful successfully system test tool user value version true false return import
项目 文件 命令 目录 代码 配置 运行 执行 成功 结果 输出 仓库 用户 默认 服务 工具 脚本"""
_TRIES_KEPT = 3
_FROM_THE_WEB = re.compile(
    r"(?is)\b(?:curl|wget)\b.{0,300}?https?://(?!localhost|127\.|10\.|192\.168\.|\[::1)"
    r"(?:.{0,2000}?<(?:!doctype|html|p|div|h1)\b|\S{0,200}(?:docs?[./]|blog|wiki|overflow|\.md\b))"
)
_COMPLAINT = re.compile(
    r"(?im)(?<![\w-])(?:\w*error|fatal|usage|exception)(?:\[\w+\])?[:!]|no such file|denied"
    r"|not found|not recognized|(?:unknown|invalid|unrecognized|unexpected|illegal) \w+"
    r"|\b(?:cannot|could not|unable to|failed to)\b|\bfailed\W*$|错误[:：]|失败"
    r"|\b[1-9]\d* (?:issue|problem|violation)s?\b|^\W*fail\b|^\s*[✖✗×❌]|(?-i:\bERROR\b)"
    r"|(?<!no) error\W*$|does not exist|with (?:exit )?(?:code|status) [1-9]"
    r'|(?:^HTTP/\S+ |"status": ?"?)[45]\d\d\b'
)


def distinctive(text: str) -> set[str]:
    return {term for term in content_words(text) - _commonplace() if not term[0].isdigit()}


@cache
def _commonplace() -> set[str]:
    return content_words(_COMMONPLACE)


@dataclass(eq=False)
class Printed:
    """What one call showed, without the words that the model itself put there."""

    text: str
    #: The line printed the message of its own `|| echo`.
    fell_back: bool = False

    @cached_property
    def plain(self) -> str:
        return literals.plain(self.text)

    @cached_property
    def terms(self) -> set[str]:
        return distinctive(self.text)

    @cached_property
    def words(self) -> set[str]:
        return content_words(self.text)

    @cached_property
    def edges(self) -> str:
        """A program that gives up says so first or last. In between, it may be showing a log."""
        lines = [line for line in self.text.split("\n") if line.strip()]
        return "\n".join(line for line in (*lines[:2], *lines[-3:]) if len(line) < 300)

    @cached_property
    def complains(self) -> bool:
        complaint = _COMPLAINT.search(self.edges)
        return self.fell_back or output.shows_failure(self.text) or complaint is not None


@dataclass(eq=False)
class Run:
    """One simple command of a shell call, or a whole call of another tool."""

    call: ToolCall
    command: SimpleCommand | None
    printed: Printed
    #: The same command ran again in the same folder, and only that later run counts.
    is_outdated: bool = False
    #: The last few runs of the same command that went wrong before this one.
    failed_tries: tuple["Run", ...] = ()

    @property
    def outcome(self) -> Outcome:
        return self.command.outcome if self.command else self.call.outcome

    @property
    def text(self) -> str:
        return self.command.source if self.command else self.call.subject

    @cached_property
    def words(self) -> list[str]:
        return literals.plain(" ".join(self.command.words)).split() if self.command else []

    def may_start_with(self, word: str) -> bool:
        """Whether one of its words may begin a command. One in a message or in data does not."""
        name = program_name(word)
        is_whole = self.command is not None and word in map(str.lower, self.command.words)
        return name in programs.PROGRAMS or (is_whole and name.replace("-", "").isalnum())

    @cached_property
    def asked(self) -> str:
        return literals.plain(self.text)

    @cached_property
    def asked_terms(self) -> set[str]:
        return distinctive(self.text.replace(self.call.directory or "\0", " "))

    @cached_property
    def activities(self) -> set[str]:
        return set() if self.only_looks else programs.activities(self.text)

    @property
    def only_looks(self) -> bool:
        return self.command.only_looks if self.command else self.call.category == "file"

    @cached_property
    def from_the_web(self) -> bool:
        fetched = _FROM_THE_WEB.search(f"{self.call.subject[:500]}\n{self.call.output[:2000]}")
        return self.call.category == "web" or fetched is not None

    @property
    def is_proof(self) -> bool:
        return self.outcome == "succeeded" and not (self.is_outdated or self.from_the_web)

    @property
    def went_well(self) -> bool:
        """As far as can be told, and it has not run since."""
        return not self.is_outdated and (self.outcome == "succeeded" or self.may_have_worked)

    @property
    def went_wrong(self) -> bool:
        """It failed or, where its own status is hidden, its line failed or complained."""
        if self.outcome != "unknown":
            return self.outcome == "failed"
        is_heard = self.command is not None and not (self.command.unseen or self.only_looks)
        return self.call.failed or (is_heard and self.printed.complains)

    @property
    def is_silent_check(self) -> bool:
        """A compiler or a linter that printed nothing, although its errors would have shown."""
        filters = {c.program for c in self.call.commands if c.stdin == "pipe"}
        errors_show = "2>&1" in self.call.subject and filters <= {"head", "tail"}
        return errors_show and not self.activities.isdisjoint(("types", "lint", "build"))

    @property
    def gave_a_listing(self) -> bool:
        """It alone printed several lines, and it is no checker, whose lines would be findings."""
        is_long = self.printed.text.strip().count("\n") >= 3
        return is_long and len(self.call.steps) == 1 and not self.activities

    @property
    def may_have_worked(self) -> bool:
        """A pipe or a `;` hid its status, but the line ended well and printed no complaint."""
        if not self.command or self.command.unseen or self.outcome != "unknown":
            return False
        ended_well = self.call.outcome == "succeeded" and not self.call.failed
        return ended_well and (self.only_looks or not self.printed.complains)


def among(calls: list[ToolCall]) -> list[Run]:
    """Oldest first, without what only repeats the model's or Khipu's own words."""
    found: list[Run] = []
    latest: dict[tuple[str, str], Run] = {}
    for call in calls:
        if "<khipu-memory" in call.output or _only_model_speaks(call):
            continue
        printed = Printed(f"{call.arguments}\n{_unsaid(call)}", _fell_back(call))
        if not call.commands:
            found.append(Run(call, None, printed))
        for command in (step for step in call.steps if not step.only_says):
            found.append(Run(call, command, printed))
            folder = posixpath.normpath(paths.joined(call.directory, command.directory))
            if earlier := latest.get((folder, command.text)):
                tries = (*earlier.failed_tries, *([earlier] if earlier.went_wrong else []))
                found[-1].failed_tries = tries[-_TRIES_KEPT:]
                earlier.is_outdated, earlier.failed_tries = True, ()
            latest[folder, command.text] = found[-1]
    return found


def seen_in(runs: list[Run]) -> str:
    """All that these calls asked and showed, as literals are compared."""
    parts = []
    for run in {id(run.call): run for run in runs}.values():
        done = [command for command in run.call.commands if not command.only_says]
        only_written = len(done) < len(run.call.commands) or any(c.stdin == "heredoc" for c in done)
        asked = " | ".join(command.source for command in done) if only_written else run.call.subject
        asked += " ".join(["", *(command.stdout for command in run.call.commands)])
        parts += [literals.plain(f"{run.call.directory} {asked}"), run.printed.plain]
    return "\n".join(parts)


def _only_model_speaks(call: ToolCall) -> bool:
    """Plans, subagents' reports and a program that only prints a string are echoes too."""
    if call.category in ("model", "memory"):
        return True
    program = re.sub(r"""^\s*(?:python3?|node) -[ce] ["']|["']\s*$""", "", call.subject)
    printing = r"""\s*(?:print|console\.log|return) ?\(?(["'`])[^"'`$]*\1\)?;?\s*"""
    return call.category in ("shell", "code") and re.fullmatch(printing, program) is not None


def _fell_back(call: ToolCall) -> bool:
    fallbacks = (s for s in call.steps if s.only_says and f"|| {s.source}" in call.subject)
    messages = {" ".join(step.words[1:]) for step in fallbacks} - {""}
    return not messages.isdisjoint(call.output.splitlines())


def _unsaid(call: ToolCall) -> str:
    printed = call.output
    for step in call.steps:
        if step.only_says and (said := " ".join(step.words[1:])) and not step.stdout:
            printed = printed.replace(said, "", 1)
    return printed
