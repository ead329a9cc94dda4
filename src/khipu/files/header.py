"""A note's header: read leniently, and edited line by line so that all other bytes stay."""

import json
import re
from collections.abc import Mapping
from typing import Any

from khipu.frozen import frozen

MAX_HEADER_CHARS = 64 * 1024
MAX_NESTING = 20

_OPENING = re.compile(r"\ufeff?\s*?^---[ \t\r]*\n|\ufeff---[ \t\r]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t\r]*(?:\n|\Z)", re.MULTILINE)
_KEY = re.compile(r"""["']?(\w[\w .-]{0,80}?)["']?[ \t]*[:：]""")
_PLAIN = re.compile(r"[^\W\d_][\w .+/()-]*[\w.+/)]|\d{4}-\d\d-\d\dT[\d:.]+Z")
_UNSAFE = "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
_YAML_WORDS = {"true", "false", "yes", "no", "on", "off", "null"}


@frozen
class Parts:
    """Joined, these four are the file."""

    opening: str
    header: str
    closing: str
    body: str


def split(text: str) -> Parts:
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if opening and closing:
        header = text[opening.end() : closing.start()]
        if not header.strip() or any(_KEY.match(line.strip()) for line in header.split("\n")):
            return Parts(opening[0], header, closing[0], text[closing.end() :])
    mark = "\ufeff" * text.startswith("\ufeff")
    return Parts(mark, "", "", text[len(mark) :])


def read(parts: Parts) -> tuple[dict[str, Any], str]:
    """The values by lower-case key, all as text, lists and maps; and what is wrong, if anything."""
    if not parts.closing and re.match(r"\s*---\r\w", parts.body):
        return {}, "its lines end in a bare CR, so its header is not read. Save it with LF or CRLF"
    if not parts.closing:
        opening = _OPENING.match(parts.body)
        unclosed = opening and _KEY.match(parts.body, opening.end())
        return {}, "its header is never closed. Add a `---` line after it" if unclosed else ""
    if len(parts.header) > MAX_HEADER_CHARS:
        return {}, "its header is over the limit of 64 KiB. Shorten it"
    problem = ""
    try:
        values = _load(parts.header)
    except ValueError as error:
        values = {key: _read_entry(key, entry) for key, entry in _entries(parts.header) if key}
        problem = f"its header is not valid YAML ({error}) and was read line by line. Mend it"
    for key, entry in _entries(parts.header):
        if key and key not in values:  # to YAML, `title:Fix: DNS` has the key `title:Fix`
            values[key] = _read_entry(key, entry)
        # To YAML, `title: #ops` is empty and `tags: #a, #b` too; nobody who types them means that.
        if key in ("title", "tags") and not values.get(key) and _typed(entry).startswith("#"):
            values[key] = _typed(entry)
    return values, problem


def edit(text: str, changes: Mapping[str, Any], body: str | None = None) -> str:
    """Set keys, or remove those whose value is empty, and perhaps replace the body."""
    parts = split(text)
    newline = "\r\n" if "\r\n" in text else "\n"
    todo, lines = dict(changes), []
    for key, entry in _entries(parts.header):
        if key not in changes:
            lines.append(entry)
        elif value := todo.pop(key, None):
            name = entry[: len(entry) - len(entry.lstrip())] + key
            lines.append(f"{name}: {_spell(value)}{_comment(entry)}{newline}")
    indent = _indent(parts.header)
    lines += [f"{indent}{key}: {_spell(value)}{newline}" for key, value in todo.items() if value]
    opening = parts.opening if parts.closing else f"{parts.opening}---{newline}"
    closing = parts.closing if parts.closing.endswith("\n") else f"---{newline}"
    tail = parts.body if body is None else (body + "\n").replace("\n", newline)
    return opening + "".join(lines) + closing + tail


def _load(header: str) -> dict[str, Any]:
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        if "*" in header or len(re.findall(r"[\[{?:-]", header)) > 100:
            _refuse_bombs(yaml.parse(header, loader))
        values = yaml.load(header, loader) or {}
    except yaml.YAMLError as error:
        raise ValueError(getattr(error, "problem", None) or "a forbidden character") from None
    if not isinstance(values, dict):
        raise ValueError("it is not a list of keys")
    return {str(key).strip().lower(): value for key, value in values.items()}


def _refuse_bombs(events: Any) -> None:
    import yaml

    depth = 0
    for event in events:
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING:
            raise ValueError(f"it nests deeper than {MAX_NESTING} levels")
        if isinstance(event, yaml.AliasEvent):
            raise ValueError("aliases are not read")


def _indent(header: str) -> str:
    first = re.search(r"^([ \t]*)[^\s#]", header, re.MULTILINE)
    return first[1] if first else ""


def _entries(header: str) -> list[tuple[str, str]]:
    """Each key with all its lines. Comments and blank lines between keys have no key."""
    entries: list[tuple[str, list[str]]] = []
    indent = _indent(header)
    gap: list[str] = []
    for line in re.findall(r"[^\n]*\n", header):
        if not line.strip() or line.startswith(indent + "#"):
            gap.append(line)
            continue
        key = _KEY.match(line.removeprefix(indent))
        if not key and entries and line.removeprefix(indent)[0] in " \t-]}":
            entries[-1][1].extend([*gap, line])
        else:
            entries += [("", gap), (key[1].lower() if key else "", [line])]
        gap = []
    return [(key, "".join(lines)) for key, lines in [*entries, ("", gap)]]


def _typed(entry: str) -> str:
    return re.split(r"[:：]", entry, maxsplit=1)[1].strip()


def _read_entry(key: str, entry: str) -> Any:
    try:
        return _load(entry)[key]
    except (ValueError, KeyError):
        typed = _typed(entry)
        if typed.startswith("- "):
            return [line.strip().removeprefix("- ") for line in typed.split("\n")]
        return typed.strip("\"'")


def _comment(entry: str) -> str:
    """The comment after a value, unless it would spoil the line for YAML."""
    first = entry.split("\n")[0].rstrip()
    value = r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|[^#"'\s][^#"']*?(?<![ \t]))"""
    found = re.match(rf"[^:]*:\s*+{value}([ \t]++#.*)", first)
    return found[1] if found and not re.search(_UNSAFE, found[1]) else ""


def _spell(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_spell(k)}: {_spell(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_spell, value)) + "]"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) or (_PLAIN.fullmatch(value) and value.lower() not in _YAML_WORDS):
        return str(value)
    quoted = json.dumps(value, ensure_ascii=False)
    return re.sub(_UNSAFE, lambda found: f"\\u{ord(found[0]):04x}", quoted)
