"""What the model is told around a tool call: a hold, the memories tied to it, a failure's cure."""

from khipu.agent import briefing
from khipu.agent.frames import Visible
from khipu.agent.told import Told
from khipu.frozen import frozen
from khipu.memory import Memory, digest
from khipu.operations import doubts, lessons, permissions, repeats, triggered
from khipu.operations.scoped_store import ScopedStore
from khipu.sessions.calls import ToolCall

_MEMORIES_AT_A_CALL = 2
#: Below this, a lesson has been idle for so long that it waits for its error.
_LIKELY_ENOUGH = 0.5


@frozen
class AtCall:
    scoped: ScopedStore
    told: Told
    call: ToolCall
    #: Our blocks that the model still sees, where its host can tell.
    visible: list[str] | None
    max_bytes: int
    #: Empty for a subagent, which has not seen what the session that started it has.
    session: str

    def before(self, *, can_tell: bool) -> tuple[str, bool]:
        """The block for a requested call, and whether it refuses that call."""
        found = triggered.by_call(self.scoped, self.call)
        holds = [
            m for m in found if m.hold and m.status == "active" and permissions.is_persons_rule(m)
        ]
        held = self.told.values("held") if holds else []
        # A hold that cannot be noted would refuse the call for ever.
        if new := [
            rule for rule in holds if rule.id not in held and self.told.note("held", rule.id)
        ]:
            return self._send("hold", new), True
        return self._tied(found) if can_tell else "", False

    def after(self) -> list[str]:
        doubts.after_call(self.scoped, self.call)
        remedy = self._remedy()
        found = triggered.by_call(self.scoped, self.call)
        tied = self._tied([memory for memory in found if not remedy or memory.id != remedy.id])
        return [tied, self._send("remedy", [remedy]) if remedy else ""]

    @property
    def _id(self) -> str:
        return self.call.id or digest(self.call.subject)

    def _tied(self, found: list[Memory]) -> str:
        if not found:
            return ""
        view = self.told.in_view()
        seen = Visible.of(view.blocks if self.visible is None else self.visible)
        found = repeats.without_overridden(self.scoped, found)
        unseen = [m for m in found if not seen.has_text(m) and view.own.get(m.id) != m.revision]
        unseen = [m for m in unseen if not m.is_teams or repeats.left_out(self.scoped, [m])]
        ranked = lessons.ranked(
            self.scoped, (m for m in unseen if m.is_lesson and not self._has_met(m))
        )
        wanted = [memory for memory in unseen if not memory.is_lesson] + [
            lesson.memory for lesson in ranked if lesson.likelihood >= _LIKELY_ENOUGH
        ]
        wanted.sort(key=lambda memory: memory.is_teams)
        room = _MEMORIES_AT_A_CALL - (view.at_call[self.call.id] if self.call.id else 0)
        return self._send("call", wanted[: max(0, room)])

    def _has_met(self, lesson: Memory) -> bool:
        return lessons.session_mark(self.session) in lessons.sessions_of(lesson)

    def _remedy(self) -> Memory | None:
        """The lesson of this failure, else the memory that matches its error. Each comes once."""
        hidden = any(step.outcome == "unknown" for step in self.call.steps)
        if not (self.call.failed or hidden) or self.call.outcome == "unknown":
            return None
        memory = lessons.for_failure(self.scoped, self.call)
        if not memory and self.call.failed:
            from khipu.operations import remedies

            memory = remedies.for_failure(self.scoped, self.call)
        if not memory:
            return None
        view = self.told.in_view()
        if memory.is_lesson and view.warned.get(memory.id, self._id) != self._id:
            self.told.note("came anyway", memory.id)
        blocks = view.blocks if self.visible is None else self.visible
        remedies_seen = Visible.of([text for text in blocks if 'kind="remedy"' in text])
        return None if remedies_seen.has_text(memory, self.call.output) else memory

    def _send(self, kind: str, memories: list[Memory]) -> str:
        if not memories:
            return ""
        current = doubts.rechecked(self.scoped, memories)
        query = self.call.output if kind == "remedy" else self.call.subject
        block = briefing.about_call(
            self.scoped, kind, current, Visible(), self.max_bytes // 2, query
        )
        self.scoped.workspace.record_use("recall", (m for m in memories if not m.is_lesson))
        return self.told.sent(block, memories, call=self._id, in_time=kind != "remedy")
