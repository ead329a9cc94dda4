"""The few commands that really build, test and lint in a project."""

import re
import shlex
from collections.abc import Iterable

from khipu.lessons.failures import is_inside
from khipu.lessons.ledger import Ledger
from khipu.lessons.runs import Run
from khipu.sessions.shell import programs
from khipu.sessions.shell.command import SimpleCommand, head

COUNTED = "command"
_PURPOSES = ("test", "build", "lint", "types", "format")
_MAX_CHARS = 70
_HALF_LIFE_SESSIONS = 30
#: It runs a part only, or is tied to a place outside the project.
_NARROW = re.compile(r"\w\.[a-z]{1,4}\b|::|^(?:-run|-k|-t)\b|^[/~$]|^[A-Za-z]:|[`§<>\s]|\[secret")


def note(ledger: Ledger, session: str, runs: Iterable[Run], broken: Iterable[Run]) -> None:
    """`broken` are the runs that could not even start."""
    for run in broken:
        ledger.clear(COUNTED, _spelled(run))
    for run in runs:
        if run.command.outcome == "succeeded" and (text := _spelled(run)):
            ledger.add(COUNTED, text, session)


def best(ledger: Ledger) -> list[str]:
    """For each purpose the most used, and a second one if it is in regular use too."""

    def weight(key: str) -> tuple[float, int]:
        age = ledger.sessions_since(COUNTED, key) or 0
        return ledger.count(COUNTED, key) * 0.5 ** (age / _HALF_LIFE_SESSIONS), -len(key)

    first, second = [], []
    for purpose in _PURPOSES:
        keys = [key for key in ledger.keys(COUNTED) if key.startswith(f"{purpose}: ")]
        ranked = sorted(keys, key=weight, reverse=True)
        others = [
            key for key in ranked[1:] if not key.startswith(ranked[0]) and weight(key)[0] >= 3
        ]
        first += ranked[:1]
        second += others[:1]
    return [key.partition(": ")[2] for key in (*first, *second)]


def _spelled(run: Run) -> str:
    command = run.command
    if not is_inside(run.folder) or command.only_looks or not (purpose := _purpose(command)):
        return ""
    words = [*(word for word in command.prefix if "=" in word), *command.words]
    if any(_NARROW.search(word) for word in words if word != command.words[0]):
        return ""
    text = (
        shlex.join(words)
        if run.folder == "."
        else f"cd {shlex.quote(run.folder)} && {shlex.join(words)}"
    )
    is_plain = (
        len(text) <= _MAX_CHARS and text.isprintable() and not re.search(r"[`§]|^[/~$]", text)
    )
    return f"{purpose}: {text}" if is_plain else ""


def _purpose(command: SimpleCommand) -> str:
    if command.program in ("git", "gh", "rm", "mkdir", "cp", "mv", "touch", "chmod"):
        return ""
    module = command.words[2:3] if command.words[1:2] == ("-m",) else ()
    found = programs.activities(" ".join((*head(command), *module)).replace(":", " "))
    return "" if "install" in found else next((name for name in _PURPOSES if name in found), "")
