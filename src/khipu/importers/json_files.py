"""A JSON file of records: one a line, a list, or a product's answer that wraps a list."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import tee
from pathlib import Path
from typing import Any

from khipu.config import MAX_REQUEST_BYTES
from khipu.errors import InvalidInput, decode
from khipu.files import lines
from khipu.importers import jsonl
from khipu.importers.products import knowledge_graph, mem0
from khipu.importers.source import Record, Source, json_object, json_value, listed, read_bytes

SUFFIXES = (".json", ".jsonl", ".ndjson")
_LISTS = ("results", "memories", "entities", "relations")
_LIST_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[\s*(?:\{|\]\s*\Z)")
_OBJECT_A_LINE = re.compile(rb"(?:\xef\xbb\xbf)?\s*+\{[^\n]*\}[ \t\r]*\n\s*\S")


def read(path: Path) -> Source:
    data = read_bytes(path)
    decode(data[:2] if data[:1] >= b"\xfe" else b"", path)  # UTF-16: one message, not one a line
    # The MCP memory server once wrote its lines to `memory.json`.
    is_one_value = path.suffix.lower() == ".json" and not _OBJECT_A_LINE.match(data)
    if is_one_value or _LIST_OPENING.match(data):
        source = Source("JSON", path)
        if lines.is_crowded(text := decode(data, path)):
            raise InvalidInput(f"{path} is over the limit of five million values. Split it.")
        records = _in_value(source, json_value(text, path))
    else:
        source = Source("JSON Lines", path)
        records = _in_lines(source, data)
    ahead, records = tee(records)
    _reader(ahead)(source, records)
    return source


def _reader(records: Iterable[Record]) -> Callable[[Source, Iterable[Record]], None]:
    """The first record that shows whose it is decides."""
    for _, record in records:
        if "body" in record:
            break
        if "memory" in record:
            return mem0.read
        if knowledge_graph.is_part(record):
            return knowledge_graph.read
    return jsonl.read


def _in_lines(source: Source, data: bytes) -> Iterator[Record]:
    for number, line in enumerate(data.split(b"\n"), 1):
        with source.reading(where := f"{source.path}, line {number}"):
            if len(line) > MAX_REQUEST_BYTES:
                raise InvalidInput("It is over the limit of 8 MiB. Split it.")
            if (text := decode(line, where)).strip():
                yield where, _by_lower_key(json_object(text, where))


def _in_value(source: Source, value: Any) -> Iterator[Record]:
    wrapper = _by_lower_key(value)
    if "body" not in wrapper and wrapper.keys() & _LISTS:
        value = [record for key in _LISTS for record in listed(wrapper.get(key))]
        if wrapper.get("next"):
            source.problems.append(f"{source.path} is one page of several. Import the others too.")
    for number, record in enumerate(listed(value), 1):
        yield f"{source.path}, record {number}", _by_lower_key(record)


def _by_lower_key(value: Any) -> dict[str, Any]:
    return {key.lower(): item for key, item in value.items()} if isinstance(value, dict) else {}
