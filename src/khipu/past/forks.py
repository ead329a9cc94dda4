"""A fork, a branch or a resumed session opens with a copy of another. One digest holds that text:
the one of the session that came first, or while that has none, the first fork's."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from khipu import clock
from khipu.memory import digest
from khipu.past import digests
from khipu.past.digests import Head
from khipu.past.entries import TALK, Entry

#: No model answers this quickly, so such talk was written out again.
_REPLAY_SECONDS = 0.5
#: Nor does one give so long an answer twice.
_UNREPEATABLE_CHARS = 200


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
        return next((entry.at for entry in _main(own) if entry.id not in shared), "")

    return parting(one, other) < parting(other, one)


def opening_shared(original: Sequence[Entry], fork: Sequence[Entry]) -> list[Entry]:
    """By their words, the fork's entries up to the last answer that the two begin with."""
    last, said = None, _talk(original)
    for theirs, own in zip(said, _talk(fork), strict=False):
        if (theirs.kind, theirs.text) != (own.kind, own.text):
            break
        if own.kind == "agent" or theirs is said[-1]:
            last = own
    main = _main(fork)
    return main[: main.index(last) + 1] if last else []


def place_of(head: Head, entry: Entry) -> int:
    """A second id for a fork's entry, which holds also where a release gives it another first."""
    return int(digest(f"{head.name} {entry.subagent} {entry.kind} {entry.at or entry.id}")[:14], 16)


def trace_copies(root: Path) -> None:
    """Converts the digests of format 1, which kept a fork's copy and did not say whose it was.

    It only notes that, and deletes nothing. It may be run again at any time.
    """
    alike = defaultdict[object, list[tuple[Head, list[Entry]]]](list)
    for file in digests.all_files(root):
        if head := digests.head(file):
            entries = list(digests.entries(file))
            if opening := [entry.text for entry in _talk(entries)[:2]]:
                alike[head.host, *opening].append((head, entries))
    for family in alike.values():
        family.sort(key=lambda one: (one[0].started, _main(one[1])[-1].at))
        for number, (head, entries) in enumerate(family):
            origin, origins = head.origin, dict[int, str]()
            for earlier, theirs in family[:number]:
                copy = opening_shared(theirs, entries)
                if _is_replayed(copy, theirs) and len(copy) > len(origins):
                    origins = {entry.id: earlier.session for entry in copy} | origins
                    origin = earlier.session
            if origins:
                noted = [replace(e, origin=origins.get(e.id, e.origin)) for e in entries]
                file = digests.file_of(root, head.name)
                digests.rewrite(file, [replace(head, origin=origin), *noted])


def _is_replayed(copy: Sequence[Entry], original: Sequence[Entry]) -> bool:
    """Two sessions may well begin with the same words, yet not at the same time or at once."""
    answers = [entry for entry in copy if entry.kind == "agent"]
    if not (answers and copy[0].at and answers[0].at):
        return False
    waited = clock.to_seconds(answers[0].at) - clock.to_seconds(copy[0].at)
    return (
        waited < _REPLAY_SECONDS
        or any(entry.at == answers[0].at for entry in original)
        or any(len(answer.text) > _UNREPEATABLE_CHARS for answer in answers)
    )


def _main(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.kind != "title" and not entry.subagent]


def _talk(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in _main(entries) if entry.kind in TALK]
