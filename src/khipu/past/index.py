"""The SQLite file that mirrors the digests. It also notes which transcripts have been read."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, fields

from khipu.memory import one_line
from khipu.past import passages
from khipu.past.digests import Head
from khipu.past.entries import Entry
from khipu.scope import hidden
from khipu.search import index as note_index
from khipu.search import terms
from khipu.search.database import Database
from khipu.search.everyday import content_words
from khipu.sessions.session import qualified

#: Raise the second number when the tables or the passages change. The first follows the terms.
VERSION = f"{note_index.VERSION}.4"

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS sessions (
    row INTEGER PRIMARY KEY, file TEXT UNIQUE, signature TEXT,
    session TEXT, host TEXT, started TEXT, directory TEXT, project TEXT, key TEXT,
    origin TEXT, alias TEXT,
    ended TEXT DEFAULT '', title TEXT DEFAULT '', title_rank INT DEFAULT 0,
    length INT DEFAULT 0, passages INT DEFAULT 0);
CREATE TABLE IF NOT EXISTS entries (id INTEGER PRIMARY KEY, session INT);
CREATE TABLE IF NOT EXISTS passages (row INTEGER PRIMARY KEY, session INT, voice TEXT, length INT);
CREATE INDEX IF NOT EXISTS by_session ON passages (session);
CREATE VIRTUAL TABLE IF NOT EXISTS postings USING fts5(
    terms, text UNINDEXED, detail=none, columnsize=0,
    tokenize="ascii tokenchars '{terms.JOINERS}'");
CREATE TABLE IF NOT EXISTS gists (
    session INT, is_answer INT, text TEXT, model TEXT, vector BLOB, UNIQUE (session, is_answer));
CREATE TABLE IF NOT EXISTS transcripts (address TEXT PRIMARY KEY, extent TEXT, file TEXT);
PRAGMA user_version = 1;
"""
#: The host's latest title wins. Else the first words of the person, of a task, or of the agent.
#: Words such as "continue" rank below all of these.
_TITLE_RANKS = {"agent": 2, "task": 3, "person": 4, "title": 5}
_TITLE_CHARS, _GIST_CHARS = 100, 300
LISTED = "(SELECT value FROM json_each(?))"


@dataclass(frozen=True, kw_only=True)
class PastSession(Head):
    ended: str
    title: str
    row: int
    #: Its number of terms, and of passages.
    length: int
    passages: int

    @property
    def head(self) -> Head:
        return Head(*(getattr(self, field.name) for field in fields(Head)))

    @property
    def qualified(self) -> str:
        """It names this session also where another project's has its id."""
        return self.alias or qualified(self.session, self.place)


