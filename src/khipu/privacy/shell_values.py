"""Words from a person's own shell lines. One is public if it is general, or the team has it."""

import re
from collections.abc import Iterable, Sequence
from itertools import dropwhile, takewhile
from pathlib import Path

from khipu.privacy import checkout_words
from khipu.privacy.excerpts import GAP
from khipu.sessions.shell import programs

#: Khipu may have written a value into this file, so finding it there proves nothing.
_OWN_OUTPUT = "AGENTS.md"
_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\S)+""")
_SETTING = re.compile(r"([\w.-]+)=(.*)")
_FLAG = r"--?|-[A-Za-z]{1,2}|--?[a-z]+(?:-[a-z]+)*(?:=\d{1,5})?|--[a-z]+[A-Z][a-z]+"
_LOOPBACK = r"(?:\w+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?::\d+)?/?"
_SWITCH = (
    r"(?i:true|false|on|off|yes|no|auto|all|none|ci|debug|release|local|staging"
    r"|test(?:ing)?|dev(?:elopment)?|prod(?:uction)?)"
)
_GENERAL_VALUE = re.compile(rf"{_FLAG}|{_LOOPBACK}|{_SWITCH}|\d{{1,5}}|N|\W*")
_TOOL_WORDS = programs.PROGRAMS | {
    *("run", "exec", "check", "vet", "verify", "package", "install", "warnings", "unittest"),
    *("test", "build", "lint", "fmt", "format", "typecheck", "clippy", "bunx", "uvx", "venv"),
    *("origin", "main", "master", "HEAD", "source", "export"),
}
#: As an error may name one: a URL, a login, an IP address, or a host.
_ADDRESS = re.compile(
    r"\b\w+://[^\s`'\"]*[\w/]|(?<![\w.-])[\w.-]+@[A-Za-z][\w.-]*\w|\b\d{1,3}(?:\.\d{1,3}){3}\b"
    r"|\b[0-9a-f]{4}(?::[0-9a-f]{0,4}){2,7}\b|(?<![\w./-])(?:[a-z0-9-]+\.){2,}[a-z]{2,}\b"
    r"|(?<![\w./-])[a-z0-9-]+\.(?:com|net|org|io|dev|cn|co|internal|local|lan|corp)\b(?!\.\w)"
)


def private_in(texts: Iterable[str], root: Path) -> set[str]:
    """Of a lesson: the arguments and settings of the commands that it quotes, and any address."""
    text = "\n".join(texts)
    quoted = (_WORD.findall(span) for span in re.findall(r"`([^`]*)`", text))
    words = {word for line in quoted for word in set(line) - _naming_the_program(line)}
    return set(map(_value, _private(words.union(_ADDRESS.findall(text)), root)))


def without(values: set[str], text: str) -> str:
    """An error often repeats a value, so it goes wherever it stands as a whole."""
    for value in sorted(values, key=len, reverse=True):
        text = re.sub(rf"(?<![\w./-]){re.escape(value)}(?![\w/-]|\.\w)", GAP, text)
    return text


def only_public(commands: Sequence[str], root: Path) -> list[str]:
    """Each command with a gap for every private word. One that loses its program is left out."""
    lines = list(map(_WORD.findall, commands))
    private = _private({word for line in lines for word in line}, root)
    shown = (" ".join(_as_gap(w) if w in private else w for w in line) for line in lines)
    has_no_program = re.compile(rf"(?:^(?:\S+=\S+ )*|&& (?:\S+=\S+ )*|cd ){GAP}")
    return [line for line in dict.fromkeys(shown) if not has_no_program.search(line)]


def _private(words: set[str], root: Path) -> set[str]:
    unsure = {w for w in words if w not in _TOOL_WORDS and not _GENERAL_VALUE.fullmatch(_value(w))}
    known = checkout_words.known_among(map(_unquoted, unsure), root, ignoring=_OWN_OUTPUT)
    return {word for word in unsure if _unquoted(word) not in known}


def _naming_the_program(line: list[str]) -> set[str]:
    """Its first word and its subcommands, without which a lesson says nothing."""
    program, *rest = [*dropwhile(lambda word: _SETTING.match(_unquoted(word)), line), ""]
    if program in programs.PROGRAMS - programs.WITH_SUBCOMMAND:  # as in `ssh host`
        return {program}
    return {program, *takewhile(re.compile(r"[a-z][a-z:-]*").fullmatch, rest[:2])}


def _value(word: str) -> str:
    setting = _SETTING.match(_unquoted(word))
    return _unquoted(setting[2] if setting else word)


def _as_gap(word: str) -> str:
    setting = _SETTING.match(_unquoted(word))
    return f"{setting[1]}={GAP}" if setting else GAP


def _unquoted(word: str) -> str:
    return word.strip("'\"")
