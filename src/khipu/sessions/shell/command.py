"""One program's run within a shell line."""

import re
from functools import lru_cache
from typing import Literal

from khipu.frozen import frozen
from khipu.sessions.shell import programs

#: `unknown` proves nothing either way.
Outcome = Literal["succeeded", "failed", "unknown"]


@frozen
class SimpleCommand:
    #: Without quotes and redirections. Never empty.
    words: tuple[str, ...]
    #: Settings and wrappers before the program, such as `CI=1` or `sudo`.
    prefix: tuple[str, ...] = ()
    #: Relative to where the line started, or absolute.
    directory: str = "."
    #: As it was typed, without redirections.
    source: str = ""
    outcome: Outcome = "unknown"
    #: `pipe` or `heredoc`, where its input is one.
    stdin: str = ""
    #: The file that its output goes to.
    stdout: str = ""
    #: The line's output is not its own: it ran in the background, inside `$(…)`, or not at all.
    unseen: bool = False

    @property
    def program(self) -> str:
        return program_name(self.words[0])

    @property
    def text(self) -> str:
        return " ".join(self.prefix + self.words)

    @property
    def spellings(self) -> list[tuple[str, ...]]:
        """Its words as typed, and as people name it: without a path, or git's own options."""
        rest = self.words[1:]
        while self.program == "git" and rest[:1] and rest[0].startswith("-"):
            rest = rest[2 if rest[0] in ("-C", "-c") else 1 :]
        typed = [self.prefix + self.words, self.words]
        if self.program == "xargs":  # it runs what follows its own options
            typed += [
                rest[start:] for start in range(min(len(rest), 6)) if _ends_options(rest, start)
            ]
        return [*typed, (self.program, *rest)]

    @property
    def only_says(self) -> bool:
        """Its output is the caller's own words, or Khipu's."""
        if self.program in programs.SAYING:
            return not re.search(r"\$(?!\?)|`", self.text)
        copies_text = self.program in ("cat", "tee") and self.stdin == "heredoc"
        return copies_text or self.is_khipu

    @property
    def is_khipu(self) -> bool:
        return self.program == "khipu" or self.words[1:3] == ("-m", "khipu")

    @property
    def only_looks(self) -> bool:
        if self.program == "git":
            return not programs.GIT_LOOKING.isdisjoint(self.spellings[-1][1:2])
        if self.words[-1] in ("--help", "-h", "--version") or self.program == "command":
            return True
        idle = programs.SAYING | programs.BUILTINS | programs.LOOKING
        return self.program in idle and not self.edits

    @property
    def edits(self) -> bool:
        in_place = self.program in ("sed", "perl") and any(
            re.match(r"-p?i|--in-place", word) for word in self.words
        )
        return in_place or (self.only_says and bool(self.stdout))

    @property
    def is_plumbing(self) -> bool:
        """It only serves another command: a `cd`, or a filter such as `| tail`."""
        filters = self.stdin == "pipe" and (self.only_looks or self.program == "tee")
        return filters or self.program in programs.BUILTINS or (self.unseen and self.only_looks)


def _ends_options(words: tuple[str, ...], index: int) -> bool:
    return all(re.match(r"-|\d+$|\{\}$|%$", word) for word in words[:index])


def head(command: SimpleCommand) -> tuple[str, ...]:
    """The program and its subcommands, such as `gh pr diff` or `npm run build`."""
    words = [command.program]
    if command.program not in programs.LOOKING:
        for word in command.spellings[-1][1:3]:
            if not re.fullmatch(r"[a-z][a-z:-]{0,24}", word):
                break
            words.append(word)
    deep = words[1:2] in (["run"], ["exec"], ["compose"]) or words[0] in ("gh", "aws", "gcloud")
    return tuple(words[: 3 if deep and words[0] in programs.WITH_SUBCOMMAND else 2])


@lru_cache(maxsize=1000)
def program_name(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    return name.removesuffix(".exe").removesuffix(".cmd")
