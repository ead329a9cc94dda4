"""What format 1 spelled otherwise. Nothing outside this file knows those spellings."""

import re
from dataclasses import replace

from khipu.memory import Memory, digest
from khipu.reasons import Cause, Reason

#: These never change, whatever becomes of a cause's wording.
_SENTENCES = {
    Cause.BRANCH_GONE: "its branch is gone without a merge",
    Cause.CAPTURED: "it is a captured [a-z]+ that nobody has reviewed",
    Cause.IMPORTED_CANDIDATE: "it was a candidate in (dsh-layered-memory)",
    Cause.COMMAND_GONE: "`(.*?)` cannot run any more: (.*)",
    Cause.LITERAL_GONE: "`(.*?)` is no longer in (.*)",
    Cause.FILE_GONE: r"(\S+) is gone",
}


def of_reason(stored: str) -> str:
    for cause, pattern in _SENTENCES.items():
        if found := re.fullmatch(pattern, stored):
            return Reason(cause, *found.groups()).stored
    return stored


def of_memory(memory: Memory) -> Memory:
    return replace(
        memory,
        quote=memory.quote or memory.receipt.get("quote"),
        receipts=[_of_call(call) for call in memory.receipts],
        waiting=of_reason(memory.waiting),
        source=_of_source(memory),
    )


def _of_call(call: dict[str, str]) -> dict[str, str]:
    return call | {"outcome": "succeeded"} if call.get("outcome") == "ok" else call


def _of_source(memory: Memory) -> str:
    """An import named only its product and path, and took the entry's id for the memory's."""
    if memory.source == "captured fix":
        return "lesson"
    is_short = re.fullmatch(r".+(?<! [0-9a-f]{8}) [0-9a-f]{6}", memory.source)
    if memory.imported and is_short:
        return f"{memory.source} {digest(memory.id)[:8]}"
    return memory.source
