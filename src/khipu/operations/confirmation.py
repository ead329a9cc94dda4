"""Where a rule or a change of mind is in doubt, the model asks, and the person's yes settles it."""

from dataclasses import replace

from khipu.memory import Memory, digest, fold, one_line
from khipu.operations.drafts import Author
from khipu.operations.planning import Plan
from khipu.operations.scoped_store import ScopedStore
from khipu.reasons import Cause
from khipu.trust import by_person, clauses, language, speech, wording
from khipu.trust.speech import Exchange
from khipu.trust.verdict import Force, Verdict

#: After these, the reply has the model ask.
IN_DOUBT = (Cause.NO_STANDING_ORDER, Cause.ONLY_ASKED, Cause.ONLY_ONCE, Cause.ONLY_AGREED)
#: How much of a rule a question must hold to stand for it.
_LEAST_ASKED = 0.5


def mark(verdict: Verdict, author: Author) -> dict[str, str]:
    """For the receipt: at which message of which session the model was told to ask."""
    is_in_doubt = verdict.beside or (verdict.reason and verdict.reason.cause in IN_DOUBT)
    if not (author.happened and is_in_doubt):
        return {}
    beside = {"beside": " ".join(verdict.beside)} if verdict.beside else {}
    return {"asked": _moment(author, len(author.happened.said))} | beside


def proposed_in(memory: Memory) -> str:
    """The text as the model sent it."""
    return memory.receipt.get("paraphrase") or memory.body


def settled(scoped: ScopedStore, plan: Plan, author: Author) -> tuple[Plan, Verdict] | None:
    """For a write that is sent again after the person's very next message, a yes."""
    exchanges = speech.exchanges(author.happened) if author.happened else []
    if not (author.happened and exchanges and speech.is_assent(exchanges[-1].said)):
        return None
    catalog, moment = scoped.workspace.catalog, _moment(author, len(exchanges) - 1)
    for earlier in catalog.get_all(author.happened.saved).values():
        proposed = proposed_in(earlier)
        is_sent_again = plan.wanted.id == earlier.id or fold(proposed) == fold(plan.wanted.body)
        if is_sent_again and earlier.receipt.get("asked") == moment:
            beside = catalog.get_all(earlier.receipt.get("beside", "").split()).values()
            named = [old for old in beside if _is_named(old, plan)]
            verdict = _verdict(proposed, earlier, exchanges)
            if given_up := [old.id for old in named if _was_offered(old, proposed, exchanges[-1])]:
                verdict = _in_their_place(given_up, earlier, verdict, exchanges[-1])
            elif verdict.force is not Force.STANDING or plan.wanted.kind != "rule":
                return None
            verdict = replace(verdict, given_up=(*verdict.given_up, earlier.id))
            if earlier.status == "active" and earlier.id != plan.wanted.id:  # the dated fact
                plan = replace(plan, settles=earlier)
            return plan, verdict
    return None


def _is_named(old: Memory, plan: Plan) -> bool:
    return old in (plan.target, plan.draft.supersedes) or fold(old.title) == fold(plan.wanted.title)


def _was_offered(old: Memory, proposed: str, answer: Exchange) -> bool:
    """Whether the yes was to a question about replacing that memory."""
    if not answer.answering:
        return True
    asked = " ".join(answer.questions[-1:])
    own = clauses.subject(old.body).keys() - clauses.subject(proposed).keys()
    tells_of_it = not (own or clauses.subject(old.body).keys()).isdisjoint(clauses.subject(asked))
    replaces = language.REPLACE.found_in(asked) and not language.ONCE.found_in(asked)
    is_in_words = tells_of_it and (
        language.MEMORY.found_in(asked) or fold(_quotable(old.body)) in fold(asked)
    )
    return old.id in asked or (replaces and is_in_words)


def _in_their_place(ids: list[str], earlier: Memory, yes: Verdict, answer: Exchange) -> Verdict:
    """The text is the model's only if the person has read it."""
    proposed = proposed_in(earlier)
    was_read = fold(_quotable(proposed)) in fold(answer.answering)
    text = proposed if was_read else earlier.quote or earlier.body
    quote = earlier.quote or yes.quote
    return replace(yes, text=text, quote=quote, force=Force.STANDING, given_up=tuple(ids))


def _verdict(proposed: str, earlier: Memory, exchanges: list[Exchange]) -> Verdict:
    last = exchanges[-1]
    # Where the host does not tell what the agent asked, it is what it was told to ask.
    asked = " ".join(last.questions) if last.answering else question(proposed)
    before = "".join(exchange.said for exchange in exchanges[-2:-1])
    verdict = replace(by_person.answered(asked, last), message=f"{before}\n{last.said}")
    verdict = replace(verdict, agreed=(*verdict.agreed, proposed))
    if wording.share(wording.subject(proposed), wording.subject(asked)) >= _LEAST_ASKED:
        return verdict
    # "Should that always hold?" says nothing without the words that it points back to.
    said = earlier.quote or one_line(before, 400)
    return replace(verdict, text=f"Said: {said}\n{verdict.text}")


def question(rule: str) -> str:
    return f'Should this always hold: "{rule}"?'


def question_to_replace(old_id: str, old: str, new: str) -> str:
    return f'Shall I replace the memory {old_id} ("{_quotable(old)}") with "{_quotable(new)}"?'


def _quotable(text: str) -> str:
    return text.rstrip(".。!！")


def _moment(author: Author, messages: int) -> str:
    return digest(f"{author.happened and author.happened.id} {messages}")
