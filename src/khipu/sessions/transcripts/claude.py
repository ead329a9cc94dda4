"""Claude Code's transcripts: one JSON line for each message, and many for its own bookkeeping."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from khipu.files.lines import Record
from khipu.sessions.calls import excerpt
from khipu.sessions.dialect import Dialect, RawCall, pick
from khipu.sessions.events import AgentSaid, Compacted, Event, HostSaid, Started, TurnEnded
from khipu.sessions.speakers import MAX_CHARS
from khipu.sessions.transcripts.reader import Transcript, UnknownRecord, text_of

_BOOKKEEPING = frozenset(
    """attachment summary progress queue-operation last-prompt file-history-snapshot custom-title
    ai-title tag mode permission-mode pr-link agent-name tools-used call-started cost-state
    atis-latch api-request api-request-route api-request-shape api-request-blob
    api-request-resumed agent-color agent-setting attribution-snapshot file-history-delta
    worktree-state relocated content-replacement bridge-session frame-link fork-context-ref
    fork-request continued-in isolation-latch ended-by-model history-suppression host-row
    session-owner artifact-autoreact-ledger""".split()  # noqa: SIM905
)
_ENDS_A_TURN = ("stop_hook_summary", "turn_duration")
_TITLES = {"ai-title": "aiTitle", "custom-title": "customTitle"}
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class ClaudeTranscript(Transcript):
    def __init__(self, path: Path, dialect: Dialect) -> None:
        super().__init__(path, dialect)
        self._in_turn = False
        self._under_old_id: set[str] = set()

    def _events(self, record: Record) -> Iterator[Event]:
        kind = record["type"]
        if kind in _TITLES:
            self.title = str(record.get(_TITLES[kind], ""))
        if kind == "queue-operation" and not self.session:  # a fork writes its own before the copy
            self.forked = self._checked_stamp(record)[0]
        if self.session and pick(record, "attachment.type") == "queued_command":
            yield from self._interjected(record, record["attachment"])
        if kind in _BOOKKEEPING:
            return
        if kind not in ("user", "assistant", "system"):
            raise UnknownRecord
        content = record["message"]["content"] if kind != "system" else []
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if not self.session and kind != "system":
            yield self._started(record)
        if kind == "assistant":
            yield from self._from_model(record, blocks)
        elif kind == "user":
            yield from self._to_model(record, blocks)
        elif record.get("subtype") == "compact_boundary":
            yield Compacted()
        elif record.get("subtype") in _ENDS_A_TURN:
            yield from self._last_events()

    def _started(self, record: Record) -> Started:
        """A resumed session may open with copied records, which name the session before it."""
        stem = self.path.stem
        self.session = stem if _UUID.fullmatch(stem) else str(record.get("sessionId") or stem)
        if record.get("isSidechain") and record.get("agentId"):
            self.parent = self.session
            self.session = f"{self.parent}/{record['agentId']}"
        elif _written_in(record) != self.session:
            self.origin = _written_in(record)
        return Started(str(record.get("cwd", "")))

    def _stamp(self, record: Record) -> tuple[str, str]:
        at, name = super()._stamp(record)
        return at, pick(record, "forkedFrom.messageUuid") or name

    def _is_copy(self, record: Record, at: str) -> bool:
        """Some resumed sessions go on under the old id, so that alone marks no copy."""
        if _written_in(record) == self.session:
            self.copied |= self._under_old_id
            self._under_old_id.clear()
        else:
            self._under_old_id.add(self._checked_stamp(record)[1])
        return "forkedFrom" in record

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
                yield self._requested(raw)

    def _interjected(self, record: Record, queued: Record) -> Iterator[Event]:
        """What arrives while the model works is kept as an attachment, and ends no turn."""
        if not (text := text_of(queued["prompt"])).strip():
            return
        if queued.get("commandMode", "prompt") != "prompt" or _is_the_hosts(queued):
            yield HostSaid(excerpt(text, MAX_CHARS))
        else:
            yield self.dialect.prompted(text, subagent=bool(record.get("isSidechain")))

    def _to_model(self, record: Record, blocks: list[Record]) -> Iterator[Event]:
        subagent = bool(record.get("isSidechain"))
        results = [block for block in blocks if block["type"] == "tool_result"]
        for block in results:
            if raw := self._open_calls.pop(block["tool_use_id"], None):
                yield from self.dialect.finished(
                    _with_result(raw, block, record), subagent=subagent
                )
        if not (text := text_of(blocks)).strip():
            return
        if results or _is_the_hosts(record):
            yield HostSaid(excerpt(text, MAX_CHARS))
        else:
            yield from self._last_events()
            yield self.dialect.prompted(text, subagent=subagent)


def _written_in(record: Record) -> str:
    return str(pick(record, "forkedFrom.sessionId") or record.get("sessionId") or "")


def _is_the_hosts(message: Record) -> bool:
    is_marked = message.get("isMeta") or message.get("isCompactSummary")
    return bool(is_marked) or pick(message, "origin.kind") not in (None, "human")


def _with_result(raw: RawCall, block: Record, record: Record) -> RawCall:
    """In the shape in which a hook gets it."""
    text, details = text_of(block.get("content", "")), record.get("toolUseResult")
    if block.get("is_error"):
        return replace(raw, text=text, is_error=True)
    result = details if isinstance(details, dict) else {}
    is_shell = isinstance(pick(raw.arguments, "command"), str)
    return replace(raw, text=text, result={"stdout": text} | result if is_shell else result)
