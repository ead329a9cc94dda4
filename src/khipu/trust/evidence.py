"""The evidence gate: the trust that a model's write has earned. docs/trust.md has the table."""

from dataclasses import replace

from khipu.memory import one_line
from khipu.reasons import Cause
from khipu.search.everyday import content_words
from khipu.sessions.events import PersonSaid
from khipu.sessions.session import Session
from khipu.trust import by_calls, by_person, language, literals, passages, runs, speech
from khipu.trust.by_person import Write
from khipu.trust.speech import Exchange
from khipu.trust.verdict import Verdict

_CALLS_CONSIDERED = 300
_MESSAGES_CONSIDERED = 100


def judge(write: Write, session: Session) -> Verdict:
    exchanges = speech.exchanges(session)[-_MESSAGES_CONSIDERED:]
    if by_person.is_cited(write.evidence, exchanges):
        return _cited_person(write, session, by_person.judge(write, exchanges))
    check = _check(write, session)
    if _is_unheard_quote(write.evidence, check.seen):
        return by_person.judge(write, exchanges)
    from_calls = check.verdict()
    names_person = (
        language.PERSON.found_in(write.evidence)
        or (by_person.is_cited(write.body, []) and not from_calls.trust)  # "the user wants…"
        or (
            language.PERSON.opens(language.FILLER.removed_from(write.body))
            and not _tells_of_call(write)
        )
    )
    rests_on_call = check.names_a_call or bool(check.memory.literals) or not names_person
    if from_calls.trust == "verified" and rests_on_call and not write.is_rule:
        return from_calls
    if names_person and (write.is_rule or not check.names_a_call):  # as in "per the user"
        return by_person.judge(write, exchanges)
    if _may_mean_person(write, check, from_calls):
        from_person = by_person.judge(write, exchanges)
        if from_person.trust == "stated":
            return from_person
    # A request to remember speaks for itself, however the model words its evidence.
    # Other messages stay as blanks, so that an old request is not taken for the latest words.
    requests = [e if speech.request_to_remember(e.said) else Exchange("") for e in exchanges]
    from_person = by_person.judge(replace(write, evidence=""), requests)
    return from_person if from_person.trust == "stated" else from_calls


def suggestions(session: Session, limit: int = 5) -> list[str]:
    """The latest calls that a write could rest on."""
    names = (
        f"{run.call.tool}: {one_line(run.text, 100)}"
        for run in reversed(runs.among(session.calls[-50:]))
        if run.is_proof
    )
    return list(dict.fromkeys(names))[:limit]


def _cited_person(write: Write, session: Session, from_person: Verdict) -> Verdict:
    if write.is_rule:
        return from_person
    frame = passages.without_quotes(write.evidence)
    check = _check(replace(write, evidence=frame), session)
    if not check.names_a_call:
        return from_person
    from_calls = check.verdict()
    if frame == write.evidence and not language.PERSON.found_in(frame):
        return from_calls  # the evidence is a command, which the person happened to ask for
    # Where the call bears out the model's whole text, that text is kept.
    says_the_same = from_person.trust == "stated" and not from_person.text
    is_as_good = from_calls.rank >= max(1, from_person.rank)
    return from_calls if is_as_good and not says_the_same else from_person


def _tells_of_call(write: Write) -> bool:
    return language.RUNNING.found_in(write.evidence) or language.LOOKING.found_in(write.evidence)


def _may_mean_person(write: Write, check: by_calls.Check, from_calls: Verdict) -> bool:
    """The evidence tells of no call, and the write is a rule, or hints at something said."""
    cause = from_calls.reason and from_calls.reason.cause
    if check.names_a_call or cause in (Cause.NO_SUCH_CALL, Cause.CALL_FAILED):
        return False
    hinted = language.PERSON.found_in(write.body) or language.REPORTING.found_in(write.evidence)
    return (write.is_rule or hinted) and not language.RUNNING.found_in(write.evidence)


def _is_unheard_quote(evidence: str, seen: str) -> bool:
    """Nothing but a quotation, which no call printed: only the person can have said it."""
    quotes = [literals.Literal("name", quote) for quote in passages.quotes_in(evidence)]
    is_bare = not content_words(passages.without_quotes(evidence))
    return bool(quotes) and is_bare and not any(literals.occurs(quote, seen) for quote in quotes)


def _check(write: Write, session: Session) -> by_calls.Check:
    ran = runs.among(session.calls[-_CALLS_CONSIDERED:])
    messages = [event for event in session.events if isinstance(event, PersonSaid)]
    spoken = [
        literals.plain(f"{literals.with_digits(message.text)} {message.pasted}")
        for message in messages[-_MESSAGES_CONSIDERED:]
    ]
    seen = "\n".join([*spoken, runs.seen_in(ran)])
    return by_calls.Check(write.title, write.body, write.evidence, ran, seen)
