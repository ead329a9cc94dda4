"""Text as search terms: English stems, CJK characters and their pairs, paths and identifiers."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

#: What may join the parts of a compound term, or end a name such as `c++`.
JOINERS = "./_-:+#"

_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_WORD = rf"[^\W_{_CJK}]+"
_CHUNK = re.compile(rf"[{_CJK}]+|{_WORD}(?:(?:[./\\:-]|_+){_WORD})*(?:\+\+|#(?!\w))?")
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

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def analyse(text: str) -> list[str]:
    """The terms in order, repeats included."""
    text = unicodedata.normalize("NFKC", text)
    if "'" in text or "’" in text:
        text = _CONTRACTION.sub("", text)
    found: list[str] = []
    for chunk in _CHUNK.findall(text):
        if is_cjk(chunk):
            found += _cjk_terms(chunk)
        else:
            found += _word_terms(chunk[:400])
    return found


def is_cjk(term: str) -> bool:
    return term[0] >= "\u3040" and re.match(f"[{_CJK}]", term) is not None


def is_compound(term: str) -> bool:
    """A whole path or identifier. Its parts are terms too, so it only adds to them."""
    return not term.rstrip("+#").isalnum()


def mostly_cjk(text: str) -> bool:
    """A character says about as much as three letters."""
    sample = text[:2000]
    return 3 * len(re.findall(f"[{_CJK}]", sample)) > len(re.findall("[A-Za-z]", sample)) / 2


def sentences(text: str) -> list[str]:
    pieces = re.split(r"(?<=[。！？；\n])|(?<=[.!?;])\s", text)
    return [piece.strip() for piece in pieces if piece.strip()]


def _cjk_terms(run: str) -> list[str]:
    pairs = [run[start : start + 2] for start in range(len(run) - 1)]
    return [term for term in (*pairs, *run) if term not in _STOP]


@lru_cache(maxsize=20_000)
def _word_terms(chunk: str) -> tuple[str, ...]:
    parts = re.split(r"[./\\:_-]+", chunk)
    found = []
    for part in parts:
        humps = _HUMP.findall(part) if part.isascii() and re.search("[a-z][A-Z]", part) else []
        found += [_stem(word.casefold()) for word in (part, *humps)]
    if len(parts) > 1:
        whole = chunk.casefold().replace("\\", "/")
        leaf = whole.rpartition("/")[2]
        found += [whole, leaf] if leaf != whole and is_compound(leaf) else [whole]
    return tuple(term[:_MAX_TERM_CHARS] for term in found if term)


def _stem(word: str) -> str:
    if word in _STOP:
        return ""
    if not word.isascii():  # café finds cafe
        bare = "".join(c for c in unicodedata.normalize("NFD", word) if c.isalnum() or c in "+#")
        word = bare or word
    with _stemmer_lock:
        stem = word if word in _UNSTEMMED else str(_stemmer.stemWord(_IRREGULAR.get(word, word)))
    return _SAME.get(stem, stem)
