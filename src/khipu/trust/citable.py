"""Tool calls as evidence: which of them a write may cite at all, and what each one shows."""

import re
from dataclasses import dataclass, replace
from functools import cache, cached_property

from khipu.search.everyday import content_words
from khipu.sessions.calls import ToolCall
from khipu.sessions.shell import programs
from khipu.sessions.shell.command import SimpleCommand
from khipu.trust import literals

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
class CitableCall:
    """A call or, where its commands ended differently, those of them that ended alike."""

    call: ToolCall
    steps: list[SimpleCommand]
    #: It is known to have succeeded, and so is every later run of it.
    ok: bool

    @cached_property
    def asked(self) -> str:
        return literals.plain(self.what_ran)

    @cached_property
    def what_ran(self) -> str:
        """Without commands that were only written down, or that ended otherwise."""
        if self.steps == self.call.steps and not any(s.stdin == "heredoc" for s in self.steps):
            return self.call.subject
        kept = [c for c in self.call.commands if c in self.steps or c.is_plumbing]
        return " && ".join(command.source for command in kept)

    @cached_property
    def shown(self) -> str:
        return literals.plain(f"{self.what_ran}\n{self.call.arguments}\n{self.call.output}")

    @cached_property
    def asked_terms(self) -> set[str]:
        subject = self.what_ran.replace(self.call.directory or "\0", " ")
        return distinctive(subject)

    @cached_property
    def shown_terms(self) -> set[str]:
        return self.asked_terms | distinctive(f"{self.call.arguments}\n{self.call.output}")

    @cached_property
    def activities(self) -> set[str]:
        return set() if self.only_looks else programs.activities(self.what_ran)

    @property
    def only_looks(self) -> bool:
        if self.call.category == "shell":
            return all(step.only_looks for step in self.steps)
        return self.call.category == "file"

    @property
    def from_the_web(self) -> bool:
        fetched = _FROM_THE_WEB.search(f"{self.call.subject[:500]}\n{self.call.output[:2000]}")
        return self.call.category == "web" or fetched is not None


def among(calls: list[ToolCall]) -> list[CitableCall]:
    """Oldest first, without what only repeats the model's or Khipu's own words."""
    found: list[CitableCall] = []
    unproven_later: set[tuple[str, str, str]] = set()
    for call in reversed(calls):
        doing = [step for step in call.steps if not step.only_says]
        if (
            (call.commands and not doing)
            or "<khipu-memory" in call.output
            or _only_model_speaks(call)
        ):
            continue
        if not doing:
            found.append(CitableCall(_unsaid(call), [], call.outcome == "succeeded"))
            continue
        proven, unproven = list[SimpleCommand](), list[SimpleCommand]()
        for step in reversed(doing):
            same = call.directory, step.directory, step.text
            if step.outcome != "succeeded":
                unproven_later.add(same)
            (unproven if same in unproven_later else proven).insert(0, step)
        for steps in (unproven, proven):
            found += [CitableCall(_unsaid(call), steps, steps is proven)] if steps else []
    return found[::-1]


def _only_model_speaks(call: ToolCall) -> bool:
    """Plans, subagents' reports and a program that only prints a string are echoes too."""
    if call.category in ("model", "memory"):
        return True
    program = re.sub(r"""^\s*(?:python3?|node) -[ce] ["']|["']\s*$""", "", call.subject)
    printing = r"""\s*(?:print|console\.log|return) ?\(?(["'`])[^"'`$]*\1\)?;?\s*"""
    return call.category in ("shell", "code") and re.fullmatch(printing, program) is not None


def _unsaid(call: ToolCall) -> ToolCall:
    """The call without the words that the model itself put there."""
    for step in call.steps:
        if step.only_says and (said := " ".join(step.words[1:])) and not step.stdout:
            subject, output = (text.replace(said, "", 1) for text in (call.subject, call.output))
            call = replace(call, subject=subject, output=output)
    return call
