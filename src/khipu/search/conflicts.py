"""Which flagged contradictions count: a flag on either note, for as long as both are active."""

from khipu.memory import Memory
from khipu.search.index import Index, View

_ACTIVE = View()


def pairs(index: Index, view: View, limit: int) -> list[tuple[int, int]]:
    """The rows of each pair once, the latest flag first."""
    order = "max(one.created) DESC, one.position DESC, other.id"
    return index.run(f"{_pairs(index, view)} ORDER BY {order} LIMIT ?", limit)


def count(index: Index, view: View) -> int:
    return int(index.run(f"SELECT count(*) FROM ({_pairs(index, view)})")[0][0])


def live(index: Index, memory: Memory, flagged: list[str]) -> list[str]:
    """Of the ids that the memory flags or is flagged by, those that count."""
    if memory.status not in _ACTIVE.statuses:
        return []
    sql = f"""SELECT DISTINCT id FROM notes WHERE id IN (SELECT value FROM json_each(?))
              AND id != ? AND {index.within(_ACTIVE)}"""
    return [other for (other,) in index.run(sql, flagged, memory.id)]


def _pairs(index: Index, view: View) -> str:
    """A note of the view, and the one that it flags."""
    return f"""SELECT one.row, other.row FROM conflicts
        CROSS JOIN notes one USING (row) CROSS JOIN notes other ON other.id = conflicts.other
        WHERE one.id != other.id AND {index.within(view, "one.row")}
        AND {index.within(_ACTIVE, "one.row")} AND {index.within(_ACTIVE, "other.row")}
        GROUP BY min(one.row, other.row), max(one.row, other.row)"""
