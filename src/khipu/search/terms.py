"""Text as search terms: stems, CJK characters and their pairs, paths and identifiers."""

import re
import unicodedata
from functools import cache, lru_cache

from khipu.search import languages, scripts
from khipu.search.scripts import CJK, HANGUL, MARKS, SOUTHEAST_ASIAN

#: What may join the parts of a compound term, or end a name such as `c++`.
JOINERS = "./_-:+#"

_HUMP = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|[A-Z]|\d+")
_CONTRACTION = re.compile(r"(?i)(?<=\w)['’](?:s|re|ve|ll|d|m)\b|\b[a-z]{1,7}n['’]t\b")
_MAX_TERM_CHARS = 80

_STOP = frozenset(
    """a about after all also am an and any are as at be been before being both but by can could
    did do does doing for from had has have having he her here hers him his how i if in into is it
    its just many me might more most much must my no nor not of on or our ours shall she should so
    some such than that the their theirs them then there these they this those to too us very was
    we were what when where which while who whom whose why will with would you your yours
    的 了 是 在 和 与 吗 呢 吧 啊 呀 嘛 么 哪 什 怎 啥 我 你 他 她 它 们 这 那 个 把 就 都 也
    什么 怎么 哪些 哪个 哪里 如何 多少 为什 我们 你们 他们 这个 那个 一下 一个 是否""".split()  # noqa: SIM905
)
#: Past forms that no stemmer ties to their verb.
_IRREGULAR = dict(
    pair.split(">")
    for pair in """ran>run built>build broke>break broken>break wrote>write written>write sent>send
    made>make went>go gone>go took>take taken>take found>find got>get gotten>get gave>give
    given>give kept>keep chose>choose chosen>choose lost>lose met>meet began>begin begun>begin
    bought>buy brought>bring came>come saw>see seen>see said>say told>tell thought>think won>win
    felt>feel knew>know known>know held>hold paid>pay spent>spend threw>throw thrown>throw
    hung>hang shown>show hidden>hide caught>catch taught>teach drew>draw drawn>draw grew>grow
    children>child indices>index""".split()  # noqa: SIM905
)

#: Their stems are everyday words, which they are not.
_UNSTEMMED = frozenset({"nightly", "weekly", "yearly"})
#: Stems that developers use for one and the same thing. The first of a line stands for all.
_SAME = {
    stem: line.split()[0]
    for line in [
        "directori folder dir",
        "delet remov eras",
        "display print",
        "search locat",
        "chang modifi",
        "larg big",
        "config configur",
        "repositori repo",
        "environ env",
        "depend dep",
        "document doc",
        "packag pkg",
        "kubernet k8s",
        "postgr postgresql",
        "2 two",
        "3 three",
        "4 four",
        "5 five",
        "6 six",
        "7 seven",
        "8 eight",
        "9 nine",
        "10 ten",
    ]
    for stem in line.split()
}

#: What the English stemmer takes off a word.
_ENDINGS = """ings ations ating ated ments ness ities ity ies edly ally ably ibly ively ization
    izing ized ences ances ants ents ously ers ically ated ism fully ator""".split()  # noqa: SIM905


def analyse(text: str) -> list[str]:
    """The terms in order, repeats included."""
    text = _normalized(text)
    if "'" in text or "’" in text:
        text = _CONTRACTION.sub("", text)
    found: list[str] = []
    for chunk in _chunks(ascii_only=text.isascii()).findall(text):
        if chunk[0] < "\u0e00" or not is_paired(chunk):
            found += _word_terms(chunk[:400])
        elif scripts.is_hangul(chunk):
            found += scripts.korean_terms(chunk)
        elif is_cjk(chunk):
            found += [term for term in (*scripts.pairs(chunk), *chunk) if term not in _STOP]
        else:
            found += scripts.southeast_asian_terms(chunk)
    return found


def unstemmed(word: str) -> str:
    """Spelled as terms are, but with its ending."""
    return _without_accents(_normalized(word).casefold())


