"""Where a text names a command that the session ran, and what it tells of how that went."""

import re
from collections import defaultdict
from dataclasses import dataclass

from khipu.search import terms
from khipu.sessions.shell.command import Outcome, head, program_name
from khipu.trust import language, literals, negation
from khipu.trust.runs import Run

#: Each mention reads its whole sentence, so an endless one is taken in pieces.
_PIECE = re.compile(r"(?s).{1,1500}\S*")
_WORD = re.compile(
    r"<[^<>\n]{1,40}>|[!#-&*+\--;=?-_a-~]+(?:(?<=/)…)?(?:<[^<>\n]{1,40}>[!#-&*+\--;=?-_a-~]*)*|`"
)
_MAX_WORDS_COMPARED = 30


@dataclass(frozen=True)
class Mention:
    #: The latest of the runs that fit the words best.
    run: Run
    #: `unknown` where the text does not say.
    told: Outcome


def in_text(text: str, runs: list[Run]) -> list[Mention]:
    starts: dict[str, list[tuple[Run, int]]] = defaultdict(list)
    for run in runs:
        # Any word may start one, since `npx tsc -b` is also named as `tsc -b`.
        for offset, word in enumerate(run.words[:_MAX_WORDS_COMPARED]):
            if offset == 0 or run.may_start_with(word):
                starts[program_name(word)].append((run, offset))
    sentences = terms.sentences(text[:20_000].replace("/...", "/…"))  # `./...` ends no sentence
    pieces = (piece for sentence in sentences for piece in _PIECE.findall(sentence))
    return [mention for piece in pieces for mention in _in_sentence(piece, starts)]


def _in_sentence(sentence: str, starts: dict[str, list[tuple[Run, int]]]) -> list[Mention]:
    spans = list(_WORD.finditer(sentence))
    words = [span[0] if span[0] == "`" else literals.plain(span[0]) for span in spans]
    found, position, in_code = [], 0, False
    while position < len(words):
        in_code ^= words[position] == "`"
        named = words[position : position + _MAX_WORDS_COMPARED]
        candidates = starts.get(program_name(named[0].rstrip(".:;")), [])
        run, length = _best_fit(named, words[position - 1] if position else "", candidates, in_code)
        if run:
            start, end = spans[position].start(), spans[position + length - 1].end()
            found.append(Mention(run, _told(sentence[:start], sentence[end:])))
        position += max(1, length)
    return found


def _best_fit(
    named: list[str], lead: str, candidates: list[tuple[Run, int]], in_code: bool
) -> tuple[Run | None, int]:
    """The longest match; of equals, the command as a whole; of those, the latest.

    `lead` is the word before, which tells `CI=1 make` from a bare `make`. A placeholder or a
    program's bare name fits many commands, and one that went well bears it out.
    """
    best, best_rank = None, (0, False, False, False, False)
    for run, offset in candidates:
        words, length = run.words[offset:], 1
        while length < min(len(named), len(words)) and _fits(named[length], words[length]):
            length += 1
        if offset == 0 and _is_sibling(named, length, run):
            continue
        stands_alone = offset == 0 and (len(words) == 1 or named[1:2] == ["`"])
        is_command = in_code or not literals.is_also_a_word(named[0])
        if length > 1 + (offset > 0 and not in_code) or (stands_alone and is_command):
            prefix = run.command.prefix if run.command else ()
            only_program = length == 1 < len(words)
            same_lead = only_program or lead == (literals.plain(prefix[-1]) if prefix else "`")
            is_pattern = only_program or any(map(literals.PLACEHOLDER.search, named[:length]))
            is_example = is_pattern and run.went_well
            rank = (length, offset == 0, length == len(words), same_lead, is_example)
            if rank >= best_rank:
                best, best_rank = run, rank
    return best, best_rank[0]


def _is_sibling(named: list[str], length: int, run: Run) -> bool:
    """`npm run build` does not name `npm run test`, although both begin alike."""
    differs = length < min(len(named), len(head(run.command))) if run.command else False
    return differs and literals.is_subcommand(named[length].rstrip(".:;!?"))


def _fits(named: str, word: str) -> bool:
    if named == "`":
        return False
    pieces = literals.PLACEHOLDER.split(named)
    if len(pieces) == 1:
        return named.rstrip(".:;!?").removeprefix("./") == word.rstrip(".:;!?").removeprefix("./")
    is_flag = word.startswith("-") and not named.startswith("-")
    return (
        not is_flag and re.fullmatch(".*".join(map(re.escape, pieces[:4])) + ".*", word) is not None
    )


def _told(before: str, after: str) -> Outcome:
    """By a warning such as "instead of" before the command, else by the first verdict after it."""
    lead = negation.clauses(literals.without_code(before))[-1]
    if negation.is_negator(language.PURPOSE.removed_from(lead)):
        return "failed"
    if before.count("`") % 2:  # the rest of the command's own code span
        after = after.partition("`")[2]
    return first_verdict(literals.without_code(after))


def first_verdict(prose: str) -> Outcome:
    failure, success = (
        words.pattern.search(prose) for words in (language.FAILURE, language.SUCCESS)
    )
    if failure and (not success or failure.start() <= success.start()):
        return "failed"
    return "succeeded" if success else "unknown"
