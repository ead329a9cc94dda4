"""DSH's session files: a header, then a JSON line for each event, in a row of zstd frames."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from khipu import clock
from khipu.files.lines import Record
from khipu.sessions.calls import excerpt
from khipu.sessions.dialect import Dialect, RawCall, pick
from khipu.sessions.events import AgentSaid, Compacted, Event, HostSaid, Started, TurnEnded
from khipu.sessions.speakers import MAX_CHARS
from khipu.sessions.transcripts.reader import Transcript, UnknownRecord, arguments_of, text_of

#: An event's type is `family/name`. Whatever is not read of these families is bookkeeping.
_FAMILIES = frozenset(
    """agent agent-preset approval assistant command compaction deliverables developer feedback goal
    hook image job llm model permission plan request sandbox schedule session session-log-deepseek
    step subagent system team todo tool tool-workflow turn web workspace text-chunks
    reasoning-chunks tool-call-chunks""".split()  # noqa: SIM905
)
#: A stored result has lost its `value`. These marks in its text say what that held.
_UNFINISHED = re.compile(
    r"\Astarted background job |^\[(?:timed out after|stopped: |killed by signal|still running)",
    re.MULTILINE,
)
_JOB_STATUS = re.compile(r"\[status: [^\]\n]*\]\s*\Z")


class DshTranscript(Transcript):
    def __init__(self, path: Path, dialect: Dialect) -> None:
        super().__init__(path, dialect)
        self._directory = ""
        self._job_commands: dict[str, str] = {}

    def _events(self, record: Record) -> Iterator[Event]:
        kind, data = record["type"], record.get("data", {})
        if kind == "session":
            yield self._started(record)
        elif not self.session:
            raise UnknownRecord
        elif kind.startswith("tool/"):
            yield from self._of_call(kind, data)
        elif kind in ("user/message", "assistant/message"):
            yield from self._said(data.get("message", data))
        elif kind == "turn/end":
            yield TurnEnded()
        elif kind == "compaction/start":
            yield Compacted()
        elif not record.get("ignorable"):
            self._note(kind, data)

    def _stamp(self, record: Record) -> tuple[str, str]:
        data = record.get("data", {})
        name = pick(data, "message.id") or data.get("id") or data.get("subCallId") or ""
        return clock.stamp((record.get("time") or record["createdAt"]) / 1000), str(name)

    def _started(self, header: Record) -> Started:
        if "createdAt" not in header:
            raise UnknownRecord
        self.session, self._directory = str(header["id"]), str(header.get("cwd", ""))
        if header.get("origin") == "subagent":  # a fork has a parent too, but is its own session
            self.parent = str(header.get("parentSession", ""))
        else:
            self.origin, self.forked = header.get("parentSession", ""), self._stamp(header)[0]
        return Started(self._directory)

    def _note(self, kind: str, data: Record) -> None:
        if kind == "working-directory/change":
            self._directory = str(data["cwd"])
        elif kind == "session/title" and pick(data, "source.kind") != "fallback":
            self.title = str(data["title"])
        elif kind == "job/registered":
            self._job_commands[data["jobId"]] = data["label"]
        elif kind.partition("/")[0] not in _FAMILIES:
            raise UnknownRecord

    def _said(self, message: Record) -> Iterator[Event]:
        text = text_of(message["content"])
        if not text.strip():
            return
        if message["role"] == "assistant":
            yield AgentSaid(excerpt(text, MAX_CHARS))
        elif pick(message, "source.kind") == "user":
            yield self.dialect.prompted(text, subagent=bool(self.parent))
        else:
            yield HostSaid(excerpt(text, MAX_CHARS))

    def _of_call(self, kind: str, data: Record) -> Iterator[Event]:
        if kind == "tool/call":
            yield self._requested(self._call(data["callId"], data))
        elif kind == "tool/result":
            message = data["message"]
            # Older files wrap the result in a block.
            result = message if "toolCallId" in message else message["content"][0]
            if raw := self._open_calls.pop(result["toolCallId"], None):
                yield from self._finished(raw, result, data)
        elif kind in ("tool/ptc-dispatch", "tool/code-dispatch"):  # a call inside `run_code`
            raw = self._call(data["subCallId"], data)
            yield self.dialect.requested(raw)
            yield from self._finished(raw, data, data)

    def _call(self, call_id: str, data: Record) -> RawCall:
        return RawCall(call_id, data["name"], arguments_of(data["arguments"]), self._directory)

    def _finished(self, raw: RawCall, result: Record, data: Record) -> list[Event]:
        text, is_error = text_of(result["content"]), bool(result.get("isError"))
        raw = replace(
            raw,
            directory=pick(data, "meta.cwd") or raw.directory,
            result={"value": None if is_error else self._value(raw, text)},
            text=text,
            is_error=is_error,
        )
        return self.dialect.finished(raw, subagent=bool(self.parent))

    def _value(self, raw: RawCall, text: str) -> object:
        """As much of what the plugin would have reported as the dialect reads."""
        role = self.dialect.role(raw.tool)
        if role == "question":
            return arguments_of(text)
        if role == "job":
            status = _JOB_STATUS.search(text[-300:])
            command = self._job_commands.get(pick(raw.arguments, "job_id"))
            return {"job": {"label": command, "detail": status and status[0]}}
        if role not in ("shell", "powershell"):
            return None
        if _UNFINISHED.search(text[-1000:]):
            return {"aborted": True}
        return None if re.search(self.dialect.exit_line, text[-300:]) else {"exitCode": 0}
