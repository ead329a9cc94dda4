"""The one pipeline of every write: validate, mask, judge trust, find conflicts, write, index."""

from dataclasses import replace
from typing import Any

from khipu import clock
from khipu.errors import EditConflict, InvalidInput, Refused
from khipu.memory import STATUSES, Memory, fold, new_id, one_line, title_from_body
from khipu.operations import candidates, lifecycle
from khipu.operations.drafts import Author, Draft, Saved
from khipu.operations.permissions import Action
from khipu.operations.scoped_store import ScopedStore
from khipu.search.index import View
from khipu.trust import evidence, literals, receipts, similarity
from khipu.trust.verdict import Verdict

_SIMILAR_COMPARED = 6
_CONFLICTS_FLAGGED = 3


def save(
    scoped: ScopedStore,
    draft: Draft,
    author: Author,
    *,
    target: Memory | None = None,
    if_revision: str | None = None,
    or_refuse: bool = False,
) -> Saved:
    """Write a memory: over `target`, else over the one with its title in its scope, else anew.

    What does not pass the gate becomes a candidate or, with `or_refuse`, an error.
    """
    draft, secrets_found = draft.cleaned()
    if draft.body is None and target is None:
        raise InvalidInput("The body is blank. Give the text to remember.")
    home = {} if target else scoped.home(draft.scope)
    with scoped.workspace.writing():
        if target:
            target = scoped.find(target.id)
            require_revision(target, if_revision)
        saved = _Write(scoped, draft, author, home, target).run(or_refuse)
    if secrets_found:
        saved.notes.append(f"A secret was masked ({', '.join(secrets_found)}).")
    return replace(saved, masked=bool(secrets_found))


def require_revision(memory: Memory, revision: str | None) -> None:
    if revision and revision != memory.revision:
        raise EditConflict(
            f"{memory.id} has changed since revision {revision[:40]}. Read it again, then retry."
        )


