"""Hermes' database: sessions, and their messages as Chat Completions has them."""

import json
from collections.abc import Iterator
from dataclasses import replace

from khipu import clock
from khipu.files.lines import Record
from khipu.sessions.dialect import RawCall, pick
from khipu.sessions.events import Event
from khipu.sessions.transcripts.chat import without_context
from khipu.sessions.transcripts.database import DatabaseTranscript
from khipu.sessions.transcripts.reader import arguments_of, text_of

#: Under this key Khipu adds to a result that is a JSON object.
CONTEXT_KEY = "khipu"
#: Marks content that is a list of blocks.
_ENCODED = "\x00json:"


class HermesTranscript(DatabaseTranscript):
    #: `LIMIT` keeps the inner query apart, so that SQLite sorts lengths and not whole texts.
    SESSIONS = """
        SELECT sessions.id, source, parent_session_id, cwd, title, started_at AS timestamp,
            sum(chars) AS size, max(timestamp) AS changed
        FROM sessions JOIN (
            SELECT session_id, timestamp, length(content) AS chars FROM messages LIMIT -1
        ) ON session_id = sessions.id
        GROUP BY sessions.id ORDER BY started_at"""
    RECORDS = """
        SELECT role, content, tool_call_id, tool_calls, timestamp
        FROM messages WHERE session_id = ? ORDER BY id"""

    def _events(self, record: Record) -> Iterator[Event]:
        if not self.session:
            self.title = record["title"] or ""
            # A session that was compressed or branched has a parent too.
            parent = record["parent_session_id"] if record["source"] == "subagent" else ""
            yield self._start(record["id"], record["cwd"] or "", parent or "")
            return
        text = record["content"] or ""
        if text.startswith(_ENCODED):
            text = text_of(json.loads(text.removeprefix(_ENCODED)))
        if record["role"] == "user":
            yield from self._notice(text) if self._row["source"] == "cron" else self._prompt(text)
        elif record["role"] == "assistant":
            yield from self._answer(text)
            for call in json.loads(record["tool_calls"] or "[]"):
                function = call["function"]
                yield self._call(call["id"], function["name"], arguments_of(function["arguments"]))
        elif raw := self._open_calls.pop(record["tool_call_id"], None):
            yield from self.dialect.finished(with_result(raw, without_context(text)))

    def _stamp(self, record: Record) -> tuple[str, str]:
        return clock.stamp(record["timestamp"]), record.get("tool_call_id") or ""


def with_result(raw: RawCall, text: str) -> RawCall:
    """Hermes' tools answer in JSON, and have failed where that holds an error."""
    result = arguments_of(text)
    if isinstance(result, dict):
        result.pop(CONTEXT_KEY, None)
    is_error = bool(pick(result, "error")) or text.startswith("[Tool execution ")
    return replace(raw, result=result, is_error=is_error)
