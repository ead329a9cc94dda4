"""What a turn taught that nobody saved."""

from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

from khipu.files.lines import Record
from khipu.memory import fold, one_line
from khipu.sessions import records
from khipu.sessions.session import Session
from khipu.sessions.shell import output, programs
from khipu.sessions.shell.command import SimpleCommand
from khipu.trust import by_person, citable
from khipu.trust.citable import CitableCall

FIX = "captured fix"
REQUEST = "captured request"
TURN = "captured turn"

_CALLS_TO_A_FIX = 12
_MAX_A_TURN = 3


@dataclass(frozen=True)
class Lesson:
    source: str
    #: Equal for the same lesson, so that it is queued once, and never again once discarded.
    key: str
    title: str | None
    body: str
    #: What a later session needs to pass the gate with it.
    receipts: list[Record] = field(default_factory=list)
    #: A memory that holds this text has the lesson already.
    gist: str = ""


def lessons(turn: Session, mode: str) -> list[Lesson]:
    if mode == "off":
        return []
    made_calls = citable.among(turn.calls[-200:])
    found = list({fix.key: fix for fix in _fixes(made_calls)}.values())[-_MAX_A_TURN:]
    for message in turn.said if not turn.saved else ():
        if wanted := by_person.request_to_remember(message)[:2000]:
            found.append(Lesson(REQUEST, fold(wanted), None, wanted, [{"said": message[:3000]}]))
    worked = {one_line(w.call.subject, 200): w for w in made_calls if w.ok and not w.from_the_web}
    if mode == "all" and worked:
        listed = dict(list(worked.items())[-10:])
        body = "\n".join(f"- {w.call.tool}: `{subject}`" for subject, w in listed.items())
        title = f"Worked: {one_line(next(reversed(listed)), 80)}"
        found.append(Lesson(TURN, body, title, body, [_carried(w) for w in listed.values()]))
    return found


def _fixes(made_calls: list[CitableCall]) -> list[Lesson]:
    fixes, used = [], set()
    for position, failed in enumerate(made_calls):
        if failed.ok or failed.call.outcome == "unknown" or not failed.steps or failed.only_looks:
            continue
        if not failed.call.failed:
            continue
        following = made_calls[position + 1 : position + 1 + _CALLS_TO_A_FIX]
        # Where the same command worked later, what came between is the cure, and not the same job.
        tries = sorted(enumerate(following), key=lambda t: t[1].asked != failed.asked)
        for offset, later in tries:
            if later.ok and (cure := _cure(failed, following[:offset], later)):
                if id(later) not in used:
                    fixes.append(_lesson(failed, cure))
                used.add(id(later))
                break
    return fixes


def _cure(failed: CitableCall, between: list[CitableCall], later: CitableCall) -> list[CitableCall]:
    """The calls that made the failed command work; none if `later` is other work."""
    if not later.steps or later.only_looks:
        return []
    edited = any(
        (w.call.category == "file" and w.call.arguments) or any(step.edits for step in w.steps)
        for w in between
    )
    if [(s.directory, s.text) for s in failed.steps] == [
        (s.directory, s.text) for s in later.steps
    ]:
        if failed.call.directory != later.call.directory:
            return [later]
        prepared = [w for w in between if w.ok and w.steps and not w.only_looks]
        return [*prepared[-3:], later] if prepared and not edited else []
    before, after = ([step for step in w.steps if not step.only_looks][-1] for w in (failed, later))
    if output.tests_are_red(failed.call.output):  # mending or skipping tests is ordinary work
        changed_setup = set(after.prefix) - set(before.prefix) or len(later.steps) > len(
            failed.steps
        )
        if edited or not changed_setup:
            return []
    return [later] if _same_job(before, after, failed.call.output) else []


def _same_job(before: SimpleCommand, after: SimpleCommand, error: str) -> bool:
    if before.words != after.words and list(map(sorted, before.words)) == list(
        map(sorted, after.words)
    ):
        return False  # a slip of the fingers teaches nothing
    alike = SequenceMatcher(None, " ".join(before.words)[:300], " ".join(after.words)[:300]).ratio()
    names, new_names = ([w for w in step.words[1:] if w[0] != "-"] for step in (before, after))
    activity = programs.activities(before.text) & programs.activities(after.text)
    missing = output.missing_part(before, error)
    if before.program == after.program:
        same_target = names[:1] == new_names[:1] or not names
        return same_target or bool(missing and (activity or alike > 0.7))
    wrapped = before.words[0] in after.words[1:] and set(names) <= set(new_names)
    return wrapped or bool(activity) or (names == new_names and bool(names or alike > 0.7))


def _lesson(failed: CitableCall, cure: list[CitableCall]) -> Lesson:
    before = one_line(failed.call.subject, 300)
    after = [one_line(made.call.subject, 300) for made in cure]
    error = "\n".join(f"    {line}" for line in output.error_lines(failed.call.output))
    then = ", then ".join(f"`{command}`" for command in after)
    moved = cure[-1].call.directory != failed.call.directory
    where = f" (in {cure[-1].call.directory})" if moved else ""
    body = f"`{before}` failed:\n\n{error or '    (no output)'}\n\nThis worked{where}: {then}"
    key = " > ".join(step.text for made in (failed, *cure) for step in made.steps)
    receipts = [_carried(made) for made in (failed, *cure)]
    added = " ".join(word for word in after[0].split() if word not in before.split())
    gist = added if len(added) > 9 else after[0]
    return Lesson(FIX, key, f"When `{one_line(before, 80)}` fails", body, receipts, gist)


def _carried(made: CitableCall) -> Record:
    call = made.call
    shown = one_line(call.output, 300) if made.ok else "\n".join(output.error_lines(call.output))
    return records.as_receipt(
        replace(call, subject=call.subject[:1000], output=shown, arguments="")
    )