class _Write:
    def __init__(
        self,
        scoped: ScopedStore,
        draft: Draft,
        author: Author,
        home: dict[str, str],
        target: Memory | None,
    ) -> None:
        self.scoped, self.draft, self.author = scoped, draft, author
        self.workspace, self.catalog = scoped.workspace, scoped.workspace.catalog
        self.home = home or lifecycle.home_of(target)
        self.target = target or self._namesake()
        self.wanted = self._wanted()

    def run(self, or_refuse: bool) -> Saved:
        if not self.target and (known := self._known()):
            if not self.author.is_person and known.body != self.wanted.body:
                return Saved(known, "unchanged", ["It is already known."])
            self.target, self.draft = known, replace(self.draft, title=None)
            self.wanted = self._wanted()
        self._check_triggers()
        verdict = self._judge()
        if self._changes_nothing(verdict):
            assert self.target
            return self._finish(Saved(self.target, "unchanged"))
        if reason := self._objection(verdict):
            if or_refuse:
                raise Refused(f"Nothing changed: {reason}. Cite a call or quote the person.")
            return self._queue(reason)
        saved = self._write(verdict)
        if verdict.reason:
            saved.notes.append(f"It is only claimed: {verdict.reason}.")
        return self._finish(saved)

    def _check_triggers(self) -> None:
        before, wanted = self.target or Memory("", "", ""), self.wanted
        self.author.require(self.workspace, Action.WRITE)
        if wanted.hold != before.hold:
            self.author.require(self.workspace, Action.HOLD, wanted)
        if any(getattr(before, n) != getattr(wanted, n) for n in ("commands", "paths", "until")):
            self.author.require(self.workspace, Action.RETARGET, before)
        if wanted.hold and wanted.kind != "rule":
            raise InvalidInput(
                f"{wanted.id} holds a call, which only a rule can. Lift the hold first."
            )
        named = any(item.kind in ("command", "path") for item in literals.extract(wanted.text))
        if wanted.hold and not (wanted.commands or wanted.paths or named):
            raise InvalidInput(
                "A hold needs a call to hold, and this rule names no command or file. "
                "Give it a command pattern or a path glob."
            )

    def _own_scope(self, *statuses: str) -> View:
        folder = self.home["project"]
        folders = [project.folder for project in self.scoped.projects]
        projects = (folders if folder in folders else [folder]) if folder else []
        return View(tuple(projects), self.home["branch"], statuses, with_global=not folder)

    def _namesake(self) -> Memory | None:
        if self.draft.id and (memory := self.catalog.get(self.draft.id)):
            return memory
        if not self.draft.title or self.draft.id:
            return None
        found = self.catalog.titled(self.draft.title, self._own_scope(*STATUSES))
        # A candidate that would replace a memory has that memory's title without being it.
        same = [m for m in found if m.branch == self.home["branch"] and not m.replaces]
        return min(same, key=lambda memory: STATUSES.index(memory.status), default=None)

    def _wanted(self) -> Memory:
        given = {
            name: value
            for name in (
                "body",
                "kind",
                "tags",
                "importance",
                "related",
                "commands",
                "paths",
                "hold",
            )
            if (value := getattr(self.draft, name)) is not None
        }
        given |= {} if self.draft.until is None else {"until": self.draft.until or None}
        blank = Memory(self.draft.id or new_id(), "", "", title_from="body", **self.home)  # type: ignore[arg-type]
        wanted = replace(self.target or blank, **given)
        if self.draft.title:
            return replace(wanted, title=self.draft.title, title_from="")
        return replace(wanted, title=title_from_body(wanted.body)) if wanted.title_from else wanted

    def _known(self) -> Memory | None:
        """The memory that says this already. A person who gives a new title means a new one."""
        if self.draft.id or (self.author.is_person and self.draft.title):
            return None
        same = self.catalog.with_body(self.wanted.body, self._own_scope("active", "pending"))
        if same := [memory for memory in same if not memory.replaces]:
            return min(same, key=lambda memory: (memory.status, memory.body != self.wanted.body))
        if self.author.is_person or self.draft.supersedes:
            return None
        repeats = (
            m for m in self._similar() if similarity.relate(self.wanted.body, m.body) == "repeats"
        )
        return next(repeats, None)

    def _similar(self) -> list[Memory]:
        """A global memory must not be lost to, or flagged against, one project's near-duplicate."""
        view = replace(self._own_scope("active"), with_global=True)
        found = self.workspace.searcher.similar(self.wanted.body, view, _SIMILAR_COMPARED)
        return [memory for memory in found if memory.id != self.wanted.id]

    def _judge(self) -> Verdict:
        if self.author.is_person:
            return Verdict("stated")
        given, happened = self.draft.evidence, self.author.happened
        unchanged = self.target and self.target.body == self.wanted.body
        if given == "" and not unchanged:
            raise Refused(
                "The evidence is blank. Send it again with `evidence` naming the tool call that "
                "showed this, or quoting the person. If there is neither, do not save it."
            )
        if happened is None and self.wanted.kind == "rule" and not self._same_as_target():
            raise Refused("A rule needs the person's own words. Save it as a fact, or ask them.")
        if happened is None or not given:
            return Verdict("claimed")
        title = "" if self.wanted.title_from else self.wanted.title
        return evidence.judge(self.wanted.body, given, happened, title=title)

    def _same_as_target(self) -> bool:
        target, wanted = self.target, self.wanted
        return bool(
            target and (target.revision, target.related) == (wanted.revision, wanted.related)
        )

    def _changes_nothing(self, verdict: Verdict) -> bool:
        if not self.target or self.target.status != "active" or not self._same_as_target():
            return False
        proven = not self.author.is_person and verdict.rank == 2
        if proven and self.target.doubted:
            return False
        return not (proven and self.target.trust == "claimed")

    def _objection(self, verdict: Verdict) -> str:
        """Why this write must wait for a person; empty if it need not."""
        target = self.target if self.target and not self.target.waiting else None
        if "rule" in (self.wanted.kind, target and target.kind) and verdict.trust != "stated":
            why = f" ({verdict.reason})" if verdict.reason else ""
            return f"a rule needs the person's own words, in its text and quoted as evidence{why}"
        keeps_text = target and (target.title, target.body) == (self.wanted.title, self.wanted.body)
        if verdict.trust is None and not keeps_text:
            return verdict.reason
        for known in (None if keeps_text else target, self.draft.supersedes):
            if known and known.trust != "claimed" and verdict.rank < 2:
                why = f" ({verdict.reason})" if verdict.reason else ""
                return f"an unchecked text{why} cannot replace the {known.trust} memory {known.id}"
            if known and known.kind == "rule" and verdict.trust != "stated":
                return f"only the person can replace the rule {known.id}"
        return ""

    def _queue(self, reason: str) -> Saved:
        target = self.target if self.target and not self.target.waiting else None
        replaces = target or self.draft.supersedes
        candidate = replace(
            self.wanted,
            **self._provenance(Verdict("claimed")),
            waiting=one_line(reason, 300),
            replaces=replaces.id if replaces else "",
        )
        retried = self.target if self.target and self.target.status == "pending" else None
        memory = candidates.propose(self.scoped, candidate, retried)
        if memory.status != "pending":
            return Saved(memory, "unchanged", ["This was discarded before, and stays so."])
        return Saved(memory, "pending", [f"Not active: {reason}."])

    def _provenance(self, verdict: Verdict) -> dict[str, Any]:
        session = self.author.happened.session if self.author.happened else ""
        receipt = receipts.issue(verdict, self.wanted.body, session, self.scoped.location)
        return {
            "trust": verdict.trust,
            "evidence": self.draft.evidence or "",
            "receipt": {} if self.author.is_person else receipt,
        }

    def _write(self, verdict: Verdict) -> Saved:
        target, wanted, now = self.target, self.wanted, clock.now()
        changes: dict[str, Any] = {
            "status": "active",
            "waiting": "",
            "replaces": "",
            "receipts": [],
        }
        new_text = not target or target.body != wanted.body or target.status == "pending"
        if new_text or verdict.rank == 2:
            keeps_receipt = not new_text and self.author.is_person and wanted.trust == "verified"
            changes |= {} if keeps_receipt else self._provenance(verdict)
        if new_text:
            changes |= {"conflicts": self._conflicts(), "distinct": []}
        if target and fold(target.title) != fold(wanted.title):
            flagged = changes.get("conflicts", target.conflicts)
            changes["conflicts"] = [*flagged, *lifecycle.namesakes(self.workspace, wanted, flagged)]
        if target:
            if new_text:
                lifecycle.unflag(self.workspace, target, keep=changes["conflicts"])
            changes |= {name: getattr(wanted, name) for name in lifecycle.SAID} | {"updated": now}
            memory = self.workspace.change(target, **changes)
            return Saved(memory, "created" if target.status == "pending" else "updated")
        self.scoped.establish(wanted.project)
        self.workspace.history.unmark(wanted.id)
        fresh = replace(wanted, **changes, created=now, updated=now, order=clock.tick())
        return Saved(self.workspace.create(fresh), "created")

    def _conflicts(self) -> list[str]:
        obsolete = self.draft.supersedes.id if self.draft.supersedes else ""
        found = (
            m for m in self._similar() if m.id != obsolete and similarity.contradict(self.wanted, m)
        )
        return [memory.id for memory in found][:_CONFLICTS_FLAGGED]

    def _finish(self, saved: Saved) -> Saved:
        memory, old = saved.memory, self.draft.supersedes
        if saved.action != "unchanged":
            candidates.withdraw_for(self.workspace, memory)
            if memory.doubted:
                self.workspace.record_use("confirm", [memory])
        if old and old.id != memory.id and old.status == "active":
            if reason := self._objection(Verdict(memory.trust)):
                saved.notes.append(f"{old.id} stays: {reason}.")
            else:
                self.workspace.change(old, status="archived")
                saved.notes.append(f"It supersedes {old.id}, which is now archived.")
        memory = self.catalog.get(memory.id) or memory if old or memory.doubted else memory
        for other in self.catalog.get_all(memory.conflicts).values() if memory.conflicts else ():
            saved.notes.append(
                f'It conflicts with {other.id} ("{one_line(other.body, 100)}"). Both are kept; '
                "archive or supersede the one that is wrong."
            )
        return replace(saved, memory=memory)
