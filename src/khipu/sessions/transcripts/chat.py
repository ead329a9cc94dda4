"""For transcripts that are a plain chat, in which a turn ends where the next prompt comes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from khipu import clock
from khipu.sessions.calls import excerpt
from khipu.sessions.dialect import Dialect
from khipu.sessions.events import AgentSaid, Event, HostSaid, Started, TurnEnded
from khipu.sessions.speakers import MAX_CHARS
from khipu.sessions.transcripts.reader import Transcript, UnknownRecord

#: Where what Khipu added to a result begins. Some hosts wrap or escape it.
_OUR_CONTEXT = re.compile(r"\n\n(?:<hook_context>|(?:<|&lt;)khipu-memory kind=)")


class ChatTranscript(Transcript):
    def __init__(self, path: Path, dialect: Dialect) -> None:
        super().__init__(path, dialect)
        self._directory = ""
        self._in_turn = False

    def _start(self, session: str, directory: str, parent: str = "") -> Started:
        self.session = f"{parent}/{session}" if parent else session
        self.parent, self._directory = parent, directory
        return Started(directory)

    def _require_start(self) -> None:
        if not self.session:
            raise UnknownRecord

    def _prompt(self, text: str) -> Iterator[Event]:
        if text.strip():
            yield from self._last_events()
            yield self.dialect.prompted(text, subagent=bool(self.parent))

    def _notice(self, text: str) -> Iterator[Event]:
        if text.strip():
            yield HostSaid(excerpt(text, MAX_CHARS))

    def _answer(self, text: str) -> Iterator[Event]:
        self._in_turn = True
        if text.strip():
            yield AgentSaid(excerpt(text, MAX_CHARS))

    def _call(self, call_id: str, tool: str, arguments: object) -> Event:
        self._in_turn = True
        return self._requested(self.dialect.raw(call_id, tool, arguments, self._directory))

    def _result(
        self, call_id: str, text: str, *, is_error: bool = False, exit_code: int | None = None
    ) -> Iterator[Event]:
        if raw := self._open_calls.pop(call_id, None):
            raw = replace(raw, text=without_context(text), is_error=is_error, exit_code=exit_code)
            yield from self.dialect.finished(raw, subagent=bool(self.parent))

    def _last_events(self) -> Iterator[Event]:
        if self._in_turn:
            self._in_turn = False
            yield TurnEnded()


def without_context(result: str) -> str:
    """A memory that came with a result must not be learned again as that tool's output."""
    return _OUR_CONTEXT.split(result, maxsplit=1)[0]


def from_milliseconds(time: float | None) -> str:
    return clock.stamp(time / 1000) if time else ""
