"""Every way of reading. Each checks the files that a memory cites before it shows that memory."""

from collections.abc import Callable
from dataclasses import replace

from khipu.errors import InvalidInput
from khipu.memory import Hit, Memory, checked_text
from khipu.operations import doubts
from khipu.operations.place import Place
from khipu.search.catalog import Filter
from khipu.search.index import View
from khipu.search.searcher import Recall

#: A filter chooses among this many of the best matches.
_FILTERED_POOL = 500


def get(place: Place, name: str) -> Memory:
    return doubts.rechecked(place, [place.find(checked_text("id", name))])[0]


def listing(
    place: Place, view: View, only: Filter | None = None, *, limit: int = -1, offset: int = 0
) -> list[Memory]:
    found = place.workspace.catalog.select(view, only, limit=limit, offset=offset)
    return doubts.rechecked(place, found)


def search(
    place: Place,
    query: str,
    limit: int | None = None,
    view: View | None = None,
    only: Filter | None = None,
) -> list[Hit]:
    most = place.workspace.settings.search_default_limit if limit is None else limit
    if most < 1:
        raise InvalidInput(f"The limit is {most}. Use 1 or more.")
    searcher, pool = place.workspace.searcher, max(most, _FILTERED_POOL) if only else most
    found = _current(place, lambda: Recall(searcher.search(query, view or place.view(), pool), []))
    return [hit for hit in found.hits if not only or only.holds(hit.memory)][:most]


def recall(place: Place, prompt: str, *, limit: int | None = None, explain: bool = False) -> Recall:
    most = place.workspace.settings.auto_recall_limit if limit is None else limit
    searcher = place.workspace.searcher
    return _current(place, lambda: searcher.recall(prompt, place.view(), most, explain=explain))


def recheck_all(place: Place) -> None:
    doubts.rechecked(place, place.workspace.catalog.citing_files(place.view()))


def _current(place: Place, find: Callable[[], Recall]) -> Recall:
    """A new doubt changes the ranking, so then the search runs once more."""
    found = find()
    memories = [hit.memory for hit in found.hits]
    if doubts.rechecked(place, memories) == memories:
        return found
    found = find()
    current = doubts.rechecked(place, [hit.memory for hit in found.hits])
    hits = [replace(hit, memory=memory) for hit, memory in zip(found.hits, current, strict=True)]
    return replace(found, hits=hits)
