"""A fork, a branch or a resumed session opens with a copy of another. One digest holds that text:
the one of the session that came first, or while that has none, the first fork's."""

from collections.abc import Iterable, Sequence

from khipu.memory import digest
from khipu.past.digests import Head
from khipu.past.entries import TALK, Entry


def descendants(session: str, heads: Iterable[Head]) -> set[str]:
    """The ids of its forks, and of theirs."""
    origins, found = {head.session: head.origin for head in heads}, {session}
    while more := {fork for fork, origin in origins.items() if origin in found} - found:
        found |= more
    return found - {session}


def came_first(one: Head, other: Head, heads: Sequence[Head]) -> bool | None:
    """None where neither the host nor the times tell."""
    for first, second, answer in ((one, other, True), (other, one, False)):
        if second.session in descendants(first.session, [*heads, one, other]):
            return answer
    return None if one.started == other.started else one.started < other.started


def parted_first(one: Sequence[Entry], other: Sequence[Entry]) -> bool:
    """Of two that begin alike: whether `one` went its own way earlier, or has only the start."""

    def parting(own: Sequence[Entry], theirs: Sequence[Entry]) -> str:
        shared = {entry.id for entry in theirs}
        return next((entry.at for entry in main_line(own) if entry.id not in shared), "")

    return parting(one, other) < parting(other, one)


def opening_shared(original: Sequence[Entry], fork: Sequence[Entry]) -> list[Entry]:
    """By their words, the fork's entries up to the last answer that the two begin with."""
    last, said = None, talk(original)
    for theirs, own in zip(said, talk(fork), strict=False):
        if (theirs.kind, theirs.text) != (own.kind, own.text):
            break
        if own.kind == "agent" or theirs is said[-1]:
            last = own
    main = main_line(fork)
    return main[: main.index(last) + 1] if last else []


def place_of(head: Head, entry: Entry) -> int:
    """A second id for a fork's entry, which holds also where a release gives it another first."""
    return int(digest(f"{head.name} {entry.subagent} {entry.kind} {entry.at or entry.id}")[:14], 16)


def main_line(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.kind != "title" and not entry.subagent]


def talk(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in main_line(entries) if entry.kind in TALK]
