"""Reads each instruction file and team note, and judges what it names."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from khipu.errors import InvalidInput, KhipuError, decode
from khipu.files import guarded, team_folder
from khipu.scope.location import Location
from khipu.sessions.shell import outcomes
from khipu.sessions.shell.command import SimpleCommand
from khipu.team.check import mentions, paths
from khipu.team.check.checkout import Checkout
from khipu.team.check.mentions import Mention
from khipu.team.check.tasks import Tasks

_INSTRUCTIONS = re.compile(
    r"(?i)(?:^|/)(?:(?:AGENTS|CLAUDE|GEMINI|QWEN)(?:\.local|\.override)?\.md|\.cursorrules"
    r"|\.github/(?:copilot-instructions|instructions/.+)\.md|\.(?:cursor|claude)/rules/.+\.mdc?)$"
)
#: An instruction file there speaks of another project.
_NOT_OURS = re.compile(r"(?i)(?:^|/)_*(?:fixtures?|templates?|testdata|vendor|third.party)_*/")
_INTERPRETERS = re.compile(r"python[\d.]*|node|tsx|ts-node|bash|sh|zsh|ruby|perl|pytest|source")
_MAX_FILE_BYTES = 1024 * 1024


@dataclass(frozen=True)
class Finding:
    #: From the top of the checkout.
    file: str
    line: int
    problem: str


def check(location: Location, failures: Mapping[str, str] | None = None) -> list[Finding]:
    """`failures` has the error of each command that sessions here have seen fail."""
    if not location.is_project:
        raise InvalidInput(f"{location.directory} is no project. Run this in a checkout.")
    checkout = Checkout(location)
    judge = _Judge(checkout, failures or {})
    folder_problems = team_folder.unread(location.root / team_folder.NAME)
    findings = [Finding(team_folder.NAME, 1, problem) for problem in folder_problems]
    for file, folder, read in _documents(checkout):
        try:
            text = read()
        except KhipuError as error:
            findings.append(Finding(file, 1, str(error).replace(str(location.root / file), file)))
            continue
        problems = cache(partial(judge.problems, file=file, folder=folder))
        for mention in mentions.find(text):
            findings += [
                Finding(file, mention.line, p) for p in problems(replace(mention, line=0)) if p
            ]
    return sorted(set(findings), key=lambda found: (found.file, found.line, found.problem))


def _documents(checkout: Checkout) -> Iterator[tuple[str, str, Callable[[], str]]]:
    """Each file, the folder that its paths start from, and what reads it."""
    root = checkout.root
    named = [f for f in checkout.files if _INSTRUCTIONS.search(f) and not _NOT_OURS.search(f)]
    for file in named:
        real = Path(os.path.realpath(root / file))
        is_alias = real != root / file and real in (root / other for other in named)
        if real.is_relative_to(root) and real.is_file() and not is_alias:
            folder = re.sub(r"(?:^|/)(?:\.(?:github|cursor|claude)/.*|[^/]*)$", "", file)
            yield file, folder, partial(_instructions, root / file)
    if team_folder.is_usable(root / team_folder.NAME):
        listing = team_folder.scan(root / team_folder.NAME)
        for path in listing.notes:
            yield Path(path).relative_to(root).as_posix(), "", partial(_team_note, path)


def _instructions(file: Path) -> str:
    data = guarded.read(file, _MAX_FILE_BYTES) or b""
    if len(data) > _MAX_FILE_BYTES:
        raise InvalidInput(f"{file} is over the limit of 1 MiB. Shorten it.")
    return decode(data, file)


def _team_note(path: str) -> str:
    """Empty for one that is no longer served."""
    data, stat = team_folder.read(path)
    parsed = team_folder.parse(data, path, stat.st_mtime)
    if parsed.problems:
        raise InvalidInput(f"{path}: {parsed.problems[0]}.")
    is_served = parsed.memory.status == "active" and not parsed.memory.expired
    return decode(data, path) if is_served else ""


class _Judge:
    def __init__(self, checkout: Checkout, failures: Mapping[str, str]) -> None:
        self._checkout, self._failures, self._tasks = checkout, failures, Tasks(checkout)

    def problems(self, mention: Mention, file: str, folder: str) -> list[str]:
        checkout, text = self._checkout, mention.text[:2000]
        if mention.kind == "link":
            return [paths.gone(checkout, text, posixpath.dirname(file), "link")]
        if mention.kind != "shell" and " " not in text:
            is_tentative = mention.tentative and not text.endswith(".sh")
            return [paths.gone(checkout, text, folder, "tentative" if is_tentative else "plain")]
        line = re.sub(r"<([\w -]+)>", r"{\1}", text)  # a placeholder, and no redirection
        return [self._of_command(command, folder) for command in outcomes.commands(line)]

    def _of_command(self, command: SimpleCommand, folder: str) -> str:
        folder = posixpath.join(folder, command.directory)
        if problem := self._tasks.missing(command):
            return problem
        for word in _files_needed(command):
            if problem := paths.gone(self._checkout, word, folder):
                return problem
        if error := self._failures.get(command.text):
            return f"`{command.text}` failed when it last ran here: {error}"
        return ""


def _files_needed(command: SimpleCommand) -> list[str]:
    """The program and the script that it runs. Any other argument may be a file that it makes."""
    words = command.words
    if len(words) > 2 and words[1] == "run":
        words = words[2:]
    runs_script = _INTERPRETERS.fullmatch(words[0])
    return list(words[: 2 if runs_script else 1])
