"""How two states of a memory differ, in the fields and the words that a person is shown."""

import difflib
import unicodedata
from dataclasses import dataclass

from khipu.memory import Memory

#: By each field's name in a form.
LABELS = {
    "title": "Title",
    "body": "Text",
    "kind": "Kind",
    "tags": "Tags",
    "importance": "Importance",
    "commands": "Before these commands",
    "paths": "At these files",
    "hold": "Hold",
    "until": "Last day",
    "status": "Status",
}
_MAX_COMPARED_LINES = 2000


@dataclass(frozen=True)
class Difference:
    label: str
    old: str
    new: str

    def lines(self, context: int = 2) -> list[tuple[str, str]]:
        """Each with `+`, `-` or a space. What is too long to compare is given whole."""
        most = _MAX_COMPARED_LINES
        old, new = (text.split("\n") if text else [] for text in (self.old, self.new))
        compared = list(difflib.unified_diff(old[:most], new[:most], n=context, lineterm=""))[2:]
        found = [(line[0], line[1:]) for line in compared if line[0] != "@"]
        if old[most:] != new[most:]:
            found += [("-", line) for line in old[most:]] + [("+", line) for line in new[most:]]
        return found


@dataclass(frozen=True)
class Effect:
    """What an action would do to one memory."""

    #: None where it would be a new one.
    before: Memory | None
    after: Memory

    @property
    def archives(self) -> bool:
        return self.before is not None and self.before.status != self.after.status == "archived"

    @property
    def differences(self) -> list[Difference]:
        if not self.before:
            return particulars(self.after, "title", "body")
        old, new = (fields_of(m) | {"status": m.status} for m in (self.before, self.after))
        return between(old, new)


def fields_of(memory: Memory) -> dict[str, str]:
    """As its form shows them."""
    return {
        "title": "" if memory.title_from else memory.title,
        "body": memory.body,
        "kind": memory.kind,
        "tags": ", ".join(memory.tags),
        "importance": memory.importance,
        "commands": "\n".join(memory.commands),
        "paths": "\n".join(memory.paths),
        "hold": "on" if memory.hold else "",
        "until": memory.until or "",
    }


def between(old: dict[str, str], new: dict[str, str]) -> list[Difference]:
    names = [name for name in LABELS if name in new and old.get(name, "") != new[name]]
    return [Difference(LABELS[name], old.get(name, ""), new[name]) for name in names]


def particulars(memory: Memory, *texts: str) -> list[Difference]:
    """The fields that are not as in a plain fact. Title and body count only if they are named."""
    plain, own = fields_of(Memory("", "", "")), fields_of(memory)
    names = [name for name in own if name in texts or name not in ("title", "body")]
    return between({}, {name: own[name] for name in names if own[name] != plain[name]})


def spelled_out(text: str) -> str:
    """With its code in place of each character that takes no room, or reorders the others."""
    return "".join(
        f"⟨U+{ord(sign):04X}⟩"
        if unicodedata.category(sign) in ("Cc", "Cf") and sign not in "\n\t"
        else sign
        for sign in text
    )
