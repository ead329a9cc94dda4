"""A model's write that rests on the person: whose text it gets, which kind, and what it ends."""

from dataclasses import replace

from khipu import clock
from khipu.memory import Memory, one_line
from khipu.operations import lifecycle, permissions, placing, planning
from khipu.operations.drafts import Author
from khipu.operations.permissions import Action, Grant
from khipu.operations.planning import Decision, Plan
from khipu.operations.scoped_store import ScopedStore
from khipu.reasons import Cause, Reason
from khipu.search.catalog import Filter
from khipu.trust import change_of_mind, clauses, language, negation, reach, speech, wording
from khipu.trust.verdict import Force, Verdict

_RULES_COMPARED = 200
_RIVALS_NAMED = 3
#: One sentence of the person does not take the place of a longer note.
_SHORT_NOTE_CHARS = 300


def decide(scoped: ScopedStore, plan: Plan, verdict: Verdict, author: Author) -> Decision:
    """The write is planned anew, with the person's words for its text where that is needed."""
    obsolete = plan.draft.supersedes
    scoped, plan, remarks = placing.placed(scoped, plan, verdict, author)
    written, target = plan.wanted, plan.standing
    restated = _restated(plan)
    if restated:
        verdict = replace(verdict, text="")
    keeps_target = plan.keeps_body and not verdict.text
    namesake = placing.global_namesake(scoped, written)
    candidates = (None if keeps_target else target, plan.draft.supersedes, namesake)
    named = list({old.id: old for old in candidates if old}.values())
    spared = [
        old
        for old in named
        if not _gives_way(scoped, old, written, verdict, author, old == obsolete)
    ]
    replaced = [old for old in named if old not in spared]
    rivals = [
        old for old in _suspects(scoped, written, verdict) if old not in (*named, plan.settles)
    ]

    # What takes a rule's place is a rule, whatever the model calls it.
    old_rule = next(filter(permissions.is_persons_rule, [*replaced, *restated]), None)
    kind = "rule" if old_rule else written.kind
    is_wish = kind == "rule" or any(map(permissions.is_persons_rule, spared))
    if is_wish and not old_rule and not _makes_rule(scoped, verdict, written, [*spared, *rivals]):
        kind = "fact"
        dated = f"{verdict.words}\n\n(Said on {clock.now()[:10]}, of the task at hand.)"
        verdict = replace(verdict, text=dated, reason=Reason(Cause.NO_STANDING_ORDER))
    elif old_rule and not restated and not _stands_alone(scoped, verdict):
        context = f"(Said of the earlier rule: {one_line(old_rule.body, 200)})"
        verdict = replace(verdict, text=f"{verdict.words}\n\n{context}")

    draft = replace(plan.draft, body=verdict.text or written.body, kind=kind)
    overridden = [old for old in replaced if placing.is_wider(old, written)]
    if draft.supersedes in (*spared, *overridden):
        draft = replace(draft, supersedes=None)
    if target in spared or namesake in spared or _title_misleads(plan, verdict):
        draft = replace(draft, title=None, id=None)
    edited = plan.target if plan.is_edit and target not in spared else None
    anew = planning.plan(scoped, draft, author, lifecycle.home_of(written), edited)
    anew = replace(_replanned(anew, written, overridden), settles=plan.settles)

    rivals = [old for old in rivals if old.id != anew.wanted.id][:_RIVALS_NAMED]
    for cause, memories in (
        (Cause.REWORDS, [old for old in replaced if old is target and old.trust == "stated"]),
        (Cause.OVERRIDES, overridden),
        (Cause.STANDS_BESIDE, spared),
        (Cause.SAME_SUBJECT, rivals),
    ):
        remarks += [Reason(cause, old.id, one_line(old.body, 100)) for old in memories]
    beside = tuple(old.id for old in (*spared, *rivals))
    return Decision(anew, replace(verdict, beside=beside), remarks=remarks)


def _restated(plan: Plan) -> list[Memory]:
    """The target, if its text is the person's already and is not raised to a rule."""
    target = plan.standing
    if not target or not plan.keeps_body or target.trust != "stated":
        return []
    return [target] if target.kind == "rule" or plan.wanted.kind != "rule" else []


def _replanned(anew: Plan, written: Memory, overridden: list[Memory]) -> Plan:
    """The person's words may turn out to be a rule that is there already. It stays one."""
    wanted = anew.wanted
    if anew.standing and permissions.is_persons_rule(anew.standing):
        wanted = replace(wanted, kind="rule")
    if overridden and not anew.is_known:
        wanted = replace(wanted, instead_of=overridden[0].id)
    paraphrase = "" if wanted.body == written.body else written.body
    return replace(anew, wanted=wanted, paraphrase=paraphrase)


