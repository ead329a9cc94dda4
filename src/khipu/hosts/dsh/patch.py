"""A Cordis patch file, edited as text so that comments and `!!js` tags stay as they are."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from khipu.errors import InvalidInput

Row = dict[str, Any]
_MAX_CHARS = 1024 * 1024


@dataclass(frozen=True)
class Patch:
    path: Path
    text: str

    def entries(self) -> list[Row]:
        """The top-level entries. Scalars are text, and a tagged one is `!tag text`."""
        return [entry for node in self._items() if isinstance(entry := _plain(node), dict)]

    def inserted(self) -> list[Row]:
        lists = (entry.get("insert") for entry in self.entries())
        return [
            row for rows in lists if isinstance(rows, list) for row in rows if isinstance(row, dict)
        ]

    def adding(self, entry: Row) -> "Patch":
        top, text = self._top, self.text
        newline = "\r\n" if "\r\n" in text else "\n"
        if top is not None and top.flow_style and top.value:
            end = top.value[-1].end_mark.index
            text = f"{text[:end]}, {json.dumps(entry, ensure_ascii=False)}{text[end:]}"
        else:
            indent, end = "", len(text)
            if top is not None and top.flow_style:  # a row after `[]` would stop the host
                text = text[: top.start_mark.index] + text[top.end_mark.index :].removeprefix(
                    newline
                )
                end = top.start_mark.index
                end = end if text[:end].endswith("\n") or not end else _line_end(text, end)
            elif top is not None:
                indent, end = " " * top.start_mark.column, _line_end(text, _last_index(top))
            block = yaml.safe_dump([entry], sort_keys=False, allow_unicode=True).splitlines()
            lead = newline if text[:end] and not text[:end].endswith("\n") else ""
            text = (
                text[:end] + lead + "".join(indent + line + newline for line in block) + text[end:]
            )
        return self._verified(text, len(self._items()) + 1)

    def renaming(self, old: str, new: str) -> "Patch":
        """Change the `name` of the first inserted row that has the old one."""
        rows = (row for node in self._items() for row in _inserted_nodes(node))
        for name in (value for row in rows for key, value in row.value if key.value == "name"):
            if name.value == old:
                start, end = name.start_mark.index, name.end_mark.index
                text = self.text[:start] + json.dumps(new) + self.text[end:]
                return self._verified(text, len(self._items()))
        return self

    def without(self, unwanted: Callable[[Row], bool]) -> "Patch":
        """Remove the last entry that is `unwanted`, be it top-level or inserted."""
        top = self._top
        for node in reversed(top.value if top else []):
            inner = _inserts(node)
            ours = [row for row in _inserted_nodes(node) if unwanted({"insert": _plain(row)})]
            if ours and len(inner[0].value) > 1:
                return self._verified(_cut(self.text, inner[0], ours[-1]), len(self._items()))
            if ours or (node.id == "mapping" and not inner and unwanted(_plain(node))):
                return self._verified(_cut(self.text, top, node), len(self._items()) - 1)
        return self

    def _verified(self, text: str, count: int) -> "Patch":
        changed = Patch(self.path, text)
        try:
            if changed._top is not None and len(changed._items()) == count:
                return changed
        except InvalidInput:
            pass
        raise InvalidInput(
            f"{self.path} has a layout that cannot be edited safely. Edit it by hand."
        )

    def _items(self) -> list[Any]:
        top = self._top
        return top.value if top else []

    @cached_property
    def _top(self) -> Any:
        """None for a file without content."""
        try:
            if len(self.text) > _MAX_CHARS:
                raise yaml.YAMLError("it is over the limit of 1 MiB")
            top = yaml.compose(self.text, yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            cause = " ".join(str(error).split())[:200]
            raise InvalidInput(f"{self.path} is not valid YAML ({cause}). Mend it first.") from None
        if top is None or top.value == "":
            return None
        if not isinstance(top, yaml.SequenceNode):
            raise InvalidInput(f"{self.path} is not a list of rows. Mend it first.")
        return top


def is_literal(value: object) -> bool:
    """Only the host can work out a `!!js` value."""
    return not str(value).startswith("!js ")


def _inserts(entry: Any) -> list[Any]:
    return [v for k, v in entry.value if k.value == "insert"] if entry.id == "mapping" else []


def _inserted_nodes(entry: Any) -> list[Any]:
    lists = (rows.value for rows in _inserts(entry) if rows.id == "sequence")
    return [row for rows in lists for row in rows if row.id == "mapping"]


def _plain(node: Any, budget: list[int] | None = None) -> Any:
    budget = budget or [20_000]
    budget[0] -= 1
    if budget[0] < 0 or len(budget) > 50:  # aliases can make a small file endless
        return None
    if node.id == "scalar":
        is_text = node.tag.endswith(":str")
        return node.value if is_text else f"!{node.tag.rpartition(':')[2]} {node.value}"
    budget.append(0)
    try:
        if node.id == "sequence":
            return [_plain(item, budget) for item in node.value]
        return {str(key.value): _plain(value, budget) for key, value in node.value}
    finally:
        budget.pop()


def _last_index(node: Any) -> int:
    """Where a node's own text ends. A block's end mark lies past the comments that follow it."""
    last = node
    while last.id != "scalar" and not last.flow_style and last.value:
        inner = last.value[-1][1] if last.id == "mapping" else last.value[-1]
        if inner.start_mark.index < last.start_mark.index:  # an alias, marked where it is defined
            return int(node.end_mark.index - node.end_mark.column)
        last = inner
    return int(last.end_mark.index)


def _line_end(text: str, index: int) -> int:
    return text.find("\n", max(0, index - 1)) + 1 or len(text)


def _cut(text: str, parent: Any, node: Any) -> str:
    position = parent.value.index(node)
    if parent.flow_style:
        if position:
            return text[: parent.value[position - 1].end_mark.index] + text[node.end_mark.index :]
        return text[: node.start_mark.index] + re.sub(r"^\s*,", "", text[node.end_mark.index :])
    start = text.rfind("\n", 0, text.rfind("-", 0, node.start_mark.index)) + 1
    end = _line_end(text, _last_index(node))
    # A file left without a list would stop the host.
    empty = "[]\r\n" if "\r\n" in text else "[]\n"
    return text[:start] + (empty if len(parent.value) == 1 else "") + text[end:]
