"""What a person's message does: it asks, agrees, corrects, or gives an order that is to last."""

import re
from dataclasses import dataclass

from khipu.search import terms
from khipu.sessions.events import AgentSaid, PersonSaid
from khipu.sessions.session import Session
from khipu.trust import language

_MAX_ASSENT_CHARS = 80
_MAX_SENTENCES = 120
#: A correction comes first in its message. Further down, such words are mostly someone else's.
_OPENING_CHARS = 300


@dataclass(frozen=True)
class Exchange:
    """A message of the person, and the agent's last words before it, where the host tells them."""

    said: str
    answering: str = ""

    @property
    def questions(self) -> list[str]:
        """What the agent's answer ended by asking."""
        return [s for s in sentences(self.answering)[-3:] if is_question(s)]


def exchanges(session: Session) -> list[Exchange]:
    found, answer = [], ""
    for event in session.events:
        if isinstance(event, AgentSaid):
            answer = event.text
        elif isinstance(event, PersonSaid):
            found.append(Exchange(event.text, answer))
            answer = ""
    return found


def sentences(message: str) -> list[str]:
    """Of a very long message, the start and the end, which is where people put their own words."""
    found = terms.sentences(re.sub(r"(?s)```.*?```", "\n", message))
    half = _MAX_SENTENCES // 2
    return found if len(found) <= _MAX_SENTENCES else [*found[:half], *found[-half:]]


def is_question(sentence: str) -> bool:
    return bool(re.search(r"[?？][\W_]*$", sentence)) or language.QUESTION.found_in(sentence)


def only_wonders(sentence: str) -> bool:
    """A question or a guess. "Could you…?" is a request."""
    undecided = is_question(sentence) or language.HEDGE.found_in(sentence)
    return undecided and not language.POLITE.found_in(sentence)


def is_assent(message: str) -> bool:
    """A plain yes, with nothing taken back."""
    if len(message) > _MAX_ASSENT_CHARS or not language.ASSENT.opens(message):
        return False
    limits = (language.RESERVATION, language.ONCE, language.HEDGE)
    return not is_question(message) and not any(words.found_in(message) for words in limits)


def is_correction(message: str) -> bool:
    """Whether the person is correcting the agent. It is precise, and so misses many."""
    opening = re.sub(r"(?s)```.*", "", message.strip()[:_OPENING_CHARS])
    return language.CORRECTION.found_in(opening)
