"""What mem0's `get_all` answers, from its Python and TypeScript libraries or its platform."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from khipu.errors import InvalidInput
from khipu.importers.products import knowledge_graph
from khipu.importers.source import Entry, Record, Source, as_lines, listed, table
from khipu.memory import derived_id

_OWNERS = ("user_id", "agent_id", "app_id", "run_id", "actor_id")


def read(source: Source, records: Iterable[Record]) -> None:
    source.product, source.has_unique_ids = "mem0", True
    relations = []
    for where, record in records:
        if "memory" not in record and knowledge_graph.is_part(record):
            relations.append((where, record))
            continue
        with source.reading(where):
            source.entries.append(_entry(source, where, record))
    knowledge_graph.add_entities(source, relations)


def _entry(source: Source, where: str, record: dict[str, Any]) -> Entry:
    if "memory" not in record:
        raise InvalidInput("It has no `memory`. Add one.")

    def field(key: str) -> Any:
        """The TypeScript libraries spell it in camel case, and keys arrive in lower case."""
        return record.get(key) or record.get(key.replace("_", ""))

    owners = {key: field(key) for key in _OWNERS}
    values = {
        "id": record.get("id"),
        "tags": listed(record.get("categories")),
        "evidence": as_lines(owners | table(record, "metadata")),
        "until": field("expiration_date"),
        "created": field("created_at"),
        "updated": field("updated_at"),
    }
    memory = source.memory(where, record["memory"], values)
    return Entry(replace(memory, id=memory.id or derived_id(memory.body)))
