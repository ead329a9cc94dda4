"""Commands and errors, made short and inert. They come from tool output, and reach a model."""

import re
from difflib import SequenceMatcher

from khipu.lessons import causes
from khipu.memory import one_line
from khipu.sessions.shell import paths
from khipu.sessions.shell.command import SimpleCommand, head

_COMMAND_CHARS, _ERROR_CHARS, _WORD_CHARS = 64, 100, 44
_NEAR_CHARS = 12
#: What stands before it is only where the error came from: `psql: error: … failed: no such role`.
_INNER_CAUSE = re.compile(r"(?:failed|[Ee]rror|Exception|Configured|FATAL): +(?=.{25})")


def command(
    shown: SimpleCommand, root: str, culprit: str = "", *, beside: SimpleCommand | None = None
) -> str:
    """Its start, and first of the rest what the error names or what differs from `beside`."""
    settings = [word for word in shown.prefix if "=" in word or culprit in shown.prefix]
    words, others = [*settings, *shown.words], (*beside.prefix, *beside.words) if beside else ()
    spelled = [_word(word, root, others) for word in words]
    named = [i for i, word in enumerate(words) if culprit and word.partition("=")[0] == culprit]
    differing = [i for i, word in enumerate(words) if beside and word not in others]
    differing.sort(key=lambda i: not words[i].startswith("-"))
    has_script = re.fullmatch(r"\S+\.(?:py|sh|[cm]?[jt]s|rb|pl)", "".join(shown.words[1:2]))
    needed = {
        *range(len(settings) + (2 if has_script else len(head(shown)))),
        *named[:1],
        *(i - 1 for i in named[:1] if i and not culprit.startswith("-")),  # it may be one too many
        *differing[:2],
    }
    kept, room = [], _COMMAND_CHARS - sum(len(spelled[i]) + 1 for i in needed)
    for index, word in enumerate(spelled):
        room -= 0 if index in needed else len(word) + 1
        kept.append(word if index in needed or room >= 0 else "…")
    return one_line(re.sub(r"…(?: …)+(?!\S)", "…", " ".join(kept)), 2 * _COMMAND_CHARS)


def with_place(line: str, output: str) -> str:
    """In place of a line and a column, the words that a caret below the error points at."""
    start = re.escape(line[-20:])
    pointing = re.search(rf"{start}\r?\n(.{{1,2000}})\n( *)\^", output[:12_000])
    if not pointing:
        return line
    column = len(pointing[2])
    near = pointing[1][max(0, column - _NEAR_CHARS) : column + _NEAR_CHARS].split()
    bare = re.sub(r" \(?(?:at )?line \d+,? col(?:umn)? \d+\)?:?$", "", line)
    return f"{bare} near '{' '.join(near)}'" if near and bare != line else line


def error(line: str, root: str, typed: str) -> str:
    """A long one loses first what it only repeats of the `typed` line, then its outer causes."""
    said, typed = causes.statement(line), one_line(typed, 1000)
    if len(said) > _ERROR_CHARS:
        echo = SequenceMatcher(None, said, typed, autojunk=False).find_longest_match()
        if min(echo.size, len(said) - echo.a - echo.size) > _WORD_CHARS:
            said = f"{said[: echo.a]}…{said[echo.a + echo.size :]}"
    bare = re.sub(r"https?://([^/\s\"')]+)[^\s\"')]*", r"\1", _without_paths(said, root))
    while len(bare) > _ERROR_CHARS and (inner := _INNER_CAUSE.search(bare)):
        bare = bare[inner.end() :]
    return one_line(inert(bare), _ERROR_CHARS).rstrip(" .:")


def inert(text: str) -> str:
    return re.sub(r"[§\s\x00-\x1f\x7f-\x9f]", " ", text).replace("`", "'")


def _word(word: str, root: str, others: tuple[str, ...]) -> str:
    """Of a long one the end, if it is a path; else the start, or where it differs from another."""
    if word.startswith("$(cat <<"):  # a message, which is never what a lesson is about
        return "…"
    text, *rivals = (_spelled(each, root) for each in (word, *others))
    if len(text) > _WORD_CHARS:
        shared = max((_shared_start(text, r) for r in rivals if r != text), default=0)
        start = len(text) - _WORD_CHARS if "/" in text and " " not in text else 0
        if start and not 12 < shared < start:  # whole names, where the last one fits
            start = max(start, text.find("/", start))
        else:
            start = shared - 12
        text = f"…{text[start:]}" if start > 0 else text
    text = one_line(inert(text), _WORD_CHARS + 1)
    quote = '"' if "'" in text else "'"
    return f"{quote}{text}{quote}" if not text or " " in text else text


def _spelled(word: str, root: str) -> str:
    word = re.sub(r"\s*\n\s*", "⏎", word)  # a line break may be the very trouble
    return re.sub(r"\b\d{6,}\b", "N", _without_paths(word, root))


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def _without_paths(text: str, root: str) -> str:
    """Paths from the project's root, and of others only the end, so that no home is named."""
    at_root = rf"{paths.as_whole_name(root)}([/\\])?"
    text = re.sub(at_root, lambda found: "" if found[1] else ".", text)
    long_path = (
        r"(?<![\w.:/])(?:[A-Za-z]:|~)?(?:[/\\]+[\w.@ -]*[\w.@-]){2,}?[/\\]+"
        r"(?=[\w.@*-]+(?![\w.@*/\\-]))"
    )
    return re.sub(long_path, "…/", text)
