"""Sessions near a query in meaning. Embedding is slow, so a session is known by two short texts:
what was first asked, and the first long answer."""

import statistics
from collections.abc import Sequence
from typing import TYPE_CHECKING

from khipu.past.archive import Archive
from khipu.past.index import LISTED, PastIndex, PastSession
from khipu.past.ranking import Match
from khipu.search.indexer import Progress
from khipu.search.semantic import model

if TYPE_CHECKING:
    from khipu.search.semantic.encoder import Encoder

_BATCH = 32
#: What a standard deviation of the cosine adds, where the best match by words has 1.
_WEIGHT = 0.17
#: A few sessions show less spread than there is.
_LEAST_SPREAD = 0.03
#: The cosine at which a session is found without a word in common.
_NEAR = 0.72


def catch_up(
    archive: Archive, encoder: "Encoder", progress: Progress | None = None, most: int = -1
) -> None:
    """Embed the texts that have no vector, the newest first."""
    sql = "SELECT session, text FROM gists WHERE model IS NOT ? ORDER BY session DESC LIMIT ?"
    todo = archive.read(lambda index: index.run(sql, model.REVISION, most))
    for start in range(0, len(todo), _BATCH):
        batch = todo[start : start + _BATCH]
        vectors = encoder.embed([text for _, text in batch])
        _save(archive, [(v.tobytes(), *gist) for v, gist in zip(vectors, batch, strict=True)])
        if progress:
            progress("Embedding", start + len(batch), len(todo))


def rerank(
    index: PastIndex,
    encoder: "Encoder",
    query: str,
    sessions: Sequence[PastSession],
    by_words: list[Match],
) -> list[Match]:
    import numpy as np

    sql = f"SELECT session, vector, text FROM gists WHERE model = ? AND session IN {LISTED}"
    gists = index.run(sql, model.REVISION, [session.row for session in sessions])
    if not gists:
        return by_words
    asked, nearest = encoder.embed([query])[0], dict[int, tuple[float, str]]()
    for row, vector, text in gists:
        near = float(np.frombuffer(vector, np.float32) @ asked), text
        nearest[row] = max(near, nearest.get(row, near))
    cosines = [cosine for cosine, _ in nearest.values()]
    usual, spread = statistics.fmean(cosines), max(_LEAST_SPREAD, statistics.pstdev(cosines))
    best = by_words[0].score if by_words else 1.0
    matches = {match.session.row: match for match in by_words}
    for session in sessions:
        cosine, text = nearest.get(session.row, (usual, ""))
        if text and cosine >= _NEAR:
            matches.setdefault(session.row, Match(session, 0.0, gist=text))
        if match := matches.get(session.row):
            match.score += best * _WEIGHT * (cosine - usual) / spread
    return sorted(matches.values(), key=lambda match: -match.score)


def _save(archive: Archive, rows: list[tuple[bytes, int, str]]) -> None:
    sql = "UPDATE gists SET model = ?, vector = ? WHERE session = ? AND text = ?"
    archive.change(lambda index: [index.run(sql, model.REVISION, *row) for row in rows])
