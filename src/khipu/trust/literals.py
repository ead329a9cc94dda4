"""The commands, paths and numbers in a text: what a model must have seen, and cannot rephrase."""

import re
import unicodedata
from typing import Literal as OneOf

from khipu import secrets
from khipu.frozen import frozen
from khipu.search import terms
from khipu.search.everyday import is_everyday
from khipu.sessions.shell import programs

#: Names of programs that are ordinary words too.
_ALSO_WORDS = {"go", "make", "just", "mix", "bundle", "black", "node", "java", *programs.LOOKING}
_RUN_VERB = re.compile(
    r"(?i)(?:\b(?:run|runs|ran|running|executed?|with|via|use|is)|[$:]|[^ -~]) ?$"
)
_THEN_ARGUMENT = re.compile(r" (?:run |[a-z]+ (?:--?[a-z]|\./))")
#: Elsewhere in a sentence, "git repo" and "npm registry" are things, and no commands.
_CLAUSE_START = re.compile(r"(?i)(?:^|[^\w ]|\b(?:and|or|then|by|after|before|using|that)) *$")
_CODE = re.compile(r"```[^\n`]*\n(.*?)```|`([^`\n]+)`", re.DOTALL)
_WORD = re.compile(r"[!#-&*+\--_a-~]+")
#: Notation that stands for any text: `<name>`, `{id}`, `[options]`, `parse()`, `YYYY-MM-DD`.
PLACEHOLDER = re.compile(
    r"<[^<>\n]{1,40}>|\$?\{[^{}\n]{1,60}\}|\[[\w .|-]{1,40}\]|(?<=\w)\([^()\n]{0,60}\)|\.\.\.|…|\*+"
    rf"|{re.escape(secrets.MASK)}|(?<![a-z])(?:yyyy\W?mm\W?dd|v?x\.y\.z|x{{3,}}|path/to/\S+)(?![a-z])"
)
_LIST_NUMBER = re.compile(
    r"(?im)^[ \t]{0,20}\d+[.)、]\s?|(?<=[\s:：;；，。(（])\d[)）]|step \d+|第 ?\d+ ?步"
)
_EXTENSIONS = """c cc cfg conf cpp cs css csv db env go gradle h html ini java js json jsx kt lock
log md mjs php properties proto ps1 py rb rs sh sql swift tf toml ts tsx txt vue xml yaml yml"""
_PATH = re.compile(
    r"(?:\w+://|[~.]{0,2}/|[A-Za-z]:\\)[\w.~-].*|\.[a-z][\w.-]{2,}|[\w.@-]+(?:/[\w.@*<>-]+){2,}/?"
    rf"|[\w.@-]+/[\w.@-]*/?(?<=/)|[\w./\\@*<>-]+\.(?:{'|'.join(_EXTENSIONS.split())})"
)
_PRODUCTS = {"node.js", "vue.js", "next.js", "nuxt.js", "three.js", "express.js", "react.js"}
_NUMBER = re.compile(r"(?<![A-Za-z\d.])v?(\d+(?:\.\d+)*)")
_UNITS = r"(?:[nuµμm]?s|sec|seconds?|[kmg]i?b)(?![a-z])|毫?秒"
_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"


@frozen
class Literal:
    #: `name` is any other code span, a flag or a variable.
    kind: OneOf["command", "path", "number", "name"]
    text: str


def extract(text: str) -> list[Literal]:
    text = unicodedata.normalize("NFKC", text[:20_000])
    found: list[Literal] = []
    for block, span in _CODE.findall(text):
        lines = (line.strip().removeprefix("$ ") for line in (block or span).split("\n"))
        found += [_code(line) for line in lines if re.search(r"\w", line) and line[0] != "#"]
    prose = _LIST_NUMBER.sub(" ", _CODE.sub(" ; ", ungrouped(text)))
    words = list(_WORD.finditer(prose))
    position = 0
    while position < len(words):
        length = _command_length(prose, words, position)
        if length > 1:
            spelled = prose[words[position].start() : words[position + length - 1].end()]
            found.append(Literal("command", spelled.rstrip(".:;!?")))
        else:
            found += _in_word(words[position][0].rstrip(".:;!?").strip("*"))
        position += max(1, length)
    return list(dict.fromkeys(found))


