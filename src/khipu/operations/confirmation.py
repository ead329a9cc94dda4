"""Where it is unclear whether the person means a rule, the model asks, and their yes settles it."""

from khipu.memory import digest, fold
from khipu.operations.drafts import Author
from khipu.operations.planning import Plan
from khipu.operations.scoped_store import ScopedStore
from khipu.reasons import Cause
from khipu.trust import by_person, speech
from khipu.trust.verdict import Force, Verdict

#: After these, the reply has the model ask.
IN_DOUBT = (Cause.NO_STANDING_ORDER, Cause.ONLY_ASKED, Cause.ONLY_ONCE, Cause.ONLY_AGREED)


def mark(verdict: Verdict, author: Author) -> dict[str, str]:
    """For the receipt: at which message of which session the model was told to ask."""
    if not (author.happened and verdict.reason and verdict.reason.cause in IN_DOUBT):
        return {}
    return {"asked": _moment(author, len(author.happened.said))}


def verdict(scoped: ScopedStore, plan: Plan, author: Author) -> Verdict | None:
    """The verdict on a rule that is sent again after the person's very next message, a yes."""
    if not author.happened or plan.wanted.kind != "rule":
        return None
    exchanges = speech.exchanges(author.happened)
    if not exchanges or not speech.is_assent(exchanges[-1].said):
        return None
    last, moment = exchanges[-1], _moment(author, len(exchanges) - 1)
    for earlier in scoped.workspace.catalog.get_all(author.happened.saved).values():
        proposed = earlier.receipt.get("paraphrase") or earlier.body
        is_sent_again = plan.wanted.id == earlier.id or fold(proposed) == fold(plan.wanted.body)
        if is_sent_again and earlier.receipt.get("asked") == moment:
            # Where the host does not tell what the agent asked, it is what it was told to ask.
            asked = " ".join(last.questions) if last.answering else question(proposed)
            settled = by_person.answered(asked, last)
            return settled if settled.force is Force.STANDING else None
    return None


def question(rule: str) -> str:
    return f'Should this always hold: "{rule}"?'


def _moment(author: Author, messages: int) -> str:
    return digest(f"{author.happened and author.happened.id} {messages}")
