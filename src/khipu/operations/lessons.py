"""The lessons of a project and of this machine, the likeliest first, and how they have served."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

from khipu.frozen import frozen
from khipu.lessons import ledger
from khipu.lessons.ledger import Ledger
from khipu.memory import Memory, digest
from khipu.operations.scoped_store import ScopedStore
from khipu.sessions.calls import ToolCall

#: A lesson that is neither met nor heeded loses half its likelihood in this many sessions.
_HALF_LIFE_SESSIONS = 40
_WITHOUT_CURE = 0.8
_LOCK_SECONDS = 2.0


@frozen
class Lesson:
    memory: Memory
    #: In how many sessions the mistake was met.
    sessions: int
    likelihood: float
    #: In how many sessions of this project it was served in time, and the mistake came anyway.
    served: int
    came_anyway: int


def all_of(scoped: ScopedStore) -> list[Memory]:
    return scoped.workspace.catalog.lessons(scoped.view())


def ranked(
    scoped: ScopedStore, among: Iterable[Memory] | None = None, book: Ledger | None = None
) -> list[Lesson]:
    """`book` is the ledger while it is being changed."""
    memories = all_of(scoped) if among is None else list(among)
    book = book or (_ledger(scoped) if memories else Ledger())
    found = [_weighed(memory, book) for memory in memories]
    return sorted(found, key=lambda x: (x.likelihood, x.memory.order), reverse=True)


def for_failure(scoped: ScopedStore, call: ToolCall) -> Memory | None:
    if not (known := all_of(scoped)):
        return None
    from khipu.lessons import failures, forms  # most calls work, and need not load these

    failure = failures.in_call(call, str(scoped.location.root))
    key = failure and forms.mark(failure.key)
    return next((memory for memory in known if key and memory.receipt.get("key") == key), None)


def project_commands(scoped: ScopedStore) -> list[str]:
    if not (book := _ledger(scoped)).counts or not scoped.location.is_project:
        return []
    from khipu.lessons import project_commands

    return project_commands.best(book)


def count_service(
    scoped: ScopedStore, session: str, served: set[str], came_anyway: set[str]
) -> None:
    if served:
        with changing_ledger(scoped) as book:
            for what, ids in (("served", served), ("came anyway", came_anyway)):
                for lesson_id in sorted(ids):
                    book.add(what, lesson_id, session_mark(session))


def totals(scoped: ScopedStore) -> dict[str, int]:
    """A lesson counts once for each session that it was served in."""
    book = _ledger(scoped)
    served, came = (
        sum(book.count(what, key) for key in book.keys(what)) for what in ("served", "came anyway")
    )
    return {"known": len(all_of(scoped)), "served": served, "came_anyway": came}


def changing_ledger(scoped: ScopedStore) -> AbstractContextManager[Ledger]:
    return ledger.changing(scoped.workspace.root, _folder(scoped), _LOCK_SECONDS)


def holds_in(lesson: Memory, shell: str) -> bool:
    """zsh refuses some lines that other shells take. An empty `shell` may be any."""
    return shell in ("", "zsh") or "(zsh: " not in lesson.body


def sessions_of(lesson: Memory) -> list[str]:
    return lesson.receipt.get("sessions", "").split()


def session_mark(session: str) -> str:
    """A subagent counts as the session that started it."""
    return digest(session.partition("/")[0])[:6]


def _ledger(scoped: ScopedStore) -> Ledger:
    return ledger.read(scoped.workspace.root, _folder(scoped))


def _folder(scoped: ScopedStore) -> str:
    return scoped.projects[0].folder if scoped.projects else ""


def _weighed(memory: Memory, book: Ledger) -> Lesson:
    key, sessions = memory.receipt.get("key", ""), max(1, len(sessions_of(memory)))
    ages = [book.sessions_since(what, key) for what in ("met", "heeded")]
    # One that came from elsewhere has not been needed here yet.
    age = min((age for age in ages if age is not None), default=_HALF_LIFE_SESSIONS)
    likelihood = sessions * 0.5 ** (age / _HALF_LIFE_SESSIONS)
    likelihood *= 1 if memory.receipt.get("works") else _WITHOUT_CURE
    served, came = (book.count(what, memory.id) for what in ("served", "came anyway"))
    return Lesson(memory, sessions, likelihood, served, came)
