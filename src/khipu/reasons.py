"""Why a memory waits or is doubted, and what a write has to report.

Code branches on a `Cause`, and files keep its name. Only a face turns it into words.
"""

import json
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum


class Cause(Enum):
    """The value is the English wording, with `{}` for each detail."""

    #: A sentence that was typed by hand or imported.
    OTHER = "{}"

    # The calls behind a write
    NO_SUCH_CALL = "no call in this session was `{}`"
    CALL_FAILED = "`{}` did not succeed"
    OUTCOME_UNKNOWN = "nothing shows that `{}` succeeded"
    ONLY_THE_WEB = "only web content says so, and nothing here has tried it"
    NO_RELATED_CALL = "the evidence matches no successful call that is about this memory"
    NOT_SEEN = "`{}` was not seen in this session"
    SHOWS_LITTLE = "the cited call shows little of what the memory says"

    # The person behind a write
    NOT_SAID = 'the person did not say "{}" in this session'
    NOTHING_LIKE_IT = "the person said nothing like it in this session"
    ONLY_AGREED = "the person agreed, but did not say it"
    ONLY_ASKED = 'the person only asked or wondered: "{}"'
    ONLY_ONCE = "the person said it of this one time"
    NO_STANDING_ORDER = "it is not certain that the person meant it beyond the task at hand"
    RULE_NEEDS_PERSON = "a rule needs the person's own words"

    # What else keeps a candidate waiting
    UNCHECKED_REPLACEMENT = "an unchecked text cannot replace the checked memory {}"
    PERSONS_RULE = "only the person can replace the rule {}"
    PERSONS_WORDS = "the person stated {} and has not asked to change it, so this waits for review"
    FILE_EDITED = "an agent wrote it into the file of {}"
    CAPTURED = "it was captured, and nobody has reviewed it"
    IMPORTED_CANDIDATE = "it was a candidate in {}"
    BRANCH_GONE = "its branch is gone without a merge"
    DISCARDED = "discarded"

    # Doubts
    COMMAND_GONE = "`{}` cannot run any more: {}"
    FILE_GONE = "{} is gone"
    LITERAL_GONE = "`{}` is no longer in {}"

    # What came of a write
    MASKED = "a secret was masked ({})"
    MAY_HOLD_SECRET = "it may hold a secret, and is kept as you typed it. If it does, purge it"
    KNOWN = "it is already known"
    STAYS_DISCARDED = "this was discarded before, and stays so"
    STAYS_ARCHIVED = "it stays archived until it is restored"
    STILL_WAITS = "it still waits for review"
    OWN_WORDS = "the person's own words are its text, and the other wording only helps search"
    SUPERSEDES = "it supersedes {}, which is now archived"
    REWORDS = 'it replaces the person\'s earlier words in {} ("{}"), which its history keeps'
    STAYS_HERE = "it was said in this project, so it is saved for this project only"
    OVERRIDES = 'here it overrides {} ("{}"), which still holds elsewhere'
    STANDS_BESIDE = (
        'it stands beside {} ("{}"), since it is not certain that the person gave that up'
    )
    SAME_SUBJECT = 'the memory {} ("{}") is on the same subject, and still stands'
    FILE_RESTORED = "the file of {} is as it was, and any new text for it waits for review"
    FILE_UNCHECKED = "the memory {} was written as a file, so it is unchecked and no rule"
    TEAM_HAS_OLD = "the team's copy, {}, still has the earlier text, until a person changes it"
    CONFLICTS = (
        'it conflicts with {} ("{}"). Both are kept; archive or supersede the one that is wrong'
    )


@dataclass(frozen=True, init=False)
class Reason:
    cause: Cause
    details: tuple[str, ...]

    def __init__(self, cause: Cause, *details: str) -> None:
        object.__setattr__(self, "cause", cause)
        object.__setattr__(self, "details", details)

    def __str__(self) -> str:
        return self.cause.value.format(*self.details)

    @property
    def sentence(self) -> str:
        words = str(self)
        return f"{words[:1].upper()}{words[1:]}."

    @property
    def stored(self) -> str:
        """As a header or a log keeps it: `branch-gone`, or `file-gone ["Makefile"]`."""
        if self.cause is Cause.OTHER:
            return str(self)
        name = self.cause.name.lower().replace("_", "-")
        return f"{name} {json.dumps(self.details, ensure_ascii=False)}" if self.details else name

    @classmethod
    def read(cls, stored: str) -> "Reason":
        name, _, listed = stored.partition(" ")
        with suppress(KeyError, TypeError, ValueError, RecursionError):
            cause = Cause[name.upper().replace("-", "_")]
            details = [str(detail) for detail in json.loads(listed or "[]")]
            if len(details) == cause.value.count("{}"):
                return cls(cause, *details)
        return cls(Cause.OTHER, stored)
