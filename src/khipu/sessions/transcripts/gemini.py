"""Gemini CLI's chats: a header, then each message, written again whenever it has changed."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from khipu.files.lines import Record, is_crowded
from khipu.sessions.calls import flatten
from khipu.sessions.dialect import Dialect, pick
from khipu.sessions.events import Event
from khipu.sessions.transcripts.chat import ChatTranscript

_ENDED = ("success", "error", "cancelled")
_MAX_DOCUMENT_BYTES = 64 * 1024 * 1024
_MAX_PATH_BYTES = 4096


class GeminiTranscript(ChatTranscript):
    def __init__(self, path: Path, dialect: Dialect) -> None:
        super().__init__(path, dialect)
        #: The ids of the messages and calls that have been reported.
        self._seen: set[str] = set()

    def _events(self, record: Record) -> Iterator[Event]:
        if "projectHash" in record:
            if not self.session:
                parent = self.path.parent.name if record.get("kind") == "subagent" else ""
                yield self._start(record["sessionId"], self._project(), parent)
            return
        self._require_start()
        self.title = pick(record, "$set.summary") or self.title
        if record.get("type") not in ("user", "gemini"):
            return
        text = text_in(record.get("displayContent") or record["content"])
        if text and self._is_new(record["id"]) and not text.startswith("<session_context>"):
            yield from self._prompt(text) if record["type"] == "user" else self._answer(text)
        for call in record.get("toolCalls", ()):
            if call["status"] in _ENDED and self._is_new(call["id"]):
                responses = [
                    pick(part, "functionResponse.response") for part in call.get("result") or ()
                ]
                yield self._call(call["id"], call["name"], call["args"])
                if call["status"] != "cancelled":
                    yield from self._result(
                        call["id"], flatten(responses), is_error=call["status"] == "error"
                    )

    def _stamp(self, record: Record) -> tuple[str, str]:
        return str(record.get("timestamp") or record.get("startTime", "")), record.get("id", "")

    def _records(self) -> Iterator[Record]:
        """Earlier releases wrote one document, which a resumed session leaves beside its lines."""
        if self.path.suffix.lower() != ".json":
            yield from super()._records()
        elif not self.path.with_suffix(".jsonl").exists():
            with self._open() as file:
                document = file.read(_MAX_DOCUMENT_BYTES)
            try:
                text = document.decode("utf-8-sig")
                header = {} if is_crowded(text) else json.loads(text)
                yield from [header, *header.pop("messages")]
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                self.skipped += 1

    def _is_new(self, name: str) -> bool:
        is_new = name not in self._seen
        self._seen.add(name)
        return is_new

    def _project(self) -> str:
        """Only a file beside the project's chats names it."""
        for folder in self.path.absolute().parents[:3]:
            with suppress(OSError, ValueError), open(folder / ".project_root", "rb") as file:
                return file.read(_MAX_PATH_BYTES).decode("utf-8-sig").strip()
        return ""


def text_in(parts: str | list[Record]) -> str:
    """Without the model's thoughts."""
    if isinstance(parts, str):
        return parts
    return "\n".join(part["text"] for part in parts if "text" in part and not part.get("thought"))
