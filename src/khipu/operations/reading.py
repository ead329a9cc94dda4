"""Every way of reading. Each checks the files that a memory cites before it shows that memory."""

from collections.abc import Callable
from dataclasses import replace

from khipu.errors import InvalidInput
from khipu.memory import Hit, Memory, checked_text
from khipu.operations import doubts, repeats, switch
from khipu.operations.scoped_store import ScopedStore
from khipu.search.catalog import Filter
from khipu.search.index import View
from khipu.search.searcher import Recall

#: A filter chooses among this many of the best matches.
_FILTERED_POOL = 500
#: Recall asks for this many more, to take the place of repeats.
_SPARE = 3


def get(scoped: ScopedStore, name: str) -> Memory:
    return doubts.rechecked(scoped, [scoped.find(checked_text("id", name))])[0]


def listing(
    scoped: ScopedStore, view: View, only: Filter | None = None, *, limit: int = -1, offset: int = 0
) -> list[Memory]:
    found = scoped.workspace.catalog.select(view, only, limit=limit, offset=offset)
    return doubts.rechecked(scoped, found)


def search(
    scoped: ScopedStore,
    query: str,
    limit: int | None = None,
    view: View | None = None,
    only: Filter | None = None,
) -> list[Hit]:
    most = scoped.workspace.settings.search_default_limit if limit is None else limit
    if most < 1:
        raise InvalidInput(f"The limit is {most}. Use 1 or more.")
    searcher, pool = scoped.workspace.searcher, max(most, _FILTERED_POOL) if only else most
    found = _current(
        scoped, lambda: Recall(searcher.search(query, view or scoped.view(), pool), [])
    )
    return [hit for hit in found.hits if not only or only.holds(hit.memory)][:most]


def recall(
    scoped: ScopedStore, prompt: str, *, limit: int | None = None, explain: bool = False
) -> Recall:
    most = scoped.workspace.settings.auto_recall_limit if limit is None else limit
    if switch.state(scoped.workspace.root, scoped.location):
        return Recall([], [])
    searcher, view = scoped.workspace.searcher, scoped.view()
    wanted = most + _SPARE if view.team else most
    found = _current(scoped, lambda: searcher.recall(prompt, view, wanted, explain=explain))
    own_first = sorted(found.hits, key=lambda hit: hit.memory.is_teams)
    new = repeats.left_out(scoped, [hit.memory for hit in own_first])
    return replace(found, hits=[hit for hit in own_first if hit.memory in new][:most])


def recheck_all(scoped: ScopedStore) -> None:
    doubts.rechecked(scoped, scoped.workspace.catalog.citing_files(scoped.view()))


def _current(scoped: ScopedStore, find: Callable[[], Recall]) -> Recall:
    """A new doubt changes the ranking, so then the search runs once more."""
    found = find()
    memories = [hit.memory for hit in found.hits]
    if doubts.rechecked(scoped, memories) == memories:
        return found
    found = find()
    current = doubts.rechecked(scoped, [hit.memory for hit in found.hits])
    hits = [replace(hit, memory=memory) for hit, memory in zip(found.hits, current, strict=True)]
    return replace(found, hits=hits)
