"""What need not be served: the host has loaded it, or the person has their own word on it."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from khipu.errors import KhipuError
from khipu.files import guarded
from khipu.memory import Memory, fold
from khipu.operations.scoped_store import ScopedStore
from khipu.search.catalog import Filter

#: Hosts cut a long file, Codex at this size. What lies past it counts as not loaded.
_LOADED_BYTES = 32 * 1024


def left_out(scoped: ScopedStore, memories: Iterable[Memory]) -> list[Memory]:
    """The memories without the repeats."""
    memories = list(memories)
    loaded = _loaded(scoped) if memories else ""
    return [
        memory
        for memory in without_overridden(scoped, memories)
        if not (loaded and _lines(memory.body) in loaded) and not _is_outranked(scoped, memory)
    ]


def without_overridden(scoped: ScopedStore, memories: list[Memory]) -> list[Memory]:
    """Without the rules of a wider scope that one of this project's rules stands in for."""
    if not any(memory.kind == "rule" and not memory.is_teams for memory in memories):
        return memories
    view = replace(scoped.own_view(), with_global=False)
    own = scoped.workspace.catalog.select(view, Filter(kind="rule"))
    return [m for m in memories if m.is_teams or not any(rule.overrides(m) for rule in own)]


def commands_left_out(scoped: ScopedStore, commands: list[str]) -> list[str]:
    loaded = _loaded(scoped) if commands else ""
    return [command for command in commands if _lines(f"`{command}`") not in loaded]


def _is_outranked(scoped: ScopedStore, memory: Memory) -> bool:
    if not memory.is_teams:
        return False
    catalog, own = scoped.workspace.catalog, scoped.own_view("active", "pending")
    same = catalog.with_body(memory.body, own)
    same += [] if memory.title_from else catalog.titled(memory.title, own)
    return any(other.status == "active" or other.is_lesson for other in same)


def _loaded(scoped: ScopedStore) -> str:
    """The host's instruction files at the project's top, and those that they import with `@`."""
    root = scoped.location.root
    texts = []
    for choices in scoped.instruction_files:
        text = next(filter(None, (_text(root / name) for name in choices.split("|"))), "")
        imports = re.findall(r"(?m)(?:^| )@(\S+\.md)\b", text) if choices == "CLAUDE.md" else []
        texts += [text, *(_text(root / name) for name in imports[:10])]
    return "".join(_lines(text) for text in texts if text)


def _text(file: Path) -> str:
    with suppress(KhipuError, ValueError):  # then the host cannot load it either
        if os.path.isfile(file):
            return (guarded.read(file, _LOADED_BYTES) or b"").decode("utf-8-sig", "replace")
    return ""


@lru_cache(maxsize=8)
def _lines(text: str) -> str:
    """Whole lines only, so that "use yarn" is not found in "never use yarn"."""
    bare = (re.sub(r"^(?:[-*+] |\d+\. )+", "", fold(line)) for line in text.split("\n"))
    return "\n" + "\n".join(filter(None, bare)) + "\n"
