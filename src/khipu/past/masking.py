"""Masks again what digests hold already, since more has become known."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from khipu import secrets
from khipu.past import digests
from khipu.past.archive import Archive
from khipu.past.entries import Entry
from khipu.secrets import repeats
from khipu.sessions.events import Event
from khipu.sessions.repeats import values_in

#: Each value is looked for in every event, so a session that lists a leak's passwords has a bound.
_MAX_VALUES = 2000


class SessionSecrets:
    """The values that are masked all through a digest. They are held only while it is written."""

    def __init__(self, archive: Archive) -> None:
        self._archive, self._file, self._values = archive, Path(), set[str]()

    def after(self, events: list[Event], file: Path) -> set[str]:
        """With those of the events that come next. They leave what the digest holds already."""
        if file != self._file:
            self._file, self._values = file, set()
        room = max(0, _MAX_VALUES - len(self._values))
        new = sorted(values_in(events) - self._values)[:room]
        if new and file.exists():
            _edit(self._archive, file, partial(repeats.mask, values=new))
        self._values.update(new)
        return self._values


def mask_all(root: Path) -> None:
    """For digests that were written under rules which missed more. It is safe to run again."""
    with Archive(root) as archive:
        for file in digests.all_files(root):
            values = {v for entry in digests.entries(file) for v in secrets.hide(entry.text).values}
            _edit(archive, file, partial(_masked_anew, values))


def _masked_anew(values: set[str], text: str) -> str:
    return repeats.mask(secrets.hide(text).text, values)


def _edit(archive: Archive, file: Path, without: Callable[[str], str]) -> None:
    """Rewriting scrubs the whole index, so a digest is only read until it proves to need that."""
    head = digests.head(file)

    def masked() -> list[Entry]:
        return [replace(entry, text=without(entry.text)) for entry in digests.entries(file)]

    if head and any(without(entry.text) != entry.text for entry in digests.entries(file)):
        archive.change(lambda index: archive.rewrite(index, {head: masked()}))
