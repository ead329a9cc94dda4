"""A model's write that rests on the person: whose text it gets, which kind, and what it ends."""

from dataclasses import replace

from khipu import clock
from khipu.memory import Memory, one_line
from khipu.operations import lifecycle, permissions, planning
from khipu.operations.drafts import Author
from khipu.operations.permissions import Action, Grant
from khipu.operations.planning import Decision, Plan
from khipu.operations.scoped_store import ScopedStore
from khipu.reasons import Cause, Reason
from khipu.search.catalog import Filter
from khipu.trust import change_of_mind, language, negation, wording
from khipu.trust.verdict import Force, Verdict

_RULES_COMPARED = 200
_RIVALS_NAMED = 2
#: One sentence of the person does not take the place of a longer note, unless it covers it.
_SHORT_NOTE_CHARS = 300
_LASTING = (Force.ORDER, Force.STANDING)


def decide(scoped: ScopedStore, plan: Plan, verdict: Verdict, author: Author) -> Decision:
    """The write is planned anew, with the person's words for its text where that is needed."""
    written, target, superseded = plan.wanted, plan.standing, plan.draft.supersedes
    restated = _restated(plan)
    if restated:
        verdict = replace(verdict, text="")
    keeps_target = plan.keeps_body and not verdict.text
    named = [old for old in (None if keeps_target else target, superseded) if old]
    spared = [old for old in named if not _may_replace(scoped, old, written, verdict, author)]
    overruled = _overruled(scoped, written, verdict, author)

    # What takes a rule's place is a rule, whatever the model calls it.
    replaced = [*overruled, *(old for old in named if old not in spared), *restated]
    old_rule = next(filter(permissions.is_persons_rule, replaced), None)
    kind = "rule" if old_rule else written.kind
    if kind == "rule" and not old_rule and verdict.force is not Force.STANDING:
        kind = "fact"
        dated = f"{verdict.words}\n\n(Said on {clock.now()[:10]}, of the task at hand.)"
        verdict = replace(verdict, text=dated, reason=Reason(Cause.NO_STANDING_ORDER))
    elif old_rule and not restated and verdict.force not in _LASTING:  # "change that rule to…"
        context = f"(Said of the earlier rule: {one_line(old_rule.body, 200)})"
        verdict = replace(verdict, text=f"{verdict.words}\n\n{context}")

    draft = replace(plan.draft, body=verdict.text or written.body, kind=kind)
    if superseded in spared:
        draft = replace(draft, supersedes=None)
    if target in spared or _title_misleads(plan, verdict):
        draft = replace(draft, title=None, id=None)
    inherits_scope = overruled and not plan.target and not draft.scope
    home = lifecycle.home_of(overruled[0] if inherits_scope else written)
    edited = plan.target if plan.is_edit and target not in spared else None
    anew = _replanned(planning.plan(scoped, draft, author, home, edited), written)
    others = [old for old in overruled if old.id != anew.wanted.id and old != draft.supersedes]
    settled = {old.id for old in (*overruled, *named, anew.wanted)}
    rivals = [
        old
        for old in (_earlier_rules(scoped, written, verdict, author) if not overruled else ())
        if old.id not in settled
        and change_of_mind.may_take_back(verdict.words, written.body, old.body)
    ]
    return Decision(anew, verdict, overruled=others, spared=spared, rivals=rivals[:_RIVALS_NAMED])


def _restated(plan: Plan) -> list[Memory]:
    """The target, if its text is the person's already and is not raised to a rule."""
    target = plan.standing
    if not target or not plan.keeps_body or target.trust != "stated":
        return []
    return [target] if target.kind == "rule" or plan.wanted.kind != "rule" else []


def _replanned(anew: Plan, written: Memory) -> Plan:
    """The person's words may turn out to be a rule that is there already. It stays one."""
    if anew.standing and permissions.is_persons_rule(anew.standing):
        anew = replace(anew, wanted=replace(anew.wanted, kind="rule"))
    return replace(anew, paraphrase="" if anew.wanted.body == written.body else written.body)


def _may_replace(
    scoped: ScopedStore, old: Memory, written: Memory, verdict: Verdict, author: Author
) -> bool:
    """Whether the memory that the model named, by title or id, gives way."""
    about = change_of_mind.is_about(verdict.words, written.body, old.body)
    grant = permissions.grant(author.role, Action.REPLACE, old)
    if grant is Grant.YES:
        return about or not verdict.text or len(old.body) <= _SHORT_NOTE_CHARS
    changed_mind = about and verdict.force in _LASTING and _is_newer(verdict, old, author)
    if grant is Grant.ASKED and changed_mind:
        return True
    return author.may(scoped.workspace, Action.REPLACE, old)


def _overruled(
    scoped: ScopedStore, written: Memory, verdict: Verdict, author: Author
) -> list[Memory]:
    """The person's earlier words, under any title, that their new ones take back."""
    earlier = _earlier_rules(scoped, written, verdict, author)
    if language.CHANGE.found_in(verdict.words) and verdict.force is not Force.ONCE:
        facts = [memory for memory in planning.similar(scoped, written) if memory.kind != "rule"]
        earlier += [old for old in facts if _can_give_way(old, written, verdict, author)]
    return [
        old for old in earlier if change_of_mind.takes_back(verdict.words, written.body, old.body)
    ]


def _earlier_rules(
    scoped: ScopedStore, written: Memory, verdict: Verdict, author: Author
) -> list[Memory]:
    if verdict.force not in _LASTING:
        return []
    catalog = scoped.workspace.catalog
    rules = catalog.select(scoped.own_view(), Filter(kind="rule"), limit=_RULES_COMPARED)
    return [old for old in rules if _can_give_way(old, written, verdict, author)]


def _can_give_way(old: Memory, written: Memory, verdict: Verdict, author: Author) -> bool:
    return (
        old.trust == "stated"
        and _is_newer(verdict, old, author)
        and permissions.grant(author.role, Action.REPLACE, old) is not Grant.NO
        and (old.branch == written.branch or not written.branch)
    )


def _is_newer(verdict: Verdict, old: Memory, author: Author) -> bool:
    """A long session may quote words that the person has since overruled elsewhere."""
    from_this_session = author.happened and old.receipt.get("session") == author.happened.id
    return bool(from_this_session) or not verdict.said_at or old.updated <= verdict.said_at


def _title_misleads(plan: Plan, verdict: Verdict) -> bool:
    """A title is served too, so it goes where it may repeat the model's mistake."""
    title, body = plan.draft.title, plan.wanted.body
    if plan.target or not verdict.text or not title or len(wording.tokens(title)) < 2:
        return False
    restates = wording.share(wording.subject(body), wording.subject(title)) > 0.5
    loses_negation = negation.is_negator(verdict.text) and not negation.is_negator(plan.wanted.text)
    return wording.says_the_same(title, body) or (restates and loses_negation)
