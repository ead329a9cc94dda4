"""The one pipeline of every write: plan, judge, apply."""

from dataclasses import replace
from typing import Any

from khipu import clock, secrets
from khipu.errors import InvalidInput, Refused
from khipu.memory import TEAM, Memory, fold, one_line
from khipu.operations import candidates, judging, lifecycle, planning, revisions
from khipu.operations.drafts import Author, Draft, Saved
from khipu.operations.permissions import Action
from khipu.operations.planning import Decision, Plan
from khipu.operations.scoped_store import ScopedStore
from khipu.reasons import Cause, Reason
from khipu.trust import similarity
from khipu.trust.verdict import Verdict

_CONFLICTS_FLAGGED = 3
_PARAPHRASE_CHARS = 8000


def save(
    scoped: ScopedStore,
    draft: Draft,
    author: Author,
    *,
    target: Memory | None = None,
    if_revision: str | None = None,
    accepting: bool = False,
) -> Saved:
    """Write a memory: over `target`, else over the one with its title in its scope, else anew.

    A `target` keeps its status, and what does not pass the gate becomes a candidate. When
    `accepting`, the target becomes active, and what does not pass is an error.
    """
    if target.is_teams if target else fold(str(draft.scope)) == TEAM:
        from khipu.operations import team_notes

        return team_notes.save(scoped, draft, author, target, if_revision)
    if draft.supersedes and draft.supersedes.is_teams:
        author.require(scoped.workspace, Action.REPLACE, draft.supersedes)
    draft, secrets_found = draft.cleaned()
    unsure = bool(draft.body) and secrets.hide(str(draft.body)).text != draft.body
    if unsure and not author.is_person:  # only what a person has typed is spared in doubt
        draft, secrets_found = draft.without_likely_secrets(), [*secrets_found, "likely secret"]
    if draft.body is None and target is None:
        raise InvalidInput("The body is blank. Give the text to remember.")
    home = lifecycle.home_of(target) if target else scoped.home(draft.scope)
    with scoped.workspace.writing():
        if target:
            target = scoped.find(target.id)
            revisions.require(target, if_revision)
        plan = planning.plan(scoped, draft, author, home, target)
        decision = judging.judge(scoped, plan, author)
        saved = _apply(scoped, decision, author, accepting)
    if secrets_found:
        saved.remarks.append(Reason(Cause.MASKED, ", ".join(secrets_found)))
    if unsure and author.is_person:
        saved.remarks.append(Reason(Cause.MAY_HOLD_SECRET))
    return saved


def _apply(scoped: ScopedStore, decision: Decision, author: Author, accepting: bool) -> Saved:
    plan, objection = decision.plan, decision.objection
    if plan.is_known:
        return Saved(plan.wanted, "unchanged", [Reason(Cause.KNOWN)])
    status = "active" if accepting else _status_after(plan, author)
    if plan.target and plan.target.status == status and _changes_nothing(decision, author):
        saved = Saved(plan.target, "unchanged", shortfalls=_no_rule(decision))
    elif objection and accepting:
        why = "; ".join(map(str, _reasons(decision)))
        raise Refused(f"Nothing changed: {why}. Cite a call or quote the person.")
    elif objection:
        return _queue(scoped, decision, objection, author)
    else:
        saved = _write(scoped, decision, author, status)
    if status == "active":
        if saved.action != "unchanged" and not author.is_person:  # a person has not seen them
            candidates.withdraw_for(scoped.workspace, saved.memory)
        return _settle_others(scoped, decision, saved)
    saved.remarks.append(Reason(Cause.STILL_WAITS if status == "pending" else Cause.STAYS_ARCHIVED))
    return saved


def _status_after(plan: Plan, author: Author) -> str:
    """An edit changes no status. A model's edit of a candidate is a new try at the gate."""
    if not (plan.is_edit and plan.target):
        return "active"
    is_retry = plan.target.status == "pending" and not plan.target.replaces and not author.is_person
    return "active" if is_retry and plan.target.trust != "stated" else plan.target.status


def _changes_nothing(decision: Decision, author: Author) -> bool:
    """Fresh proof is a change where the memory was unchecked or doubted. A person who saves an
    unchecked text themselves has stated it."""
    target = decision.plan.target
    if not target or not decision.plan.keeps_all:
        return False
    if author.is_person:
        return decision.plan.is_edit or target.trust != "claimed"
    return not (decision.verdict.rank == 2 and (target.doubted or target.trust == "claimed"))


def _reasons(decision: Decision) -> list[Reason]:
    reasons = (decision.objection, decision.verdict.reason)
    return list(dict.fromkeys(filter(None, reasons)))


def _no_rule(decision: Decision) -> list[Reason]:
    return [reason for reason in _reasons(decision) if reason.cause is Cause.NO_STANDING_ORDER]


def _queue(scoped: ScopedStore, decision: Decision, objection: Reason, author: Author) -> Saved:
    plan = decision.plan
    replaces = plan.standing or plan.draft.supersedes
    candidate = replace(
        plan.wanted,
        **_provenance(scoped, plan, Verdict("claimed", decision.verdict.reason), author),
        waiting=objection.stored,
        replaces=replaces.id if replaces else "",
    )
    if replaces and not plan.standing:
        candidate = candidates.standing_apart(candidate)
    is_retry = plan.target and plan.target.status == "pending" and plan.target.trust != "stated"
    retried = plan.target if is_retry else None
    memory = candidates.propose(scoped, candidate, retried)
    if memory.status != "pending":
        return Saved(memory, "unchanged", [Reason(Cause.STAYS_DISCARDED)])
    return Saved(memory, "pending", shortfalls=_reasons(decision))


