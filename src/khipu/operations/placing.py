"""Where the person's words go. What is said in one project stays there, unless it is for all."""

from dataclasses import replace

from khipu.memory import Memory
from khipu.operations import permissions, planning
from khipu.operations.drafts import Author
from khipu.operations.permissions import Action
from khipu.operations.planning import Plan
from khipu.operations.scoped_store import ScopedStore, scoped_at
from khipu.reasons import Cause, Reason
from khipu.search.index import View
from khipu.trust import speech
from khipu.trust.verdict import Verdict


def placed(
    scoped: ScopedStore, plan: Plan, verdict: Verdict, author: Author
) -> tuple[ScopedStore, Plan, list[Reason]]:
    """The plan in the scope that the words are for, and what the writer should know of that."""
    written, target = plan.wanted, plan.standing
    here = scoped_at(scoped.workspace, scoped.location)
    is_restated = target and plan.keeps_body and target.trust == "stated"
    if not here.own_folder or is_restated:
        return scoped, plan, []
    reach = speech.reach(verdict.words, verdict.message, scoped.location.name)
    if written.project and scoped.sees(written):
        named = (plan.draft.supersedes, global_namesake(scoped, written))
        names_global = any(old and not old.project for old in named)
        if reach == "everywhere" and names_global and not (plan.draft.scope or plan.target):
            return scoped, _moved(scoped, plan, author, "global"), []
        return scoped, plan, []
    if written.project or reach == "here":
        return here, _moved(here, plan, author, None), [Reason(Cause.STAYS_HERE)]
    # An edit says nothing of scope, so only the person can have meant it for every project.
    edits_rule = plan.is_edit and target and permissions.is_persons_rule(target)
    if edits_rule and not reach and not author.may(scoped.workspace, Action.REPLACE, target):
        return here, _moved(here, plan, author, None), []
    return scoped, plan, []


def global_namesake(scoped: ScopedStore, memory: Memory) -> Memory | None:
    """The person's global memory that this one would hide by its title."""
    if not memory.project or memory.title_from:
        return None
    titled = scoped.workspace.catalog.titled(memory.title, View(()))
    return next((old for old in titled if old.trust == "stated"), None)


def is_wider(old: Memory, new: Memory) -> bool:
    """The old memory is served in places where the new one is not."""
    return bool(new.project and not old.project) or bool(new.branch and not old.branch)


def _moved(scoped: ScopedStore, plan: Plan, author: Author, scope: str | None) -> Plan:
    """The memory that it was written over is then one that it names."""
    written = plan.wanted
    draft = replace(
        plan.draft,
        body=written.body,
        title=None if written.title_from else written.title,
        kind=written.kind,
        id=None,
        supersedes=plan.draft.supersedes or plan.standing,
    )
    tried = plan.target if not plan.standing else None
    anew = planning.plan(scoped, draft, author, scoped.home(scope))
    return replace(anew, settles=plan.settles or tried)