def _code(span: str) -> Literal:
    program = next(iter(re.sub(r"^(?:cd \S+ && |\w+=\S* |sudo )+", "", span).split()), "")
    runs = program.startswith("./") or program.rpartition("/")[2] in programs.PROGRAMS
    if " " in span and (runs or re.fullmatch(r"[\w./-]+( [\w./-]+)* --?[a-z].*", span)):
        return Literal("command", span)
    return Literal("path" if " " not in span and _PATH.fullmatch(span) else "name", span)


def as_known(literal: Literal, started: set[str]) -> Literal:
    """A span that begins with a program of this session is a command, however rare the program."""
    program, _, rest = plain(literal.text).partition(" ")
    is_command = literal.kind == "name" and rest and program.rpartition("/")[2] in started
    return Literal("command", literal.text) if is_command else literal


def _command_length(prose: str, words: list[re.Match[str]], start: int) -> int:
    """How many words of a sentence, from `start`, are a command that nobody put in backticks."""
    program = words[start][0]
    is_script = program[0] == "." and re.fullmatch(r"\./[\w./-]*\w", program)
    if program not in programs.PROGRAMS and not is_script:
        return 0
    lead = prose[max(0, words[start].start() - 12) : words[start].start()]
    announced = _RUN_VERB.search(lead) or _THEN_ARGUMENT.match(prose, words[start].end())
    leads = program not in _ALSO_WORDS and _CLAUSE_START.search(lead)
    takes_name = program in programs.WITH_SUBCOMMAND and (announced or leads)
    end = start + 1
    while end < len(words) and prose[words[end - 1].end() : words[end].start()] == " ":
        word, before = words[end][0].rstrip(".:;!?"), words[end - 1][0]
        names = (takes_name and end == start + 1) or before in ("run", "compose", "exec", "-m")
        is_argument = re.match(r"--?[A-Za-z]|\w+=", word) or _PATH.fullmatch(word)
        if before[-1] in ".:;!?" or not (is_argument or (names and is_subcommand(word))):
            break
        end += 1
    return end - start


def is_subcommand(word: str) -> bool:
    if not re.fullmatch(r"[a-z][\w:-]*", word) or re.search("(?:ed|[^s]s|ing)$", word):
        return False
    found = terms.analyse(word)
    return word in ("run", "add", "start", "check", "up") or not all(map(is_everyday, found))


def _in_word(word: str) -> list[Literal]:
    if word.isalpha():  # as nearly all are
        return []
    if _PATH.fullmatch(word) and word.lower() not in _PRODUCTS and re.search("[A-Za-z]", word):
        return [Literal("path", word)]
    if re.fullmatch(r"--[a-z][\w-]+(=.+)?|[A-Z][A-Z\d]*(_[A-Z\d]+)+(=.+)?", word):
        return [Literal("name", word)]
    return [Literal("number", number) for number in _NUMBER.findall(word)]


def is_also_a_word(program: str) -> bool:
    return program in _ALSO_WORDS


def without_code(text: str) -> str:
    return _CODE.sub(" ", text)


def plain(text: str) -> str:
    """Text as literals are compared: no case, quotes, digit grouping or kinds of slash."""
    lower = unicodedata.normalize("NFKC", text).lower().replace("\\", "/")
    return " ".join(re.sub(r"""["'`]""", "", ungrouped(lower)).split())


def ungrouped(text: str) -> str:
    """With 1500 for 1,500."""
    return re.sub(r"(?<=\d)[,_](?=\d{3}\b)", "", text)


