"""The events of a session. A hook, the DSH bridge and a transcript all yield these, masked."""

from dataclasses import field

from khipu.frozen import frozen
from khipu.sessions.calls import ToolCall

#: A shorter id of a record may be only a number within its session.
UNIQUE_ID_CHARS = 16


@frozen
class Event:
    #: When it happened, where that is known.
    at: str = field(default="", compare=False, kw_only=True)
    #: A transcript's own id for the record, which a resumed session repeats.
    record: str = field(default="", compare=False, kw_only=True)


@frozen
class Started(Event):
    directory: str
    #: The model still sees what came before.
    resumed: bool = False


@frozen
class PersonSaid(Event):
    #: Their own words, and nothing else.
    text: str
    #: What they pasted or quoted along with them.
    pasted: str = ""


@frozen
class HostSaid(Event):
    """Text in the person's place that is not theirs."""

    text: str
    #: It sets work, as a plan or a subagent's brief does. A notification does not.
    is_task: bool = False


@frozen
class AgentSaid(Event):
    text: str


@frozen
class CallRequested(Event):
    call: ToolCall


@frozen
class CallFinished(Event):
    call: ToolCall


@frozen
class MemorySaved(Event):
    """The model wrote this memory. It is the one event that Khipu adds itself."""

    id: str


@frozen
class TurnEnded(Event):
    pass


@frozen
class Compacted(Event):
    pass
