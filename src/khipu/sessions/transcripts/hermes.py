"""Hermes' database: sessions, and their messages as Chat Completions has them."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from khipu import clock
from khipu.files.lines import Record
from khipu.memory import digest
from khipu.sessions.dialect import Dialect, RawCall, pick
from khipu.sessions.events import Event
from khipu.sessions.transcripts.chat import without_context
from khipu.sessions.transcripts.database import DatabaseTranscript
from khipu.sessions.transcripts.reader import arguments_of, lasting_name, text_of

#: Under this key Khipu adds to a result that is a JSON object.
CONTEXT_KEY = "khipu"
#: Marks content that is a list of blocks.
_ENCODED = "\x00json:"


class HermesTranscript(DatabaseTranscript):
    #: `LIMIT` keeps the inner query apart, so that SQLite sorts lengths and not whole texts.
    #: A session's `root` is the first of those that it was branched or compressed from.
    SESSIONS = """
        WITH RECURSIVE roots (member, root) AS (
            SELECT id, iif(source = 'subagent', id, coalesce(parent_session_id, id)) FROM sessions
            WHERE source = 'subagent' OR parent_session_id IS NULL
                OR parent_session_id NOT IN (SELECT id FROM sessions)
            UNION SELECT id, root FROM sessions JOIN roots ON parent_session_id = member
            WHERE source IS NOT 'subagent')
        SELECT sessions.id, source, parent_session_id, cwd, title, started_at AS timestamp,
            root, sum(chars) AS size, max(timestamp) AS changed
        FROM sessions LEFT JOIN roots ON member = sessions.id JOIN (
            SELECT session_id, timestamp, length(content) AS chars FROM messages LIMIT -1
        ) ON session_id = sessions.id
        GROUP BY sessions.id ORDER BY started_at"""
    RECORDS = """
        SELECT role, content, tool_call_id, tool_calls, timestamp
        FROM messages WHERE session_id = ? ORDER BY id"""

    def __init__(self, path: Path, dialect: Dialect, row: Record) -> None:
        super().__init__(path, dialect, row)
        #: A turn is known by its prompt, since a compressed copy leaves turns out.
        self._prompts = Counter[str]()
        self._turn = digest(str(row["root"] or row["id"]))

    def _events(self, record: Record) -> Iterator[Event]:
        if not self.session:
            self.title = record["title"] or ""
            # A session that was compressed or branched has a parent too.
            parent = record["parent_session_id"] if record["source"] == "subagent" else ""
            self.origin = "" if parent else record["parent_session_id"]
            self.has_unmarked_copy = bool(self.origin)
            yield self._start(record["id"], record["cwd"] or "", parent or "")
            return
        text = record["content"] or ""
        if text.startswith(_ENCODED):
            text = text_of(json.loads(text.removeprefix(_ENCODED)))
        if record["role"] == "user":
            prompt = digest(f"{self._row['root'] or self.session} {text}")
            self._prompts[prompt] += 1
            self._turn = f"{prompt} {self._prompts[prompt]}"
            yield from self._notice(text) if self._row["source"] == "cron" else self._prompt(text)
        elif record["role"] == "assistant":
            yield from self._answer(text)
            for call in json.loads(record["tool_calls"] or "[]"):
                function = call["function"]
                yield self._call(call["id"], function["name"], arguments_of(function["arguments"]))
        elif raw := self._open_calls.pop(record["tool_call_id"], None):
            yield from self.dialect.finished(with_result(raw, without_context(text)))

    def _stamp(self, record: Record) -> tuple[str, str]:
        name = lasting_name(self._turn, record.get("tool_call_id"), record.get("content"))
        return clock.stamp(record["timestamp"]), name


def with_result(raw: RawCall, text: str) -> RawCall:
    """Hermes' tools answer in JSON, and have failed where that holds an error."""
    result = arguments_of(text)
    if isinstance(result, dict):
        result.pop(CONTEXT_KEY, None)
    is_error = bool(pick(result, "error")) or text.startswith("[Tool execution ")
    return replace(raw, result=result, is_error=is_error)
