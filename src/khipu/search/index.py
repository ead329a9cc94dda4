"""The SQLite file that mirrors the notes. It holds nothing that they do not."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from khipu import clock, triggers
from khipu.files import copies, team_folder
from khipu.frozen import frozen
from khipu.memory import Memory, digest, fold
from khipu.scope import hidden
from khipu.search import terms
from khipu.search.database import Database

#: Raise it when the tables, the terms or the reading of a note change. It is in the file's name.
VERSION = 8

#: A partition is one project, branch, status and last day. Its number is the top of its notes' row
#: numbers, which lets a full-text query drop other scopes before it scores anything.
PARTITION_BITS = 32

#: A term that may be several words in one. These are few enough to be read through.
_LONG_WORD = "length(term) >= 7 AND term NOT GLOB '*[^a-z]*'"

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS files (
    path TEXT PRIMARY KEY, signature TEXT, digest TEXT, problems TEXT, is_teams INT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS partitions (
    partition INTEGER PRIMARY KEY, project TEXT, branch TEXT, status TEXT, until TEXT,
    UNIQUE (project, branch, status, until));
CREATE TABLE IF NOT EXISTS notes (
    row INTEGER PRIMARY KEY, path TEXT UNIQUE, id TEXT, header_id TEXT, title_key TEXT,
    body_key TEXT, body_digest TEXT, kind TEXT, trust TEXT, importance TEXT, pinned INT, tags TEXT,
    session TEXT, position INT, created TEXT, updated TEXT, modified REAL, bytes INT,
    text_digest TEXT, is_cjk INT, command TEXT, is_lesson INT,
    length INT, title_terms TEXT, terms TEXT);
CREATE TABLE IF NOT EXISTS contents (row INTEGER PRIMARY KEY, fields TEXT);
CREATE INDEX IF NOT EXISTS by_id ON notes (id);
CREATE INDEX IF NOT EXISTS by_header_id ON notes (header_id);
CREATE INDEX IF NOT EXISTS by_title ON notes (title_key);
CREATE INDEX IF NOT EXISTS by_body ON notes (body_key);
CREATE INDEX IF NOT EXISTS by_age ON notes (created, position);
CREATE INDEX IF NOT EXISTS by_change ON notes (modified);
CREATE INDEX IF NOT EXISTS by_command ON notes (command) WHERE command IS NOT NULL;
CREATE INDEX IF NOT EXISTS by_session ON notes (session, position) WHERE session != '';
CREATE TABLE IF NOT EXISTS conflicts (row INT, other TEXT, PRIMARY KEY (row, other)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS triggers (
    row INT, fragment TEXT, PRIMARY KEY (row, fragment)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS lessons ON notes (row) WHERE is_lesson;
CREATE INDEX IF NOT EXISTS by_other ON conflicts (other);
CREATE VIRTUAL TABLE IF NOT EXISTS postings USING fts5(
    terms, content=notes, content_rowid=row, tokenize="ascii tokenchars '{terms.JOINERS}'");
CREATE TABLE IF NOT EXISTS frequencies (term TEXT PRIMARY KEY, notes INT) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS long_words ON frequencies (term) WHERE {_LONG_WORD};
CREATE TABLE IF NOT EXISTS totals (notes INT, length INT, generation INT);
INSERT INTO totals SELECT 0, 0, abs(random() >> 8) WHERE NOT EXISTS (SELECT * FROM totals);
CREATE TABLE IF NOT EXISTS usage (
    id TEXT PRIMARY KEY, uses INT, warmth REAL, last REAL, doubt TEXT, doubt_body TEXT
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS logs (name TEXT PRIMARY KEY, size INT, tail TEXT) WITHOUT ROWID;
PRAGMA user_version = {VERSION};
"""


