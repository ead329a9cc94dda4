"""The evidence gate: the trust that a model's write has earned. docs/trust.md has the table."""

from khipu.memory import one_line
from khipu.sessions.events import PersonSaid
from khipu.sessions.session import Session
from khipu.trust import by_calls, by_person, citable, literals
from khipu.trust.by_calls import Claim
from khipu.trust.verdict import Verdict

_CALLS_CONSIDERED = 300
_MESSAGES_CONSIDERED = 100


def judge(body: str, evidence: str, happened: Session, *, title: str = "") -> Verdict:
    said = happened.said[-_MESSAGES_CONSIDERED:]
    calls = citable.among(happened.calls[-_CALLS_CONSIDERED:])
    spoken = [literals.plain(literals.with_digits(message)) for message in said]
    pasted = [e.pasted for e in happened.events if isinstance(e, PersonSaid)]
    spoken += map(literals.plain, pasted[-_MESSAGES_CONSIDERED:])
    seen = "\n".join([*spoken, *(made.shown for made in calls)])
    from_calls = by_calls.judge(Claim.of(f"{title}\n{body}"), Claim.of(evidence), calls, seen)
    if by_person.cites_person(evidence, said):
        from_person = by_person.judge(Claim.of(body), evidence, said, seen)
        if from_person.trust is None and from_calls.trust:
            names_call = any(
                item.kind in ("command", "path") for item in literals.extract(evidence)
            )
            return from_calls if names_call else Verdict("claimed", from_person.reason)
        return max(from_person, from_calls, key=lambda verdict: verdict.rank)
    # A request to remember speaks for itself, however the model words its evidence.
    if requests := [message for message in said if by_person.request_to_remember(message)]:
        from_person = by_person.judge(Claim.of(body), "", requests, seen)
        if from_person.trust == "stated" and from_calls.trust != "verified":
            return from_person
    return from_calls


def suggestions(happened: Session, limit: int = 5) -> list[str]:
    """The latest calls that a write could rest on."""
    calls = [w for w in citable.among(happened.calls[-50:]) if w.ok and not w.from_the_web]
    names = (f"{w.call.tool}: {one_line(w.call.subject, 100)}" for w in reversed(calls))
    return list(dict.fromkeys(names))[:limit]
