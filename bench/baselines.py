"""What Khipu is measured against. Each gives the ids of its best matches."""

import re
import sqlite3


class PlainFts5:
    """One table in memory, the Porter tokenizer, every word of the query ORed."""

    def __init__(self, records):
        self._ids = [record.get("id") for record in records]
        self._db = sqlite3.connect(":memory:")
        self._db.execute("CREATE VIRTUAL TABLE notes USING fts5(text, tokenize=porter)")
        texts = (f"{record.get('title', '')} {record['body']}" for record in records)
        self._db.executemany("INSERT INTO notes (rowid, text) VALUES (?, ?)", enumerate(texts))

    def search(self, query, limit=10):
        words = " OR ".join(
            f'"{word}"' for word in dict.fromkeys(re.findall(r"\w+", query.lower()))
        )
        sql = "SELECT rowid FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT ?"
        return [self._ids[row] for (row,) in self._db.execute(sql, (words or '""', limit))]


class Substrings:
    """dsh-memory-vault's ranking: a point for each blank-separated word that the text holds."""

    def __init__(self, records):
        self._texts = [
            (r["id"], f"{r.get('title', '')} {r['body']}".lower()) for r in reversed(records)
        ]

    def search(self, query, limit=10):
        words = query.lower().split()
        scored = [(sum(word in text for word in words), name) for name, text in self._texts]
        return [name for score, name in sorted(scored, key=lambda pair: -pair[0])[:limit] if score]
