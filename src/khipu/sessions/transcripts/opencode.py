"""opencode's database: sessions, their messages, and each message's parts as JSON."""

import json
from collections.abc import Iterator

from khipu.files.lines import Record
from khipu.sessions.dialect import pick
from khipu.sessions.events import Compacted, Event
from khipu.sessions.transcripts.chat import from_milliseconds
from khipu.sessions.transcripts.database import DatabaseTranscript
from khipu.sessions.transcripts.reader import lasting_name


class OpencodeTranscript(DatabaseTranscript):
    SESSIONS = """
        SELECT id, parent_id, directory, title, time_created, time_updated / 1000.0 AS changed,
            (SELECT sum(length(data)) FROM part WHERE session_id = session.id) AS size
        FROM session ORDER BY time_created"""
    RECORDS = """
        SELECT part.id, part.time_created, message.time_created AS written,
            part.data AS part, message.data AS message
        FROM part JOIN message ON message.id = part.message_id
        WHERE part.session_id = ? ORDER BY message.time_created, message.id, part.id"""

    def _events(self, record: Record) -> Iterator[Event]:
        if not self.session:
            self.title = record["title"]
            yield self._start(record["id"], record["directory"], record["parent_id"] or "")
            return
        part, message = json.loads(record["part"]), json.loads(record["message"])
        if part["type"] == "tool":
            yield from self._of_call(part, part["state"])
        elif part["type"] == "compaction":
            yield Compacted()
        elif part["type"] != "text" or part.get("synthetic"):
            return
        elif message["role"] == "user":
            yield from self._prompt(part["text"])
        elif not message.get("summary"):
            yield from self._answer(part["text"])

    def _stamp(self, record: Record) -> tuple[str, str]:
        """A fork gives everything a new id, and keeps only the times of the messages."""
        at = from_milliseconds(record["time_created"])
        if "part" not in record:
            return at, record["id"]
        written = pick(json.loads(record["message"]), "time.created") or record["written"]
        part = json.loads(record["part"])
        return at, lasting_name(from_milliseconds(written), part.get("callID"), part.get("text"))

    def _of_call(self, part: Record, state: Record) -> Iterator[Event]:
        yield self._call(part["callID"], part["tool"], state.get("input"))
        if state["status"] == "completed":
            code = pick(state, "metadata.exit")
            yield from self._result(part["callID"], state["output"], exit_code=code)
        elif state["status"] == "error":
            yield from self._result(part["callID"], state["error"], is_error=True)
