"""What a model should send next, when its write became less than it asked for."""

from khipu.memory import one_line
from khipu.operations import confirmation
from khipu.operations.drafts import Saved
from khipu.reasons import Cause, Reason

_AGAIN = "send it again with the same `topic`"
_QUOTE = f"Copy the user's exact words into `evidence`, in quotation marks, and {_AGAIN}."
_CITE = f"Run a command that shows it, then {_AGAIN} and that command as `evidence`."

_ABOUT_CALLS = {
    Cause.NO_SUCH_CALL: f"Run it, or name a call that you did make as `evidence`, and {_AGAIN}.",
    Cause.CALL_FAILED: f"Make it succeed, or say in `content` that it fails, and {_AGAIN}.",
    Cause.OUTCOME_UNKNOWN: f"Run it alone, with no pipe, `;` or `&` after it, and {_AGAIN}.",
    Cause.NOT_SEEN: f"Spell it as the session did, check it, or leave it out, and {_AGAIN}.",
    Cause.ONLY_THE_WEB: _CITE,
    Cause.NO_RELATED_CALL: _CITE,
    Cause.SHOWS_LITTLE: _CITE,
    Cause.UNCHECKED_REPLACEMENT: _CITE,
}
_ABOUT_THE_PERSON = {
    Cause.NOT_SAID: f"{_QUOTE} If they did not say it, ask them.",
    Cause.NOTHING_LIKE_IT: f"{_QUOTE} If they did not say it, ask them.",
    Cause.RULE_NEEDS_PERSON: f"{_QUOTE} If a call showed it, send it with `kind` fact or sop.",
    Cause.PERSONS_RULE: f"{_QUOTE} If they did not ask for the change, ask them.",
}
_FOR_ALL = "send it to memory_write with `scope` global."


def next_step(saved: Saved) -> list[str]:
    causes = [reason.cause for reason in saved.shortfalls]
    proposed = one_line(confirmation.proposed_in(saved.memory), 300)
    if beside := next((r for r in saved.remarks if r.cause is Cause.STANDS_BESIDE), None):
        asking = confirmation.question_to_replace(beside.details[0], beside.details[1], proposed)
        after = "After a yes, send the same call again. After any other answer, leave it."
        return [f"If it is to take that one's place, ask the user once: {asking} {after}"]
    if any(cause in confirmation.IN_DOUBT for cause in causes):
        asking = confirmation.question(proposed)
        after = f"After a yes, {_AGAIN} and `kind` rule. After any other answer, leave it."
        return [f"For a rule, ask the user once: {asking} {after}"]
    named = {
        reason.cause: reason.details[0]
        for reason in reversed([*saved.remarks, *saved.shortfalls])
        if reason.details
    }
    if old := named.get(Cause.PERSONS_WORDS):
        asking = f'tell the user what you found, and ask "Shall I update the memory {old}?"'
        return [f"If theirs is wrong, {asking} After a yes, send this again."]
    if old := named.get(Cause.SAME_SUBJECT):
        return [f"If the user has replaced it, {_AGAIN} and `supersedes` {old}."]
    if Cause.OVERRIDES in named and Reason(Cause.STAYS_HERE) in saved.remarks:
        asking = 'ask "Should that hold in all your projects?"'
        return [f"If the user may have meant more, {asking} After a yes, {_FOR_ALL}"]
    if Cause.OVERRIDES in named:
        return [f"If the user meant it for every project, {_FOR_ALL}"]
    if Cause.RULE_NEEDS_PERSON in causes:  # no call would help
        causes = [cause for cause in causes if cause in _ABOUT_THE_PERSON]
    steps = _ABOUT_CALLS | _ABOUT_THE_PERSON
    return [steps[cause] for cause in causes if cause in steps][-1:]


def needs_a_call(saved: Saved) -> bool:
    causes = {reason.cause for reason in saved.shortfalls}
    is_about_calls = Cause.RULE_NEEDS_PERSON not in causes and not causes.isdisjoint(_ABOUT_CALLS)
    return saved.action == "pending" and is_about_calls
