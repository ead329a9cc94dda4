"""Qwen Code's chats: a JSON line for each message, made of parts as Gemini's API has them."""

from collections.abc import Iterator

from khipu.files.lines import Record
from khipu.sessions.calls import flatten
from khipu.sessions.dialect import pick
from khipu.sessions.events import Compacted, Event
from khipu.sessions.transcripts.chat import ChatTranscript
from khipu.sessions.transcripts.gemini import text_in

#: The tool through which the model calls those that it was not given at the start.
_BRIDGE = "tool_call"


class QwenTranscript(ChatTranscript):
    def _events(self, record: Record) -> Iterator[Event]:
        if record["type"] == "system":
            if self.session and record.get("subtype") == "chat_compression":
                yield Compacted()
            return
        parts = record["message"]["parts"]
        if not self.session:
            session, agent = record["sessionId"], record.get("agentId")
            self.origin = pick(record, "forkedFrom.sessionId") or ""
            yield self._start(agent or session, record["cwd"], session if agent else "")
        if record["type"] == "user":
            yield from self._said(record, parts)
        elif record["type"] == "assistant":
            yield from self._answer(text_in(parts))
        for part in parts:
            if call := part.get("functionCall"):
                name, arguments = call["name"], call.get("args")
                if name == _BRIDGE:
                    name, arguments = arguments["name"], arguments.get("arguments")
                yield self._call(call["id"], name, arguments)
            elif result := part.get("functionResponse"):
                response = result["response"]
                yield from self._result(
                    result["id"], flatten(response), is_error="error" in response
                )

    def _is_copy(self, record: Record, at: str) -> bool:
        return "forkedFrom" in record

    def _said(self, record: Record, parts: list[Record]) -> Iterator[Event]:
        text = text_in([part for part in parts if not part.get("text", "").startswith("<qwen:")])
        # Early releases say nothing of its provenance.
        origin = record.get("provenance", "system" if record.get("subtype") else "real_user")
        return self._prompt(text) if origin == "real_user" or self.parent else self._notice(text)
