"""Every version of every note, one file each, so that devices never write the same file."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from khipu import clock, secrets
from khipu.errors import disk_errors
from khipu.files import guarded, layout, note
from khipu.memory import Memory, digest

_NAME = re.compile(r"(\d+)-(\d+)-([0-9a-f]+)(?:@(.+))?\.md")


@dataclass(frozen=True)
class Version:
    #: From 1, oldest first.
    number: int
    saved: str
    memory: Memory


class History:
    def __init__(self, root: Path) -> None:
        self._root = root

    def record(self, memory_id: str, project: str, data: bytes, at: str | None = None) -> None:
        """Add a version, masked, unless it equals the newest."""
        data = secrets.mask(data.decode()).encode()
        names = self._names(self.folder(memory_id))
        fingerprint = digest(data)[:8]
        if names and (names[-1][3], names[-1][4] or "") == (fingerprint, project):
            return
        sequence = int(names[-1][1]) + 1 if names else 1
        moment = max(0, int((clock.to_seconds(at) if at else clock.seconds()) * 1000))
        name = f"{sequence:04}-{moment}-{fingerprint}{project and '@' + project}.md"
        guarded.write(self.folder(memory_id) / name, data, expected=None)

    def versions(self, memory_id: str) -> list[Version]:
        return self._versions_in(self.folder(memory_id), memory_id)

    def _versions_in(self, folder: Path, memory_id: str) -> list[Version]:
        versions = []
        for number, name in enumerate(self._names(folder), 1):
            data = guarded.read(folder / name[0]) or b""
            saved = int(name[2]) / 1000
            relative = f"{layout.folder_of(name[4] or '')}/{layout.slug(memory_id)}.md"
            memory = note.parse(data, self._root, relative, saved).memory
            versions.append(Version(number, clock.stamp(saved), memory))
        return versions

    def latest(self, *, other_than: Iterable[str]) -> Iterator[Memory]:
        """The newest version of every memory but those."""
        skipped = set(map(self.folder, other_than))
        for folder in sorted(set((self._root / layout.HISTORY).glob("*")) - skipped):
            if versions := self._versions_in(folder, folder.name):
                yield versions[-1].memory

    def purge(self, memory_id: str) -> None:
        """Remove all versions, leaving a mark that holds neither the id nor any text."""
        guarded.overwrite(self._mark(memory_id), b"")
        if (folder := self.folder(memory_id)).exists():
            with disk_errors("delete", folder):
                for file in folder.iterdir():
                    file.unlink()
                folder.rmdir()

    def has(self, memory_id: str, body: str) -> bool:
        return any(version.memory.body == body for version in self.versions(memory_id))

    def was_purged(self, memory_id: str) -> bool:
        return self._mark(memory_id).exists()

    def unmark(self, memory_id: str) -> None:
        guarded.overwrite(self._mark(memory_id), None)

    def folder(self, memory_id: str) -> Path:
        readable = re.fullmatch(r"[0-9a-z]{10}", memory_id)
        return self._root / layout.HISTORY / (memory_id if readable else digest(memory_id))

    def _mark(self, memory_id: str) -> Path:
        return self._root / layout.PURGED / digest(memory_id)

    def _names(self, folder: Path) -> list[re.Match[str]]:
        with disk_errors("read", folder):
            files = list(folder.iterdir()) if folder.is_dir() else []
        names = [name for file in files if (name := _NAME.fullmatch(file.name))]
        return sorted(names, key=lambda name: (int(name[1]), int(name[2]), name[3]))
