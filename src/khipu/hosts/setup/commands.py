"""The command that starts Khipu: as a host's file is to have it, and found there again.

Only what a release has written is Khipu's. Whatever stands before or after it is the person's.
"""

import re
import shlex
import sys
from dataclasses import dataclass
from typing import Literal

Shell = Literal["bash", "powershell", "cmd"]

#: What `-m khipu` does, without the modules that `-m` loads: those are a third of a warm hook.
_QUICK_START = ("-c", "from khipu import __main__")
_STARTS = (("-m", "khipu"), _QUICK_START)
_ABSOLUTE = r"""(?=['"]?(?:[/\\]|[A-Za-z]:[/\\]))"""
_PATH = _ABSOLUTE + r"""(?:'[^']*'(?:(?:"'")?'[^']*')*|"[^"]*"|[\w@%+=:,./-]+)"""
_HOOK = re.compile(
    rf"""(?:(?<![^\s;&|(`{{])|(?<=\s["']))(?P<python>{_PATH}) -P """
    r"""(?:-m khipu|-c ['"\\]+from khipu import __main__['"\\]+) """
    rf"""--store (?P<store>{_PATH}) hook(?: --host (?P<host>\w+))?(?![^\s;&|)`'"<>}}])"""
)
_BY_HAND = re.compile(
    r"""(?:-m khipu|from khipu import __main__|(?:^|[;&|(])\s*"""
    r"""(?:(?:\w+=\S*|env|exec|uvx|(?:uv|pipx|poetry) run) +)*["']?(?:\S*[/\\])?khipu(?:\.exe)?)"""
    r"""['"\\]*(?: -.*)? hook(?![\w-])"""
)


@dataclass(frozen=True)
class Launch:
    """How a host starts Khipu. Hosts filter the environment, so the store is always named."""

    store: str

    def server(self) -> list[str]:
        return [sys.executable, "-P", "-m", "khipu", "--store", self.store, "mcp"]

    def hook(self, host: str) -> list[str]:
        """`host` is empty for one that is told by its events."""
        named = ("--host", host) if host else ()
        return [sys.executable, "-P", *_QUICK_START, "--store", self.store, "hook", *named]

    def repointed(self, words: list[str], own: slice) -> list[str]:
        changed = list(words)
        changed[own.start], changed[own.start + 5] = sys.executable, self.store
        return changed


def among(words: list[str], command: str) -> slice | None:
    """Where Khipu's words stand among a program and its arguments."""
    for at in range(len(words) - 6):
        python, flag, how, what, option, store, last = words[at : at + 7]
        is_start = (flag, option, last) == ("-P", "--store", command) and (how, what) in _STARTS
        if is_start and re.match(_ABSOLUTE, python) and re.match(_ABSOLUTE, store):
            return slice(at, at + 7)
    return None


def hooks_in(line: str) -> list[re.Match[str]]:
    """Each has the groups `python`, `store` and `host`."""
    return list(_HOOK.finditer(line))


def runs_hook(line: str) -> bool:
    """In any words. It only keeps Khipu from adding a second hook, and never changes a line."""
    return bool(_BY_HAND.search(line))


def quoted(word: str, shell: Shell) -> str:
    if shell == "cmd":
        return word if re.fullmatch(r"[\w-]+", word) else f'"{word}"'
    if shell == "bash":
        return shlex.quote(word)
    if re.fullmatch(r"[\w:/-]+", word):
        return word
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
