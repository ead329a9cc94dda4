"""The small words that carry a person's intent, as data: one TOML file a language.

People mix languages within a sentence, so a list is always that of all languages together.
`en.toml` says what each list is for.
"""

import re
import tomllib
from functools import cache, cached_property
from pathlib import Path
from typing import Any

#: Not `\b`: a Latin word may touch Chinese text, and `--no-verify` holds no negation.
_WHOLE_WORD = r"(?<![a-zß-ÿ_/-])(?:{})(?![a-zß-ÿ_/-])"


class Words:
    """One list. It is read when first used, since most hooks need none."""

    def __init__(self, *names: str) -> None:
        self._names = names

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        spaced, unspaced = list[str](), list[str]()
        for language in _languages():
            entries = [entry for name in self._names for entry in language.get(name, ())]
            (spaced if language["spaced"] else unspaced).extend(entries)
        alternatives = [_WHOLE_WORD.format("|".join(spaced))] if spaced else []
        return re.compile("|".join([*alternatives, *unspaced]), re.IGNORECASE)

    def found_in(self, text: str) -> bool:
        return self.pattern.search(text) is not None

    def opens(self, text: str) -> bool:
        return self.pattern.match(re.sub(r"^\W+", "", text)) is not None

    def removed_from(self, text: str) -> str:
        return self.pattern.sub(" ", text)


@cache
def _languages() -> list[dict[str, Any]]:
    files = sorted(Path(__file__).parent.glob("*.toml"))
    return [tomllib.loads(file.read_text("utf-8")) for file in files]


NEGATION = Words("negation", "negation_after")
NEGATION_AFTER = Words("negation_after")
CLAUSE_BREAK = Words("clause_break")
CONTRAST = Words("contrast")

ASSENT = Words("assent")
RESERVATION = Words("reservation")
QUESTION = Words("question")
HEDGE = Words("hedge")
POLITE = Words("polite")
CORRECTION = Words("correction")

ALWAYS = Words("always")
HABIT = Words("habit")
ONCE = Words("once")
TASK = Words("task")
CHANGE = Words("change")
ADDITION = Words("addition")

REMEMBER = Words("remember")
PERSON = Words("person")
FILLER = Words("filler")

MEMORY = Words("memory")
FORGET = Words("forget")
ARCHIVE = Words("archive", "forget")
RESTORE = Words("restore")
ROLL_BACK = Words("roll_back")
MOVE = Words("move")
