"""What the evidence gate decides."""

from enum import Enum, auto
from typing import TYPE_CHECKING

from khipu.frozen import frozen
from khipu.reasons import Reason

if TYPE_CHECKING:
    from khipu.trust.runs import Run


class Force(Enum):
    """How far some words are meant to hold."""

    QUESTION = auto()
    ONCE = auto()
    #: For the task at hand, or not clearly for longer.
    TASK = auto()
    #: Worded like a rule, with no word on how long.
    ORDER = auto()
    STANDING = auto()


@frozen
class Verdict:
    #: `verified`, `stated` or `claimed`; None makes the write a candidate.
    trust: str | None
    #: Why it is not more.
    reason: Reason | None = None
    run: "Run | None" = None
    #: The person's own words.
    quote: str = ""
    #: What is stored in place of the model's text, where that may not say what the person did.
    text: str = ""
    #: How far they meant it to hold.
    force: Force = Force.TASK
    said_at: str = ""
    #: All that they said along with those words.
    message: str = ""
    #: The standing orders that they said yes to.
    agreed: tuple[str, ...] = ()
    #: The ids of the memories that they agreed to give up for it.
    given_up: tuple[str, ...] = ()
    #: The ids of those that it may replace, and that stay until the person is asked.
    beside: tuple[str, ...] = ()

    @property
    def words(self) -> str:
        """The person's words, with what they answered if they cannot stand alone."""
        return self.text or self.quote

    @property
    def rank(self) -> int:
        return {None: 0, "claimed": 1}.get(self.trust, 2)
