"""JSON as people keep it, with comments and a layout of their own, changed only where it must."""

import json
import re
from dataclasses import dataclass
from typing import Any

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]++|\\.)*+"?)|//[^\r\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    """An item of a list, or a key with its value, and where it stands in the text."""

    key: str | int
    start: int
    value_start: int
    end: int


def without_comments(text: str) -> str:
    """Spaces take their place, so that everything else keeps its position."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r"\S", " ", found[0]), text)


def parse(bare: str) -> Any:
    """`NaN`, which differs even from itself, is read as text."""
    return json.loads(bare, parse_constant=str) if bare.strip() else {}


def updated(text: str, wanted: dict[str, Any]) -> str:
    """The text, edited so that it says `wanted`."""
    if not without_comments(text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    while (found := parse(bare := without_comments(text))) != wanted:
        text = _Editor(text, bare).first_change(bare.index("{"), found, wanted)
    return text


class _Editor:
    def __init__(self, text: str, bare: str) -> None:
        self._text, self._bare = text, bare
        indent = re.search(r'\n([ \t]+)"', bare)
        self._step = indent[1] if indent else "  "
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def first_change(self, start: int, old: Any, new: Any) -> str:
        """The whole text, with the value at `start` one step nearer to `new`."""
        if type(old) is not type(new) or not isinstance(old, dict | list):
            end = _DECODER.raw_decode(self._bare, start)[1]
            return self._text[:start] + json.dumps(new, ensure_ascii=False) + self._text[end:]
        members, closing = self._members(start)
        had, wanted = _by_key(old), _by_key(new)
        for member in members:
            if member.key in wanted and had[member.key] == wanted[member.key]:
                continue
            if member.key not in wanted or (isinstance(old, list) and len(old) > len(new)):
                return self._without(member, members, start, closing)
            return self.first_change(member.value_start, had[member.key], wanted[member.key])
        key = next(key for key in wanted if key not in had)
        return self._with(key, wanted[key], members, start, closing)

    def _members(self, start: int) -> tuple[list[_Member], int]:
        """And the position of the closing bracket."""
        members, keys = list[_Member](), set[str | int]()
        position = self._next_token(start + 1)
        while self._bare[position] not in "]}":
            key: str | int = len(members)
            value_start = position
            if self._bare[start] == "{":
                key, after_key = _DECODER.raw_decode(self._bare, position)
                value_start = self._next_token(after_key)
            if key in keys:
                raise ValueError(f"the key {key} stands twice")
            keys.add(key)
            end = _DECODER.raw_decode(self._bare, value_start)[1]
            members.append(_Member(key, position, value_start, end))
            position = self._next_token(end)
        return members, position

    def _with(self, key: object, value: Any, members: list[_Member], start: int, end: int) -> str:
        text, name = self._text, f"{json.dumps(key)}: " if isinstance(key, str) else ""
        last = members[-1].end if members else start + 1
        if members and "\n" not in text[start:end]:
            return f"{text[:last]}, {name}{json.dumps(value, ensure_ascii=False)}{text[last:]}"
        outer = self._indent_at(start)
        inner = self._indent_at(members[-1].start) if members else outer + self._step
        written = f"\n{name}{json.dumps(value, indent=self._step, ensure_ascii=False)}"
        written = written.replace("\n", self._newline + inner)
        comments = text[last:end].rstrip()
        space = text[last + len(comments) : end] if members else self._newline + outer
        return text[:last] + ("," if members else "") + comments + written + space + text[end:]

    def _without(self, member: _Member, members: list[_Member], start: int, end: int) -> str:
        before, after = self._text[: member.start], self._text[member.end :]
        if member is not members[-1]:
            comma = self._bare.index(",", member.end) - member.end
            after = after[:comma] + after[comma + 1 :]
        elif len(members) > 1:
            comma = self._bare.rindex(",", 0, member.start)
            before = before[:comma] + before[comma + 1 :]
        elif not (self._text[start + 1 : member.start] + self._text[member.end : end]).strip():
            return self._text[: start + 1] + self._text[end:]
        # A line break before it stays where it may be what ends a comment.
        ends_its_line = re.match(r"[ \t]*\r?\n", after)
        return (before.rstrip() if ends_its_line else before.rstrip(" \t")) + after

    def _next_token(self, position: int) -> int:
        found = _SEPARATORS.match(self._bare, position)
        assert found
        return found.end()

    def _indent_at(self, position: int) -> str:
        line = self._text[self._text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip())]


def _by_key(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else dict(enumerate(value))
