"""Where the person's words go. What is said in a project stays there, unless it is sent to all."""

from dataclasses import replace

from khipu.memory import Memory
from khipu.operations import planning
from khipu.operations.confirmation import proposed_in
from khipu.operations.drafts import Author
from khipu.operations.permissions import Action, was_asked
from khipu.operations.planning import Plan
from khipu.operations.scoped_store import ScopedStore, scoped_at
from khipu.reasons import Cause, Reason
from khipu.search.index import View
from khipu.trust import reach, speech
from khipu.trust.verdict import Verdict


def placed(
    scoped: ScopedStore, plan: Plan, verdict: Verdict, author: Author
) -> tuple[ScopedStore, Plan, list[Reason]]:
    """The plan in the scope that the words are for, and what the writer should know of that."""
    written, target = plan.wanted, plan.standing
    here = scoped_at(scoped.workspace, scoped.location)
    is_restated = target and plan.keeps_body and target.trust == "stated"
    if not here.own_folder or is_restated or (written.project and scoped.sees(written)):
        return scoped, plan, []
    exchanges = speech.exchanges(author.happened) if author.happened else []
    is_agreed = bool(exchanges) and reach.is_agreed_for_all(exchanges[-1])
    # A yes holds as far as the message that led to the question.
    words = f"{verdict.message}\n{verdict.words}" if verdict.given_up else verdict.words
    is_tied = not is_agreed and reach.is_tied(words, verdict.message, scoped.location.name)
    if written.project or is_tied:
        return here, _moved(here, plan, author), [Reason(Cause.STAYS_HERE)]
    # An edit says nothing of scope, so only the person can have meant it for every project.
    if plan.is_edit and target and not plan.keeps_body and not is_agreed:
        # A yes to replacing it says nothing of other projects either.
        only_agrees = bool(exchanges) and speech.is_assent(exchanges[-1].said)
        if only_agrees or not (
            author.happened and was_asked(scoped.workspace, Action.REPLACE, target, author.happened)
        ):
            return here, _moved(here, plan, author), []
    return scoped, replace(plan, settles=plan.settles or _kept_here(here, plan, author)), []


def _kept_here(here: ScopedStore, plan: Plan, author: Author) -> Memory | None:
    """This session's earlier try at the write, which overrode a global memory in the project."""
    saved = here.workspace.catalog.get_all(author.happened.saved if author.happened else [])
    tries = (m for m in saved.values() if m.instead_of and m.status == "active")
    return next((m for m in tries if plan.wanted.body == proposed_in(m)), None)


def global_namesake(scoped: ScopedStore, memory: Memory) -> Memory | None:
    """The person's global memory that this one would hide by its title."""
    if not memory.project or memory.title_from:
        return None
    titled = scoped.workspace.catalog.titled(memory.title, View(()))
    return next((old for old in titled if old.trust == "stated"), None)


def is_wider(old: Memory, new: Memory) -> bool:
    """The old memory is served in places where the new one is not."""
    return bool(new.project and not old.project) or bool(new.branch and not old.branch)


def _moved(scoped: ScopedStore, plan: Plan, author: Author) -> Plan:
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
    anew = planning.plan(scoped, draft, author, scoped.home(None))
    return replace(anew, settles=plan.settles or tried)
