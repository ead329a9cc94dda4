"""Looks memories up. Whatever it returns was checked against its file a moment ago."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from khipu import clock
from khipu.files import team_folder, usage
from khipu.frozen import frozen
from khipu.memory import STATUSES, TEAM, Memory, fold
from khipu.reasons import Reason
from khipu.scope import hidden
from khipu.search import conflicts, indexer
from khipu.search.index import PARTITION_BITS, Index, View, body_key
from khipu.search.live_index import LiveIndex

EVERYTHING = View(statuses=STATUSES)

_NEWEST_FIRST = "created DESC, position DESC, id"
#: A team's notes have no `header_id`. However many they are, they cannot push out a hold.
_OWN_RULES_FIRST = "header_id IS NULL, kind = 'rule' DESC"
Phrases = Sequence[Sequence[str]]
_DOUBTED = "doubt != '' AND doubt_body = body_digest"
_DOUBTED_TEXTS = "SELECT id, doubt_body FROM usage WHERE doubt != ''"


@frozen
class Filter:
    tag: str | None = None
    kind: str | None = None
    trust: str | None = None
    scope: str | None = None
    doubted: bool = False
    without_lessons: bool = False

    def holds(self, memory: Memory) -> bool:
        chosen = all(
            getattr(self, key) in (None, "", getattr(memory, key))
            for key in ("kind", "trust", "scope")
        )
        tagged = not self.tag or fold(self.tag) in map(fold, memory.tags)
        chosen = chosen and not (self.without_lessons and memory.is_lesson)
        return chosen and tagged and (bool(memory.doubted) or not self.doubted)


#: Among the pending, those that wait for a person.
CANDIDATES = Filter(without_lessons=True)


@frozen
class Use:
    uses: int = 0
    heat: float = 0.0


class Catalog:
    def __init__(self, live_index: LiveIndex) -> None:
        self._live_index = live_index

    def get(self, memory_id: str, view: View = EVERYTHING) -> Memory | None:
        """An id in a hidden project is refused, so that nothing takes it for free or deleted."""
        with hidden.hiding():
            found = next(iter(self._where(view, "id = ?", memory_id)), None)
        hidden.require_visible(found.project if found else "")
        return found

    def get_all(self, ids: Sequence[str], view: View = EVERYTHING) -> dict[str, Memory]:
        found = self._where(view, "id IN (SELECT value FROM json_each(?))", list(ids))
        return {memory.id: memory for memory in found}

    def ids(self) -> list[str]:
        return [memory_id for (memory_id,) in self._ask("id", EVERYTHING, "1")]

    def starting(self, prefix: str, limit: int = 5, view: View = EVERYTHING) -> list[Memory]:
        return self._where(view, "id >= ? AND id < ?", prefix, prefix + "\U0010ffff", limit=limit)

    def titled(self, title: str, view: View) -> list[Memory]:
        return self._where(view, "title_key = ?", fold(title))

    def with_body(self, body: str, view: View) -> list[Memory]:
        return self._where(view, "body_key = ?", body_key(body), limit=50)

    def containing(self, text: str, view: View, limit: int) -> list[Memory]:
        """Reads every note in the view, so it is for text that has no search terms."""
        condition = """EXISTS (SELECT 1 FROM contents WHERE contents.row = notes.row AND instr(
            lower(json_extract(fields, '$.title') || ' ' || json_extract(fields, '$.body')), ?))"""
        return self._where(view, condition, text.lower(), limit=limit)

    def with_command(self, word: str, view: View) -> list[Memory]:
        """Those whose receipt is a command that holds the word."""
        rows = "SELECT row FROM notes WHERE command IS NOT NULL AND instr(command, ?)"
        return self._where(view, f"row IN ({rows})", word, limit=200)

    def lessons(self, view: View) -> list[Memory]:
        pending = replace(view, statuses=("pending",))
        return self._where(pending, "row IN (SELECT row FROM notes WHERE is_lesson)")

    def shared_lessons(self, view: View, limit: int) -> list[Memory]:
        return self._where(view, "row IN (SELECT row FROM notes WHERE is_lesson)", limit=limit)

    def with_trigger_in(self, text: str, view: View) -> list[Memory]:
        """Those with a command pattern or path glob that a call with this text may match."""
        rows = "SELECT row FROM triggers WHERE instr(?, fragment)"
        return self._where(
            view, f"row IN ({rows})", text.lower(), order=_OWN_RULES_FIRST, limit=200
        )

    def with_phrase(self, exact: Phrases, loose: Phrases, view: View, limit: int) -> list[Memory]:
        """Those that hold one of these runs of search terms: an exact one first, so that a
        common phrase crowds none of them out; then rules, then the newest."""
        if not exact and not loose:
            return []
        holds = "row IN (SELECT rowid FROM postings WHERE postings MATCH ?)"
        order = f"{holds} DESC, {_OWN_RULES_FIRST}, {_NEWEST_FIRST}"
        queries = _any_of([*exact, *loose]), _any_of(exact or loose)
        return self._where(view, holds, *queries, order=order, limit=limit)

    def citing_files(self, view: View) -> list[Memory]:
        rows = "SELECT row FROM contents WHERE instr(fields, '\"files\": ')"
        return self._where(view, f"trust = 'verified' AND row IN ({rows})")

    def last_change(self) -> float:
        sql = "SELECT max(modified) FROM notes"
        return float(self._live_index.use(lambda index: index.run(sql))[0][0] or 0)

    def changed_since(self, moment: float, view: View, limit: int) -> list[Memory]:
        order = "pinned DESC, modified DESC"
        return self._where(view, "modified > ?", moment, order=order, limit=limit)

    def select(
        self, view: View, only: Filter | None = None, *, limit: int = -1, offset: int = 0
    ) -> list[Memory]:
        """Newest first."""
        return self._where(view, *_condition(only or Filter()), limit=limit, offset=offset)

    def hottest(self, view: View, limit: int) -> list[Memory]:
        """Pinned first. Saving counts as a use and a half, which favours new memories."""
        saved = f"(julianday(updated) - 2440587.5) * {clock.DAY / usage.HALF_LIFE} + 0.58"
        warmth = "(SELECT warmth FROM usage WHERE usage.id = notes.id)"
        order = f"pinned DESC, pinned AND kind = 'rule' DESC, max({saved}, coalesce({warmth}, 0))"
        return self._where(view, "1", order=f"{order} DESC, position DESC", limit=limit)

    def by_use(self, view: View, limit: int, *, most: bool) -> list[Memory]:
        uses = "coalesce((SELECT uses FROM usage WHERE usage.id = notes.id), 0)"
        order = f"{uses} DESC, id" if most else f"{uses}, created"
        return self._where(view, f"{uses} > 0" if most else "1", order=order, limit=limit)

    def conflicting(self, view: View, limit: int = -1) -> list[tuple[Memory, Memory]]:
        """Pairs of active memories that contradict each other, the newer of each first."""
        rows: list[tuple[int, int]] = []

        def find(index: Index) -> list[int]:
            rows[:] = conflicts.pairs(index, view, limit)
            return list({row for pair in rows for row in pair})

        found = self.checked(find)
        pairs = [(found[a], found[b]) for a, b in rows if a in found and b in found]
        return [(a, b) if recency(a) >= recency(b) else (b, a) for a, b in pairs]

    def count_conflicting(self, view: View) -> int:
        """It loads no memory, since every page of the board shows this number."""
        return self._live_index.use(lambda index: conflicts.count(index, view))

    def count(self, view: View, only: Filter | None = None) -> int:
        condition, *values = _condition(only or Filter())
        return int(self._ask("count(*)", view, condition, *values)[0][0])

    def tally(self, view: View, column: str) -> dict[str, int]:
        """How many notes have each `kind`, `trust` or `day` of creation."""
        value = {"kind": "kind", "trust": "trust", "day": "substr(created, 1, 10)"}[column]
        return dict(self._ask(f"{value}, count(*)", view, "1 GROUP BY 1"))

    def size(self, view: View) -> int:
        return int(self._ask("total(bytes)", view, "1")[0][0])

    def uses(self, ids: Sequence[str]) -> dict[str, Use]:
        sql = "SELECT id, uses, warmth FROM usage WHERE id IN (SELECT value FROM json_each(?))"
        found = self._live_index.use(lambda index: index.run(sql, list(ids)))
        known = {name: Use(uses, usage.heat(warmth)) for name, uses, warmth in found}
        return {name: known.get(name, Use()) for name in ids}

    def replacing(self, memory_id: str, view: View) -> list[Memory]:
        """Reads every note in the view."""
        condition = (
            "(SELECT json_extract(fields, '$.replaces') FROM contents WHERE row = notes.row)"
        )
        return self._where(view, f"{condition} = ?", memory_id)

    def copies(self) -> list[tuple[Memory, Memory]]:
        """Each note that repeats an id, and the note that has it."""
        pairs = self._ask("id, header_id", EVERYTHING, "id != header_id")
        found = self.get_all([name for pair in pairs for name in pair])
        return [(found[copy], found[own]) for copy, own in pairs if copy in found and own in found]

    def unreadable(self) -> list[str]:
        """The relative paths of the files that could not be read as notes."""
        sql = """SELECT path FROM files WHERE problems IS NOT NULL AND NOT is_teams
                 AND path NOT IN (SELECT path FROM notes)"""
        return [path for (path,) in self._live_index.use(lambda index: index.run(sql))]

    def problems_by_path(self, *, of_teams: bool = False) -> dict[str, list[str]]:
        sql = "SELECT path, problems FROM files WHERE problems NOT NULL AND is_teams = ? ORDER BY 1"
        listed = self._live_index.use(lambda index: index.run(sql, of_teams))
        return {path: json.loads(problems) for path, problems in listed}

    def problems(self) -> list[str]:
        """What is wrong with the files, each with its remedy."""
        copies = [
            f"{self._live_index.root / path} repeats the id {header_id}, so it goes by {given}. "
            "Delete the copy, or its `id` line."
            for path, header_id, given in self._ask(
                "path, header_id, id", EVERYTHING, "id != header_id"
            )
        ]
        return [*(one for listed in self.problems_by_path().values() for one in listed), *copies]

    def checked(self, find: Callable[[Index], list[int]]) -> dict[int, Memory]:
        """The memories in the rows that `find` gives. If a file has changed, it is asked again."""

        def work(index: Index) -> dict[int, Memory]:
            for _ in range(4):
                found = self._load(index, find(index))
                paths = [path for path, _ in found.values()]
                stale = [
                    p for p in paths if not indexer.is_current(index, self._live_index.root, p)
                ]
                if not stale:
                    break
                indexer.index_paths(index, self._live_index.root, stale)
                self._live_index.expire()  # it may have been renamed, and not be gone
            return {row: memory for row, (_, memory) in found.items()}

        return self._live_index.use(work)

    def _ask(self, columns: str, view: View, condition: str, *values: object) -> list[Any]:
        def work(index: Index) -> list[Any]:
            sql = f"SELECT {columns} FROM notes WHERE {index.within(view)} AND {condition}"
            return index.run(sql, *values)

        return self._live_index.use(work)

    def _where(
        self,
        view: View,
        condition: str,
        *values: object,
        order: str = _NEWEST_FIRST,
        limit: int = -1,
        offset: int = 0,
    ) -> list[Memory]:
        clause = f"({condition}) ORDER BY {order} LIMIT ? OFFSET ?"
        clean = [_storable(value) if isinstance(value, str) else value for value in values]

        def find(_: Index) -> list[int]:
            return [row for (row,) in self._ask("row", view, clause, *clean, limit, offset)]

        return list(self.checked(find).values())

    def _load(self, index: Index, rows: list[int]) -> dict[int, tuple[str, Memory]]:
        sql = f"""SELECT notes.row, notes.path, notes.id, fields,
                    CASE WHEN {_DOUBTED} THEN doubt END,
                    (SELECT json_group_array(flagging.id) FROM conflicts JOIN notes flagging
                     USING (row) WHERE other = notes.id)
                  FROM json_each(?) CROSS JOIN notes ON notes.row = value
                  JOIN contents USING (row) LEFT JOIN usage ON usage.id = notes.id"""
        found = {}
        for row, path, memory_id, fields, doubt, flagged_by in index.run(sql, rows):
            given = {"id": memory_id, "path": self._live_index.root / path}
            memory = Memory(**{"title": "", "body": ""} | json.loads(fields) | given)
            memory = memory.with_doubt(Reason.read(doubt)) if doubt else memory
            if others := [*memory.conflicts, *json.loads(flagged_by)]:
                memory = replace(memory, conflicts=conflicts.live(index, memory, others))
            found[row] = path, memory
        return {row: found[row] for row in rows if row in found}


def recency(memory: Memory) -> tuple[str, int]:
    return memory.updated, memory.order


def _condition(only: Filter) -> tuple[str, *tuple[object, ...]]:
    in_scope = f"row >> {PARTITION_BITS} IN (SELECT partition FROM partitions WHERE ? = CASE"
    tests = {
        "instr(tags, ?)": only.tag and _storable(f"\n{fold(only.tag)}\n"),
        "kind = ?": only.kind,
        "? AND NOT is_lesson": only.without_lessons,
        "trust = ?": only.trust,
        f"{in_scope} WHEN project GLOB '{team_folder.PREFIX}*/*' THEN '{TEAM}' "
        "WHEN project = '' THEN 'global' WHEN branch = '' THEN 'project' "
        "ELSE 'branch' END)": only.scope,
        f"? AND (id, body_digest) IN ({_DOUBTED_TEXTS})": only.doubted,
    }
    wanted = {test: value for test, value in tests.items() if value}
    return " AND ".join(wanted) or "1", *wanted.values()


def _storable(text: str) -> str:
    return text.encode("utf-8", "replace").decode()


def _any_of(phrases: Phrases) -> str:
    return " OR ".join(dict.fromkeys(f'"{" ".join(phrase)}"' for phrase in phrases))
