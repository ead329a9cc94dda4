"""A write's text and evidence, and how well each fits one run."""

import re
from dataclasses import dataclass

from khipu.search import terms
from khipu.search.everyday import content_words
from khipu.sessions.shell import programs
from khipu.trust import language, literals, mentions
from khipu.trust.literals import Literal
from khipu.trust.mentions import Mention
from khipu.trust.runs import Run, distinctive

#: How clearly evidence points at a run.
BY_ID, NAMED, DESCRIBED = 100.0, 2.0, 1.0
#: How much of a memory a run shows.
ITS_COMMAND, A_LITERAL, ITS_WORDS, BARELY = 4, 3, 2, 1
#: In a longer memory, one word in common with a command is chance.
_FEW_WORDS = 8


@dataclass(frozen=True)
class Claim:
    """A memory's text or its evidence, taken apart once."""

    text: str
    plain: str
    literals: list[Literal]
    #: Its words, and those of them that are not commonplace among developers.
    words: set[str]
    terms: set[str]
    activities: set[str]
    mentions: list[Mention]

    @classmethod
    def of(cls, body: str, runs: list[Run], title: str = "") -> "Claim":
        text = f"{title}\n{body}" if title else body
        start = text[:20_000]
        # A title such as "npm account" names a subject, and no command.
        titled = [i for i in literals.extract(title) if i.kind != "command" or "`" in title]
        started = {run.command.program for run in runs if run.command}
        stated = [literals.as_known(item, started) for item in literals.extract(body)]
        found = list(dict.fromkeys([*titled, *stated]))
        parts = (literals.plain(text), found, content_words(start), distinctive(start))
        return cls(text, *parts, programs.activities(text), mentions.in_text(text, runs))

    def names(self, run: Run) -> bool:
        return any(mention.run is run for mention in self.mentions)

    def says_it_ran(self, span: Literal) -> bool:
        """As in "ran acme sync", which only the word before it shows to be a command."""
        before = self.plain.partition(literals.plain(span.text))[0].split()[-1:]
        return " " in span.text and language.RUNNING.found_in("".join(before))

    def quotes_output(self, run: Run) -> bool:
        """It has a literal that the run printed, and was not given."""
        printed = (item for item in self.literals if literals.occurs(item, run.printed.plain))
        return any(not literals.occurs(item, run.asked) for item in printed)

    def recalls_failure(self, run: Run) -> bool:
        """It says that this command failed, which it did, even if a later run worked."""
        failed = (mention.run for mention in self.mentions if mention.told == "failed")
        return run.went_wrong and any(run is other or run.words == other.words for other in failed)

    @property
    def tells_only_of_success(self) -> bool:
        prose = literals.without_code(self.text)
        return language.SUCCESS.found_in(prose) and not language.FAILURE.found_in(prose)

    @property
    def mentions_failure(self) -> bool:
        return language.FAILURE.found_in(self.text)

    @property
    def tells_of_failure(self) -> bool:
        """Before any word of success."""
        return mentions.first_verdict(literals.without_code(self.text)) == "failed"


def citation(evidence: Claim, run: Run) -> float:
    if len(run.call.id) > 1 and _has_word(evidence, run.call.id.lower()):
        return BY_ID
    if evidence.names(run) or evidence.recalls_failure(run):
        return NAMED + 1
    files = re.findall(r"[\w.-]*[a-z]\.[a-z]\w*|\.[a-z]\w+|\w+file\b|readme", run.asked)
    tool = [run.call.tool.lower()] if run.call.category == "other" else []
    if any(_has_word(evidence, name) for name in (*files, *tool)):
        return NAMED
    described = len(evidence.terms & run.asked_terms) + len(evidence.activities & run.activities)
    if described:
        return DESCRIBED + 0.1 * min(described, 4)
    return DESCRIBED if len(evidence.terms & run.printed.terms) > 1 else 0.0


def _has_word(claim: Claim, word: str) -> bool:
    return word in claim.plain and literals.occurs(Literal("path", word), claim.plain)


def support(memory: Claim, run: Run) -> int:
    """What a command found before it was put right is shown by its latest run too."""
    return max(_shown(memory, each) for each in (run, *run.failed_tries))


def _shown(memory: Claim, run: Run) -> int:
    telling = [item for item in memory.literals if item.kind != "number" or len(item.text) > 2]
    asked = any(literals.occurs(item, run.asked) for item in telling)
    if memory.names(run) or (asked and not run.only_looks):
        return ITS_COMMAND
    if asked or any(literals.occurs(item, run.printed.plain) for item in telling):
        return A_LITERAL
    is_short = len(memory.terms) <= _FEW_WORDS
    if is_short and (memory.terms & run.asked_terms or memory.activities & run.activities):
        return ITS_WORDS
    shared = memory.terms & (run.asked_terms | run.printed.terms)
    shared |= memory.activities & run.activities
    numbers = sum(len(i.text) for i in memory.literals if literals.occurs(i, run.printed.plain))
    # In a Chinese sentence, each Latin word is a name. A long output shares words by chance.
    names = terms.mostly_cjk(memory.text) and any(term.isascii() for term in shared)
    enough = 3 if len(run.printed.terms) > 150 else 2
    return ITS_WORDS if len(shared) + numbers + names >= enough else int(bool(shared))
