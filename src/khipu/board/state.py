"""What all requests to one board share."""

import secrets as randomness
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field

from khipu.board.learning import Learning
from khipu.errors import NotFound
from khipu.journal.switch import WriteSwitch
from khipu.operations.health import Finding
from khipu.operations.undo import Change
from khipu.operations.workspace import Workspace
from khipu.sessions.transcripts.source import Source

_KEPT = 50


@dataclass(frozen=True)
class Outcome:
    """What came of an action, for the page that follows it."""

    #: In the person's language.
    sentences: list[str]
    #: What an undo would take back.
    change: Change | None = None


@dataclass
class Board:
    workspace: Workspace
    directory: str
    #: What `doctor` would find.
    examine: Callable[[], list[Finding]]
    #: Where the hosts keep their transcripts.
    sources: Callable[[], list[Source]] = list
    #: The name of each host's product, by the subject of its findings.
    hosts: dict[str, str] = field(default_factory=dict)
    learning: Learning = field(default_factory=Learning)
    write_switch: WriteSwitch = field(default_factory=WriteSwitch)
    outcomes: OrderedDict[str, Outcome] = field(default_factory=OrderedDict)

    def keep(self, outcome: Outcome) -> str:
        token = randomness.token_hex(8)
        self.outcomes[token] = outcome
        if len(self.outcomes) > _KEPT:
            self.outcomes.popitem(last=False)
        return token

    def change_of(self, token: str) -> Change:
        outcome = self.outcomes.get(token)
        if not outcome or not outcome.change:
            raise NotFound("That can no longer be undone here. Use the memory's history.")
        return outcome.change
