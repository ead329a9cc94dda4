"""Every change to an archive: allowed, compared, backed up, written and read back."""

import re
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from khipu.config import Settings
from khipu.errors import EditConflict
from khipu.files import guarded, layout, locks
from khipu.journal import backups, logs, names, roots
from khipu.journal.diary import Diary, NewEntry
from khipu.journal.document import BARE_CR, Document
from khipu.journal.errors import JournalError
from khipu.journal.state import State


@dataclass(frozen=True)
class Written:
    changed: bool
    file: Path
    backup: Path | None = None
    #: Where deleted text is kept, and how many characters it has.
    kept: Path | None = None
    removed: int = 0
    seq: int | None = None


def require_writable(settings: Settings, *, consent: bool = False) -> None:
    """`consent` is a person's yes to this one action, which only an explicit `true` overrules."""
    if settings.read_only == "true":
        raise JournalError(
            "read-only", "The journal is read-only. Set readOnly = false in khipu.toml."
        )
    if settings.read_only != "false" and not consent:
        raise JournalError(
            "read-only",
            "The journal is read-only. Add --yes to the command, or set readOnly = false in "
            "khipu.toml.",
        )


class Writer:
    def __init__(
        self,
        root: Path,
        store: Path,
        settings: Settings,
        *,
        consent: bool = False,
        expect: str | None = None,
    ) -> None:
        """`expect` is the fingerprint that the file had when the caller read it."""
        require_writable(settings, consent=consent)
        self.root, self._store, self._expect = root, store, expect
        self._device = (
            settings.device
            or roots.chosen().get("device")
            or ("PC" if sys.platform == "win32" else "")
        )

    def locked(self) -> AbstractContextManager[None]:
        return locks.locked(self._store / layout.LOCAL / "journal.lock")

    def append_entry(self, new: NewEntry) -> Written:
        """A date, time or device that is left empty is this moment's and this device's."""
        now = backups.local_now()
        new = replace(
            new,
            date=new.date or f"{now:%Y-%m-%d}",
            time=new.time or f"{now:%H:%M}",
            device=new.device or self._device,
        )
        numbers = []

        def change(old: Document) -> Document:
            numbers.append((diary := Diary(old)).next_seq)
            return diary.with_entry(new)

        written = self._edit(names.DIARY, change)
        return replace(written, seq=numbers[0] if written.changed else None)

    def append_growth(self, text: str, *, dated: bool = True) -> Written:
        """With `dated`, a line that has no date gets one, since only then is it a record."""
        if dated and text.strip() and not re.match(r"\s*\d{4}-\d\d-\d\d", text):
            device = f"【{self._device.strip('【】')}】" * bool(self._device)
            text = " | ".join(filter(None, (f"{backups.local_now():%Y-%m-%d %H:%M}", device, text)))
        return self._edit(names.GROWTH, lambda old: logs.with_growth_line(old, text))

    def edit_section(self, title: str, body: str) -> Written:
        return self._edit(
            names.STATE, lambda old: (state := State(old)).with_body(state.section(title), body)
        )

    def delete_entry(self, seq: int, typed: str) -> Written:
        def cut(old: Document) -> tuple[Document, range]:
            entry = (diary := Diary(old)).entry(seq)
            _require_typed(typed, f"#{seq}")
            return diary.without(entry), entry.span

        return replace(self._delete(names.DIARY, f"日记-{seq}", cut), seq=seq)

    def delete_section(self, title: str, typed: str) -> Written:
        def cut(old: Document) -> tuple[Document, range]:
            section = (state := State(old)).section(title)
            _require_typed(typed, section.title)
            return state.without(section), section.span

        return self._delete(names.STATE, f"状态节-{title.strip()}", cut)

    def restore(self, name: str) -> Written:
        backup = next((b for b in backups.listed(self.root) if b.path.name == name), None)
        if not backup:
            raise JournalError("not-found", f"There is no backup {name[:80]!r}. List the backups.")
        if backup.of == names.EVENTS:
            raise JournalError(
                "not-allowed", f"Khipu never writes {names.EVENTS}. Copy it back by hand."
            )
        return self._edit(
            backup.of, lambda _: Document(guarded.read(backup.path)), any_encoding=True
        )

    def prune(self, keep: int) -> list[Path]:
        """Delete all but the newest backups of each file."""
        with self.locked():
            found = backups.listed(self.root)
            old = [
                b.path
                for of in {b.of for b in found}
                for b in [b for b in found if b.of == of][keep:]
            ]
            for path in old:
                guarded.overwrite(path, None)
        return sorted(old)

    def _delete(
        self, name: str, label: str, cut: Callable[[Document], tuple[Document, range]]
    ) -> Written:
        removed: list[bytes] = []

        def change(old: Document) -> Document:
            new, span = cut(old)
            removed.extend(old.raw[span.start : span.stop])
            return new

        written = self._edit(name, change)  # the backup holds the text until its own copy exists
        kept = backups.keep_deleted(self.root, label, removed)
        return replace(
            written, kept=kept, removed=len(b"".join(removed).decode("utf-8", "replace"))
        )

    def _edit(
        self, name: str, change: Callable[[Document], Document], *, any_encoding: bool = False
    ) -> Written:
        path, copies = self.root / name, list[Path]()
        with self.locked():
            old = Document(guarded.read(path))
            if old.data is None:
                raise JournalError("missing-file", f"There is no {path}. Create it first.")
            if self._expect and self._expect != old.fingerprint:
                message = f"{path} has changed since it was read. Read it again, then retry."
                raise JournalError("stale-fingerprint", message, fingerprint=old.fingerprint)
            if not any_encoding and (
                old.data[:1] >= b"\xfe" or len(old.garbled) > max(1, len(old.lines) // 10)
            ):
                raise JournalError("verify-failed", f"{path} is not UTF-8 text. Save it as UTF-8.")
            if not any_encoding and old.ends_lines_in_cr:
                raise JournalError("verify-failed", f"{path}: {BARE_CR}")
            edited = change(old)
            if not any_encoding and edited.ends_lines_in_cr:
                raise JournalError("verify-failed", f"The new text: {BARE_CR}")
            new = edited.data or b""
            try:
                changed = guarded.write(
                    path,
                    new,
                    expected=old.data,
                    keep=lambda data: copies.append(backups.keep(self.root, name, data)),
                )
            except EditConflict as error:
                raise JournalError("changed-since-read", str(error)) from error
        return Written(changed, path, copies[0] if copies else None)


def _require_typed(typed: str, wanted: str) -> None:
    if typed.strip() != wanted:
        raise JournalError(
            "confirm-mismatch", f"Nothing was deleted. To confirm, type {wanted!r} exactly."
        )
