"""An archive, for reading."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from khipu import clock
from khipu.errors import KhipuError
from khipu.files import guarded
from khipu.journal import backups, logs, names
from khipu.journal.diary import Diary
from khipu.journal.document import BARE_CR, Document
from khipu.journal.state import State


class Archive:
    """Each file is read once, when it is first needed. Make a new one to see later changes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._documents: dict[str, Document] = {}
        self._unreadable: list[str] = []

    def document(self, name: str) -> Document:
        if name not in self._documents:
            try:
                self._documents[name] = Document(guarded.read(self.root / name))
            except KhipuError as error:
                self._documents[name] = Document(None)
                self._unreadable.append(str(error))
        return self._documents[name]

    @cached_property
    def diary(self) -> Diary:
        return Diary(self.document(names.DIARY))

    @cached_property
    def state(self) -> State:
        return State(self.document(names.STATE))

    @cached_property
    def events(self) -> list[logs.Event]:
        return logs.events(self.document(names.EVENTS))

    def overview(self) -> dict[str, Any]:
        diary, state, growth = self.diary, self.state, self.document(names.GROWTH)
        valid = [event for event in self.events if event.values is not None]
        records = logs.growth_records(growth)
        return {
            "root": str(self.root),
            "diary": {
                **diary.extent(),
                "next_seq": diary.next_seq,
                "meta": {name: diary.number(name) for name in ("last_diary_seq", "total_count")}
                | {name: diary.value(name) for name in ("diary_version", "owner_character")},
                **self.about(names.DIARY),
            },
            "state": {
                "count": len(state.sections),
                "last_updated": state.value("last_updated"),
                "diary_count": state.diary_count,
                "mood_base": state.value("mood_base"),
                "unfinished": state.unfinished,
                **self.about(names.STATE),
            },
            "growth": {
                "records": len(records),
                "non_blank_lines": sum(bool(line.strip()) for line in growth.lines),
                "last": records[-1] if records else None,
                **self.about(names.GROWTH),
            },
            "events": {
                "valid": len(valid),
                "broken": len(self.events) - len(valid),
                "last": valid[-1].get("ts") if valid else None,
                **self.about(names.EVENTS),
            },
            "backups": backups.summary(self.root),
            "problems": self.problems(),
        }

    def about(self, name: str) -> dict[str, Any]:
        try:
            stat = os.stat(self.root / name)
        except OSError:
            return {"bytes": None, "mtime": None, "fingerprint": "absent"}
        return {
            "bytes": stat.st_size,
            "mtime": clock.stamp(stat.st_mtime),
            "fingerprint": self.document(name).fingerprint,
        }

    def problems(self) -> list[str]:
        found = [
            f"{name}: not UTF-8 at line {_some(lines)}. Save it as UTF-8."
            for name in (names.DIARY, names.STATE, names.GROWTH)
            if (lines := self.document(name).garbled)
        ]
        found += [
            f"{name}: {BARE_CR}"
            for name in (names.DIARY, names.STATE, names.GROWTH, names.EVENTS)
            if self.document(name).ends_lines_in_cr
        ]
        if broken := [event.line for event in self.events if event.values is None]:
            found.append(f"{names.EVENTS}: no JSON object at line {_some(broken)}.")
        if self.diary.repeated:
            found.append(
                f"{names.DIARY}: several entries share the number {_some(self.diary.repeated)}."
            )
        if (count := self.state.diary_count) is not None and count < self.diary.next_seq:
            found.append(
                f"{names.STATE}: diary_count is {count}; the diary's next number is "
                f"{self.diary.next_seq}."
            )
        return [*self._unreadable, *found]


def _some(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers[:10])) + (
        f" and {len(numbers) - 10} more" if len(numbers) > 10 else ""
    )
