"""The evidence gate: the trust that a model's write has earned. docs/trust.md has the table."""

from khipu.memory import one_line
from khipu.trust import by_calls, by_person, literals, witnesses
from khipu.trust.by_calls import Claim
from khipu.trust.session_log import Happenings
from khipu.trust.verdict import Verdict

_CALLS_HEARD = 300
_MESSAGES_HEARD = 100


def judge(body: str, evidence: str, happened: Happenings, *, title: str = "") -> Verdict:
    said = happened.said[-_MESSAGES_HEARD:]
    heard = witnesses.hear(happened.calls[-_CALLS_HEARD:])
    spoken = [literals.plain(literals.with_digits(message)) for message in said]
    seen = "\n".join([*spoken, *(witness.shown for witness in heard)])
    from_calls = by_calls.judge(Claim.of(f"{title}\n{body}"), Claim.of(evidence), heard, seen)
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


def citable(happened: Happenings, limit: int = 5) -> list[str]:
    """The latest calls that a write could rest on."""
    heard = [w for w in witnesses.hear(happened.calls[-50:]) if w.ok and not w.from_the_web]
    names = (f"{w.call.tool}: {one_line(w.call.subject, 100)}" for w in reversed(heard))
    return list(dict.fromkeys(names))[:limit]
