"""Tool calls as witnesses: which of them may speak at all, and what each one shows."""

import re
from dataclasses import dataclass, replace
from functools import cache, cached_property

from khipu.search.everyday import content_words
from khipu.trust import commands, failures, literals
from khipu.trust.calls import ToolCall

_COMMONPLACE = """app application code command config configuration data default directory error
file folder function main name output path project repo repository result root script server service
set src success successful successfully system test tool user value version true false return import
项目 文件 命令 目录 代码 配置 运行 执行 成功 结果 输出 仓库 用户 默认 服务 工具 脚本"""
_FROM_THE_WEB = re.compile(
    r"(?is)\b(?:curl|wget)\b.{0,300}?https?://(?!localhost|127\.|10\.|192\.168\.|\[::1)"
    r"(?:.{0,2000}?<(?:!doctype|html|p|div|h1)\b|\S{0,200}(?:docs?[./]|blog|wiki|overflow|\.md\b))"
)


def distinctive(text: str) -> set[str]:
    return {term for term in content_words(text) - _commonplace() if not term[0].isdigit()}


@cache
def _commonplace() -> set[str]:
    return content_words(_COMMONPLACE)


@dataclass
class Witness:
    call: ToolCall
    steps: list[commands.Step]
    #: It succeeded, and the same command did not fail afterwards.
    ok: bool

    @cached_property
    def asked(self) -> str:
        return literals.plain(self.call.subject)

    @cached_property
    def shown(self) -> str:
        return literals.plain(f"{self.call.subject}\n{self.call.arguments}\n{self.call.output}")

    @cached_property
    def asked_terms(self) -> set[str]:
        subject = self.call.subject.replace(self.call.directory or "\0", " ")
        return distinctive(subject)

    @cached_property
    def shown_terms(self) -> set[str]:
        return self.asked_terms | distinctive(f"{self.call.arguments}\n{self.call.output}")

    @cached_property
    def activities(self) -> set[str]:
        return set() if self.only_looks else commands.activities(self.call.subject)

    @property
    def only_looks(self) -> bool:
        if self.call.category == "shell":
            return all(step.only_looks for step in self.steps)
        return self.call.category == "file"

    @property
    def from_the_web(self) -> bool:
        fetched = _FROM_THE_WEB.search(f"{self.call.subject[:500]}\n{self.call.output[:2000]}")
        return self.call.category == "web" or fetched is not None


def hear(calls: list[ToolCall]) -> list[Witness]:
    """Oldest first, without what only repeats the model's or Khipu's own words."""
    witnesses: list[Witness] = []
    failed_later: set[tuple[str, ...]] = set()
    for call in reversed(calls):
        steps = commands.steps(call.subject) if call.category == "shell" else []
        doing = [step for step in steps if not step.only_says]
        if (steps and not doing) or "<khipu-memory" in call.output or _only_model_speaks(call):
            continue
        same = (call.directory, *(step.text for step in doing))
        ok = succeeded(call)
        witness = Witness(_unsaid(call, steps), doing, ok and same not in failed_later)
        witnesses.append(witness)
        if doing and not ok and call.outcome != "unknown":
            failed_later.add(same)
    return witnesses[::-1]


def succeeded(call: ToolCall) -> bool:
    if call.outcome != "ok" or call.category != "shell":
        return call.outcome == "ok"
    if not commands.hides_exit_status(call.subject):
        return True
    working = [step for step in commands.steps(call.subject) if not step.only_looks]
    missing = any(failures.missing_part(step, call.output) for step in working)
    return not (working and (missing or failures.shows_failure(call.output)))


def _only_model_speaks(call: ToolCall) -> bool:
    """Plans, subagents' reports and a program that only prints a string are echoes too."""
    if call.category == "other":
        return re.search(r"(?i)todo|plan|goal|agent|task|think|message", call.tool) is not None
    program = re.sub(r"""^\s*(?:python3?|node) -[ce] ["']|["']\s*$""", "", call.subject)
    printing = r"""\s*(?:print|console\.log|return) ?\(?(["'`])[^"'`$]*\1\)?;?\s*"""
    return call.category in ("shell", "code") and re.fullmatch(printing, program) is not None


def _unsaid(call: ToolCall, steps: list[commands.Step]) -> ToolCall:
    """The call without the words that the model itself put there."""
    if call.category == "other":
        return replace(call, arguments="")
    for step in steps:
        if step.only_says and (said := " ".join(step.words[1:])) and ">" not in call.subject:
            subject, output = (text.replace(said, "", 1) for text in (call.subject, call.output))
            call = replace(call, subject=subject, output=output)
    return call
