"""What the evidence gate decides."""

from dataclasses import dataclass

from khipu.sessions.calls import ToolCall


@dataclass(frozen=True)
class Verdict:
    #: `verified`, `stated` or `claimed`; None makes the write a candidate.
    trust: str | None
    #: Why it is not more.
    reason: str = ""
    call: ToolCall | None = None
    quote: str = ""

    @property
    def rank(self) -> int:
        return {None: 0, "claimed": 1}.get(self.trust, 2)