def _makes_rule(
    scoped: ScopedStore, verdict: Verdict, written: Memory, standing: list[Memory]
) -> bool:
    """A bare order will do, unless the model has added an "always". Against a rule it is sure."""
    if rules := [old.body for old in standing if permissions.is_persons_rule(old)]:
        orders = " ".join(_sure(scoped, verdict)[0])
        disputed = (old for old in rules if change_of_mind.is_suspected(verdict.words, "", old))
        return bool(orders) and all(change_of_mind.is_linked(orders, old) for old in disputed)
    if verdict.force is Force.ORDER:
        return not language.ALWAYS.found_in(written.body)
    return verdict.force is Force.STANDING


def _stands_alone(scoped: ScopedStore, verdict: Verdict) -> bool:
    """A request such as "make that 100" needs the rule that it was said of."""
    return verdict.force in (Force.ORDER, Force.STANDING) or bool(_sure(scoped, verdict)[0])


def _gives_way(
    scoped: ScopedStore,
    old: Memory,
    written: Memory,
    verdict: Verdict,
    author: Author,
    is_obsolete: bool,
) -> bool:
    """Whether the memory that the model named goes.

    `is_obsolete`: the model says so, by `supersedes`. It may reuse a title, or edit a text, only to
    add to it, so then the person's words must leave nothing of the old ones.
    """
    if not scoped.sees(old):
        return False
    grant = permissions.grant(author.role, Action.REPLACE, old)
    # To override a global memory changes it for one project, so a request for that will do.
    in_effect = replace(old, project=old.project or written.project)
    if grant is Grant.ASKED and (
        old.id in verdict.given_up or author.may(scoped.workspace, Action.REPLACE, in_effect)
    ):
        return True
    is_longer = len(old.body) > max(_SHORT_NOTE_CHARS, 2 * len(verdict.words))
    if is_longer and (verdict.text or old.trust == "stated"):
        return old.id in verdict.given_up and grant is Grant.YES
    if grant is not Grant.ASKED:
        return grant is Grant.YES
    if not _is_newer(verdict, old, author):
        return False
    orders, statements = _sure(scoped, verdict)
    statements = [] if old.kind == "rule" else statements
    before = reach.without_place(old.body, scoped.location.name)
    is_dated = old.kind != "rule" and "\n\n(Said on " in old.body
    if (is_obsolete or is_dated) and not old.hold:
        changes = [*orders, *filter(language.CHANGE.found_in, statements)]
        if any(change_of_mind.is_linked(clause, before) for clause in changes):
            return True
    wish = "" if old.kind == "rule" else speech.request_to_remember(verdict.quote)
    if wish and change_of_mind.differs_in_one_word(wish, before):
        return True
    return change_of_mind.leaves_nothing([*orders, *statements], before, old.title)


def _sure(scoped: ScopedStore, verdict: Verdict) -> tuple[list[str], list[str]]:
    """The standing orders that the person surely gave or agreed to, and their statements."""
    if verdict.force is Force.ONCE:
        return [], []
    name = scoped.location.name
    meant = [part for part in speech.sentences(verdict.quote) if not speech.only_wonders(part)]
    words = reach.without_place("\n".join(meant), name)
    agreed = verdict.agreed if verdict.force is Force.STANDING else ()
    orders = [*clauses.orders(words), *(reach.without_place(order, name) for order in agreed)]
    return orders, clauses.statements(words)


def _suspects(scoped: ScopedStore, written: Memory, verdict: Verdict) -> list[Memory]:
    """The person's earlier words, under any title, that their new ones may take back."""
    only = Filter(kind="rule", trust="stated")
    earlier = scoped.workspace.catalog.select(scoped.own_view(), only, limit=_RULES_COMPARED)
    if change_of_mind.announces_change(verdict.words):
        near = planning.similar(scoped, written)
        earlier += [old for old in near if old.kind != "rule" and old.trust == "stated"]
    return [
        old
        for old in earlier
        if old.id not in (written.id, written.instead_of)
        and change_of_mind.is_suspected(verdict.words, written.body, old.body)
    ]


def _is_newer(verdict: Verdict, old: Memory, author: Author) -> bool:
    """A long session may quote words that the person has since overruled, there or elsewhere."""
    session = author.happened
    if not session or old.receipt.get("session") != session.id:
        return not verdict.said_at or old.updated <= verdict.said_at

    def last_said(quote: str) -> int:
        start = quote.partition("\n")[0]
        return max((n for n, message in enumerate(session.said) if start in message), default=-1)

    return last_said(verdict.quote) >= last_said(old.quote or old.body)


def _title_misleads(plan: Plan, verdict: Verdict) -> bool:
    """A title is served too, so it goes where it may repeat the model's mistake."""
    title, body = plan.draft.title, plan.wanted.body
    if plan.target or not verdict.text or not title or len(wording.tokens(title)) < 2:
        return False
    restates = wording.share(wording.subject(body), wording.subject(title)) > 0.5
    loses_negation = negation.is_negator(verdict.text) and not negation.is_negator(plan.wanted.text)
    return wording.says_the_same(title, body) or (restates and loses_negation)
