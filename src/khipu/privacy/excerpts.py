"""The part of a call, or of a message, that shows what a memory says.

Each function gives the same again for its own result, so a note is cut only once.
"""

import re
import shlex
import string
from collections.abc import Callable
from itertools import groupby

from khipu.memory import fold, one_line
from khipu.search import terms
from khipu.search.everyday import content_words
from khipu.search.scripts import CJK
from khipu.sessions.shell import outcomes
from khipu.sessions.shell.command import SimpleCommand

GAP = "…"
_MAX_CHARS = 200
_PUNCTUATION = string.punctuation + "，。：；（）"
#: A number with its dots, any other word, or one character of a script without spaces.
_WORD = rf"v?\d+(?:\.\d+)+|[^\W_{CJK}]+|[{CJK}]"
#: It shows how a run of tests went, and tells nothing else.
_TALLY = r"\b\d{1,5} (?:pass|fail)(?:ed|ing)?\b"
_TALLY_OR_WORD = f"(?P<tally>{_TALLY})|{_WORD}"


def of_output(output: str, body: str) -> str:
    """Only a count of tests and the words that the memory has too, so it gives nothing away."""
    said = _Said(body)

    def cut(text: str) -> str:
        telling = (line for line in map(said.within, text.split("\n")) if said.is_told_by(line))
        text = _with_single_gaps(" ".join(dict.fromkeys(telling)))
        return text if len(text) <= _MAX_CHARS else text[: _MAX_CHARS - 1] + GAP

    return _shortest(cut, output)


def of_shell_line(line: str, body: str, cited: str = "") -> str:
    """The `cited` command and those that the memory names, without a heredoc's text."""
    said = fold(body)
    words = set(re.findall(r"[\w.+-]*\w", said, re.ASCII))

    def is_named(command: SimpleCommand) -> bool:
        if cited:
            return (
                cited in (one_line(text, 200) for text in (command.source, command.text))
                or fold(command.text) in said
            )
        return command.program in words

    def cut(text: str) -> str:
        steps = [c for c in outcomes.commands(text) if c.program != "cd" and not _is_filter(c)]
        named = list(filter(is_named, steps))
        kept = named or [c for c in steps if not c.is_plumbing] or steps
        is_whole = not kept or (kept == steps and not re.search(r"<<.*\n", text))
        return text if is_whole else _as_line(kept)

    return _shortest(cut, line)


def of_evidence(evidence: str, output: str, body: str, command: str) -> str:
    """A model's account of a call, without what it quotes of the output beyond the memory."""
    printed = set(re.findall(_WORD, output)) - set(re.findall(_WORD, command))
    said = _Said(body)

    def kept(word: re.Match[str]) -> str:
        is_plain = not terms.is_cjk(word[0]) and not content_words(word[0])
        return word[0] if word[0] not in printed or is_plain or said.has(word) else GAP

    shown = re.sub(_TALLY_OR_WORD, kept, evidence)
    return evidence if shown == evidence else _with_single_gaps(shown)


def of_message(message: str, body: str) -> str:
    """The request to remember `body`, without whatever else the person said then."""
    before = message[: max(0, message.find(body[:20]))]
    return re.split(r"[。！？\n]|[.!?]\s", before)[-1] + body


def _shortest(cut: Callable[[str], str], text: str) -> str:
    """A cut may leave more to cut. This ends, since each round must say less than the last."""

    def size(text: str) -> tuple[int, int]:
        return sum(map(str.isalnum, text)), len(text)

    while size(shorter := cut(text)) < size(text):
        text = shorter
    return text


def _is_filter(command: SimpleCommand) -> bool:
    return command.is_plumbing and command.stdin == "pipe"


def _as_line(commands: list[SimpleCommand]) -> str:
    """Each runs in the folder that it ran in. One inside another's `$(…)` is not said twice."""
    own = [
        c
        for c in commands
        if not any(c.unseen and c.source in o.source != c.source for o in commands)
    ]
    groups = [(folder, list(run)) for folder, run in groupby(own, lambda c: c.directory)]
    parts = []
    for folder, run in groups:
        typed = "; ".join(re.sub(r"(<<.*)\n(?s:.*)", r"\1", c.source or c.text) for c in run)
        there = f"cd {shlex.quote(folder)} && {typed}"
        parts.append(typed if folder == "." else there if len(groups) == 1 else f"({there})")
    return "; ".join(parts)


class _Said:
    def __init__(self, body: str) -> None:
        self._text, self._telling = fold(body), content_words(body)
        self._words = set(map(_stem, re.findall(_WORD, self._text)))

    def within(self, line: str) -> str:
        """The line, with a gap for each run of words that the memory lacks."""
        marked = re.sub(_TALLY_OR_WORD, lambda w: w[0] if self.has(w) else GAP, one_line(line))
        pieces = (piece.strip(_PUNCTUATION) if GAP in piece else piece for piece in marked.split())
        return _with_single_gaps(" ".join(pieces))

    def is_told_by(self, line: str) -> bool:
        return any(map(str.isdigit, line)) or not self._telling.isdisjoint(terms.analyse(line))

    def has(self, word: re.Match[str]) -> bool:
        if not terms.is_cjk(word[0]):
            return bool(word["tally"]) or _stem(fold(word[0])) in self._words
        line, at = word.string, word.start()
        pairs = (line[max(0, at - 1) : at + 1], line[at : at + 2])
        return any(len(pair) == 2 and pair.isalpha() and pair in self._text for pair in pairs)


def _with_single_gaps(text: str) -> str:
    return re.sub(rf"{GAP}(?:[\W_]*{GAP})?", GAP, text)


def _stem(word: str) -> str:
    return word.lstrip("v") if "." in word else terms.stem(word) or word
