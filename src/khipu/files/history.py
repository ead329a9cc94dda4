"""Every version of every note, one file each, so that devices never write the same file."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from khipu import clock, secrets
from khipu.errors import InvalidInput, disk_errors
from khipu.files import guarded, header, layout, note
from khipu.files.purge_marks import PurgeMarks
from khipu.frozen import frozen
from khipu.memory import DEVICE_PREFIX, Memory, digest, tidy_body

_OWN_ID = re.compile(r"[0-9a-z]{10}")
_NAME = re.compile(r"(\d+)-(\d+)-([0-9a-f]+)(?:@(.+))?\.md")


@frozen
class Version:
    #: From 1, oldest first.
    number: int
    saved: str
    memory: Memory


def moment_of(file_name: str) -> str:
    """When a version was saved, which names it on every device; empty for another file."""
    name = _NAME.fullmatch(file_name)
    return name[2] if name else ""


def mark_name(folder: str) -> str:
    """The name that the purge mark of a folder's memory would have."""
    return digest(folder) if _OWN_ID.fullmatch(folder) else folder


class History:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.marks = PurgeMarks(root)

    def record(
        self, memory_id: str, project: str, data: bytes, at: str | None = None, title: str = ""
    ) -> None:
        """Add a version, masked, unless it equals the newest.

        Give the `title` of a file that an editor wrote, which may have it only in its name.
        """
        text = secrets.mask(data.decode())
        names = self._names(self.folder(memory_id))
        fingerprint = digest(text)[:8]
        if names and (names[-1][3], names[-1][4] or "") == (fingerprint, project):
            return
        sequence = int(names[-1][1]) + 1 if names else 1
        moment = max(0, int((clock.to_seconds(at) if at else clock.seconds()) * 1000))
        name = f"{sequence:04}-{moment}-{fingerprint}{project and '@' + project}.md"
        if title and not header.read(header.split(text))[0].get("title"):
            text = header.edit(text, {"title": title})
        guarded.write(self.folder(memory_id) / name, text.encode(), expected=None)

    def mask(self, memory_id: str, without: Callable[[str], str]) -> None:
        """In every version, for a value that was not known to be a secret when they were saved."""
        folder = self.folder(memory_id)
        for file in (folder / name[0] for name in self._names(folder)):
            data = guarded.read(file) or b""
            old = data.decode("utf-8", "replace")
            if (text := without(old)) != old:
                before, after = (digest(tidy_body(header.split(each).body)) for each in (old, text))
                # Its receipt names its text, or it would pass for one that a person has edited.
                guarded.write(file, text.replace(before, after).encode(), expected=data)

    def versions(self, memory_id: str) -> list[Version]:
        folder = self.folder(memory_id)
        read = (self._read(folder, name, memory_id) for name in self._names(folder))
        return [Version(number, *found) for number, found in enumerate(filter(None, read), 1)]

    def newest(self, memory_id: str) -> Memory | None:
        return self._newest_in(self.folder(memory_id), memory_id)

    def latest(self, *, other_than: Iterable[str]) -> Iterator[Memory]:
        """The newest version of every memory but those."""
        skipped = set(map(self.folder, other_than))
        for folder in sorted(set((self._root / layout.HISTORY).glob("*")) - skipped):
            if memory := self._newest_in(folder, folder.name):
                yield memory

    def named(self, marks: set[str]) -> set[str]:
        """The ids that have versions, and for which a mark would have one of these names."""
        folders = (self._root / layout.HISTORY).glob("*")
        found = (self._newest_in(f, f.name) for f in folders if mark_name(f.name) in marks)
        return {memory.id for memory in found if memory and digest(memory.id) in marks}

    def moments(self, memory_id: str) -> set[str]:
        return {name[2] for name in self._names(self.folder(memory_id))}

    def has(self, memory_id: str, body: str) -> bool:
        return any(version.memory.body == body for version in self.versions(memory_id))

    def hand_over(self, memory_id: str, heir: str) -> None:
        """The versions become those of another id."""
        folder = self.folder(memory_id)
        if folder.exists() and not self.folder(heir).exists():
            guarded.move(folder, self.folder(heir))
        for name in self._names(folder):
            guarded.move(folder / name[0], self.folder(heir) / name[0])

    def purge(self, memory_id: str, stamps: set[str]) -> None:
        """Remove all versions, and leave a mark."""
        self.marks.leave(memory_id, stamps)
        self.erase(memory_id, stamps)  # whatever a crash leaves, the mark still knows it

    def erase(self, memory_id: str, last: Container[str] = ()) -> None:
        """Remove all versions. Those saved at the moments `last` go last."""
        if (folder := self.folder(memory_id)).exists():
            with disk_errors("delete", folder):
                for file in sorted(folder.iterdir(), key=lambda f: moment_of(f.name) in last):
                    guarded.unlink(file)
                folder.rmdir()

    def was_purged(self, memory_id: str) -> bool:
        return self.marks.has(memory_id)

    def unmark(self, memory_id: str) -> None:
        self.marks.lift(memory_id)

    def folder(self, memory_id: str) -> Path:
        readable = _OWN_ID.fullmatch(memory_id)
        top = self._root / layout.DEVICE if memory_id.startswith(DEVICE_PREFIX) else self._root
        return top / layout.HISTORY / (memory_id if readable else digest(memory_id))

    def _newest_in(self, folder: Path, memory_id: str) -> Memory | None:
        read = (self._read(folder, name, memory_id) for name in reversed(self._names(folder)))
        return next((memory for _, memory in filter(None, read)), None)

    def _read(self, folder: Path, name: re.Match[str], memory_id: str) -> tuple[str, Memory] | None:
        """When it was saved, and what it says; None for a file that is no text."""
        data, saved = guarded.read(folder / name[0]) or b"", int(name[2]) / 1000
        relative = f"{layout.folder_of(name[4] or '')}/{layout.slug(memory_id)}.md"
        with suppress(InvalidInput):
            memory = note.parse(data, self._root, relative, saved).memory
            if self.folder(memory_id) == folder:  # its header may have no id, or an earlier one
                memory = replace(memory, id=memory_id)
            return clock.stamp(saved), memory
        return None

    def _names(self, folder: Path) -> list[re.Match[str]]:
        with disk_errors("read", folder):
            files = list(folder.iterdir()) if folder.is_dir() else []
        names = [name for file in files if (name := _NAME.fullmatch(file.name))]
        return sorted(names, key=lambda name: (int(name[1]), int(name[2]), name[3]))
