"""Which digest a transcript's entries go into. Each is kept once, unless it is to be left out."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from khipu import secrets
from khipu.memory import digest
from khipu.past import digests, forks
from khipu.past.archive import Archive
from khipu.past.digests import Head
from khipu.past.entries import TALK, Entry
from khipu.past.index import PastIndex
from khipu.past.repeats import PURGED
from khipu.sessions.session import qualified


def named(archive: Archive, head: Head, entry_ids: Callable[[str], list[int]] | None) -> Head:
    """With an alias if its id is that of another project's session.

    `entry_ids` gives the transcript's entries under a digest's name, which tells one that has only
    moved. None is for a subagent's, whose folder says nothing of where its session began.
    """
    archive.left_out.refresh()
    known = archive.read(lambda index: index.with_id(head.session))
    same = [one for one in known if one.directory == head.directory or one.place == head.place]
    if same or not entry_ids:
        return replace(head, alias=next((other.alias for other in (*same, *known)), ""))
    if not (known or archive.left_out.has_session(head.session)):
        return head
    for other in (one for one in known if one.started == head.started):
        kept = forks.main_line(list(digests.entries(digests.file_of(archive.root, other.name))))
        if kept and kept[-1].id in entry_ids(other.name):
            return replace(head, alias=other.alias)
    ids = [] if known else entry_ids(head.session)
    if is_forgotten(archive, head) or (
        ids and all(archive.left_out.has_entry(i, head) for i in ids[:3])
    ):
        return head
    return replace(head, alias=qualified(head.session, head.place))


def is_forgotten(archive: Archive, head: Head) -> bool:
    archive.left_out.refresh()
    return archive.left_out.has_session(head.session, head.directory, head.place)


def may_copy_the_forgotten(archive: Archive, head: Head, entries: Sequence[Entry]) -> bool:
    """Its origin was forgotten before Khipu could note what that said."""
    left_out = archive.left_out
    return (
        left_out.has_session(head.origin)
        and not digests.file_of(archive.root, head.name).exists()
        and not any(left_out.has_entry(entry.id, head) for entry in entries)
    )


def add(
    archive: Archive, head: Head, entries: Sequence[Entry], *, has_unmarked_copy: bool
) -> set[int]:
    """Keep the new ones. Return the ids of those that are to teach nothing, since another session
    has taught it, or they are forgotten, or repeat a purged memory."""
    # An entry's id may follow from its session's, which a namesake has too.
    salt = int(digest(head.alias)[:13], 16) if head.alias else 0
    salted = [replace(entry, id=entry.id ^ salt) for entry in entries] if salt else entries

    def work(index: PastIndex) -> set[int]:
        return _Filing(archive, index, head, has_unmarked_copy).add(salted)

    return {entry_id ^ salt for entry_id in archive.change(work)}


class _Filing:
    def __init__(self, archive: Archive, index: PastIndex, head: Head, is_unmarked: bool) -> None:
        self.is_unmarked = is_unmarked
        #: The session that holds what this one begins with, for a host that names no origin.
        self.follows = ""
        self.archive, self.index, self.head = archive, index, head
        self.file, self.left_out = digests.file_of(archive.root, head.name), archive.left_out
        #: The other digests that change, with all their entries.
        self.changed: dict[Head, Sequence[Entry]] = {}

    def add(self, entries: Sequence[Entry]) -> set[int]:
        is_gone = is_forgotten(self.archive, self.head)
        self.archive.refresh(self.index, self.file)
        owners = self.index.owners([entry.id for entry in entries])
        others = {name: file for name, file in owners.items() if file != self.file.name}
        barred = self._settle(entries, others) if others else set()
        if is_gone:
            self._bar([entry for entry in entries if entry.id not in barred])
            return {entry.id for entry in entries}
        if forgotten := {entry.id for entry in entries if self._is_forgotten(entry)}:
            barred |= forgotten | {e.id for e in entries if e.kind == "title"}  # it may be a copy
        new = {e.id: e for e in entries if owners.get(e.id) != self.file.name}
        cleared = {name: self._cleared(entry) for name, entry in new.items()}
        self._write(cleared, barred, {entry.id for entry in entries})
        return barred | others.keys() | {name for name in new if cleared[name] != new[name]}

    def _settle(self, entries: Sequence[Entry], holders: dict[int, str]) -> set[int]:
        """Take from other digests what they had copied from here. Return the ids that they keep."""
        kept, known = set(holders), self.index.sessions()
        own = {entry.id for entry in entries if entry.id in holders and not entry.origin}
        for name in sorted(set(holders.values())):
            if not (other := digests.head(file := self.file.with_name(name))):
                continue
            theirs = list(digests.entries(file))
            is_first = forks.came_first(self.head, other, known)
            if is_first is None:
                is_first = not self.file.exists() and forks.parted_first(entries, theirs)
            is_sibling = self.is_unmarked and other.origin == self.head.origin
            if is_first and not is_sibling and (taken := own & {entry.id for entry in theirs}):
                kept -= taken
                origin = other.origin or self.head.session
                self.changed[replace(other, origin=origin)] = [
                    entry for entry in theirs if entry.id not in taken
                ]
            elif is_sibling:  # what two forks share is their origin's
                noted = [
                    replace(e, origin=other.origin) if e.id in holders and not e.origin else e
                    for e in theirs
                ]
                if (noted := [e for e in noted if not self._is_forgotten(e)]) != theirs:
                    self.changed[other] = noted
            elif not is_first:
                self.follows = other.session
        return kept

    def _bar(self, entries: Sequence[Entry]) -> None:
        """A forgotten session is read only to know its forks' copies by."""
        if new := [e.id for e in entries if not (e.origin or self._is_forgotten(e))]:
            self.left_out.add_sessions({self.head: new})
        if self.changed:
            self.archive.rewrite(self.index, self.changed)

    def _is_forgotten(self, entry: Entry) -> bool:
        of_forgotten = bool(entry.origin) and self.left_out.has_session(entry.origin)
        names = entry.id, forks.place_of(self.head, entry)
        return of_forgotten or any(self.left_out.has_entry(name, self.head) for name in names)

    def _cleared(self, entry: Entry) -> Entry:
        talk_in = self.head.place if entry.kind in TALK else None
        text, passages = self.left_out.repeats.blanked(entry.text, talk_in)
        return replace(entry, text=text) if passages else entry

    def _write(self, new: dict[int, Entry], barred: set[int], read: set[int]) -> None:
        """This digest gets an entry before another loses it."""
        head = digests.head(self.file) if self.index.signature(self.file.name) else None
        old = list(digests.entries(self.file)) if head else []
        renamed = _renamed(old, new, read)
        kept = [entry for entry in renamed if entry.id not in barred or entry.kind == "title"]
        present = {entry.id for entry in renamed}
        added = [entry for name, entry in new.items() if name not in barred and name not in present]
        now = head or self.head
        now = replace(now, origin=self.head.origin or now.origin or self.follows)
        if (head and (now, kept) != (head, old)) or (added and self.changed):
            self.changed = {now: [*kept, *added]} | self.changed
        elif added:
            digests.append(self.file, [*([] if head else [now]), *added])
            self.index.add(self.file.name, digests.signature(self.file), now, added)
        if self.changed:
            self.archive.rewrite(self.index, self.changed)


def _renamed(old: list[Entry], new: dict[int, Entry], read: set[int]) -> list[Entry]:
    """An entry's id changes where a release reads or masks its record otherwise. It stays one."""
    waiting = defaultdict[object, list[Entry]](list)
    for entry in new.values():
        waiting[entry.kind, entry.at, entry.subagent].append(entry)

    def now(entry: Entry) -> Entry:
        for other in (alike := waiting[entry.kind, entry.at, entry.subagent]):
            is_purged = PURGED in entry.text
            if is_purged or other.text == entry.text or secrets.MASK in entry.text + other.text:
                alike.remove(other)
                text = entry.text if is_purged else other.text
                return replace(other, text=text, origin=other.origin or entry.origin)
        return entry

    return [entry if entry.id in read else now(entry) for entry in old]