class PastIndex(Database):
    def __init__(self, file: str) -> None:
        connection = sqlite3.connect(file, timeout=30, isolation_level=None)
        # What a power cut damages is built again.
        super().__init__(connection, _SCHEMA, 1, "synchronous = OFF")

    def sessions(self) -> list[PastSession]:
        """The newest is first."""
        found = self._sessions("TRUE")
        return [one for one in found if not hidden.now().has_session(one.key, one.directory)]

    def with_id(self, session: str) -> list[PastSession]:
        """One in each project at most."""
        return self._sessions("session = ?", _storable(session))

    def holders(self, term: str, sessions: list[int]) -> list[tuple[int, int, passages.Voice, int]]:
        """The row, session, voice and length of each passage with the term."""
        sql = f"""SELECT row, session, voice, length FROM postings CROSS JOIN passages
                  ON row = postings.rowid WHERE postings MATCH ? AND session IN {LISTED}"""
        return self.run(sql, '"{}"'.format(term.replace('"', '""')), sessions)

    def texts(self, rows: list[int]) -> dict[int, str]:
        return dict(self.run(f"SELECT rowid, text FROM postings WHERE rowid IN {LISTED}", rows))

    def owners(self, entry_ids: list[int]) -> dict[int, str]:
        """The file that holds each of these entries, where one does."""
        sql = f"""SELECT id, file FROM entries JOIN sessions ON row = entries.session
                  WHERE id IN {LISTED}"""
        return dict(self.run(sql, entry_ids))

    def signatures(self) -> dict[str, str]:
        return dict(self.run("SELECT file, signature FROM sessions"))

    def signature(self, file: str) -> str:
        found = self.run("SELECT signature FROM sessions WHERE file = ?", file)
        return found[0][0] if found else ""

    def add(self, file: str, signature: str, head: Head, entries: Sequence[Entry]) -> None:
        """A session that is known keeps its head."""
        self.run(
            """INSERT INTO sessions
               (file, signature, session, host, started, directory, project, key, origin, alias)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
               ON CONFLICT (file) DO UPDATE SET signature = excluded.signature""",
            *(file, signature, *map(_storable, astuple(head))),
        )
        sql = "SELECT row, title, title_rank FROM sessions WHERE file = ?"
        ((session, title, rank),) = self.run(sql, file)
        for entry in entries:
            own = 0 if entry.subagent else _TITLE_RANKS.get(entry.kind, 0)
            if own > rank and entry.kind != "title" and not content_words(entry.text[:1000]):
                own = 1
            if own > rank or entry.kind == "title":
                title, rank = _storable(one_line(entry.text[:1000], _TITLE_CHARS)), own
        sql = f"INSERT OR IGNORE INTO entries SELECT value, ? FROM {LISTED}"
        self.run(sql, session, [entry.id for entry in entries])
        self._add_gists(session, [entry for entry in entries if not entry.subagent])
        lengths = self._add_passages(session, passages.of(entries))
        self.run(
            """UPDATE sessions SET title = ?, title_rank = ?, ended = max(ended, started, ?),
               length = length + ?, passages = passages + ? WHERE row = ?""",
            *(title, rank, _storable(max((entry.at for entry in entries), default=""))),
            *(sum(lengths), len(lengths), session),
        )

    def remove(self, files: list[str]) -> None:
        """Their transcripts count as unread again."""
        if not (rows := self.run(f"SELECT row FROM sessions WHERE file IN {LISTED}", files)):
            return
        sessions = [row for (row,) in rows]
        theirs = f"(SELECT row FROM passages WHERE session IN {LISTED})"
        self.run(f"DELETE FROM postings WHERE rowid IN {theirs}", sessions)
        for table in ("passages", "entries", "gists"):
            self.run(f"DELETE FROM {table} WHERE session IN {LISTED}", sessions)
        for table in ("sessions", "transcripts"):
            self.run(f"DELETE FROM {table} WHERE file IN {LISTED}", files)

    def scrub(self) -> None:
        """FTS5 keeps a deleted row's words until its segments are merged."""
        self.run("INSERT INTO postings (postings) VALUES ('optimize')")

    def _sessions(self, condition: str, *values: object) -> list[PastSession]:
        names = [field.name for field in fields(PastSession)]
        sql = (
            f"SELECT {', '.join(names)} FROM sessions WHERE {condition} ORDER BY started DESC, row"
        )
        return [PastSession(**dict(zip(names, row, strict=True))) for row in self.run(sql, *values)]

    def _add_gists(self, session: int, entries: Sequence[Entry]) -> None:
        asked = [entry.text for entry in entries if entry.kind in ("person", "task")]
        answers = [e.text for e in entries if e.kind == "agent" and len(e.text) > _GIST_CHARS]
        sql = "INSERT OR IGNORE INTO gists (session, is_answer, text) VALUES (?, ?, ?)"
        for is_answer, texts in enumerate((asked, answers)):
            if texts:
                self.run(sql, session, is_answer, _storable(texts[0][:_GIST_CHARS]))

    def _add_passages(self, session: int, found: Iterable[passages.Passage]) -> list[int]:
        ((last,),) = self.run("SELECT coalesce(max(row), 0) FROM passages")
        rows, postings = [], []
        for row, (voice, text) in enumerate(found, last + 1):
            words = terms.analyse(text)
            rows.append((row, session, voice, len(words)))
            postings.append((row, " ".join(dict.fromkeys(words)), _storable(text)))
        self._db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?)", rows)
        self._db.executemany("INSERT INTO postings (rowid, terms, text) VALUES (?, ?, ?)", postings)
        return [length for *_, length in rows]


def _storable(text: str) -> str:
    return text.encode("utf-8", "replace").decode()
