"""What nobody saved of a turn: a request to remember or, under `capture = "all"`, its work."""

from khipu.frozen import frozen
from khipu.memory import fold, one_line
from khipu.privacy import guard
from khipu.sessions import records
from khipu.sessions.session import Session
from khipu.trust import runs, speech

REQUEST = "captured request"
TURN = "captured turn"


@frozen
class Captured:
    source: str
    #: Equal for the same thing, so that it is queued once, and never again once discarded.
    key: str
    title: str | None
    body: str
    #: What a later session needs to pass the gate with it.
    receipts: list[dict[str, str]]


def unsaved(turn: Session, mode: str) -> list[Captured]:
    found = []
    for message in turn.said if mode != "off" and not turn.saved else ():
        if wanted := speech.request_to_remember(message)[:2000]:
            said = guard.calls_for_devices([{"said": message}], wanted)
            found.append(Captured(REQUEST, fold(wanted), None, wanted, said))
    ran = runs.among(turn.calls[-200:]) if mode == "all" else []
    worked = {one_line(run.call.subject, 200): run.call for run in ran if run.is_proof}
    if listed := dict(list(worked.items())[-10:]):
        body = "\n".join(f"- {call.tool}: `{subject}`" for subject, call in listed.items())
        title = f"Worked: {one_line(next(reversed(listed)), 80)}"
        calls = [records.as_receipt(call, call.output) for call in listed.values()]
        found.append(Captured(TURN, body, title, body, guard.calls_for_devices(calls, body)))
    return found
