"""English or Chinese. The English wording is the key of each translation in `zh/`.

`pages.json` has the faces' own words and the typed reasons. `messages.json` has each sentence that
the layers below can put into an error, a finding or a note, with `{}` for each detail.
"""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path

from khipu import clock
from khipu.reasons import Cause, Reason

_LONGEST_TRANSLATED = 3000
_SENTENCE = re.compile(r".+?(?:[.?](?=\s)|$)\s*", re.DOTALL)


@dataclass(frozen=True)
class Words:
    """What a face says to a person. It goes by `t` wherever it is used."""

    #: `en` or `zh`.
    language: str

    @classmethod
    def wished(cls, wish: str) -> "Words":
        """For a language tag, or an `Accept-Language` header."""
        return cls("zh" if wish.lower().startswith("zh") else "en")

    def __call__(self, text: str, *details: object) -> str:
        spelled = chinese("pages").get(text, text) if self.language == "zh" else text
        return spelled.format(*details) if details else spelled

    def count(self, number: int, one: str, many: str) -> str:
        return self(one if number == 1 and self.language == "en" else many, f"{number:,}")

    def reason(self, reason: Reason | str) -> str:
        """Typed, or as a note stores it."""
        typed = Reason.read(reason) if isinstance(reason, str) else reason
        if typed.cause is Cause.OTHER:
            return self.message(str(typed))
        return self(typed.cause.value, *typed.details)

    def message(self, text: object) -> str:
        """An error, a finding or a note. Words that are not Khipu's, such as git's, stay."""
        if self.language == "en" or len(str(text)) > _LONGEST_TRANSLATED:
            return str(text)
        return _translated(str(text)).strip()

    def ranking(self, why: str) -> str:
        """Why a hit ranks where it does."""
        return self("; ").join(map(self.message, why.split("; ")))

    def size(self, count: int) -> str:
        return self("{} bytes", count) if count < 10_000 else f"{count / 1000:,.0f} kB"

    def ago(self, timestamp: str) -> str:
        minutes = int((clock.seconds() - clock.to_seconds(timestamp)) // 60)
        if minutes < 1:
            return self("just now")
        if minutes < 60:
            return self("{} min ago", minutes)
        if minutes < 24 * 60:
            return self("{} h ago", minutes // 60)
        if minutes < 30 * 24 * 60:
            return self("{} d ago", minutes // (24 * 60))
        return local_time(timestamp, "%Y-%m-%d")


ENGLISH = Words("en")


def local_time(timestamp: str, layout: str = "%Y-%m-%d %H:%M") -> str:
    """The board runs on the person's own machine, so its zone is theirs."""
    try:
        return datetime.fromisoformat(timestamp).astimezone().strftime(layout)
    except (ValueError, OverflowError, OSError):
        return timestamp


@cache
def chinese(name: str) -> dict[str, str]:
    return dict(json.loads((Path(__file__).with_name("zh") / f"{name}.json").read_bytes()))


def _translated(text: str) -> str:
    """A sentence at a time. A detail may be a message itself, as a cause is."""
    parts, at = [], 0
    while at < len(text):
        for words, pattern, translation in _patterns():
            if words in text and (found := pattern.match(text, at)):
                parts.append(translation.format(*map(_translated, found.groups())))
                break
        else:
            found = _SENTENCE.match(text, at)
            assert found
            parts.append(found[0])
        at = found.end()
    return "".join(parts)


@cache
def _patterns() -> list[tuple[str, re.Pattern[str], str]]:
    """The most exact first, each with the longest run of words that it needs."""
    patterns = []
    for english in sorted(chinese("messages"), key=lambda text: -len(text.replace("{}", ""))):
        fixed = english.split("{}")
        # A detail that opens a sentence must not swallow the sentence before.
        opening = r"((?:(?!\. ).)*?)" if not fixed[0] else f"{re.escape(fixed[0])}(.*?)"
        rest = "(.*?)".join(map(re.escape, fixed[1:]))
        body = opening + rest if len(fixed) > 1 else re.escape(english)
        ending = r"(?:\s+|$)" if english.endswith((".", ".)")) else "$"
        pattern = re.compile(body + ending, re.DOTALL)
        patterns.append((max(fixed, key=len), pattern, chinese("messages")[english]))
    return patterns
