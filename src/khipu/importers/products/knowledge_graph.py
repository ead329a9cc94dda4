"""The graph of MCP's reference memory server. An entity is a memory, with its relations."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from khipu.errors import InvalidInput
from khipu.importers.source import Entry, Record, Source, listed
from khipu.memory import MAX_TAGS, checked_text, derived_id, one_line

#: The server's names for the three parts of a relation, and mem0's.
_RELATION = (("from", "source"), ("relationtype", "relationship"), ("to", "target", "destination"))


@dataclass
class _Entity:
    where: str
    types: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    related: list[str] = field(default_factory=list)


def is_part(record: dict[str, Any]) -> bool:
    return _is_entity(record) or any(key in record for key in _RELATION[1])


def read(source: Source, records: Iterable[Record]) -> None:
    source.product = "MCP memory server"
    add_entities(source, records)


def add_entities(source: Source, records: Iterable[Record]) -> None:
    entities: dict[str, _Entity] = {}
    for where, record in records:
        with source.reading(where):
            _add(entities, where, record)
    for name, entity in entities.items():
        with source.reading(entity.where):
            lines = dict.fromkeys(filter(str.strip, entity.lines))
            body = "\n".join(f"- {line}" for line in lines) or name
            values = {"title": name, "tags": entity.types, "related": entity.related[:MAX_TAGS]}
            memory = source.memory(entity.where, body, values, id=derived_id(name))
            source.entries.append(Entry(memory, named=True))


def _add(entities: dict[str, _Entity], where: str, record: dict[str, Any]) -> None:
    if _is_entity(record):
        name = _text(record, ("name",))
        seen = [checked_text("observation", text) for text in listed(record.get("observations"))]
        entity = entities.setdefault(name, _Entity(where))
        entity.types += listed(record.get("entitytype"))
        entity.lines += seen
    elif is_part(record):
        start, how, end = (_text(record, keys) for keys in _RELATION)
        entity = entities.setdefault(start, _Entity(where))
        entity.lines.append(f"{start} {how.replace('_', ' ')} {end}")
        entity.related.append(end)
    else:
        raise InvalidInput("It is neither an entity nor a relation. Remove it.")


def _is_entity(record: dict[str, Any]) -> bool:
    return "entitytype" in record or "observations" in record


def _text(record: dict[str, Any], keys: tuple[str, ...]) -> str:
    given = next((record[key] for key in keys if record.get(key)), "")
    if not (text := one_line(checked_text(f"`{keys[0]}`", given))):
        raise InvalidInput(f"It has no `{keys[0]}`. Add one.")
    return text
