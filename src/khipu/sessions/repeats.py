"""Carries the values that were masked in one event of a session over to the others."""

from collections.abc import Collection, Iterable
from typing import Any

from khipu.files.lines import Record
from khipu.secrets import repeats
from khipu.sessions import records
from khipu.sessions.calls import hidden_in
from khipu.sessions.events import CallFinished, CallRequested, Event

#: The keys of a record that hold what somebody wrote or printed. The others name and place it.
_FREE_TEXT = frozenset(
    "call text pasted sent subject output arguments commands words prefix source stdout".split()  # noqa: SIM905
)


def values_in(events: Iterable[Event]) -> set[str]:
    """What was masked as these were made. An event that was read from a log has forgotten it."""
    holders = (e.call if isinstance(e, CallRequested | CallFinished) else e for e in events)
    return {value for each in holders for value in hidden_in(*vars(each).values())}


def masked(event: Event, values: Collection[str]) -> Event:
    if not values:
        return event
    record = records.encode(event)
    without = masked_record(record, values)
    return event if without == record else records.decode(without) or event


def masked_record(record: Record, values: Collection[str]) -> Record:
    def without(item: Any) -> Any:
        if isinstance(item, dict):
            return masked_record(item, values)
        if isinstance(item, list | tuple):
            return list(map(without, item))
        return repeats.mask(item, values) if isinstance(item, str) else item

    return {key: without(item) if key in _FREE_TEXT else item for key, item in record.items()}
