"""What every rule needs: a text that is quick to search, and the value at a place in it."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

MASK = "[secret]"

#: A value is judged by this much of it.
_JUDGED = 300
#: Printable ASCII but quotes, the backslash and what separates values: , ; < > |
_BARE = r"[!#-&(-+\--:=?-\[\]-_a-{}~]"
_QUOTED = (
    rf"""[bruN]?(\\?["'`]|[“‘「])((?:\\\\|\\"|[^\\\n]|\\(?![\\"])){{0,{_JUDGED}}}?)(?:\1|[”’」])"""
)
_BARE_WORD = rf"""["']?({_BARE}{{1,{_JUDGED}}})"""


class Found(NamedTuple):
    start: int
    end: int
    kind: str
    #: Else it may also be a name, a hash or an id.
    is_sure: bool = True


class Value(NamedTuple):
    start: int
    text: str
    #: The mark that opens it, if it is quoted.
    quote: str = ""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """ASCII classes, so that a word ends where Chinese begins."""
    return re.compile(pattern, re.ASCII)


class Text:
    def __init__(self, raw: str) -> None:
        #: A command that goes on in the next line is one line here, of the same length.
        self.raw = compiled(r" [\\^]\r?\n\t*").sub(lambda gap: " " * len(gap[0]), raw)
        #: Of the same length: İ is the one letter that grows in lower case.
        self.lower = self.raw.replace("İ", "I").lower()

    def places(self, cues: Iterable[str]) -> list[tuple[int, str]]:
        """Where each cue stands, in any letter case, from first to last."""
        lower, found = self.lower, []
        for cue in [cue for cue in cues if cue in lower]:
            at = lower.find(cue)
            while at >= 0:
                found.append((at, cue))
                at = lower.find(cue, at + 1)
        return sorted(found)

    def before(self, at: int, reach: int) -> str:
        """The end of the line up to here."""
        return self.raw[max(0, at - reach) : at].rpartition("\n")[2]

    def value(self, at: int) -> Value | None:
        """A quoted string, or a bare word without the punctuation that follows it."""
        if quoted := compiled(_QUOTED).match(self.raw, at):
            return Value(quoted.start(2), quoted[2], quoted[1])
        bare = compiled(_BARE_WORD).match(self.raw, at)
        if not bare:
            return None
        # It ends before a URL's next parameter, and with the image in a Markdown link.
        word = compiled(r"&(?=[\w\[\]%.-]{1,60}=)|\)\]\(").split(bare[1], 1)[0]
        word = word.rstrip(".:?)]}")
        if word.count("*") == 2:  # Markdown's bold
            word = word.removesuffix("**")
        return Value(bare.start(1), word)

    def found(self, value: Value, kind: str, *, is_sure: bool = True) -> Found:
        """With the rest of a value that was too long to be judged whole."""
        too_long = len(value.text) >= _JUDGED
        rest = compiled(f"{_BARE}+").match(self.raw, value.end) if too_long else None
        return Found(value.start, rest.end() if rest else value.end, kind, is_sure)
