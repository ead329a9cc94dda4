"""A host's JSON, TOML or YAML configuration, changed in one place and otherwise kept."""

import json
import re
import reprlib
import tomllib
from collections import Counter
from collections.abc import Callable, MutableMapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

import tomlkit
import yaml
from tomlkit.container import OutOfOrderTableProxy
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AbstractTable

from khipu.errors import InvalidInput
from khipu.hosts.changes import TextFile
from khipu.hosts.setup import json_text

Table = MutableMapping[str, Any]
Changes = Sequence[Callable[[Table], None]]

_ADDED = "  # added by `khipu install`"


def edited(file: TextFile, changes: Changes, *, json_comments: bool = False) -> str:
    """The text of a JSON or TOML file after the changes."""
    if file.path.suffix == ".toml":
        return _edited_toml(file, changes)
    bare = json_text.without_comments(file.text) if json_comments else file.text
    values, before = (_parsed(file, "JSON", lambda _: json_text.parse(bare)) for _ in "ab")
    _change(file, changes, values)
    if values == before:
        return file.text
    try:
        return json_text.updated(file.text, values).encode("utf-8", "backslashreplace").decode()
    except ValueError as error:
        raise InvalidInput(f"{file.path} was left alone: {error}. Mend it first.") from None


def _edited_toml(file: TextFile, changes: Changes) -> str:
    # Without its line end, a last comment would swallow what is added after it.
    document = _parsed(file, "TOML", lambda text: tomlkit.parse(text.rstrip() + "\n" * bool(text)))
    before = document.unwrap()
    _change(file, changes, document)
    if repr(document.unwrap()) == repr(before):  # `nan` differs even from itself
        return file.text
    text = _with_comments_of(file.text, tomlkit.dumps(document)).rstrip()
    with suppress(tomllib.TOMLDecodeError):
        if _spelled(tomllib.loads(text)) == _spelled(document.unwrap()):
            ending = file.text[len(file.text.rstrip()) :] if file.text.strip() else "\n"
            is_mixed = 0 < file.text.count("\r\n") < file.text.count("\n")
            return text + ending if is_mixed else _with_line_ends(file, text and text + ending)
    # A table that is added among dotted keys would swallow the keys after it.
    raise InvalidInput(
        f"{file.path} was left alone: Khipu's table would take in other settings. "
        "Write its dotted keys as tables first."
    )


def _with_comments_of(old: str, new: str) -> str:
    """A table that is removed takes along the comments below it, though they head the next one."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    lost = Counter(map(str.strip, before)) - Counter(map(str.strip, after))
    if not any(line.startswith("#") for line in lost):
        return new
    kept: list[str] = []
    for _, start, end, first, last in SequenceMatcher(None, before, after).get_opcodes():
        gone = (line for line in before[start:end] if line not in after[first:last])
        comments = [line for line in gone if line.strip() in lost and line.lstrip()[:1] == "#"]
        kept += [*after[first:last], *(f"{line.rstrip()}\n" for line in comments)]
    return "".join(kept)


def as_json(table: Table) -> str:
    plain = table.unwrap() if isinstance(table, AbstractTable | OutOfOrderTableProxy) else table
    return json.dumps(plain, indent=2, default=str)


def _spelled(values: object) -> str:
    return json.dumps(values, sort_keys=True, default=str).replace("\\r\\n", "\\n")


def yaml_value(file: TextFile, section: str, key: str) -> str:
    inner = _parsed(file, "YAML", lambda text: yaml.load(text, yaml.BaseLoader) or {}).get(section)
    if not isinstance(inner, dict) and inner not in (None, "", "null", "~"):
        raise _unexpected(file)
    value = inner.get(key, "") if isinstance(inner, dict) else ""
    return value if isinstance(value, str) else reprlib.repr(value)  # aliases can make it endless


def with_yaml_value(file: TextFile, section: str, key: str, value: str) -> str:
    """As text, so that comments stay. Lines that it has added go again with an empty value."""
    text, spelled = file.text.replace("\r\n", "\n"), value or "''"
    if not value and _ADDED in text:
        text = re.sub(rf"(?m)^ +{key}: .*{_ADDED}\n?", "", text)
        text = re.sub(rf"(?m)^{section}:{_ADDED}\n(?![ \t])", "", text).replace(_ADDED, "")
        if not yaml_value(TextFile(file.path, None, text), section, key):
            return _with_line_ends(file, text)
    block = re.search(
        rf"(?m)^{section}:(?:[ \t]*\{{\}})?([ \t]*#.*)?[ \t]*(?:\n|\Z)"
        r"((?:(?:[ \t#].*)?\n|[ \t].*)*)",
        text,
    )
    if not block:
        text = f"{text.rstrip()}\n{section}:{_ADDED}\n  {key}: {spelled}{_ADDED}\n".lstrip("\n")
    else:
        indent = (re.search(r"(?m)^( +)[^#\s]", block[2]) or ["", "  "])[1]
        line = re.compile(rf"(?m)^{indent}{key}:(?!\S)[ \t]*(?:[^#\s]+)?")
        inner, found = line.subn(f"{indent}{key}: {spelled}", block[2], count=1)
        inner = inner if found else f"{indent}{key}: {spelled}{_ADDED}\n{inner}"
        text = f"{text[: block.start()]}{section}:{block[1] or ''}\n{inner}{text[block.end() :]}"
    twice = len(re.findall(rf"(?m)^{section}:", text)) > 1
    ours = {section, key, value, yaml_value(file, section, key), "", "null", "~"}
    is_set = not twice and yaml_value(TextFile(file.path, None, text), section, key) == value
    if not is_set or _scalars(text, ours) != _scalars(file.text, ours):
        raise InvalidInput(
            f"{file.path} cannot be edited safely. Set {section}.{key} to {spelled} by hand."
        )
    return _with_line_ends(file, text)


def _scalars(text: str, but: set[str]) -> list[str]:
    events = yaml.parse(text, yaml.BaseLoader)
    found = (event.value.strip() for event in events if isinstance(event, yaml.ScalarEvent))
    return [scalar for scalar in found if scalar not in but]


def _parsed(file: TextFile, language: str, parse: Callable[[str], Any]) -> Any:
    try:
        if isinstance(values := parse(file.text), dict):
            return values
        cause = "it is no table of settings"
    except (ValueError, TOMLKitError, yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).split())[:200]
    raise InvalidInput(
        f"{file.path} is not valid {language} ({cause}), and was left alone. Mend it first."
    )


def _change(file: TextFile, changes: Changes, values: Table) -> None:
    try:
        for change in changes:
            change(values)
    except (AttributeError, TypeError, KeyError):
        raise _unexpected(file) from None


def _unexpected(file: TextFile) -> InvalidInput:
    return InvalidInput(
        f"{file.path} has settings of an unexpected shape, and was left alone. Mend it first."
    )


def _with_line_ends(file: TextFile, text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in file.text else text
