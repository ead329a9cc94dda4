"""One memory that two devices have both changed: headers by field, bodies three-way."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from khipu import clock
from khipu.errors import KhipuError
from khipu.files import header, note
from khipu.memory import LESSON, Memory, derived_id, digest, title_from_body
from khipu.operations.lifecycle import content_of

_LISTS = ("tags", "commands", "paths", "related", "conflicts", "distinct")
_TRUST = ("trust", "quote", "evidence", "receipt", "imported")


@dataclass(frozen=True)
class Side:
    path: str
    data: bytes
    #: None: the file is no readable note.
    memory: Memory | None

    @classmethod
    def parse(cls, root: Path, path: str, data: bytes) -> "Side":
        try:
            return cls(path, data, note.parse(data, root, path, clock.seconds()).memory)
        except KhipuError:
            return cls(path, data, None)


def merge(
    base: Side | None, ours: Side, theirs: Side, merge_text: Callable[[str, str, str], str | None]
) -> tuple[bytes, Memory | None]:
    """The merged file and, where the bodies conflict, a second memory with the older one."""
    assert ours.memory and theirs.memory
    was = base.memory if base else None
    older, newer = sorted((ours.memory, theirs.memory), key=lambda m: (m.updated, digest(m.body)))
    fields = {key: _field(key, was, older, newer) for key in note.KEYS if key not in _TRUST}
    body: str | None = None
    if older.body == newer.body or (was and was.body == older.body):
        body = newer.body
    elif was:
        body = merge_text(was.body, older.body, newer.body)
    conflict_copy = None
    if body is None and are_one_lesson(older, newer):
        has_cure = (memory for memory in (newer, older) if memory.receipt.get("works"))
        body = next(has_cure, newer).body
    elif body is None:
        body = newer.body
        own: dict[str, Any] = content_of(older) | {
            "id": derived_id(f"{older.id} {older.body}"),
            "conflicts": [older.id],
        }
        conflict_copy = replace(older, **own, status=fields["status"])
    merged = replace(ours.memory, **fields | _trust(body, was, older, newer), body=body)
    merged = replace(
        merged,
        updated=newer.updated,
        title=title_from_body(body) if merged.title_from else merged.title,
    )
    is_newly_banned = (older.is_banned or newer.is_banned) and not (was and was.is_banned)
    if is_newly_banned and are_one_lesson(older, newer):  # the other device only met it again
        receipt = {key: value for key, value in merged.receipt.items() if key != "retired"}
        merged = replace(merged, status="archived", receipt=receipt)
    text = note.rewrite(ours.data, ours.memory, merged).decode()
    return header.edit(text, _their_own_keys(base, ours, theirs)).encode(), conflict_copy


def are_one_lesson(*memories: Memory) -> bool:
    """Each device has met the same mistake, and worded it itself. The history keeps both."""
    return all(memory.source == LESSON and memory.trust == "claimed" for memory in memories)


def _field(key: str, was: Memory | None, older: Memory, newer: Memory) -> Any:
    before, first, second = getattr(was, key, None), getattr(older, key), getattr(newer, key)
    if key in _LISTS:
        removed = {item for item in before or () if item not in first or item not in second}
        return [item for item in dict.fromkeys([*first, *second]) if item not in removed]
    return first if second == before else second


def _trust(body: str, was: Memory | None, older: Memory, newer: Memory) -> dict[str, Any]:
    """Trust belongs to a text. No call stands behind one that was pieced together."""
    if writers := [memory for memory in (newer, older) if memory.body == body]:
        changed = (
            m for m in writers if not was or (m.trust, m.receipt) != (was.trust, was.receipt)
        )
        return {
            key: getattr(writer, key) for writer in [next(changed, writers[0])] for key in _TRUST
        }
    if older.trust == newer.trust == "stated":
        return {"trust": "stated", "evidence": "", "quote": None, "receipt": {}}
    return {"trust": "claimed", "evidence": "", "quote": None, "receipt": {"body": digest(body)}}


def _their_own_keys(*sides: Side | None) -> dict[str, Any]:
    """Keys that Khipu does not know, and that only the other device has changed."""
    was, ours, theirs = (
        header.read(header.split(s.data.decode()))[0] if s and s.memory else {} for s in sides
    )
    keys = sorted((was.keys() | theirs.keys()) - set(note.KEYS))
    return {
        key: theirs.get(key) for key in keys if theirs.get(key) != was.get(key) == ours.get(key)
    }
