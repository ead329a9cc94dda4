"""Edits a note as it is written: nothing is masked, and no missing key is filled in."""

from collections.abc import Callable
from typing import Any

from khipu import memory as model
from khipu.files import header, note
from khipu.memory import Memory


def edited(data: bytes, change: Callable[[Memory], Memory]) -> bytes:
    """Only the keys that `change` alters are written anew. What is no text stays as it is."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return data
    parts = header.split(text)
    fields: dict[str, Any] = {"id": "", "title": ""} | note.read_fields(header.read(parts)[0])[0]
    old = Memory(**fields, body=model.tidy_body(parts.body))
    if (new := change(old)) == old:
        return data
    changes = {
        key: getattr(new, key) for key in note.KEYS if getattr(new, key) != getattr(old, key)
    }
    return header.edit(text, changes, None if new.body == old.body else new.body).encode()
