"""What happened to memories: reads, recalls, doubts and confirmations, in one log a device."""

import math
import re
from collections.abc import Iterable
from pathlib import Path

from khipu import clock
from khipu.files import guarded, layout, lines
from khipu.frozen import frozen

HALF_LIFE = 14 * clock.DAY
_COMPACT_OVER_BYTES = 2 * 1024 * 1024
_DETAILED_DAYS = 30
_RECENT_BYTES = 256 * 1024
_RECALL_TIME = rb'"event":"recall","at":(\d{1,10})\b'


@frozen
class Event:
    id: str
    #: `read`, `recall`, `confirm` or `doubt`.
    event: str
    at: float
    #: How many events this line stands for, and their weight at the time `at`.
    count: int = 1
    weight: float = 1.0
    reason: str = ""
    #: The digest of the text that a doubt is about.
    body: str = ""


def warmth(at: float, weight: float = 1.0) -> float:
    """The base-2 logarithm of a weight that halves with age. Unlike heat, it never changes."""
    return at / HALF_LIFE + math.log2(weight)


def add_warmth(one: float, other: float) -> float:
    return max(one, other) + math.log2(1 + 2 ** -min(abs(one - other), 100))


def heat(total_warmth: float) -> float:
    """Uses, each halved for every 14 days since."""
    return math.pow(2, max(-100, min(total_warmth - warmth(clock.seconds()), 20)))


def decode(data: bytes) -> list[Event]:
    events = []
    for record in lines.decode(data):
        try:
            texts = {key: str(record.get(key, "")) for key in ("id", "event", "reason", "body")}
            at, weight = float(record["at"]), float(record.get("weight", 1))
            count = int(record.get("count", 1))
        except (KeyError, TypeError, ValueError, OverflowError):
            continue
        if 0 <= at < 1e11 and 0 < weight < 1e9 and 0 < count < 1e9:
            events.append(Event(at=at, weight=weight, count=count, **texts))
    return events


class UsageLog:
    def __init__(self, root: Path) -> None:
        self._root = root

    def files(self) -> list[Path]:
        return sorted((self._root / layout.USAGE).glob("*.jsonl"))

    def is_own(self, file: Path) -> bool:
        known = guarded.read(self._root / layout.LOCAL / "device")
        return bool(known) and file.stem == layout.device_id(self._root)

    def recent_recalls(self) -> list[int]:
        """When the last few thousand of each device were. Decoding each line would take long."""
        tails = ((guarded.read(file) or b"")[-_RECENT_BYTES:] for file in self.files())
        return [int(at) for tail in tails for at in re.findall(_RECALL_TIME, tail)]

    def add(self, events: Iterable[Event]) -> None:
        file = self._root / layout.USAGE / f"{layout.device_id(self._root)}.jsonl"
        lines.append_within(
            file,
            map(_record, events),
            _COMPACT_OVER_BYTES,
            lambda data: _encode(_compacted(decode(data))),
        )

    def forget(self, memory_id: str) -> None:
        def without_it(data: bytes) -> bytes:
            events = decode(data)
            kept = [event for event in events if event.id != memory_id]
            return _encode(kept) if len(kept) < len(events) else data

        for file in self.files():
            guarded.update(file, without_it)


def _encode(events: list[Event]) -> bytes:
    return lines.encode(map(_record, events))


def _record(event: Event) -> lines.Record:
    usual = vars(Event("", "", -1))
    return {key: value for key, value in vars(event).items() if value != usual[key]}


def _compacted(events: list[Event]) -> list[Event]:
    """One line a memory for older uses, with the same heat, and the last word on each doubt."""
    horizon = clock.seconds() - _DETAILED_DAYS * clock.DAY
    recent = max(len(events) - 5000, sum(event.at < horizon for event in events))
    uses: dict[str, Event] = {}
    doubts: dict[str, Event] = {}
    for event in events[:recent]:
        if event.event == "doubt":
            doubts[event.id] = event
            continue
        if event.event == "confirm":
            doubts.pop(event.id, None)
        before = uses.get(event.id, Event(event.id, "read", 0, count=0))
        at = max(before.at, event.at)
        total = add_warmth(warmth(before.at, before.weight), warmth(event.at, event.weight))
        count, weight = before.count + event.count, 2 ** (total - warmth(at))
        uses[event.id] = Event(event.id, "read", at, count, round(weight, 4))
    return [*uses.values(), *doubts.values(), *events[recent:]]
