"""A turn stays owed until what it taught is kept, so a busy store or a deadline only delays it."""

from contextlib import suppress

from khipu.agent.conversation import Conversation
from khipu.errors import StorageError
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


def learn_so_far(conversation: Conversation) -> None:
    """The lessons of a turn whose end may never be reported, once a command may have cured one."""
    session = conversation.observed() or Session()
    calls = session.last_turn().calls
    if calls and calls[-1].commands:
        from khipu.operations import learning

        with suppress(StorageError):  # the next command, or the turn's end, tries again
            learning.learn(conversation.scoped, [session])
