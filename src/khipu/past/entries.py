"""What a digest keeps of a session: the talk, the commands, their errors and the files changed."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from typing import Literal, Self

from khipu.secrets.repeats import mask
from khipu.sessions import repeats
from khipu.sessions.calls import ToolCall, clean, excerpt, hidden_in, knowing
from khipu.sessions.dialect import Dialect, RawCall
from khipu.sessions.events import (
    UNIQUE_ID_CHARS,
    AgentSaid,
    CallFinished,
    CallRequested,
    Event,
    HostSaid,
    PersonSaid,
)

#: `task` is work that was set by other words than the person's: a plan, a skill, a brief.
#: `failed` is a command, and under it what it printed. `title` is the host's name for the session.
Kind = Literal["person", "task", "agent", "ran", "failed", "edited", "title"]
TALK = ("person", "task", "agent", "title")

_PASTED_CHARS, _COMMAND_CHARS, _ERROR_CHARS = 2000, 600, 600
#: So much of a file that was read or written is searched for secrets, which commands may repeat.
_SEARCHED_CHARS = 20_000
_NO_CALL = ToolCall("", "", "other", "unknown", "")


@dataclass(frozen=True)
class Entry:
    kind: Kind
    #: Masked.
    text: str
    at: str = ""
    #: The same whenever it is read, and in every transcript that repeats its record.
    id: int = 0
    #: The session id of the subagent whose it is, if any.
    subagent: str = ""
    #: The session that it is a copy from, where that is known.
    origin: str = ""


class Skimming(Dialect):
    """Masking and parsing are most of the work, so this spares them where nothing is kept."""

    @classmethod
    def of(cls, dialect: Dialect) -> Self:
        return cls(**{field.name: getattr(dialect, field.name) for field in fields(dialect)})

    def requested(self, raw: RawCall) -> CallRequested:
        return CallRequested(_NO_CALL)

    def finished(self, raw: RawCall, *, subagent: bool = False) -> list[Event]:
        """Only commands, edits and the person's answers, and of other calls only their secrets."""
        role = self.role(raw.tool)
        edits = role == "file" and self._call(raw).edits
        is_kept = edits or role in ("shell", "powershell", "job", "question")
        if role in ("memory", "model", "schedule"):
            return []
        events = super().finished(raw, subagent=subagent)
        if is_kept:
            return events
        values = frozenset(repeats.values_in(events))
        return [HostSaid(knowing("", values))] if values else []

    def _kept(self, call: ToolCall, *, posix: bool) -> ToolCall:
        if call.category != "shell":
            values = hidden_in(
                *(clean(text, _SEARCHED_CHARS) for text in (call.output, call.arguments))
            )
            call = replace(call, output=knowing("", values), arguments=call.arguments and "…")
        return super()._kept(call, posix=posix)


def of_event(
    event: Event, session: str, subagent: str = "", hidden: Collection[str] = ()
) -> Entry | None:
    """`hidden` has the values that the session masks. An id does not depend on them."""
    if not (kept := _kept(event)) or not kept[1]:
        return None
    kind, text = kept
    call = event.call.id if isinstance(event, CallFinished) else ""
    name = event.record
    if len(name) < UNIQUE_ID_CHARS:
        name = f"{session} {name} {event.at}"
    number = _number(f"{name} {call or text[:200]}")
    if hidden:
        kind, text = _kept(repeats.masked(event, hidden)) or kept
    return Entry(kind, text, event.at, number, subagent)


def of_title(title: str, session: str, at: str, hidden: Collection[str] = ()) -> Entry:
    title = excerpt(title, _COMMAND_CHARS)
    return Entry("title", mask(title, hidden), at, _number(f"{session} title {title}"))


def _kept(event: Event) -> tuple[Kind, str] | None:
    match event:
        case PersonSaid():
            return "person", f"{event.text}\n{_ends(event.pasted, _PASTED_CHARS)}".strip()
        case HostSaid(is_task=True):
            return "task", event.text
        case AgentSaid():
            return "agent", event.text.strip()
        case CallFinished(call=call) if call.category == "shell" and call.subject:
            command = _ends(call.subject, _COMMAND_CHARS)
            if call.failed:
                return "failed", f"{command}\n{_ends(call.output.strip(), _ERROR_CHARS)}".strip()
            return "ran", command
        case CallFinished(call=call) if call.edits and call.outcome == "succeeded":
            return "edited", call.subject
    return None


def _ends(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-limit // 2 :]}"


def _number(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode("utf-8", "replace")).digest()[:7])
