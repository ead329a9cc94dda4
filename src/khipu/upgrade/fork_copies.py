"""The digests of format 1 kept a fork's copy of its origin, and did not say whose it was."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from khipu import clock
from khipu.past import digests
from khipu.past.digests import Head
from khipu.past.entries import Entry
from khipu.past.forks import main_line, opening_shared, talk

#: No model answers this quickly, so such talk was written out again.
_REPLAY_SECONDS = 0.5
#: Nor does one give so long an answer twice.
_UNREPEATABLE_CHARS = 200


def trace(root: Path) -> None:
    """It only notes whose each copy is, and deletes nothing."""
    alike = defaultdict[object, list[tuple[Head, list[Entry]]]](list)
    for file in digests.all_files(root):
        if head := digests.head(file):
            entries = list(digests.entries(file))
            if opening := [entry.text for entry in talk(entries)[:2]]:
                alike[head.host, *opening].append((head, entries))
    for family in alike.values():
        family.sort(key=lambda one: (one[0].started, main_line(one[1])[-1].at))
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
