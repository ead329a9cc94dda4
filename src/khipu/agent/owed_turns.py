"""A turn stays owed until what it taught is kept, so a busy store or a deadline only delays it."""

from khipu.agent.conversation import Conversation
from khipu.sessions.events import TurnEnded
from khipu.sessions.session import Session

_TURNS_BACK = 20


def learn(conversation: Conversation) -> bool:
    """Learn from each ended turn that is still owed, oldest first. Say whether upkeep is due."""
    session = conversation.observed() or Session()
    settled = conversation.told.values("learned")
    ends = [(at, event) for at, event in enumerate(session.events) if isinstance(event, TurnEnded)]
    is_due = False
    for position, end in ends[-_TURNS_BACK:]:
        if end.at not in settled:
            is_due |= conversation.learn(Session(session.id, session.events[: position + 1]))
            conversation.told.note("learned", end.at)
    return is_due
