"""Claude Code's transcripts: one JSON line for each message, and many for its own bookkeeping."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from khipu.files.lines import Record
from khipu.sessions.calls import excerpt
from khipu.sessions.dialect import Dialect, RawCall, pick
from khipu.sessions.events import AgentSaid, Compacted, Event, HostSaid, Started, TurnEnded
from khipu.sessions.speakers import MAX_CHARS
from khipu.sessions.transcripts.reader import Transcript, UnknownRecord

_BOOKKEEPING = frozenset(
    """attachment summary progress queue-operation last-prompt file-history-snapshot custom-title
    ai-title tag mode permission-mode pr-link agent-name tools-used call-started cost-state
    atis-latch api-request api-request-route api-request-shape api-request-blob""".split()  # noqa: SIM905
)
_ENDS_A_TURN = ("stop_hook_summary", "turn_duration")
_MAX_OPEN_CALLS = 1000


class ClaudeTranscript(Transcript):
    def __init__(self, path: Path, dialect: Dialect) -> None:
        super().__init__(path, dialect)
        self._open_calls: dict[str, RawCall] = {}
        self._in_turn = False

    def _events(self, record: Record) -> Iterator[Event]:
        kind = record["type"]
        if kind in _BOOKKEEPING:
            return
        if kind not in ("user", "assistant", "system"):
            raise UnknownRecord
        content = record["message"]["content"] if kind != "system" else []
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if not self.session and kind != "system":
            self.session = str(record.get("sessionId") or self.path.stem)
            yield Started(str(record.get("cwd", "")))
        if kind == "assistant":
            yield from self._from_model(record, blocks)
        elif kind == "user":
            yield from self._to_model(record, blocks)
        elif record.get("subtype") == "compact_boundary":
            yield Compacted()
        elif record.get("subtype") in _ENDS_A_TURN:
            yield from self._last_events()

    def _last_events(self) -> Iterator[Event]:
        if self._in_turn:
            self._in_turn = False
            yield TurnEnded()

    def _from_model(self, record: Record, blocks: list[Record]) -> Iterator[Event]:
        self._in_turn = True
        for block in blocks:
            if block["type"] == "text" and block["text"].strip():
                yield AgentSaid(excerpt(block["text"], MAX_CHARS))
            elif block["type"] == "tool_use":
                raw = RawCall(block["id"], block["name"], block["input"], record.get("cwd", ""))
                self._open_calls[raw.id] = raw
                if len(self._open_calls) > _MAX_OPEN_CALLS:
                    del self._open_calls[next(iter(self._open_calls))]
                yield self.dialect.requested(raw)

    def _to_model(self, record: Record, blocks: list[Record]) -> Iterator[Event]:
        subagent = bool(record.get("isSidechain"))
        results = [block for block in blocks if block["type"] == "tool_result"]
        for block in results:
            if raw := self._open_calls.pop(block["tool_use_id"], None):
                yield from self.dialect.finished(
                    _with_result(raw, block, record), subagent=subagent
                )
        if not (text := _text(blocks)).strip():
            return
        from_host = results or record.get("isMeta") or record.get("isCompactSummary")
        if from_host or pick(record, "origin.kind") not in (None, "human"):
            yield HostSaid(excerpt(text, MAX_CHARS))
        else:
            yield from self._last_events()
            yield self.dialect.prompted(text, subagent=subagent)


def _with_result(raw: RawCall, block: Record, record: Record) -> RawCall:
    """In the shape in which a hook gets it."""
    text, details = _text(block.get("content", "")), record.get("toolUseResult")
    if block.get("is_error"):
        return replace(raw, text=text, is_error=True)
    result = details if isinstance(details, dict) else {}
    is_shell = isinstance(pick(raw.arguments, "command"), str)
    return replace(raw, text=text, result={"stdout": text} | result if is_shell else result)


def _text(content: str | list[Record]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block["type"] == "text")
