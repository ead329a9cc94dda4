"""Where it is unclear whether the person means a rule, the model asks, and their yes settles it."""

from dataclasses import replace

from khipu.memory import Memory, digest, fold, one_line
from khipu.operations.drafts import Author
from khipu.operations.planning import Plan
from khipu.operations.scoped_store import ScopedStore
from khipu.reasons import Cause
from khipu.trust import by_person, speech, wording
from khipu.trust.speech import Exchange
from khipu.trust.verdict import Force, Verdict

#: After these, the reply has the model ask.
IN_DOUBT = (Cause.NO_STANDING_ORDER, Cause.ONLY_ASKED, Cause.ONLY_ONCE, Cause.ONLY_AGREED)
#: How much of a rule a question must hold to stand for it.
_LEAST_ASKED = 0.5


def mark(verdict: Verdict, author: Author) -> dict[str, str]:
    """For the receipt: at which message of which session the model was told to ask."""
    if not (author.happened and verdict.reason and verdict.reason.cause in IN_DOUBT):
        return {}
    return {"asked": _moment(author, len(author.happened.said))}


def settled(scoped: ScopedStore, plan: Plan, author: Author) -> tuple[Plan, Verdict] | None:
    """For a rule that is sent again after the person's very next message, a yes."""
    if not author.happened or plan.wanted.kind != "rule":
        return None
    exchanges = speech.exchanges(author.happened)
    if not exchanges or not speech.is_assent(exchanges[-1].said):
        return None
    moment = _moment(author, len(exchanges) - 1)
    for earlier in scoped.workspace.catalog.get_all(author.happened.saved).values():
        proposed = earlier.receipt.get("paraphrase") or earlier.body
        is_sent_again = plan.wanted.id == earlier.id or fold(proposed) == fold(plan.wanted.body)
        if is_sent_again and earlier.receipt.get("asked") == moment:
            verdict = _verdict(proposed, earlier, exchanges)
            if verdict.force is not Force.STANDING:
                return None
            if earlier.status == "active" and earlier.id != plan.wanted.id:  # the dated fact
                plan = replace(plan, settles=earlier)
            return plan, verdict
    return None


def _verdict(proposed: str, earlier: Memory, exchanges: list[Exchange]) -> Verdict:
    last = exchanges[-1]
    # Where the host does not tell what the agent asked, it is what it was told to ask.
    asked = " ".join(last.questions) if last.answering else question(proposed)
    before = "".join(exchange.said for exchange in exchanges[-2:-1])
    verdict = replace(by_person.answered(asked, last), message=f"{before}\n{last.said}")
    if wording.share(wording.subject(proposed), wording.subject(asked)) >= _LEAST_ASKED:
        return verdict
    # "Should that always hold?" says nothing without the words that it points back to.
    said = earlier.quote or one_line(before, 400)
    return replace(verdict, text=f"Said: {said}\n{verdict.text}")


def question(rule: str) -> str:
    return f'Should this always hold: "{rule}"?'


def _moment(author: Author, messages: int) -> str:
    return digest(f"{author.happened and author.happened.id} {messages}")
