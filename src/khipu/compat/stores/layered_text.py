"""The Markdown of dsh-layered-memory, 0.4 to 0.11."""

import re
from collections.abc import Callable

from khipu.memory import tidy_body

_RULE_MARKER = "<!-- memory-rule -->"
_EVIDENCE = re.compile(r"(?:^|\n)> ?证据[:：] ?(.*(?:\n>(?! ?证据[:：]).*)*)\s*\Z")
_BANNER = re.compile(r"\A\s*> ?\[已归档[^\n]*\n?")
_CANDIDATE_FIELD = re.compile(r"(?m)^- (sourceSession|sourceSeqs|capturedAt|kind):(.*)\n?")


def sections(text: str, known: set[str]) -> list[tuple[str, str]]:
    """Each `## ` heading with its text.

    The plugin let a `## ` line in a body start a second entry. One inside a fence is taken as
    text, unless the metadata has `known` an entry of that name.
    """
    lines = text.split("\n")
    marked = _RULE_MARKER in text

    def starts(position: int, fenced: bool) -> bool:
        line = lines[position]
        if not re.match(r"##\s", line):
            return False
        if marked:
            following = (later.strip() for later in lines[position + 1 : position + 4])
            return next(filter(None, following), "") == _RULE_MARKER
        return not fenced or line[3:].strip() in known

    found = _split(lines, starts)
    return [
        (part[0][3:].strip(), "\n".join(part[1:]).replace(_RULE_MARKER, "", 1)) for part in found
    ]


def rules_in_index(index: str) -> list[str]:
    """Before 0.11, rules exist only below `[RULES]`, one at each `- `."""
    below = re.split(r"(?m)^\[RULES\][ \t]*$", index, maxsplit=1)[1:]
    lines = [
        line
        for line in "".join(below).strip().split("\n")
        if not re.fullmatch("（.*）", line.strip())
    ]
    parts = _split(lines, lambda at, fenced: not at or (not fenced and lines[at].startswith("- ")))
    return [text for part in parts if (text := tidy_body("\n".join(part).removeprefix("- ")))]


def _split(lines: list[str], starts: Callable[[int, bool], bool]) -> list[list[str]]:
    parts: list[list[str]] = []
    fenced = False
    for position, line in enumerate(lines):
        if starts(position, fenced):
            parts.append([])
            fenced = False
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if parts:
            parts[-1].append(line)
    return parts


def titled(text: str) -> tuple[str, str]:
    """The heading of a procedure or a snapshot, and the rest."""
    found = re.match(r"\s*##?[^\S\n]+(.*)\n?", text)
    return (found[1].strip(), text[found.end() :]) if found else ("", text)


def content(text: str) -> tuple[str, str]:
    """The body, and the evidence that follows it."""
    body, evidence = _BANNER.sub("", text), list[str]()
    while "证据" in body[-20_000:] and (
        found := _EVIDENCE.search(body, max(0, len(body) - 20_000))
    ):
        evidence.insert(0, re.sub(r"\n> ?", "\n", found[1]).strip())
        body = body[: found.start()]
    return tidy_body(body), "\n".join(dict.fromkeys(evidence))


def candidate(text: str) -> tuple[str, dict[str, str]]:
    rest = titled(text)[1]
    fields = {key: value.strip() for key, value in _CANDIDATE_FIELD.findall(rest)}
    return tidy_body(_CANDIDATE_FIELD.sub("", rest)), fields
