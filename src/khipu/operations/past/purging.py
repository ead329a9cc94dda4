"""Takes a purged memory's text out of the digests, and keeps later ones from bringing it back.

A digest may be the last copy of its session, so only the lines that give the memory away go.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from khipu.memory import Memory, fold
from khipu.operations.workspace import Workspace
from khipu.past import digests
from khipu.past.archive import Archive
from khipu.past.entries import Entry
from khipu.past.index import PastIndex
from khipu.search import terms
from khipu.search.everyday import content_words
from khipu.sessions import log

PURGED = "[purged]"
#: A line with this share of a sentence's words repeats it, unless those are very few.
_REPEATS, _FEWEST_WORDS = 0.7, 3
#: A word is the memory's own if no note has it, and no more sessions than this, or one in twenty.
_FEW_SESSIONS = 3


def clear(workspace: Workspace, texts: Sequence[Memory], telling: set[str]) -> list[str]:
    """`telling` are the terms that no other note has. Call it while the live logs are whole."""
    said = {part for text in texts for part in terms.sentences(text.body)}
    sentences = [words for part in said if len(words := content_words(part)) >= _FEWEST_WORDS]
    bodies = {fold(text.body) for text in texts if content_words(text.body)}

    def repeats(text: str) -> bool:
        words = set(terms.analyse(text))
        is_close = (len(words & wanted) >= _REPEATS * len(wanted) for wanted in sentences)
        return any(is_close) or any(body in fold(text) for body in bodies)

    turns = log.turns_with(workspace.root, lambda text: any(map(repeats, text.split("\n"))))
    if not turns and not digests.all_files(workspace.root):
        return []
    wanted = set[str]().union(*(content_words(text.text) for text in texts))
    with Archive(workspace.root) as archive:
        if turns:  # their transcripts may not be learned yet
            archive.change(lambda _: archive.left_out.add_spans(turns))
        holders = archive.read(lambda index: _holders(index, wanted))
        few = max(_FEW_SESSIONS, len(archive.read(PastIndex.sessions)) // 20)
        own = {term for term in wanted & telling if len(holders[term]) <= few}

        def cleared(entry: Entry) -> Entry:
            kept = [
                PURGED if repeats(line) or not own.isdisjoint(terms.analyse(line)) else line
                for line in entry.text.split("\n")
            ]
            return replace(entry, text="\n".join(kept))

        suspects = {session for term in own for session in holders[term]}
        for words in (*sentences, *map(content_words, bodies)):
            held = Counter(session for term in words for session in holders.get(term, ()))
            suspects |= {session for session in held if held[session] >= _REPEATS * len(words)}
        changed = archive.edit(suspects, cleared)
    if not changed:
        return []
    return [
        f"Its lines are gone from the digests of past sessions ({changed}). "
        "The hosts' own transcripts still hold them."
    ]


def _holders(index: PastIndex, wanted: set[str]) -> dict[str, set[str]]:
    names = {session.row: session.session for session in index.sessions()}
    return {
        term: {names[row] for _, row, *_ in index.holders(term, list(names))} for term in wanted
    }