def _write(scoped: ScopedStore, decision: Decision, author: Author, status: str) -> Saved:
    workspace, plan, now = scoped.workspace, decision.plan, clock.now()
    target, wanted = plan.target, plan.wanted
    activates = status == "active" and not (target and target.status == "active")
    new_text = not plan.keeps_body or bool(activates and target and target.status == "pending")
    changes: dict[str, Any] = {"updated": now, "instead_of": wanted.instead_of}
    if status == "active":
        changes |= {"status": status, "waiting": "", "replaces": "", "receipts": []}
        changes |= _flags(scoped, decision, new_text)
    proves = decision.verdict.rank == 2 and status == "active"
    vouches = wanted.trust == "claimed" and not plan.only_labels
    is_renewed = new_text or (proves and (vouches or not author.is_person))
    # A call that bears out the person's text does not make it the model's.
    stays_theirs = plan.keeps_body and wanted.trust == "stated" != decision.verdict.trust
    if is_renewed and not stays_theirs:
        changes |= _provenance(scoped, plan, decision.verdict, author)
    if not target:
        scoped.establish(wanted.project)
        workspace.history.unmark(wanted.id)
        fresh = replace(wanted, **changes, created=now, order=clock.tick())
        return Saved(workspace.create(fresh), "created", shortfalls=_reasons(decision))
    if new_text and status == "active":
        lifecycle.unflag(workspace, target, keep=changes["conflicts"])
    memory = workspace.change(
        target, **{key: getattr(wanted, key) for key in lifecycle.SAID}, **changes
    )
    action = "created" if activates and target.status == "pending" else "updated"
    return Saved(memory, action, shortfalls=_reasons(decision))


def _provenance(
    scoped: ScopedStore, plan: Plan, verdict: Verdict, author: Author
) -> dict[str, Any]:
    if author.is_person:
        return {
            "trust": "stated",
            "evidence": plan.draft.evidence or "",
            "receipt": {},
            "quote": None,
        }
    from khipu.operations import confirmation
    from khipu.privacy import guard
    from khipu.trust import receipts

    session = author.happened.id if author.happened else ""
    receipt = receipts.issue(verdict, plan.wanted.body, session, scoped.location)
    receipt |= {"paraphrase": plan.paraphrase[:_PARAPHRASE_CHARS]} if plan.paraphrase else {}
    receipt |= confirmation.mark(verdict, author)
    evidence, output = plan.draft.evidence or "", verdict.run.call.output if verdict.run else ""
    return {
        "trust": verdict.trust,
        "evidence": guard.evidence_for_devices(evidence, output, plan.wanted.body, receipt),
        "receipt": receipt,
        "quote": verdict.quote or None,
    }


def _flags(scoped: ScopedStore, decision: Decision, new_text: bool) -> dict[str, list[str]]:
    """The memories that it contradicts, and those whose title it takes."""
    target, wanted = decision.plan.target, decision.plan.wanted
    obsolete = {m.id for m in (decision.plan.draft.supersedes, decision.plan.settles) if m}
    obsolete.add(wanted.instead_of)
    conflicts = wanted.conflicts
    if new_text:
        near = [m for m in planning.similar(scoped, wanted) if m.id not in obsolete]
        conflicts = [m.id for m in near if similarity.contradict(wanted, m)][:_CONFLICTS_FLAGGED]
    if target and fold(target.title) != fold(wanted.title):
        conflicts = [*conflicts, *lifecycle.namesakes(scoped.workspace, wanted, conflicts)]
    if new_text:
        return {"conflicts": conflicts, "distinct": []}
    return {} if conflicts == wanted.conflicts else {"conflicts": conflicts}


def _settle_others(scoped: ScopedStore, decision: Decision, saved: Saved) -> Saved:
    """An active memory ends its own doubt, and what it supersedes."""
    workspace, memory, remarks = scoped.workspace, saved.memory, saved.remarks
    if saved.action != "unchanged" and memory.doubted:
        workspace.record_use("confirm", [memory])
    old = decision.plan.draft.supersedes
    if old and old.id != memory.id and old.status == "active":
        if decision.objection:
            remarks.append(decision.objection)
        else:
            workspace.change(old, status="archived")
            remarks.append(Reason(Cause.SUPERSEDES, old.id))
    tried = decision.plan.settles
    if tried and tried.id != memory.id and tried != old:
        workspace.change(tried, status="archived")
    remarks += [
        remark
        for remark in decision.remarks
        if remark.cause is not Cause.SAME_SUBJECT or remark.details[0] not in memory.conflicts
    ]
    remarks += [Reason(Cause.OWN_WORDS)] if decision.plan.paraphrase else []
    ended = (decision.plan.target, old)
    remarks += outdated_copies(scoped, [m for m in ended if m and m.body != memory.body])
    if old or tried or memory.doubted:
        memory = workspace.catalog.get(memory.id) or memory
    if memory.conflicts:
        rivals = workspace.catalog.get_all(memory.conflicts).values()
        remarks += [Reason(Cause.CONFLICTS, m.id, one_line(m.body, 100)) for m in rivals]
    return replace(saved, memory=memory)


def outdated_copies(scoped: ScopedStore, ended: list[Memory]) -> list[Reason]:
    """The team's copy of a text that the person has given up goes on being served."""
    if not ended or not scoped.view().team:
        return []
    from khipu.operations import team_notes
    from khipu.privacy import guard

    copies = [
        copy
        for old in ended
        if (copy := team_notes.counterpart(scoped, old))
        and copy.body == guard.note_for_team(old, scoped.location.root).body
    ]
    return [Reason(Cause.TEAM_HAS_OLD, str(copy.path)) for copy in copies]