def completions(start: str) -> set[str]:
    """The stems of words that `start` may begin, where it runs past them: `stagin` has `stage`."""
    words = {start + ending[at:end] for ending in _ENDINGS for at, end in _cuts(start, ending)}
    words.update(
        word for word in (*_SAME, *_IRREGULAR) if len(start) > 2 and word.startswith(start)
    )
    return {stem(word) for word in words}


def _cuts(start: str, ending: str) -> list[tuple[int, int]]:
    """The pieces of an ending that can follow, if `start` breaks off inside it."""
    begun = [at for at in range(1, len(ending)) if start[3:].endswith(ending[:at])]
    return [(at, end) for at in begun for end in range(at + 1, len(ending) + 1)]


def is_cjk(term: str) -> bool:
    return term[0] >= "\u3040" and re.match(f"[{CJK}]", term) is not None


def is_paired(term: str) -> bool:
    """Of a script that is indexed by overlapping pairs of characters, not by words."""
    return is_cjk(term) or scripts.is_southeast_asian(term)


def is_compound(term: str) -> bool:
    """A whole path or identifier. Its parts are terms too, so it only adds to them."""
    return not term.isalnum() and any(joiner in term.rstrip("+#") for joiner in JOINERS)


def mostly_cjk(text: str) -> bool:
    """A character says about as much as three letters."""
    sample = text[:2000]
    if sample.isascii():
        return False
    return 3 * len(re.findall(f"[{CJK}]", sample)) > len(re.findall("[A-Za-z]", sample)) / 2


def sentences(text: str) -> list[str]:
    pieces = re.split(r"(?<=[。！？；।\n])|(?<=[.!?;])\s", text)
    return [piece.strip() for piece in pieces if piece.strip()]


def _normalized(text: str) -> str:
    """Joiners and soft hyphens change how a word is drawn, not which word it is."""
    if text.isascii():
        return text
    return re.sub("[\u00ad\u200c\u200d]", "", unicodedata.normalize("NFKC", text))


@cache
def _chunks(*, ascii_only: bool) -> re.Pattern[str]:
    """The pattern for all scripts is slow to compile, and many processes never need it."""
    letters = rf"[^\W_{CJK}{SOUTHEAST_ASIAN}]+"
    word = "[A-Za-z0-9]+" if ascii_only else f"(?:{letters}[{MARKS}]*)++"
    joined = rf"{word}(?:(?:[./\\:-]|_+){word})*(?:\+\+|#(?!\w))?"
    if ascii_only:
        return re.compile(joined)
    return re.compile(f"[{HANGUL}]+|[{CJK.replace(HANGUL, '')}]+|[{SOUTHEAST_ASIAN}]+|{joined}")


@lru_cache(maxsize=4096)
def _word_terms(chunk: str) -> tuple[str, ...]:
    parts = re.split(r"[./\\:_-]+", chunk)
    found = []
    for part in parts:
        humps = _HUMP.findall(part) if part.isascii() and re.search("[a-z][A-Z]", part) else []
        found += [stem(word.casefold()) for word in (part, *humps)]
    if len(parts) > 1:
        whole = chunk.casefold().replace("\\", "/")
        leaf = whole.rpartition("/")[2]
        found += [whole, leaf] if leaf != whole and is_compound(leaf) else [whole]
    return tuple(term[:_MAX_TERM_CHARS] for term in found if term)


def stem(word: str) -> str:
    """The term for one word in lower case; empty for a stop word."""
    if word in _STOP or not word:
        return ""
    if not word.isascii():
        if language := languages.by_script(word):
            return _without_accents(languages.stem(word, language)) or word
        word = _without_accents(word)
    short = word if word in _UNSTEMMED else languages.stem(_IRREGULAR.get(word, word), "english")
    return _SAME.get(short, short)


def _without_accents(word: str) -> str:
    """café finds cafe. An Indic vowel sign stays: it makes another word."""
    letters = unicodedata.normalize("NFD", word)
    return "".join(c for c in letters if c >= "\u0900" or not unicodedata.combining(c)) or word
