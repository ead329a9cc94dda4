"""The events of a session. A hook, the DSH bridge and a transcript all yield these, masked."""

from dataclasses import dataclass, field

from khipu.sessions.calls import ToolCall


@dataclass(frozen=True)
class Event:
    #: When it happened, where that is known.
    at: str = field(default="", compare=False, kw_only=True)
    #: A transcript's own id for the record, which a resumed session repeats.
    record: str = field(default="", compare=False, kw_only=True)


@dataclass(frozen=True)
class Started(Event):
    directory: str
    #: The model still sees what came before.
    resumed: bool = False


@dataclass(frozen=True)
class PersonSaid(Event):
    #: Their own words, and nothing else.
    text: str
    #: What they pasted or quoted along with them.
    pasted: str = ""


@dataclass(frozen=True)
class HostSaid(Event):
    """Text in the person's place that is not theirs."""

    text: str
    #: It sets work, as a plan or a subagent's brief does. A notification does not.
    is_task: bool = False


@dataclass(frozen=True)
class AgentSaid(Event):
    text: str


@dataclass(frozen=True)
class CallRequested(Event):
    call: ToolCall


@dataclass(frozen=True)
class CallFinished(Event):
    call: ToolCall


@dataclass(frozen=True)
class MemorySaved(Event):
    """The model wrote this memory. It is the one event that Khipu adds itself."""

    id: str


@dataclass(frozen=True)
class TurnEnded(Event):
    pass


@dataclass(frozen=True)
class Compacted(Event):
    pass
