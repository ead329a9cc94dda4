"""What a person's message does: it asks, agrees, corrects, or gives an order that is to last."""

import re

from khipu.frozen import frozen
from khipu.search import terms
from khipu.search.everyday import content_words
from khipu.sessions.events import AgentSaid, PersonSaid
from khipu.sessions.session import Session
from khipu.trust import language
from khipu.trust.verdict import Force

_MAX_ASSENT_CHARS = 80
_MAX_SENTENCES = 120
#: A longer message sets a task, and the orders in it belong to that task.
_MAX_PLAIN_ORDER_CHARS = 160
#: A correction comes first in its message. Further down, such words are mostly someone else's.
_OPENING_CHARS = 300
_STATEMENT_WORDS = 4
_ABBREVIATION = re.compile(r"(?i)\b(?:\w\.\w|vs|cf|bzw)\.$")
#: A question may quote several sentences.
_OPEN_QUOTE = re.compile(r'(?:[^"]*"[^"]*")*[^"]*"[^"]{1,300}|.*[“「][^”」]{1,300}')


@frozen
class Exchange:
    """A message of the person, and the agent's last words before it, where the host tells them."""

    said: str
    answering: str = ""
    at: str = ""

    @property
    def questions(self) -> list[str]:
        """What the agent's answer ended by asking."""
        whole: list[str] = []
        for part in sentences(self.answering):
            if whole and _OPEN_QUOTE.fullmatch(whole[-1]):
                whole[-1] += f" {part}"
            else:
                whole.append(part)
        return [s for s in whole[-3:] if is_question(s)]


def exchanges(session: Session) -> list[Exchange]:
    found, answer = [], ""
    for event in session.events:
        if isinstance(event, AgentSaid):
            answer = event.text
        elif isinstance(event, PersonSaid):
            found.append(Exchange(event.text, answer, event.at))
            answer = ""
    return found


def sentences(message: str) -> list[str]:
    """Of a very long message, the start and the end, which is where people put their own words."""
    found: list[str] = []
    for piece in terms.sentences(re.sub(r"(?s)```.*?```", "\n", message)):
        if found and _ABBREVIATION.search(found[-1]) and f"{found[-1]} {piece}" in message:
            found[-1] += f" {piece}"
        else:
            found.append(piece)
    half = _MAX_SENTENCES // 2
    return found if len(found) <= _MAX_SENTENCES else [*found[:half], *found[-half:]]


def is_question(sentence: str) -> bool:
    return bool(re.search(r"[?？][\W_]*$", sentence)) or language.QUESTION.found_in(sentence)


def only_wonders(sentence: str) -> bool:
    """A question or a guess. "Could you…?" is a request."""
    undecided = is_question(sentence) or language.HEDGE.found_in(sentence)
    return undecided and not language.POLITE.found_in(sentence)


def force(words: str, message: str) -> Force:
    """Of some sentences of a message."""
    parts = sentences(words)
    meant = " ".join(part for part in parts if not only_wonders(part))
    if not meant:
        proposes = any(language.PROPOSAL.found_in(s) or not is_question(s) for s in parts)
        return Force.TASK if proposes or any(map(_states_first, parts)) else Force.QUESTION
    if language.ONCE.found_in(meant):
        return Force.ONCE
    if language.ALWAYS.found_in(meant) or request_to_remember(meant):
        return Force.STANDING
    if language.TASK.found_in(language.PREFERENCE.removed_from(meant)):
        return Force.TASK
    if language.PREFERENCE.found_in(meant):
        return Force.STANDING
    unlisted = not language.of(meant) and not _is_terse_english(meant)
    is_order = unlisted or language.ORDER.found_in(meant)
    return Force.ORDER if is_order and len(message) <= _MAX_PLAIN_ORDER_CHARS else Force.TASK


def _states_first(question: str) -> bool:
    """As in "the cache used to be warm at start, did that change?"."""
    lead = re.split("[,，;；]", question)[:-1]
    asks = any(is_question(clause.strip()) for clause in lead)
    return not asks and bool(lead) and len(content_words(lead[0])) >= _STATEMENT_WORDS


def _is_terse_english(text: str) -> bool:
    return text.isascii() and len(content_words(text)) < len(text.split())


def request_to_remember(message: str) -> str:
    """What a message asks to be remembered; empty if it does not. Quoted text asks nothing."""
    own = re.sub(r"(?sm)```.*?(?:```|\Z)|^[ \t]*>[^\n]*", "\n\n", message)
    for found in language.REMEMBER.pattern.finditer(own):
        lead = re.split(r"[.!?;,:\n] ?", own[: found.start()])[-1]
        if found[0].isascii() and re.search(r"\w", language.LEAD_IN.removed_from(lead)):
            continue  # "I remember…"
        after = re.sub(r"(?i)^(?: (?:that|this|que)\b)?[\s,，:：!！-]*", "", own[found.end() :])
        after = after.strip().split("\n\n")[0]
        if after.endswith(("?", "？")) and not language.POLITE.found_in(lead):
            continue
        if re.match(r"(?i)to\b", after):  # about what is on the screen, it is a task
            after = after[2:].strip()
            if re.search(r"(?i)\b(?:(?:this|that) (?!repo|project)|here\b|it\b)", after):
                continue
        before = language.POLITE.removed_from(own[: found.start()]).strip(" \n,，、你")
        if wanted := next((text for text in (after, before) if content_words(text)), ""):
            return wanted
    return ""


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