@frozen
class View:
    """Which notes a reader sees: the global ones, and those of some projects on one branch."""

    #: None: every project and branch.
    projects: tuple[str, ...] | None = None
    #: None: every branch of those projects.
    branch: str | None = ""
    statuses: tuple[str, ...] = ("active",)
    with_global: bool = True
    #: A team's notes are seen only where their folder is named, even with every project.
    team: str = ""
    #: A view of what is archived has the expired too.
    with_expired: bool = False

    def holds(self, project: str, branch: str, status: str, until: str = "") -> bool:
        if status not in self.statuses or project in hidden.now().projects:
            return False
        is_past = until and until < clock.today()
        if is_past and not (self.with_expired or "archived" in self.statuses):
            return False
        if team_folder.is_project(project):
            return project == self.team
        if not project:
            return self.with_global
        on_branch = self.branch is None or branch in ("", self.branch)
        return self.projects is None or (project in self.projects and on_branch)


class Index(Database):
    def __init__(self, root: Path, file: str, busy_seconds: float) -> None:
        self._root = root
        self._frequency_changes: Counter[str] = Counter()
        connection = sqlite3.connect(
            file, timeout=busy_seconds, isolation_level=None, check_same_thread=False
        )
        pragmas = "synchronous = NORMAL", "cache_size = -16000"
        super().__init__(connection, _SCHEMA, VERSION, *pragmas)

    @contextmanager
    def changing(self) -> Iterator[None]:
        try:
            with super().changing():
                yield
                self._settle_frequencies()
        finally:
            self._frequency_changes.clear()

    def partitions(self, view: View) -> list[int]:
        if view.projects is None:
            rows = self.run("SELECT * FROM partitions")
        else:
            sql = "SELECT * FROM partitions WHERE project IN (SELECT value FROM json_each(?))"
            rows = sorted(self.run(sql, ("", view.team, *view.projects)))
        return [partition for partition, *key in rows if view.holds(*key)]

    def within(self, view: View, column: str = "notes.row") -> str:
        """A SQL condition for the view's notes."""
        return f"({column} >> {PARTITION_BITS}) IN ({','.join(map(str, self.partitions(view)))})"

    def put(self, path: str, memory: Memory, modified: float) -> None:
        title_terms = [] if memory.title_from else terms.analyse(memory.title)
        texts = [*memory.tags, memory.body, memory.receipt.get("paraphrase", "")]
        found = [*title_terms, *terms.analyse(" ".join(texts))]
        row, spelled = self._free_row(memory), f" {' '.join(found)} "
        header_id = None if memory.is_teams else memory.id  # each clone has the same team notes
        values = (
            *(row, path, memory.id, header_id, None if memory.title_from else fold(memory.title)),
            *(body_key(memory.body), digest(memory.body), memory.kind, memory.trust),
            *(memory.importance, memory.pinned, "".join(f"\n{fold(t)}\n" for t in memory.tags)),
            *(memory.session, memory.order, memory.created, memory.updated, modified),
            *(len(memory.text.encode()), digest(memory.text), terms.mostly_cjk(memory.text)),
            *(memory.receipt.get("command"), memory.is_lesson or memory.is_shared_lesson),
            *(len(found), " ".join(title_terms), spelled),
        )
        self.run(f"INSERT INTO notes VALUES ({','.join('?' * len(values))})", *values)
        fields = {key: value for key, value in vars(memory).items() if value and key != "path"}
        self.run("INSERT INTO contents VALUES (?, ?)", row, json.dumps(fields, ensure_ascii=False))
        self.run("INSERT INTO postings (rowid, terms) VALUES (?, ?)", row, spelled)
        for other in memory.conflicts:
            self.run("INSERT OR IGNORE INTO conflicts VALUES (?, ?)", row, other)
        for fragment in triggers.fragments(memory.commands, memory.paths):
            self.run("INSERT INTO triggers VALUES (?, ?)", row, fragment)
        self._count(found, +1)
        self._share_out(memory.id)

    def drop(self, path: str) -> None:
        sql = "SELECT row, header_id, terms FROM notes WHERE path = ?"
        for row, header_id, spelled in self.run(sql, path):
            sql = "INSERT INTO postings (postings, rowid, terms) VALUES ('delete', ?, ?)"
            self.run(sql, row, spelled)
            for table in ("notes", "contents", "conflicts", "triggers"):
                self.run(f"DELETE FROM {table} WHERE row = ?", row)
            self._count(spelled.split(), -1)
            self._share_out(header_id)

    def frequencies(self, wanted: Iterable[str]) -> dict[str, int]:
        sql = "SELECT term, notes FROM json_each(?) CROSS JOIN frequencies ON term = value"
        return dict(self.run(sql, list(wanted)))

    def terms_starting(self, start: str, limit: int) -> list[str]:
        """The shortest first, which are the nearest to it."""
        sql = """SELECT term FROM frequencies WHERE term >= ?1 AND term < ?1 || char(1114111)
                 ORDER BY length(term), term LIMIT ?2"""
        return [term for (term,) in self.run(sql, start, limit)]

    def long_terms_holding(self, part: str, limit: int) -> list[str]:
        sql = f"""SELECT term FROM frequencies INDEXED BY long_words WHERE {_LONG_WORD}
                  AND instr(term, ?) ORDER BY length(term), term LIMIT ?"""
        return [term for (term,) in self.run(sql, part, limit)]

    def totals(self) -> tuple[int, int, int]:
        """How many notes and terms there are, and a number that every change changes."""
        count, length, generation = self.run("SELECT * FROM totals")[0]
        return count, length, generation

    def matching(self, wanted: Sequence[str], view: View, limit: int) -> list[int]:
        """Rows that hold any of the terms, roughly best first."""
        query = " OR ".join(f'"{term}"' for term in wanted)  # a term never holds a quote
        sql = f"""SELECT rowid, bm25(postings) FROM postings WHERE postings MATCH ?
                  AND {self.within(view, "rowid")} ORDER BY 2, %s DESC LIMIT ?"""
        found = self.run(sql % "rowid", query, limit)
        if len(found) == limit > 1 and found[limit // 2][1] == found[-1][1]:
            # A wide tie is cut by age: that is slower, but row numbers change in a rebuild.
            age = "(SELECT created || position FROM notes WHERE row = postings.rowid)"
            found = self.run(sql % age, query, limit)
        return [row for row, _ in found]

    def verify(self) -> None:
        if (found := self.run("PRAGMA quick_check(1)")) != [("ok",)]:
            raise sqlite3.DatabaseError(found[0][0])

    def scrub(self) -> None:
        """Leave no trace of deleted notes, which full-text segments otherwise keep for a while."""
        self.run("INSERT INTO postings (postings) VALUES ('rebuild')")
        self.run("VACUUM")

    def _free_row(self, memory: Memory) -> int:
        key = (memory.project, memory.branch, memory.status, memory.until or "")
        self.run("INSERT OR IGNORE INTO partitions VALUES (NULL, ?, ?, ?, ?)", *key)
        sql = (
            "SELECT partition FROM partitions WHERE (project, branch, status, until) = (?, ?, ?, ?)"
        )
        first = self.run(sql, *key)[0][0] << PARTITION_BITS
        sql = "SELECT max(row) FROM notes WHERE row BETWEEN ? AND ?"
        return int(self.run(sql, first, first + (1 << PARTITION_BITS) - 1)[0][0] or first) + 1

    def _count(self, found: list[str], sign: int) -> None:
        change = self._frequency_changes.update if sign > 0 else self._frequency_changes.subtract
        change(set(found))
        sql = (
            "UPDATE totals SET notes = notes + ?, length = length + ?, generation = generation + 1"
        )
        self.run(sql, sign, sign * len(found))

    def _settle_frequencies(self) -> None:
        changes = [item for item in self._frequency_changes.items() if item[1]]
        self._frequency_changes.clear()
        self._db.executemany(
            "INSERT INTO frequencies VALUES (?1, ?2) ON CONFLICT DO UPDATE SET notes = notes + ?2",
            changes,
        )
        fallen = [(term,) for term, change in changes if change < 0]
        self._db.executemany("DELETE FROM frequencies WHERE term = ? AND notes <= 0", fallen)

    def _share_out(self, header_id: str) -> None:
        sql = "SELECT path, title_key, body_digest FROM notes WHERE header_id = ?"
        claimants = [copies.Claimant(*row) for row in self.run(sql, header_id)]
        for path, given in copies.share_out(self._root, header_id, claimants).items():
            self.run("UPDATE notes SET id = ?1 WHERE path = ?2 AND id != ?1", given, path)


def body_key(body: str) -> str:
    """Equal for bodies that differ only in spacing."""
    return digest(" ".join(body.split()))
