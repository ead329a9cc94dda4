"""Values from a person's own shell lines. One is public only if the team is known to have it."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from khipu.privacy import checkout_words
from khipu.privacy.excerpts import GAP
from khipu.sessions.shell import programs

#: Khipu may have written a value into this file, so finding it there proves nothing.
_OWN_OUTPUT = "AGENTS.md"
_SWITCHES = re.compile(
    r"(?i)[01]|true|false|on|off|yes|no|auto|all|none|ci|debug|release|local"
    r"|test(?:ing)?|dev(?:elopment)?|prod(?:uction)?|\.|\./\.\.\."
)
_SETTING = re.compile(r"""(?<![\w.-])([\w.-]+)=("[^"`]*"|'[^'`]*'|[^\s`'"]+)""")
_ADDRESS = re.compile(
    r"\b\w+://[^\s`'\"]*[\w/]|(?<![\w.-])[\w.-]+@[A-Za-z][\w.-]*\w|\b\d{1,3}(?:\.\d{1,3}){3}\b"
    r"|(?<![\w./-])(?:[a-z0-9-]+\.)+(?:com|net|org|io|dev|cn|co|internal|local|lan|corp)\b(?!\.\w)"
)
_LOOPBACK = re.compile(r"(?:\w+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?::\d+)?/?")
_PLAIN_FLAG = re.compile(r"--?|-[A-Za-z]{1,2}|--?[a-z]+(?:-[a-z]+)*|--[a-z]+[A-Z][a-z]+")
_TOOL_WORDS = programs.PROGRAMS | {
    *("&&", GAP, "run", "exec", "check", "vet", "verify", "package", "warnings", "unittest"),
    *("test", "build", "lint", "fmt", "format", "typecheck", "clippy", "bunx", "uvx"),
}


def private_in(texts: Iterable[str], root: Path) -> set[str]:
    """The values of settings, and the addresses, that the checkout does not hold."""
    text = "\n".join(texts)
    found = {
        s[0]: s[2].strip("'\"") for s in _SETTING.finditer(text) if not _SWITCHES.fullmatch(s[2])
    }
    found |= {address: address for address in _ADDRESS.findall(text)}
    known = checkout_words.known_among(found, root, ignoring=_OWN_OUTPUT)
    values = (value for spelled, value in found.items() if spelled not in known)
    return {value for value in values if value.strip(GAP) and not _LOOPBACK.fullmatch(value)}


def without(values: set[str], text: str) -> str:
    """An error often repeats a value, so it goes wherever it stands."""
    for value in sorted(values, key=len, reverse=True):
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])", GAP, text)
    return text


def only_public(commands: Sequence[str], root: Path) -> list[str]:
    """Each command with a gap for every word that may be private. One of mere gaps is left out."""
    lines = [command.split() for command in commands]
    unsure = {word for words in lines for word in words if not _is_general(word)}
    known = checkout_words.known_among(map(_unquoted, unsure), root, ignoring=_OWN_OUTPUT)
    hidden = {word: _as_gap(word) for word in unsure if _unquoted(word) not in known}
    shown = (" ".join(hidden.get(word, word) for word in words) for words in lines)
    return [
        line for line in dict.fromkeys(shown) if not re.search(rf"(?:^|&& |={GAP} |cd ){GAP}", line)
    ]


def _is_general(word: str) -> bool:
    name, is_setting, value = _unquoted(word).partition("=")
    if is_setting:
        return _SWITCHES.fullmatch(value) is not None
    return name in _TOOL_WORDS or bool(_SWITCHES.fullmatch(name) or _PLAIN_FLAG.fullmatch(name))


def _as_gap(word: str) -> str:
    setting = re.match(r"[\w.-]+=", _unquoted(word))
    return f"{setting[0]}{GAP}" if setting else GAP


def _unquoted(word: str) -> str:
    return word.strip("'\"")
