"""The small words that carry a person's intent, as data: one TOML file a language.

People mix languages within a sentence, so a list is always that of all languages together.
`en.toml` says what each list is for.
"""

import re
import tomllib
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from khipu.search import terms

#: Not `\b`: a Latin word may touch Chinese text, and `--no-verify` holds no negation.
_WHOLE_WORD = r"(?<![a-zß-ÿ_/-])(?:{})(?![a-zß-ÿ_/-])"


class Words:
    """One list. It is read when first used, since most hooks need none."""

    def __init__(self, *names: str) -> None:
        self._names = names

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        spaced, unspaced = list[str](), list[str]()
        for language in _languages().values():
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


def of(text: str) -> str:
    """The code of the text's language, by its small words; empty if none of them is known."""
    text = text[:2000]
    if re.search("[\u3040-\u30ff]", text):
        return "ja"
    if re.search("[\u4e00-\u9fff]", text) and terms.mostly_cjk(text):
        return "zh"
    counts = {code: len(words.findall(text)) for code, words in _small_words().items()}
    code = max(counts, key=lambda code: (counts[code], code == "en"))
    return code if counts[code] else ""


@cache
def _small_words() -> dict[str, re.Pattern[str]]:
    lists = (
        "filler",
        "negation",
        "negation_after",
        "contrast",
        "always",
        "onward",
        "order",
        "choice",
        "limit",
    )
    found = {}
    for code, language in _languages().items():
        if language["spaced"]:
            entries = [entry for name in lists for entry in language.get(name, ())]
            found[code] = re.compile(_WHOLE_WORD.format("|".join(entries)), re.IGNORECASE)
    return found


@cache
def _languages() -> dict[str, dict[str, Any]]:
    files = sorted(Path(__file__).parent.glob("*.toml"))
    return {file.stem: tomllib.loads(file.read_text("utf-8")) for file in files}


NEGATION = Words("negation", "negation_after")
NEGATION_AFTER = Words("negation_after")
CLAUSE_BREAK = Words("clause_break")
CONTRAST = Words("contrast")

ASSENT = Words("assent")
RESERVATION = Words("reservation")
QUESTION = Words("question")
HEDGE = Words("hedge")
POLITE = Words("polite")
PROPOSAL = Words("proposal")
PICK = Words("pick")
CORRECTION = Words("correction")

ALWAYS = Words("always", "onward")
ONWARD = Words("onward")
STANDING = Words("standing", "standing_anywhere")
STANDING_ANYWHERE = Words("standing_anywhere")
ADDRESS = Words("address")
STATE = Words("state")
PREFERENCE = Words("preference")
ORDER = Words("order")
ONCE = Words("once")
TASK = Words("task")
CHANGE = Words("change")
CHOICE = Words("choice")
USING = Words("using")
LIMIT = Words("limit")
THIS_PROJECT = Words("this_project")
HERE = Words("this_project", "here")
INCLUDING = Words("including")
EVERYWHERE = Words("everywhere")

REMEMBER = Words("remember")
LEAD_IN = Words("lead_in")
PERSON = Words("person")
REPORTING = Words("reporting", "agreement")
AGREEMENT = Words("agreement")
SPEAKER = Words("speaker")
FILLER = Words("filler")

FAILURE = Words("failure")
SUCCESS = Words("success")
PURPOSE = Words("purpose")
RUNNING = Words("running")
LOOKING = Words("looking")
ROUGHLY = Words("roughly")

MEMORY = Words("memory")
FORGET = Words("forget")
ARCHIVE = Words("archive", "forget")
REPLACE = Words("replace", "archive", "forget")
RESTORE = Words("restore")
ROLL_BACK = Words("roll_back")
MOVE = Words("move")
