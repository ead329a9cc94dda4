"""The first step of a write: which memory it is about, and what that is to say. Nothing changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from khipu.errors import InvalidInput
from khipu.memory import STATUSES, Memory, new_id, title_from_body
from khipu.operations.drafts import Author, Draft
from khipu.operations.scoped_store import ScopedStore
from khipu.reasons import Reason
from khipu.search.index import View
from khipu.trust import literals, wording
from khipu.trust.verdict import Verdict

_SIMILAR_COMPARED = 6
_GIVEN_AS_THEY_ARE = ("body", "kind", "tags", "importance", "related", "commands", "paths", "hold")
_WHEN_SERVED = ("commands", "paths", "until")


@dataclass(frozen=True)
class Plan:
    draft: Draft
    #: The memory as it is to be.
    wanted: Memory
    #: The memory as it is, if there is one.
    target: Memory | None = None
    #: The caller named the target, as in an edit.
    is_edit: bool = False
    #: A memory of a wider scope says this already.
    is_known: bool = False
    #: The model's text, where the person's own words have taken its place.
    paraphrase: str = ""
    #: An earlier try at this write, which ends once the write has passed.
    settles: Memory | None = None

    @property
    def standing(self) -> Memory | None:
        """The target, unless that is only an earlier try at this write."""
        target = self.target
        return target if target and (not target.waiting or target.trust == "stated") else None

    @property
    def keeps_body(self) -> bool:
        return self.target is not None and self.target.body == self.wanted.body

    @property
    def keeps_text(self) -> bool:
        standing = self.standing
        return standing is not None and self.keeps_body and standing.title == self.wanted.title

    @property
    def keeps_all(self) -> bool:
        target, wanted = self.target, self.wanted
        if not target:
            return False
        keeps_links = (target.related, target.instead_of) == (wanted.related, wanted.instead_of)
        return target.revision == wanted.revision and keeps_links

    @property
    def only_labels(self) -> bool:
        """An edit of tags or links says nothing of whether the text is true."""
        target = self.target
        relabelled = target and replace(target, tags=self.wanted.tags, related=self.wanted.related)
        return self.is_edit and relabelled == self.wanted

    @property
    def retargets(self) -> bool:
        """It changes when the target is served, or for how long."""
        before = self.target or Memory("", "", "")
        return any(getattr(before, key) != getattr(self.wanted, key) for key in _WHEN_SERVED)


@dataclass(frozen=True)
class Decision:
    """A plan, once it is judged."""

    plan: Plan
    verdict: Verdict
    #: Why the write must wait for a person; None if it need not.
    objection: Reason | None = None
    #: What the reply says of its scope, and of the memories that stay beside it.
    remarks: Sequence[Reason] = ()


def plan(
    scoped: ScopedStore,
    draft: Draft,
    author: Author,
    home: dict[str, str],
    target: Memory | None = None,
) -> Plan:
    """Over `target`, else over the memory with this title or this text in the scope, else anew."""
    if target:
        return Plan(draft, with_draft(draft, target), target, is_edit=True)
    blank = Memory(draft.id or new_id(), "", "", title_from="body", **home)  # type: ignore[arg-type]
    if namesake := _namesake(scoped, draft, author, blank):
        if namesake.expired and draft.until is None:  # what is said anew holds again
            draft = replace(draft, until="")
        return Plan(draft, with_draft(draft, _base(namesake, author)), namesake)
    wanted = with_draft(draft, blank)
    known = _known(scoped, draft, author, wanted)
    if not known:
        return Plan(draft, wanted)
    if (known.project, known.branch) == (wanted.project, wanted.branch):
        draft = replace(draft, title=None, body=draft.body if author.is_person else known.body)
        return Plan(draft, with_draft(draft, _base(known, author)), known)
    becomes_rule = wanted.kind == "rule" and known.kind != "rule"
    if becomes_rule or draft.supersedes or any(getattr(draft, key) for key in _WHEN_SERVED):
        return Plan(draft, wanted)
    return Plan(draft, known, known, is_known=True)


def similar(scoped: ScopedStore, memory: Memory) -> list[Memory]:
    """A global memory must not be lost to, or flagged against, one project's near-duplicate."""
    view = replace(own_scope(scoped, memory, "active"), with_global=True)
    found = scoped.workspace.searcher.similar(memory.body, view, _SIMILAR_COMPARED)
    return [other for other in found if other.id != memory.id]


def own_scope(scoped: ScopedStore, memory: Memory, *statuses: str) -> View:
    if not memory.project:
        return View((), memory.branch, statuses)
    folders = tuple(project.folder for project in scoped.projects)
    projects = folders if memory.project in folders else (memory.project,)
    return View(projects, memory.branch, statuses, with_global=False)


def check_hold(memory: Memory) -> None:
    if not memory.hold:
        return
    if memory.kind != "rule":
        raise InvalidInput(f"{memory.id} holds a call, which only a rule can. Lift the hold first.")
    named = [item for item in literals.extract(memory.text) if item.kind in ("command", "path")]
    if not (memory.commands or memory.paths or named):
        raise InvalidInput(
            "A hold needs a call to hold, and this rule names no command or file. "
            "Give it a command pattern or a path glob."
        )


def with_draft(draft: Draft, base: Memory) -> Memory:
    given = {name: getattr(draft, name) for name in _GIVEN_AS_THEY_ARE}
    wanted = replace(base, **{name: value for name, value in given.items() if value is not None})
    if draft.until is not None:
        wanted = replace(wanted, until=draft.until or None)
    if draft.title:
        return replace(wanted, title=draft.title, title_from="")
    return replace(wanted, title=title_from_body(wanted.body)) if wanted.title_from else wanted


def _namesake(scoped: ScopedStore, draft: Draft, author: Author, blank: Memory) -> Memory | None:
    catalog = scoped.workspace.catalog
    if draft.id:
        return catalog.get(draft.id)
    if not draft.title:
        return None
    found = catalog.titled(draft.title, own_scope(scoped, blank, *STATUSES))
    # A candidate that would replace a memory has that memory's title without being it.
    same = [memory for memory in found if memory.branch == blank.branch and not memory.replaces]
    if not author.is_person:  # what the person gave up does not return by its title
        same = [m for m in same if m.status != "archived" or m.waiting or not _is_theirs(m)]
    return min(same, key=lambda memory: STATUSES.index(memory.status), default=None)


def _base(found: Memory, author: Author) -> Memory:
    """A person who adds a memory gets no hold or trigger from one that waited or was archived."""
    if found.status == "active" or found.is_lesson or not author.is_person:
        return found
    blank = Memory("", "", "")
    unasked = ("kind", "importance", "hold", "instead_of", *_WHEN_SERVED)
    return replace(found, **{key: getattr(blank, key) for key in unasked})


def _is_theirs(memory: Memory) -> bool:
    return memory.kind == "rule" or memory.trust == "stated"


def _known(scoped: ScopedStore, draft: Draft, author: Author, wanted: Memory) -> Memory | None:
    """The memory that says this already. A person who gives a new title means a new one."""
    if draft.id or (author.is_person and draft.title):
        return None
    view = own_scope(scoped, wanted, "active", "pending")
    found = [m for m in scoped.workspace.catalog.with_body(wanted.body, view) if not m.replaces]
    found.sort(key=lambda memory: (memory.status, memory.body != wanted.body))
    if not (found or author.is_person or draft.supersedes):
        found = similar(scoped, wanted)
    return next((m for m in found if wording.is_repeat(wanted.body, m.body)), None)
