"""Which of several well-known alternatives a text chooses: yarn or pnpm, tabs or spaces."""

import re
import tomllib
from functools import cache
from pathlib import Path

from khipu.frozen import frozen
from khipu.trust import language, negation, wording


@frozen
class Group:
    #: With one capturing group for each member.
    members: re.Pattern[str]
    purpose: str

    def stance(self, text: str) -> tuple[set[int], set[int]]:
        """The members that the text chooses, and those that it rejects, by number."""
        named, chosen, rejected = set[int](), set[int](), set[int]()
        for clause in negation.clauses(text):
            for found in self.members.finditer(clause):
                member, before = found.lastindex or 0, clause[: found.start()]
                if follows_choice(before) and language.CHANGE.found_in(before):
                    chosen.add(member)  # "moved from yarn to pnpm"
                elif negation.is_negator(before) or language.NEGATION_AFTER.found_in(clause):
                    rejected.add(member)
                else:
                    (chosen if follows_choice(before) else named).add(member)
        return (chosen or named) - rejected, rejected - chosen

    def divides(self, one: str, other: str) -> bool:
        (ours, we_reject), (theirs, they_reject) = self.stance(one), self.stance(other)
        return bool(
            (ours and theirs and not ours & theirs) or ours & they_reject or theirs & we_reject
        )

    def rest(self, text: str) -> dict[str, int]:
        """What a text is about, apart from this choice."""
        purpose = wording.subject(self.purpose)
        text = language.CHANGE.removed_from(self.members.sub(" ", text))
        subject = wording.subject(language.CHOICE.removed_from(text))
        return {term: weight for term, weight in subject.items() if term not in purpose}


def dividing(one: str, other: str) -> Group | None:
    """The group in which the two texts choose differently."""
    return next((group for group in named_in(one, other) if group.divides(one, other)), None)


def named_in(one: str, other: str) -> list[Group]:
    return [g for g in _groups() if g.members.search(one) and g.members.search(other)]


def follows_choice(before: str) -> bool:
    """Whether these words end in one such as "use"."""
    lead = language.ALWAYS.removed_from(before).rstrip(" `*\"'")
    return any(found.end() == len(lead) for found in language.CHOICE.pattern.finditer(lead))


@cache
def _groups() -> list[Group]:
    groups = []
    for group in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["group"]:
        members = "|".join(f"({member})" for member in group["members"])
        pattern = re.compile(rf"(?<![a-z./-])(?:{members})(?![a-z/-]|\.[a-z])", re.IGNORECASE)
        groups.append(Group(pattern, group["purpose"]))
    return groups
