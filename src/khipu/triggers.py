"""Command patterns and path globs, which tie a memory to the calls that need it."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from khipu.errors import InvalidInput

MAX_PATTERNS = 50
MAX_PATTERN_CHARS = 200
_MAX_WILDCARDS = 6
#: What the braces of one memory's globs may spell. Each is matched at a call.
_MAX_ALTERNATIVES = 100


def checked_commands(given: str | Iterable[str]) -> list[str]:
    """A string may hold several, separated by a comma and a space, unless it quotes something."""
    if isinstance(given, str):
        given = [given] if re.search("[\"']", given) else re.split(r", +|，", given)
    patterns = _checked("command pattern", given)
    for pattern in patterns:
        if re.search(r"&&|;|\|", pattern):
            raise InvalidInput(
                f"The command pattern {pattern!r} joins commands, but each is matched alone. "
                "Give one pattern for each."
            )
        if re.search(r"^\^|\$$|\w\.[*+]$|\\[sbdw]", pattern):
            raise InvalidInput(
                f"The command pattern {pattern!r} looks like a regular expression. "
                "Use * for any text, as in 'git push*'."
            )
        if re.fullmatch(r"[A-Z]\w+\(.*\)", pattern):
            raise InvalidInput(
                f"The command pattern {pattern!r} looks like a host's permission rule. "
                "Give only the command, as in 'git push*'."
            )
        if not pattern.strip("*? "):
            raise InvalidInput(f"The command pattern {pattern!r} matches all. Name a program.")
    return patterns


def checked_paths(given: str | Iterable[str]) -> list[str]:
    """A string may hold several, separated by commas."""
    listed = split_paths(given) if isinstance(given, str) else given
    relative = (re.sub(r"^(?:\s*\./)+", "", str(glob).replace("\\", "/")) for glob in listed)
    globs = _checked("path glob", relative)
    spelled = 0
    for glob in globs:
        if re.match(r"[~!#]|[A-Za-z]:/|/(?:home|Users)/[^/*]+/", glob) or ".." in glob.split("/"):
            raise InvalidInput(
                f"The path glob {glob!r} does not start at the project's root. "
                "Write it as 'migrations/**'."
            )
        is_wild = len(re.findall(r"\*+|\{", glob)) > _MAX_WILDCARDS or glob.count(",") > 20
        if is_wild or (spelled := spelled + len(alternatives(glob))) > _MAX_ALTERNATIVES:
            raise InvalidInput(f"The path glob {glob!r} has too many wildcards. Split it.")
        sets = " ".join(re.findall(r"\[.*?\]", glob.lower()))
        if any(low > high for low, high in re.findall(r"([^\[])-([^\]])", sets)):
            raise InvalidInput(
                f"The path glob {glob!r} has a range that is not valid. Write it as [a-z]."
            )
    return globs


def split_paths(text: str) -> list[str]:
    """At each comma outside braces."""
    return re.split(r"[,，](?![^{]*\})", text)


def _checked(name: str, given: Iterable[str]) -> list[str]:
    patterns = list(dict.fromkeys(filter(None, (" ".join(str(p).split()) for p in given))))
    if len(patterns) > MAX_PATTERNS:
        raise InvalidInput(f"{len(patterns)} {name}s are over the limit of {MAX_PATTERNS}.")
    for pattern in patterns:
        if len(pattern) > MAX_PATTERN_CHARS or not pattern.isprintable():
            raise InvalidInput(
                f"The {name} {pattern[:40]!r} is not up to {MAX_PATTERN_CHARS} printable "
                "characters. Shorten it."
            )
        for opening, closing in ("[]", "{}"):
            if pattern.rfind(opening) > pattern.rfind(closing):
                raise InvalidInput(f"The {name} {pattern!r} never closes its {opening}. Close it.")
    return patterns


def matches_command(pattern: str, words: Iterable[str]) -> bool:
    """Further arguments make no difference, nor does the place of a flag.

    So `git push --force*` matches `git push origin --force`.
    """
    typed, wanted = list(words), re.sub("[\"']", "", pattern)
    if _starts_with(wanted, typed):
        return True
    start, *flags = wanted.split(" -")
    if not flags or any(" " in flag for flag in flags):  # it goes on after a flag, so order counts
        return False
    return _starts_with(start, typed) and all(
        any(fnmatchcase(word, f"-{flag}") for word in typed) for flag in flags
    )


def _starts_with(pattern: str, words: list[str]) -> bool:
    text = " ".join(words)
    return fnmatchcase(text, pattern) or fnmatchcase(text, f"{pattern} *")


def matches_path(glob: str, relative: str) -> bool:
    """As in `.gitignore`, with `{a,b}` besides, and in any letter case."""
    names = relative.lower().split("/")
    return any(_matches_names(each, names) for each in alternatives(glob.lower()))


def _matches_names(glob: str, names: list[str]) -> bool:
    """Name by name: one regular expression for the whole glob can backtrack for hours."""
    parts = [part for part in glob.replace("[^", "[!").split("/") if part]
    if parts and "/" not in glob.rstrip("/"):
        parts.insert(0, "**")
    if parts[-1:] == ["**"] or glob.endswith("/"):  # only a folder, whose path ends with a slash
        parts.append("*")
    reached = [0] if parts else []
    for part in parts:
        if part == "**":
            reached = list(range(min(reached, default=len(names)), len(names)))
        else:
            reached = [at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)]
    return bool(reached)


def fragments(commands: Iterable[str], paths: Iterable[str]) -> set[str]:
    """For each pattern, text that a call must hold to match it, in lower case."""
    patterns = [*commands, *(each for glob in paths for each in alternatives(glob))]
    pieces = (re.split(r"""\[.*\]|[*?"'/ ]""", pattern.lower()) for pattern in patterns)
    return {max(found, key=len) for found in pieces}


def alternatives(glob: str) -> list[str]:
    found = re.search(r"\{([^{}]*)\}", glob)
    if not found:
        return [glob]
    spelled = (glob[: found.start()] + word + glob[found.end() :] for word in found[1].split(","))
    return [each for text in spelled for each in alternatives(text)]
