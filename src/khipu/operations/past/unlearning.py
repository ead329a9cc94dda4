"""Takes back what forgotten sessions have taught: lessons, and each project's commands."""

from collections.abc import Sequence

from khipu.files import guarded, layout
from khipu.lessons import ledger
from khipu.lessons.project_commands import COUNTED
from khipu.memory import Memory
from khipu.operations import lessons, purge
from khipu.operations.workspace import Workspace
from khipu.past.digests import Head
from khipu.past.entries import Entry
from khipu.past.repeats import letters_of
from khipu.search.index import View

#: A digest keeps at least this much of a command's start.
_COMMAND_CHARS = 200


class Unlearning:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        #: By a session's mark: the folders of the projects in which it is that one's, or all.
        self._marks: dict[str, set[str] | None] = {}
        #: By a fork's mark: the commands that it had only copied, and those that it ran itself.
        self._forks: dict[str, tuple[list[str], list[str]]] = {}

    def add(self, head: Head, entries: Sequence[Entry], *, only_its_project: bool) -> None:
        projects = self._workspace.projects.all()
        folders = {p.folder for p in projects if head.place in p.keys} if only_its_project else None
        for name in {head.session, *(entry.subagent for entry in entries)} - {""}:
            self._marks[lessons.session_mark(name)] = folders

    def add_fork(self, head: Head, own: Sequence[Entry], copied: Sequence[Entry]) -> None:
        """One that was learned before its origin has taught that one's lessons as its own."""
        self._forks[lessons.session_mark(head.session)] = _commands(copied), _commands(own)

    def carry_out(self) -> tuple[list[str], list[str]]:
        """The ids of the lessons that went, and of those that other sessions have met too.

        A lesson that the person has accepted is theirs, and stays.
        """
        workspace, taught, shared = self._workspace, [], []
        with workspace.writing():
            for lesson in workspace.catalog.select(View(statuses=("pending", "archived"))):
                met_in = lessons.sessions_of(lesson)
                failed = next((call.get("subject", "") for call in lesson.receipts), "")
                if (others := self._others(met_in, lesson.project, failed)) == met_in:
                    continue
                if others:
                    shared.append(self._leave_to(lesson, others).id)
                else:
                    taught.append(lesson)
            purge.unlearn(workspace, taught)
            for project in ledger.projects(workspace.root):
                with ledger.changing(workspace.root, project, guarded.LOCK_SECONDS) as book:
                    self._uncount(book, "" if project == layout.GLOBAL else project)
        return [lesson.id for lesson in taught], shared

    def _others(self, met_in: list[str], project: str, command: str) -> list[str]:
        letters = letters_of(command[:_COMMAND_CHARS])

        def is_forgotten(mark: str) -> bool:
            if mark in self._marks:
                return (folders := self._marks[mark]) is None or project in folders
            copied, own = (
                any(letters in line for line in side) for side in self._forks.get(mark, ([], []))
            )
            return bool(letters) and copied and not own

        return [mark for mark in met_in if not is_forgotten(mark)]

    def _leave_to(self, lesson: Memory, others: list[str]) -> Memory:
        """Its calls and its earlier wordings may be any of its sessions', so they go."""
        workspace, receipt = self._workspace, lesson.receipt | {"sessions": " ".join(others)}
        lesson = workspace.change(lesson, receipt=receipt, receipts=[])
        workspace.history.erase(lesson.id)
        workspace.history.record(lesson.id, lesson.project, guarded.read(lesson.path) or b"")
        return lesson

    def _uncount(self, book: ledger.Ledger, project: str) -> None:
        for what, table in book.counts.items():
            for key, (count, met_in) in list(table.items()):
                command = key.partition(": ")[2].rpartition(" && ")[2] if what == COUNTED else ""
                others = self._others(met_in, project, command)
                table[key] = [count - len(met_in) + len(others), others]
                if not others:
                    book.clear(what, key)


def _commands(entries: Sequence[Entry]) -> list[str]:
    return [letters_of(entry.text) for entry in entries if entry.kind in ("ran", "failed")]
