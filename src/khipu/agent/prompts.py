"""What a person's prompt means beside the turns before it."""

from collections.abc import Callable

from khipu.search.everyday import content_words
from khipu.sessions.events import AgentSaid, PersonSaid
from khipu.sessions.session import Session

_SHORT_CHARS = 40
#: An answer ends with what it proposes.
_ANSWER_CHARS = 600


def to_recall_by(prompt: PersonSaid, session: Callable[[], Session]) -> str:
    """One too short to stand alone, such as "yes, do it", is read with the agent's last answer."""
    text = f"{prompt.text}\n{prompt.pasted}".strip()
    if len(text) > _SHORT_CHARS or len(content_words(text)) > 1:
        return text
    for event in reversed(session().events[:-1]):
        if isinstance(event, PersonSaid):
            break
        if isinstance(event, AgentSaid):
            return f"{event.text[-_ANSWER_CHARS:]}\n{text}"
    return text


def wish_is_unsaved(session: Session) -> bool:
    """Whether the last turn had a correction or a "remember…", and the agent saved nothing."""
    turn = session.last_turn()
    if turn.saved or not turn.said:
        return False
    from khipu.trust import speech

    return any(speech.is_correction(said) or speech.request_to_remember(said) for said in turn.said)