def with_digits(text: str) -> str:
    """Adds the digits for numbers that a person spelled out."""
    words = set(re.findall("[a-z]+", text.lower()))
    spelled = [value for value, word in enumerate(_COUNTING.split()) if word in words]
    for tens, ones in re.findall("([二三四五六七八九]?)十([一二三四五六七八九]?)", text):
        spelled.append(_chinese(tens or "一") * 10 + _chinese(ones))
    spelled += [_chinese(digit) for digit in re.findall("[一二两三四五六七八九]", text)]
    return " ".join([text, *map(str, spelled)])


def counts_as_digits(text: str) -> str:
    """With digits in place of counts such as "three" and 三次. "One" is as often an article."""

    def chinese(found: re.Match[str]) -> str:
        tens, ones = found[1], found[2] or found[3]
        return str((0 if tens is None else _chinese(tens or "一")) * 10 + _chinese(ones or "零"))

    words = _COUNTING.split()
    text = re.sub(
        rf"(?i)\b({'|'.join(words[2:])})\b",
        lambda m: str(words.index(m[0].casefold())),
        text,
        flags=re.ASCII,
    )
    counts = "(?:([二三四五六七八九]?)十([一二三四五六七八九]?)|([二两三四五六七八九]))"
    return re.sub(f"{counts}(?=[次个秒天周月年条倍行位层台份]|分钟|小时)", chinese, text)


def _chinese(digit: str) -> int:
    return "零一二三四五六七八九".index(digit.replace("两", "二"))


def occurs(literal: Literal, text: str) -> bool:
    """Whether `text`, which is already `plain`, holds the literal."""
    wanted = plain(literal.text)
    if literal.kind == "number":
        return re.search(rf"(?<!\d)(?<!\d\.){re.escape(wanted)}(?!\d)", text) is not None
    wanted = re.sub(r"(?<!\S)(?:~|\$home)/", "*/", wanted)
    pieces = [piece for part in PLACEHOLDER.split(wanted) if (piece := part.strip(" /"))]
    if all(_holds(text, piece) for piece in pieces):
        return True
    if literal.kind == "path":
        return _holds(text, re.sub(r"^(?:~|\$home|\.)/|^\w+://", "", wanted).rstrip("/"))
    # `KEY=value` may have been read as `KEY: value`, and a command typed with a flag between.
    split = (word for piece in pieces for word in re.split(r"[\s=:]+|&&", piece))
    first, *rest = [_bounded(word.removeprefix("./")) for word in split if word] or [""]
    return re.search(first + "".join(f"(?>.{{0,60}}?{word})" for word in rest), text) is not None


def is_rounded(number: Literal, stated_in: str, shown: str) -> bool:
    """Whether it is a time or a size, and `shown` has it with more digits or in a smaller unit."""
    if not re.search(rf"(?i)(?<![\d.]){re.escape(number.text)} ?(?:{_UNITS})", stated_in):
        return False
    places = len(number.text.partition(".")[2])
    exact = (
        float(value)
        for value in re.findall(rf"(?<![\w.])(\d{{1,15}}(?:\.\d+)?) ?(?:{_UNITS})", shown)
    )
    return any(f"{value / step:.{places}f}" == number.text for value in exact for step in (1, 1000))


def parts_occur(literal: Literal, text: str) -> bool:
    """Whether `text` holds each of its words and path segments, in any order."""
    parts = re.split(r"[\s,/]+", PLACEHOLDER.sub(" ", plain(literal.text)))
    return literal.kind != "number" and all(_holds(text, part) for part in parts)


def _holds(text: str, piece: str) -> bool:
    return piece in text and re.search(_bounded(piece), text) is not None


def _bounded(piece: str) -> str:
    before = "(?<![a-z0-9])" if piece[:1].isalnum() else ""
    return before + re.escape(piece) + ("(?![a-z0-9])" if piece[-1:].isalnum() else "")
