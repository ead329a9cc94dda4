"""What a conversation has been told, and what else it must remember between its events."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from khipu import clock
from khipu.errors import EditConflict, StorageError
from khipu.files.lines import Record, fits
from khipu.memory import Memory
from khipu.sessions.log import BoundedLog

_TYPES = {
    **dict.fromkeys(("at", "sent", "with_call", "held", "came anyway", "directory"), str),
    "recalled": [str],
    "warned": [str],
    "own": [str],
}


@dataclass(eq=False, repr=False)
class InView:
    """Since the model's view last began anew."""

    blocks: list[str] = field(default_factory=list)
    #: The revision of each memory that the model wrote itself, and so knows.
    own: dict[str, str] = field(default_factory=dict)
    #: The lessons served ahead of an error, each with the call that it came with, if any.
    warned: dict[str, str] = field(default_factory=dict)
    #: How many memories each call has brought.
    at_call: Counter[str] = field(default_factory=Counter)


class Told:
    def __init__(self, root: Path, session: str) -> None:
        self._log = BoundedLog(root, f"{session}/shown") if session else None

    def note(self, name: str, value: object = True, **more: object) -> bool:
        """Say whether it is kept. Recall goes on when the disk is full or read-only."""
        if self._log:
            with suppress(StorageError, EditConflict):
                self._log.append({name: value, "at": clock.now(), **more})
                return True
        return False

    def sent(
        self, block: str, memories: Sequence[Memory] = (), *, call: str = "", in_time: bool = True
    ) -> str:
        """`memories` are those that the block brings for a reason of their own."""
        if block:
            warned = [memory.id for memory in memories if memory.is_lesson and in_time]
            recalled = [memory.id for memory in memories]
            self.note("sent", block, recalled=recalled, warned=warned, with_call=call)
        return block

    def records(self) -> list[Record]:
        return [r for r in self._log.records() if fits(r, _TYPES)] if self._log else []

    def values(self, name: str) -> list[Any]:
        return [record[name] for record in self.records() if name in record]

    def in_view(self) -> InView:
        view = InView()
        for record in self.records():
            if "fresh" in record:
                view = InView()
            elif "sent" in record:
                view.blocks.append(record["sent"])
                call: str = record.get("with_call", "")
                view.warned = dict.fromkeys(record.get("warned", ()), call) | view.warned
                view.at_call[call] += len(record.get("recalled", ()))
            elif len(pair := record.get("own", ())) == 2:
                view.own[pair[0]] = pair[1]
        return view

    def during(self, turn: int) -> Iterator[Record]:
        current = None
        for record in self.records():
            current = record.get("turn", current)
            if current == turn:
                yield record
