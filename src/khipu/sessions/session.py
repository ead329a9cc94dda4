"""A session, as far as it has come."""

import re
from dataclasses import field

from khipu.frozen import frozen
from khipu.memory import digest
from khipu.sessions.calls import ToolCall
from khipu.sessions.events import CallFinished, Event, MemorySaved, PersonSaid, TurnEnded


@frozen
class Session:
    id: str = ""
    #: Oldest first.
    events: list[Event] = field(default_factory=list)

    @property
    def said(self) -> list[str]:
        """The person's own words, a message each."""
        return [event.text for event in self.events if isinstance(event, PersonSaid)]

    @property
    def calls(self) -> list[ToolCall]:
        return [event.call for event in self.events if isinstance(event, CallFinished)]

    @property
    def saved(self) -> list[str]:
        return [event.id for event in self.events if isinstance(event, MemorySaved)]

    def last_turn(self) -> "Session":
        """The turn that is going on, or that has just ended."""
        ends = [i for i, event in enumerate(self.events[:-1]) if isinstance(event, TurnEnded)]
        return Session(self.id, self.events[ends[-1] + 1 :] if ends else self.events)


def qualified(session: str, key: str) -> str:
    """A name for it that a session of the same id in another project does not have."""
    return f"{session}@{digest(key)[:6]}"


def unqualified(name: str) -> str:
    """The host's own id."""
    return re.sub(r"@[0-9a-f]{6}(?=/|$)", "", name) if "@" in name else name
