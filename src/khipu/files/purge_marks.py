"""What stays of a purged memory: a mark that holds neither its id nor any of its text.

An id does not tell two memories apart, since a note without a header takes it from its path. So
a mark lists the memory's stamps: the moments at which it was first written, and each version saved.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from khipu.files import guarded, layout
from khipu.memory import DEVICE_PREFIX, Memory, digest


def birth_stamp(memory: Memory | None) -> set[str]:
    """Empty for a note that a person began in an editor."""
    return {f"{memory.created}/{memory.order}"} if memory and memory.order else set()


def decode(data: bytes | None) -> set[str]:
    """Empty for a mark that was left before marks listed stamps."""
    return set((data or b"").decode("ascii", "ignore").split())


class PurgeMarks:
    """A mark's name is the digest of the id."""

    def __init__(self, root: Path) -> None:
        self._folder = root / layout.PURGED
        #: Marks that do not travel, since on other devices their id is another note's.
        self._here = root / layout.PURGED_HERE

    def has(self, memory_id: str) -> bool:
        return any(file.exists() for file in self._files(memory_id))

    def leave(self, memory_id: str, stamps: set[str]) -> None:
        """The mark travels if the note may have. Of one that it sent, sync saved a version."""
        if stamps and not memory_id.startswith(DEVICE_PREFIX):
            self.add(digest(memory_id), stamps)
        else:
            guarded.overwrite(self._here / digest(memory_id), b"")

    def keep_here(self, name: str) -> None:
        guarded.overwrite(self._here / name, b"")
        self.remove(name)

    def remove(self, name: str) -> None:
        guarded.overwrite(self._folder / name, None)

    def lift(self, memory_id: str) -> None:
        for file in self._files(memory_id):
            guarded.overwrite(file, None)

    def names(self) -> set[str]:
        """Of those that travel."""
        found = os.listdir(self._folder) if self._folder.is_dir() else []
        return {name for name in found if name.isalnum()}

    def stamps(self, name: str) -> set[str]:
        return decode(guarded.read(self._folder / name))

    def add(self, name: str, stamps: Iterable[str]) -> None:
        lines = "".join(f"{stamp}\n" for stamp in sorted(self.stamps(name).union(stamps)))
        guarded.overwrite(self._folder / name, lines.encode())

    def _files(self, memory_id: str) -> list[Path]:
        return [folder / digest(memory_id) for folder in (self._folder, self._here)]
