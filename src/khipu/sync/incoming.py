"""Applies what other devices changed. Notes are matched by id, and each step can be repeated."""

import os
from collections.abc import Container
from contextlib import suppress
from dataclasses import replace

from khipu.errors import InvalidInput, KhipuError
from khipu.files import guarded, layout, note, policy, projects, purge_marks
from khipu.memory import derived_id, digest, tidy_body
from khipu.operations import identity, lifecycle
from khipu.operations.drafts import SYNC
from khipu.operations.permissions import Action
from khipu.operations.workspace import Workspace
from khipu.sync import arrivals, hand_edits, note_merge, outgoing, purges
from khipu.sync.note_merge import Side
from khipu.sync.repository import Difference, Repository


class Incoming:
    """The caller holds the store's lock."""

    def __init__(
        self,
        workspace: Workspace,
        repository: Repository,
        theirs: list[Difference],
        ours: list[Difference],
        present: Container[str],
    ) -> None:
        """Both lists are differences from the last state that the two sides shared.

        `present` has the paths of our files, as the disk spells them.
        """
        self.workspace, self.repository, self.root = workspace, repository, workspace.root
        self.theirs, self.blobs = arrivals.read(self.root, repository, theirs)
        self.added_here = {d.path for d in ours if not d.old}
        self.their_versions = hand_edits.versions_among(self.theirs)
        self.purges = purges.Purges(workspace, self.theirs, ours)
        self.present = present
        self.added_there: list[str] = []
        self.merged: list[Side] = []
        self.conflicts: list[tuple[str, str]] = []
        self.notes: list[str] = []

    def apply(self) -> None:
        workspace = self.workspace
        SYNC.require(workspace, Action.WRITE)
        before, after = self._sides()
        self.notes += self.purges.receive(self.blobs)
        barred = self.purges.barred({name: side.memory for name, side in after})
        after = [(name, side) for name, side in after if digest(name) not in barred]
        self._part_strangers({name: side for name, side in after if name not in before})
        versions = [d for d in self.theirs if d.new and purges.mark_of(d.path)]
        versions = [d for d in versions if purges.mark_of(d.path) not in barred]
        # No note arrives without the stamps that a purge knows it by. But a merge asks the history
        # which side is ahead, so those of the notes that are here already come afterwards.
        here = set(map(digest, workspace.catalog.get_all([name for name, _ in after])))
        for difference in (d for d in versions if purges.mark_of(d.path) not in here):
            self._take(difference)
        self._notes(before, after)
        for difference in (d for d in versions if purges.mark_of(d.path) in here):
            self._take(difference)
        for side in self.merged:  # after their versions, so that it is the newest
            assert side.memory
            workspace.history.record(side.memory.id, side.memory.project, side.data)
        for difference in self.theirs:
            if difference.new and not layout.is_note(difference.path):
                self._other_file(difference)
        purges.settle_ids(workspace)  # a commit by hand may bring copies and reused ids
        hand_edits.keep_all(workspace, self.theirs)  # a commit by hand brings no version along
        self._flag_namesakes()

    def _sides(self) -> tuple[dict[str, list[Side]], list[tuple[str, Side]]]:
        """The notes that they changed, as they were and as they are, with their ids."""
        before: dict[str, list[Side]] = {}
        after: list[tuple[str, Side]] = []
        for difference in (d for d in self.theirs if layout.is_note(d.path)):
            if difference.old:
                side = Side.parse(self.root, difference.path, self.blobs[difference.old])
                before.setdefault(_identity(side), []).append(side)
            if difference.new:
                side = Side.parse(self.root, difference.path, self.blobs[difference.new])
                after.append((_identity(side), side))
        return before, after

    def _part_strangers(self, added_there: dict[str, Side]) -> None:
        """Two notes that have nothing in common but a file name stay two memories."""
        workspace = self.workspace
        theirs = purges.moments(d.path for d in self.theirs if d.new)
        unsent = purges.moments(self.added_here)
        for name, ours in workspace.catalog.get_all(list(added_there)).items():
            other = added_there[name].memory
            if not other or other.body == ours.body or workspace.history.has(name, other.body):
                continue
            if note_merge.are_one_lesson(ours, other):
                continue
            their_stamps = theirs[digest(name)] | purge_marks.birth_stamp(other)
            is_new_here = workspace.history.moments(name) <= unsent[digest(name)]
            is_related = their_stamps & identity.stamps(workspace, name, ours)
            if is_new_here and not is_related and outgoing.is_shared(self.root, ours):
                identity.renew(workspace, name)

    def _flag_namesakes(self) -> None:
        """Each device has saved its own text under one title."""
        if not any(map(layout.is_note, self.added_here)):
            return
        catalog = self.workspace.catalog
        for theirs in catalog.get_all(self.added_there).values():
            rivals = catalog.get_all(lifecycle.namesakes(self.workspace, theirs, theirs.conflicts))
            ours = [name for name in rivals if name not in self.added_there]
            if ours and theirs.status == "active":
                self.workspace.change(theirs, conflicts=[*theirs.conflicts, *ours])
                self.conflicts += [(name, theirs.id) for name in ours]

    def _take(self, difference: Difference) -> None:
        guarded.overwrite(self.root / difference.path, self.blobs.get(difference.new))

    def _notes(self, before: dict[str, list[Side]], after: list[tuple[str, Side]]) -> None:
        here = self.workspace.catalog.get_all([*before, *(name for name, _ in after)])
        paths = {
            name: self.workspace.relative(memory.path)
            for name, memory in here.items()
            if outgoing.is_shared(self.root, memory)
        }
        self.added_there = [name for name, _ in after if name not in before]
        steps = []
        for name, theirs in after:
            olds = before.get(name, [])
            base = next((old for old in olds if old.path == theirs.path), olds[0] if olds else None)
            olds[:] = [old for old in olds if old is not base]
            steps.append((base, self._ours(name, base or theirs, paths, is_new=not base), theirs))
        for name, base in ((name, old) for name, olds in before.items() for old in olds):
            if (ours := self._ours(name, base, paths, is_new=False)) and ours.data == base.data:
                hand_edits.keep(self.workspace, ours)
                guarded.remove(self.root / ours.path, expected=ours.data)
        # What moves away goes first, so that new notes find their names free.
        for base, ours, theirs in sorted(steps, key=lambda step: step[1] is None):
            self._note(base, ours, theirs)

    def _ours(self, name: str, near: Side, paths: dict[str, str], *, is_new: bool) -> Side | None:
        """Our file of that memory. One that both sides had before is the original of a copy."""
        elsewhere = paths.get(name)
        for path in (near.path, elsewhere if not is_new or elsewhere in self.added_here else None):
            # Where letter case does not count, reading any other name could give another note.
            data = guarded.read(self.root / path) if path and path in self.present else None
            if (
                path
                and data is not None
                and _identity(side := Side.parse(self.root, path, data)) == name
            ):
                return side
        return None

    def _note(self, base: Side | None, ours: Side | None, theirs: Side) -> None:
        if not ours:
            if not base or base.data != theirs.data:
                self._create(theirs)
            return
        data = self._content(base, ours, theirs)
        if data != ours.data:
            hand_edits.keep(self.workspace, ours)
            guarded.write(self.root / ours.path, data, expected=ours.data)
        path = ours.path
        if theirs.path != path and (not base or base.path == path):
            respelled = guarded.is_respelling(self.root / path, self.root / theirs.path)
            path = theirs.path if respelled else self._free(theirs)
            guarded.move(self.root / ours.path, self.root / path)
        if data not in (ours.data, theirs.data):
            self.merged.append(Side.parse(self.root, path, data))

    def _content(self, base: Side | None, ours: Side, theirs: Side) -> bytes:
        if theirs.data in (ours.data, base and base.data):
            return ours.data
        if base and ours.data == base.data:
            return theirs.data
        if not ours.memory or not theirs.memory:
            self._create(theirs)
            return ours.data
        # Two copies of one store: the histories tell which is ahead.
        if not (base or note_merge.are_one_lesson(ours.memory, theirs.memory)):
            history, name = self.workspace.history, ours.memory.id
            they_had_ours = (
                history.folder(name).name,
                digest(ours.data)[:8],
            ) in self.their_versions
            if they_had_ours != history.has(name, theirs.memory.body):
                base = ours if they_had_ours else theirs
        data, conflict_copy = note_merge.merge(base, ours, theirs, self.repository.merge_text)
        if conflict_copy and not self.workspace.catalog.get(conflict_copy.id):
            self.workspace.create(conflict_copy)
            self.conflicts.append((ours.memory.id, conflict_copy.id))
        return data

    def _create(self, theirs: Side) -> None:
        path, data = self._free(theirs), theirs.data
        if (
            path != theirs.path and theirs.memory
        ):  # its id and title must not come from its new name
            data = note.rewrite(data, theirs.memory, theirs.memory)
        guarded.write(self.root / path, data, expected=None)

    def _free(self, side: Side) -> str:
        if layout.can_exist(side.path) and not os.path.lexists(self.root / side.path):
            return side.path
        return layout.free_path(
            self.root,
            layout.project_of(side.path),
            side.path.rpartition("/")[2][:-3],
            digest(side.data),
        )

    def _other_file(self, difference: Difference) -> None:
        path, theirs = self.root / difference.path, self.blobs[difference.new]
        if difference.path.startswith(layout.USAGE):
            if not self.workspace.usage.is_own(path):
                self._take(difference)
        elif path.name == projects.PROJECT_FILE:
            with suppress(KhipuError):  # a broken one stays on the device that broke it
                self.workspace.projects.save(projects.parse(path.parent.name, theirs, path))
        elif difference.path == policy.FILE:
            self._policy(difference)

    def _policy(self, difference: Difference) -> None:
        path, theirs = self.root / policy.FILE, self.blobs[difference.new]
        try:
            other = policy.parse(theirs, f"The remote's {policy.FILE}")
        except InvalidInput as error:
            self._set_aside(difference, f"{error} This device's stays")
            return
        before = self.blobs.get(difference.old, b"").decode("utf-8-sig", "replace")
        was, mine, other = (
            text or policy.default()
            for text in (tidy_body(before), policy.as_written(self.root), other)
        )
        if (merged := self.repository.merge_text(was, mine, other)) is None:
            self._set_aside(difference, "Both devices changed policy.md. This one's stays")
        elif merged != mine:
            guarded.overwrite(path, theirs if merged == other else f"{merged}\n".encode())

    def _set_aside(self, difference: Difference, why: str) -> None:
        self._take(replace(difference, path="policy.other.md"))
        self.notes.append(f"{why}; the other is in policy.other.md.")


def _identity(side: Side) -> str:
    return side.memory.id if side.memory else derived_id(side.path)
