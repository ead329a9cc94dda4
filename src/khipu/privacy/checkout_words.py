"""Which words a team has already: those in the files that its repository tracks."""

import re
from collections.abc import Iterable
from pathlib import Path

from khipu.scope.git import run_git

_SECONDS = 60


def known_among(words: Iterable[str], root: Path, *, ignoring: str) -> set[str]:
    """Those that name a tracked path, or stand in a tracked file other than `ignoring`."""
    wanted = {word for word in words if word and word.isprintable()}
    if not wanted or not (root / ".git").exists():
        return set()
    files = run_git(root, "ls-files", "-z", timeout=_SECONDS)[1].decode("utf-8", "replace")
    search = ("grep", "--quiet", "--fixed-strings", "--word-regexp", "-I", "-e")

    def is_known(word: str) -> bool:
        path = re.escape(word.removeprefix("./").removesuffix("/...").rstrip("/"))
        if re.search(rf"(?:^|[/\0]){path}[/\0]", files):
            return True
        return run_git(root, *search, word, "--", f":!{ignoring}", timeout=_SECONDS)[0] == 0

    return set(filter(is_known, wanted))
