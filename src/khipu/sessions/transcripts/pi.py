"""pi's sessions: a header, then a JSON line for each message. Branches come in order of time."""

from collections.abc import Iterator
from pathlib import PureWindowsPath

from khipu.files.lines import Record
from khipu.sessions.events import Compacted, Event
from khipu.sessions.transcripts.chat import ChatTranscript
from khipu.sessions.transcripts.reader import UnknownRecord, text_of


class PiTranscript(ChatTranscript):
    def _events(self, record: Record) -> Iterator[Event]:
        kind = record["type"]
        if kind == "session":
            if "timestamp" not in record:  # DSH's files begin alike
                raise UnknownRecord
            # It names the parent's file, which is called `TIME_ID.jsonl`.
            self.origin = PureWindowsPath(record.get("parentSession") or "").stem.split("_", 1)[-1]
            self.forked = self._checked_stamp(record)[0]
            yield self._start(record["id"], record["cwd"])
            return
        self._require_start()
        if kind == "message":
            yield from self._of_message(record["message"])
        elif kind == "compaction":
            yield Compacted()
        elif kind == "session_info":
            self.title = record.get("name") or ""

    def _stamp(self, record: Record) -> tuple[str, str]:
        at = str(record.get("timestamp", ""))
        return at, f"{record.get('id', '')} {at}"

    def _of_message(self, message: Record) -> Iterator[Event]:
        if message["role"] == "user":
            yield from self._prompt(text_of(message["content"]))
        elif message["role"] == "toolResult":
            text = text_of(message["content"])
            yield from self._result(message["toolCallId"], text, is_error=message["isError"])
        elif message["role"] == "assistant":
            yield from self._answer(text_of(message["content"]))
            for block in message["content"]:
                if block["type"] == "toolCall":
                    yield self._call(block["id"], block["name"], block["arguments"])
