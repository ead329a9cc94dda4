"""Events as JSON objects, and back."""

import re
from dataclasses import fields, replace
from typing import Any

from khipu.files.lines import Record, fits
from khipu.sessions import events
from khipu.sessions.calls import ToolCall, as_kept
from khipu.sessions.events import CallFinished, CallRequested, Event, PersonSaid
from khipu.sessions.shell.command import SimpleCommand

_KINDS = {kind.__name__: kind for kind in events.Event.__subclasses__()}
_CALL_TEXTS = [item.name for item in fields(ToolCall) if item.name not in ("exit_code", "commands")]
#: Of an event, its call and its commands, whose names do not clash.
_TYPES = {
    **dict.fromkeys((*_CALL_TEXTS, "at", "record", "text", "pasted"), str),
    **dict.fromkeys(("source", "stdin", "stdout"), str),
    "words": [str],
    "prefix": [str],
    "commands": [dict],
    "call": dict,
    "exit_code": int,
}
#: What an event needs, and its record lacks where it was empty.
_LEFT_OUT: dict[type, Record] = {
    events.Started: {"directory": ""},
    **{kind: {"text": ""} for kind in (PersonSaid, events.HostSaid, events.AgentSaid)},
}


def encode(event: Event) -> Record:
    values = _filled(event)
    if isinstance(event, CallRequested | CallFinished):
        commands = [_filled(command) for command in event.call.commands]
        values["call"] = _filled(event.call) | {"subject": event.call.subject, "commands": commands}
    return {"event": type(event).__name__, **values}


def decode(record: Record) -> Event | None:
    """None for what is no event of this release."""
    values = dict(record)
    try:
        kind = _KINDS[values.pop("event")]
        if not fits(values, _TYPES) or not fits(values.get("call", {}), _TYPES):
            return None
        if "call" in values:
            commands = tuple(map(_command, values["call"]["commands"]))
            values["call"] = ToolCall(
                **{"id": "", "tool": "", **values["call"], "commands": commands}
            )
        return kind(**_LEFT_OUT.get(kind, {}) | values)
    except (KeyError, TypeError):
        return None


def as_receipt(call: ToolCall, shown: str) -> dict[str, str]:
    """A call as a note's header keeps it."""
    call = replace(call, subject=call.subject[:1000], output=shown, arguments="")
    values = {key: str(value) for key, value in _filled(call).items() if key != "commands"}
    return values | {"subject": call.subject}


def from_receipt(receipt: dict[str, str]) -> Event | None:
    if "said" in receipt:
        return PersonSaid(receipt["said"])
    if not {"tool", "category", "outcome", "subject"} <= receipt.keys():
        return None
    values: dict[str, Any] = {key: receipt.get(key, "") for key in _CALL_TEXTS}
    if values["outcome"] not in ("succeeded", "failed"):
        values["outcome"] = "unknown"
    code = receipt.get("exit_code", "")
    exit_code = int(code) if re.fullmatch(r"-?\d{1,12}", code) else None
    return CallFinished(as_kept(ToolCall(**values, exit_code=exit_code)))


def _filled(item: object) -> Record:
    return {
        key: value
        for key, value in vars(item).items()
        if value not in ("", None, ()) and value is not False
    }


def _command(values: Record) -> SimpleCommand:
    if not (fits(values, _TYPES) and values["words"]):
        raise TypeError
    lists: Record = {key: tuple(values.get(key, ())) for key in ("words", "prefix")}
    return SimpleCommand(**values | lists)
