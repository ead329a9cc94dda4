"""A host's JSON, TOML or YAML configuration, changed in one place and otherwise kept."""

import json
import re
from collections.abc import Callable, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
import yaml
from tomlkit.exceptions import TOMLKitError

from khipu.errors import InvalidInput
from khipu.hosts.changes import Plan, TextFile

Table = MutableMapping[str, Any]


def edit_json(plan: Plan, path: Path, change: Callable[[Table], object]) -> None:
    file = TextFile.read(path)
    values, before = (
        _parsed(file, "JSON", lambda text: json.loads(text.strip() or "{}")) for _ in "ab"
    )
    _changed(file, change, values)
    if values != before:
        indent = re.search(r"\n([ \t]+)", file.text)
        text = json.dumps(values, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
        plan.edit(file, _with_line_ends(file, text.encode("utf-8", "backslashreplace").decode()))


def edit_toml(plan: Plan, path: Path, change: Callable[[Table], object]) -> None:
    file = TextFile.read(path)
    document = _parsed(file, "TOML", tomlkit.parse)
    before = document.unwrap()
    _changed(file, change, document)
    if document.unwrap() != before:
        text = tomlkit.dumps(document).rstrip()
        plan.edit(file, _with_line_ends(file, text and f"{text}\n"))


def yaml_value(file: TextFile, section: str, key: str) -> str:
    inner = _parsed(file, "YAML", lambda text: yaml.load(text, yaml.BaseLoader) or {}).get(section)
    return str(inner.get(key, "")) if isinstance(inner, dict) else ""


def set_yaml_value(plan: Plan, file: TextFile, section: str, key: str, value: str) -> None:
    """As text, so that comments stay."""
    text, spelled = file.text.replace("\r\n", "\n"), value or "''"
    block = re.search(
        rf"(?m)^{section}:[ \t]*(?:\{{\}})?([ \t]*#.*)?(?:\n|\Z)((?:(?:[ \t#].*)?\n|[ \t].*)*)",
        text,
    )
    if not block:
        text = f"{text.rstrip()}\n{section}:\n  {key}: {spelled}\n".lstrip("\n")
    else:
        indent = (re.search(r"(?m)^( +)[^#\s]", block[2]) or ["", "  "])[1]
        line = re.compile(rf"(?m)^{indent}{key}:[ \t]*(?:[^#\s]+)?")
        inner, found = line.subn(f"{indent}{key}: {spelled}", block[2], count=1)
        inner = inner if found else f"{indent}{key}: {spelled}\n{inner}"
        text = f"{text[: block.start()]}{section}:{block[1] or ''}\n{inner}{text[block.end() :]}"
    twice = len(re.findall(rf"(?m)^{section}:", text)) > 1
    if twice or yaml_value(TextFile(file.path, None, text), section, key) != value:
        raise InvalidInput(
            f"{file.path} cannot be edited safely. Set {section}.{key} to {spelled} by hand."
        )
    plan.edit(file, _with_line_ends(file, text))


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


def _changed(file: TextFile, change: Callable[[Table], object], values: Table) -> None:
    try:
        change(values)
    except (AttributeError, TypeError, KeyError):
        raise InvalidInput(
            f"{file.path} has settings of an unexpected shape, and was left alone. Mend it first."
        ) from None


def _with_line_ends(file: TextFile, text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in file.text else text
