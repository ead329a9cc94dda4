"""Whose each transcript is, and the order in which they are read."""

from dataclasses import dataclass

from khipu.files.lines import Record
from khipu.operations.past.finding import Found
from khipu.sessions.events import Started


@dataclass
class Begun:
    """A transcript, with what its first record says."""

    found: Found
    session: str
    #: The session whose digest it goes into: its own, or for a subagent that of the person.
    owner: str
    start: Started
    first_records: list[Record]


class Ordering:
    def __init__(self, begun: list[Begun]) -> None:
        self._begun = begun
        self._by_session: dict[str, list[Begun]] = {}
        for one in begun:
            self._by_session.setdefault(one.session, []).append(one)
        for one in begun:
            for _ in range(10):  # a subagent may have started it
                if self.has(one.owner):
                    one.owner = self._by_session[one.owner][-1].owner

    def has(self, session: str) -> bool:
        return session in self._by_session

    def in_order(self) -> list[Begun]:
        """A subagent follows its parent, and a resumed session the one that it repeats."""

        def order(one: Begun) -> tuple[str, float, str, bool, str]:
            owner = self.owner_of(one)
            return owner.start.at, owner.found.modified, one.owner, one is not owner, one.start.at

        return sorted(self._begun, key=order)

    def owner_of(self, begun: Begun) -> Begun:
        """Where two projects have a session of that id, the one that a subagent lies beside."""

        def nearness(other: Begun) -> tuple[bool, int, bool]:
            shared = set(other.found.unread.path.parents) & set(begun.found.unread.path.parents)
            return other is begun, len(shared), other.start.directory == begun.start.directory

        return max(self._by_session.get(begun.owner, ()), key=nearness, default=begun)
