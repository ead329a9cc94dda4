"""A host's JSON, TOML or YAML configuration, changed in one place and otherwise kept."""

import re
from collections.abc import Callable, MutableMapping, Sequence
from typing import Any

import tomlkit
import yaml
from tomlkit.exceptions import TOMLKitError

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
    document = _parsed(file, "TOML", tomlkit.parse)
    before = document.unwrap()
    _change(file, changes, document)
    if document.unwrap() == before:
        return file.text
    text = tomlkit.dumps(document).rstrip()
    return _with_line_ends(file, text and f"{text}\n")


def yaml_value(file: TextFile, section: str, key: str) -> str:
    inner = _parsed(file, "YAML", lambda text: yaml.load(text, yaml.BaseLoader) or {}).get(section)
    return str(inner.get(key, "")) if isinstance(inner, dict) else ""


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
        line = re.compile(rf"(?m)^{indent}{key}:[ \t]*(?:[^#\s]+)?")
        inner, found = line.subn(f"{indent}{key}: {spelled}", block[2], count=1)
        inner = inner if found else f"{indent}{key}: {spelled}{_ADDED}\n{inner}"
        text = f"{text[: block.start()]}{section}:{block[1] or ''}\n{inner}{text[block.end() :]}"
    twice = len(re.findall(rf"(?m)^{section}:", text)) > 1
    if twice or yaml_value(TextFile(file.path, None, text), section, key) != value:
        raise InvalidInput(
            f"{file.path} cannot be edited safely. Set {section}.{key} to {spelled} by hand."
        )
    return _with_line_ends(file, text)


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
        raise InvalidInput(
            f"{file.path} has settings of an unexpected shape, and was left alone. Mend it first."
        ) from None


def _with_line_ends(file: TextFile, text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in file.text else text
