"""The second step of a write: whether it is allowed, and how far it is believed."""

from dataclasses import replace

from khipu.errors import Refused
from khipu.memory import IMPORTANCES, Memory
from khipu.operations import permissions, planning
from khipu.operations.drafts import Author
from khipu.operations.permissions import Action, Grant
from khipu.operations.planning import Decision, Plan
from khipu.operations.scoped_store import ScopedStore
from khipu.reasons import Cause, Reason
from khipu.trust.verdict import Verdict


def judge(scoped: ScopedStore, plan: Plan, author: Author) -> Decision:
    if plan.is_known:
        return Decision(plan, Verdict(plan.wanted.trust))
    _check_permission(scoped, plan, author)
    planning.check_hold(plan.wanted)
    if author.is_person:
        return Decision(plan, Verdict("stated"))
    from khipu.operations import confirmation, statements  # a person's write needs no gate

    plan, verdict = confirmation.settled(scoped, plan, author) or (plan, _verdict(plan, author))
    if verdict.trust == "stated":
        decision = statements.decide(scoped, plan, verdict, author)
        _check_permission(scoped, decision.plan, author)
        objection = _unasked_change(scoped, decision.plan, author, by_their_words=True)
        return replace(decision, objection=objection)
    if _is_bare_yes(plan, verdict):
        plan = replace(plan, wanted=replace(plan.wanted, kind="fact"))
    objection = _objection(plan, verdict)
    if not objection or objection.cause is Cause.UNCHECKED_REPLACEMENT:  # no call would help
        objection = _unasked_change(scoped, plan, author) or objection
    return Decision(plan, verdict, objection)


def _is_bare_yes(plan: Plan, verdict: Verdict) -> bool:
    """A yes to words that Khipu did not see makes no rule, but is worth an unchecked fact."""
    agreed = verdict.reason is not None and verdict.reason.cause is Cause.ONLY_AGREED
    return agreed and plan.wanted.kind == "rule" and not plan.standing


def _check_permission(scoped: ScopedStore, plan: Plan, author: Author) -> None:
    before, wanted = plan.target or Memory("", "", ""), plan.wanted
    author.require(scoped.workspace, Action.WRITE)
    if wanted.hold != before.hold:
        author.require(scoped.workspace, Action.HOLD, plan.target)
    if plan.retargets and permissions.grant(author.role, Action.RETARGET, plan.target) is Grant.NO:
        author.require(scoped.workspace, Action.RETARGET, before)


def _verdict(plan: Plan, author: Author) -> Verdict:
    from khipu.trust import by_person, evidence

    given, wanted = plan.draft.evidence, plan.wanted
    if given == "" and not plan.keeps_body:
        raise Refused(
            "The evidence is blank. Send it again with `evidence` naming the tool call that "
            "showed this, or quoting the person. If there is neither, do not save it."
        )
    if author.happened is None and wanted.kind == "rule" and not plan.keeps_all:
        raise Refused("A rule needs the person's own words. Save it as a fact, or ask them.")
    if author.happened is None or not given:
        return Verdict("claimed")
    title = "" if wanted.title_from else wanted.title
    write = by_person.Write(wanted.body, given, title, is_rule=wanted.kind == "rule")
    return evidence.judge(write, author.happened)


def _objection(plan: Plan, verdict: Verdict) -> Reason | None:
    kinds = (plan.wanted.kind, plan.standing and plan.standing.kind)
    if "rule" in kinds and verdict.trust != "stated":
        return Reason(Cause.RULE_NEEDS_PERSON)
    if verdict.trust is None and not plan.keeps_text:
        return verdict.reason
    replaced = (None if plan.keeps_text else plan.standing, plan.draft.supersedes)
    for old in filter(None, replaced):
        if old.trust != "claimed" and verdict.rank < 2:
            return Reason(Cause.UNCHECKED_REPLACEMENT, old.id)
        if old.kind == "rule" and verdict.trust != "stated":
            return Reason(Cause.PERSONS_RULE, old.id)
    return None


def _unasked_change(
    scoped: ScopedStore, plan: Plan, author: Author, *, by_their_words: bool = False
) -> Reason | None:
    """What the person stated changes only at their request, or by newer words of their own."""
    target, wanted = plan.standing, plan.wanted
    changes: list[tuple[Action, Memory | None]] = []
    if not by_their_words:
        changes.append((Action.REPLACE, plan.draft.supersedes))
        changes += [] if plan.keeps_text else [(Action.REPLACE, target)]
    if target and plan.keeps_body:
        is_lowered = IMPORTANCES.index(wanted.importance) > IMPORTANCES.index(target.importance)
        is_renewed = by_their_words and target.expired
        if (plan.retargets and not is_renewed) or (is_lowered and not by_their_words):
            changes.append((Action.RETARGET, target))
    for action, old in changes:
        if old and not author.may(scoped.workspace, action, old):
            return Reason(Cause.PERSONS_WORDS, old.id)
    return None
