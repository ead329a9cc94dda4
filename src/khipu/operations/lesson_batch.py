"""The lessons in scope while some sessions are learned. One met in each is rewritten only once."""

from dataclasses import replace
from typing import Any

from khipu.memory import Memory
from khipu.operations import lessons
from khipu.operations.scoped_store import ScopedStore


class LessonBatch:
    def __init__(self, scoped: ScopedStore) -> None:
        self._workspace = scoped.workspace
        self._current = {lesson.id: lesson for lesson in lessons.all_of(scoped)}
        #: By id: the lesson as its note has it, and what has changed since.
        self._unwritten: dict[str, tuple[Memory, dict[str, Any]]] = {}

    def live(self) -> list[Memory]:
        return [lesson for lesson in self._current.values() if lesson.is_lesson]

    def get(self, lesson_id: str) -> Memory | None:
        return self._current.get(lesson_id) or self._workspace.catalog.get(lesson_id)

    def create(self, lesson: Memory) -> Memory:
        self._current[lesson.id] = self._workspace.create(lesson)
        return self._current[lesson.id]

    def change(self, lesson: Memory, **changes: Any) -> Memory:
        self._unwritten.setdefault(lesson.id, (lesson, {}))[1].update(changes)
        self._current[lesson.id] = replace(lesson, **changes)
        return self._current[lesson.id]

    def write(self) -> None:
        for lesson, changes in self._unwritten.values():
            self._workspace.change(lesson, **changes)
        self._unwritten.clear()
