"""Whether a tool call stands behind a memory: one known to have succeeded, or told as a failure."""

import re

from khipu.memory import one_line
from khipu.reasons import Cause, Reason
from khipu.search.everyday import content_words
from khipu.sessions.shell import output
from khipu.trust import language, literals, negation
from khipu.trust.claims import (
    A_LITERAL,
    BARELY,
    DESCRIBED,
    ITS_COMMAND,
    ITS_WORDS,
    NAMED,
    Claim,
    citation,
    support,
)
from khipu.trust.literals import Literal
from khipu.trust.mentions import Mention
from khipu.trust.runs import Run
from khipu.trust.verdict import Verdict

#: The text of a commit or a pull request may name any command.
_MESSAGE = re.compile(r"""(?s) (?:-m|--message|--title|--body)[ =]["'].*""")
_CHECKS = {"test", "build", "lint", "types"}


class Check:
    """One write against the runs of its session."""

    def __init__(self, title: str, body: str, evidence: str, runs: list[Run], seen: str) -> None:
        """`seen` is what the session showed or the person said, as `literals.plain` gives it."""
        self.memory, self.evidence = Claim.of(body, runs, title), Claim.of(evidence, runs)
        self.runs, self.seen = runs, seen
        self.mentions = [*self.memory.mentions, *self.evidence.mentions]
        self.citation = {run: citation(self.evidence, run) for run in runs}
        for run in runs:  # "the linter found three, and then none" describes its latest run too
            described = (min(self.citation[each], DESCRIBED) for each in run.failed_tries)
            self.citation[run] = max([self.citation[run], *described])

    @property
    def names_a_call(self) -> bool:
        return any(score >= NAMED for score in self.citation.values())

    def verdict(self) -> Verdict:
        invented = self._invented()
        if made_up := self._rests_on(invented):
            return Verdict(None, _reason(Cause.NO_SUCH_CALL, made_up.text))
        if failed := self._passed_off():
            return Verdict(None, _reason(_cause_of(failed), failed.text))
        meant = self._meant()
        usable = [run for run in meant if self._counts(run) and not run.from_the_web]
        ranks = {run: (support(self.memory, run), self.citation[run]) for run in usable}
        # Of equals, the command that the memory names first, else the latest.
        named_first = [mention.run for mention in self.memory.mentions if mention.run in ranks]
        run = max([*named_first, *reversed(usable)], key=ranks.__getitem__, default=None)
        if not run or ranks[run] < (BARELY, DESCRIBED):
            return self._unsupported(meant)
        is_slight = ranks[run][0] == BARELY
        if shortfall := self._shortfall():
            return Verdict(None if is_slight and ranks[run][1] < NAMED else "claimed", shortfall)
        if is_slight and invented:
            return Verdict(None, _reason(Cause.NO_SUCH_CALL, invented[0].text))
        if is_slight or invented:
            return Verdict("claimed", Reason(Cause.SHOWS_LITTLE))
        return Verdict("verified", run=run)

    def _invented(self) -> list[Literal]:
        """The commands, files and call ids that the evidence names and nothing bears out."""
        ids = {run.call.id for run in self.runs}
        named = re.findall(r"\b(?:call|toolu)_\w*\d\w*", self.evidence.text, re.ASCII)
        invented = [Literal("name", name) for name in named if name not in ids]
        commands = [item for item in self.evidence.literals if item.kind == "command"]
        paths = [item for item in self.evidence.literals if item.kind == "path"]
        invented += [command for command in commands if not self._was_run(command)]
        invented += [path for path in paths if not literals.occurs(path, self.seen)]
        return [*invented, *filter(self._is_invented_span, self.memory.literals)]

    def _is_invented_span(self, span: Literal) -> bool:
        """Only backticks tell an unknown program or a name, and evidence often has none."""
        if span.kind == "number" or literals.plain(span.text) not in self.evidence.plain:
            return False
        if span.kind == "command" or self.evidence.says_it_ran(span):
            return not (self._was_run(span) or (self.mentions and self._was_seen(span)))
        if " " in span.text:
            return not literals.occurs(span, self.seen)
        # One name may come from a file that was read out of sight, but not all of them.
        return not any(self._was_seen(i) for i in self.memory.literals if i.kind != "number")

    def _rests_on(self, invented: list[Literal]) -> Literal | None:
        """What never happened, if the write has nothing else to stand on or repeats it."""
        also_real = any(self._counts(run) for run in self.runs if self.citation[run] >= NAMED)
        if invented and (not also_real or not set(invented).isdisjoint(self.memory.literals)):
            return invented[0]
        commands = [literal for literal in self.memory.literals if literal.kind == "command"]
        any_seen = any(literals.occurs(command, self.seen) for command in commands)
        return commands[0] if commands and not (any_seen or self.mentions) else None

    def _was_run(self, literal: Literal) -> bool:
        """By the agent or, as a call's output shows, by a script."""
        lines = {id(run.call): run.call for run in self.runs}.values()
        done = (" | ".join(c.source for c in call.commands if not c.only_says) for call in lines)
        if any(literals.occurs(literal, literals.plain(_MESSAGE.sub("", line))) for line in done):
            return True
        started = {mention.run for mention in self.mentions if not mention.run.only_looks}
        return any(literals.occurs(literal, run.printed.plain) for run in started)

    def _worked(self, run: Run) -> bool:
        """Where its status was hidden, its output must show something that the write says."""
        if not run.went_well or self._is_belied(run):
            return False
        if run.outcome == "succeeded":
            return True
        if not run.printed.text.strip():
            return run.is_silent_check
        if run.gave_a_listing or output.shows_success(run.printed.edges):
            return True
        told = self.memory.words | self.evidence.words
        # A word of the command may be an echo, unless an `if` in it chose what to print.
        given = set() if "else" in run.words else content_words(run.text)
        return not run.printed.words.isdisjoint(told - given)

    def _is_belied(self, run: Run) -> bool:
        """It exited cleanly, but its output denies that all went well, or is just an error."""
        if run.only_looks or not output.shows_failure(run.printed.edges):
            return False
        is_all_it_said = "\n" not in run.printed.text.strip()
        is_told = self.memory.mentions_failure or self.evidence.mentions_failure
        return self.memory.tells_only_of_success or (is_all_it_said and not is_told)

    def _is_reported(self, run: Run) -> bool:
        """Whether it failed, and the write says so."""
        if not run.went_wrong:
            return False
        told = {mention.told for mention in self.memory.mentions if mention.run is run}
        if told - {"unknown"}:
            return "failed" in told
        in_evidence = self.evidence.recalls_failure(run)
        claims_success = language.SUCCESS.found_in(self.memory.text)
        if self.memory.tells_of_failure or (in_evidence and not claims_success):
            return True
        return not told and self._repeats_finding(run)

    def _repeats_finding(self, run: Run) -> bool:
        """Both texts give what it complained of, as in "the linter's limit is 100 columns"."""
        if language.SUCCESS.found_in(f"{self.memory.text}\n{self.evidence.text}"):
            return False
        retold = len(self.evidence.terms & run.printed.terms - run.asked_terms) > 1
        return self.memory.quotes_output(run) and (retold or self.evidence.quotes_output(run))

    def _counts(self, run: Run) -> bool:
        return self._worked(run) or self._is_reported(run)

    def _passed_off(self) -> Run | None:
        """A run that did not succeed, on which the write rests as if it had."""
        for claim in (self.memory, self.evidence):
            wrong = [mention for mention in claim.mentions if self._is_wrong(mention)]
            if told_as_success := list(filter(self._is_told_as_success, wrong)):
                return told_as_success[0].run
            if wrong and wrong == claim.mentions:
                last = wrong[-1].run
                if not (self._mended(last) or self._was_tried_out(last)):
                    return wrong[0].run
        return self._recommended_part() or self._described_failure()

    def _described_failure(self) -> Run | None:
        """The failed run that a write means, where it names no command and tells of no failure."""
        if self.mentions or self.memory.tells_of_failure or self.evidence.mentions_failure:
            return None
        if self.memory.tells_only_of_success:  # "the tests pass" speaks of the last test run
            work = self.memory.activities & _CHECKS
            last = next((run for run in reversed(self.runs) if run.activities & work), None)
            if last and last.went_wrong:
                return last
        doing = [run for run in self.runs if not run.only_looks or self.citation[run] >= NAMED]
        run = max(reversed(doing), key=self.citation.__getitem__, default=None)
        if not run or self.citation[run] < DESCRIBED:
            return None
        return run if run.went_wrong and not self._repeats_finding(run) else None

    def _recommended_part(self) -> Run | None:
        """A failed run, if the memory offers an option that was never tried in any other."""
        if self.memory.mentions_failure or negation.is_negator(self.memory.text):
            return None
        for option in (item for item in self.memory.literals if item.text.startswith("-")):
            tries = [run for run in self.runs if literals.occurs(option, run.asked)]
            if tries and all(run.outcome == "failed" for run in tries):
                return None if self.evidence.mentions_failure else tries[-1]
        return None

    def _is_told_as_success(self, mention: Mention) -> bool:
        """In so many words, by its kind of work ("the tests pass"), or by citing it as proof."""
        if mention.told == "succeeded":
            return True
        work = mention.run.activities & self.memory.activities
        later = self.runs[self.runs.index(mention.run) + 1 :]
        redone = any(run.went_well and run.activities & work for run in later)
        is_hushed = not (self.memory.mentions_failure or self.evidence.mentions_failure)
        is_hushed = is_hushed and mention.run.went_wrong and mention not in self.memory.mentions
        return bool(work) and not redone and (self.memory.tells_only_of_success or is_hushed)

    def _is_wrong(self, mention: Mention) -> bool:
        only_named = mention.told == "unknown" and mention.run.may_have_worked
        return not (mention.told == "failed" or only_named or self._counts(mention.run))

    def _mended(self, failed: Run) -> bool:
        """Whether the memory gives a later form of the failed command, and that one worked."""
        added = [
            literal
            for literal in self.memory.literals
            if literal.kind != "number" and not literals.occurs(literal, failed.asked)
        ]
        return any(
            self._worked(run)
            and run.words[:2] == failed.words[:2]
            and any(literals.occurs(literal, run.asked) for literal in added)
            for run in self.runs[self.runs.index(failed) + 1 :]
        )

    def _was_tried_out(self, started: Run) -> bool:
        """A server never ends, but a later call may reach what the memory says that it serves."""
        return not started.went_wrong and any(
            self._worked(run) and self.citation[run] and support(self.memory, run) == ITS_COMMAND
            for run in self.runs[self.runs.index(started) + 1 :]
        )

    def _meant(self) -> list[Run]:
        """The runs that the evidence can mean. Where it names none, the memory chooses."""
        named = [run for run in self.runs if self.citation[run] >= NAMED]
        in_memory = [mention.run for mention in self.memory.mentions]
        if any(map(self._counts, named)):
            described = [run for run in self.runs if DESCRIBED < self.citation[run] < NAMED]
            return [*described, *named, *in_memory]
        text = self.evidence.text
        ran = language.RUNNING.found_in(text) and not language.LOOKING.found_in(text)
        later = self.runs[self.runs.index(named[0]) :] if named else self.runs
        least = A_LITERAL if ran else ITS_WORDS
        fitting = [
            run
            for run in later
            if not ((ran or named) and run.only_looks)
            and (self.citation[run] or not self._is_other_work(run))
            and (self.citation[run] or support(self.memory, run) >= least)
        ]
        return [*fitting, *in_memory]

    def _is_other_work(self, run: Run) -> bool:
        """A test run is not what "I built it" means."""
        return bool(self.evidence.activities and run.activities)

    def _unsupported(self, meant: list[Run]) -> Verdict:
        related = [run for run in meant if support(self.memory, run) >= ITS_WORDS]
        if any(run.from_the_web for run in related):
            return Verdict(None, Reason(Cause.ONLY_THE_WEB))
        if unsure := [run for run in related if run.may_have_worked and not run.is_outdated]:
            return Verdict("claimed", _reason(Cause.OUTCOME_UNKNOWN, unsure[-1].text))
        return Verdict(None, Reason(Cause.NO_RELATED_CALL))

    def _shortfall(self) -> Reason | None:
        """What the memory says beyond what was seen."""
        for literal in self.memory.literals:
            if not self._was_seen(literal) and not self._is_example(literal):
                return _reason(Cause.NOT_SEEN, literal.text)
        named = [mention for mention in self.memory.mentions if mention.told != "failed"]
        unproven = [mention for mention in named if not self._counts(mention.run)]
        for mention in unproven:
            if mention.told == "succeeded" or len(unproven) == len(self.memory.mentions):
                return _reason(_cause_of(mention.run), mention.run.text)
        return None

    def _was_seen(self, literal: Literal) -> bool:
        """Whole or in parts: a model joins a folder to a name, and reorders options."""
        if literals.occurs(literal, self.seen):
            return True
        if literal.kind == "number":
            return literals.is_rounded(literal, self.memory.text, self.seen)
        if literal.kind == "path":
            return literals.parts_occur(literal, self.seen)
        if " && " in literal.text:
            return all(self._was_seen(Literal("name", s)) for s in literal.text.split(" && "))
        mentioned = (mention.run for mention in self.memory.mentions)
        return any(literals.parts_occur(literal, run.asked) for run in mentioned)

    def _is_example(self, literal: Literal) -> bool:
        """It follows a word such as "about", or stands for a kind of call that did fail."""
        failed = [m.run for m in self.memory.mentions if m.told == "failed" and m.run.went_wrong]
        if any(literals.plain(literal.text).split()[:2] == run.words[:2] for run in failed):
            return True
        marked = language.ROUGHLY.pattern.sub("~", literals.ungrouped(self.memory.text))
        return re.search(f"~ ?`?{re.escape(literal.text)}", marked) is not None


def _reason(cause: Cause, detail: str) -> Reason:
    return Reason(cause, one_line(detail, 80))


def _cause_of(run: Run) -> Cause:
    return Cause.CALL_FAILED if run.outcome == "failed" else Cause.OUTCOME_UNKNOWN
