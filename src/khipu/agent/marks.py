"""What was checked, in the few words that an entry or a reply has room for."""

from khipu.memory import LESSON, Memory, one_line

_MAX_CHARS = 40


def checked(memory: Memory) -> str:
    """A reader can tell from it when a conclusion goes beyond its receipt."""
    if memory.trust == "stated" and memory.source == LESSON:
        return "you accepted"
    if memory.trust != "verified":
        return "you said" if memory.trust == "stated" else "unchecked"
    receipt = memory.receipt
    if command := receipt.get("ran") or receipt.get("command"):
        shown = _short(command)
        return f"saw {shown} fail" if receipt.get("outcome") == "failed" else f"ran {shown}"
    subject = receipt.get("subject", "").replace("\\", "/").rpartition("/")[2]
    if seen := subject or receipt.get("tool"):
        return f"saw {_short(seen)}"
    return "verified"  # an import kept the label without its call


def _short(text: str) -> str:
    """Without the signs that separate the parts of an entry."""
    first = text[:400].partition("|")[0].replace("`", "'")
    return f"`{one_line(first, _MAX_CHARS)}`"
