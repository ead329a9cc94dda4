"""Copilot CLI's sessions: a JSON line for each event, its subagents' among them."""

import re
from collections.abc import Iterator

from khipu.files.lines import Record
from khipu.sessions.dialect import pick
from khipu.sessions.events import Compacted, Event
from khipu.sessions.transcripts.chat import ChatTranscript

_HOOK_CONTEXT = re.compile(r'\n\nTool "[^"\n]+" succeeded\. Additional guidance from ')


class CopilotTranscript(ChatTranscript):
    def _events(self, record: Record) -> Iterator[Event]:
        kind, data = record["type"], record["data"]
        if kind == "session.start":
            yield self._start(data["sessionId"], pick(data, "context.cwd") or "")
            return
        self._require_start()
        if kind == "tool.execution_start":
            yield self._call(data["toolCallId"], data["toolName"], data.get("arguments"))
        elif kind == "tool.execution_complete":
            yield from self._finished(data)
        elif not record.get("agentId"):  # of a subagent, only the calls count
            yield from self._of_chat(kind, data)

    def _stamp(self, record: Record) -> tuple[str, str]:
        return str(record.get("timestamp", "")), str(record.get("id", ""))

    def _of_chat(self, kind: str, data: Record) -> Iterator[Event]:
        if kind == "user.message":
            is_typed = data.get("source") in (None, "user")
            yield from self._prompt(data["content"]) if is_typed else self._notice(data["content"])
        elif kind == "assistant.message":
            yield from self._answer(data["content"])
        elif kind == "session.compaction_complete" and data.get("success"):
            yield Compacted()
        elif kind == "session.context_changed":
            self._directory = data["cwd"]

    def _finished(self, data: Record) -> Iterator[Event]:
        if not data["success"]:
            return self._result(
                data["toolCallId"], pick(data, "error.message") or "", is_error=True
            )
        output = _HOOK_CONTEXT.split(data["result"]["content"], maxsplit=1)[0]
        return self._result(data["toolCallId"], output)
