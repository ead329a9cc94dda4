"""`/memory`, which a person types in a host's chat."""

from khipu import clock
from khipu.errors import KhipuError
from khipu.memory import Memory, one_line
from khipu.operations import lifecycle, reading
from khipu.operations.drafts import PERSON
from khipu.operations.scoped_store import ScopedStore
from khipu.search.catalog import CANDIDATES

DESCRIPTION = "List, search, show or archive memories"
HINT = "[words | show ID | rm ID | help]"

_LISTED = 50
_HELP = """\
/memory: list the memories of this project, and the global ones
/memory WORDS: search them
/memory show ID: show one in full
/memory rm ID: archive one (also `delete` and `archive`); `khipu restore ID` brings it back"""


def run(scoped: ScopedStore, typed: str) -> str:
    verb, _, rest = typed.strip().partition(" ")
    verb, rest = verb.lower(), rest.strip()
    try:
        if verb in ("", "list") and not rest:
            return _list(scoped)
        if verb in ("help", "show", "rm", "delete", "archive", "search") and not rest:
            return _HELP
        if verb == "show":
            memory = reading.get(scoped, rest)
            return f"{_line(memory, preview=False)}\n\n{memory.body}"
        if verb in ("rm", "delete", "archive"):
            memory = lifecycle.archive(scoped.workspace, scoped.find(rest), PERSON)
            return f"Archived {memory.id}: {memory.title}. `khipu restore {memory.id}` undoes it."
        hits = reading.search(scoped, rest if verb == "search" else typed, 10)
    except KhipuError as error:
        return str(error)
    return "\n".join(_line(hit.memory) for hit in hits) or "No memory matches."


def _list(scoped: ScopedStore) -> str:
    catalog = scoped.workspace.catalog
    total, waiting = catalog.count(scoped.view()), catalog.count(scoped.view("pending"), CANDIDATES)
    lines = [f"{total} {'memory' if total == 1 else 'memories'} here."]
    lines[0] += f" {waiting} more wait for `khipu review`." if waiting else ""
    lines += [_line(memory) for memory in reading.listing(scoped, scoped.view(), limit=_LISTED)]
    if total > _LISTED:
        lines.append(f"These are the newest {_LISTED}. `/memory WORDS` searches all.")
    return "\n".join(lines)


def _line(memory: Memory, *, preview: bool = True) -> str:
    marks = [memory.scope, memory.trust, clock.age(memory.updated), *memory.tags]
    marks += [memory.status] * (memory.status != "active")
    marks += [f"doubted: {memory.doubted}"] if memory.doubted else []
    text = one_line(memory.text.replace("\n", ": ", not memory.title_from), 160)
    return f"- {memory.id}  {text if preview else memory.title}  ({', '.join(marks)})"
