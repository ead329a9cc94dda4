"""Whether a word is a path of this checkout, and gone."""

import posixpath
import re
from typing import Literal

from khipu.team.check.checkout import Checkout

#: `link`: it can only be a path. `tentative`: only git's history can show that it should exist.
Claim = Literal["link", "plain", "tentative"]

_PLAIN = re.compile(r"[\w.][\w./-]*")
_PLACEHOLDER = re.compile(
    r"(?i:(?:^|[/._-])(?:foo|bar|baz|x{3,}|xyz|abc|name|some\w*|your\w*|my|example|sample"
    r"|yyyy\w*|n{3,}|path/to)(?=$|[/._-]))|\.\.\.|\b(?:[Mm]y|Your)[A-Z]|[a-z]Name\b|\bX\b"
)
_SOURCE_FILE = re.compile(
    r"\.(?:py|pyi|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|c|cc|cpp|h|cs|php|vue|svelte|sh|ps1|sql"
    r"|md|mdx|rst|toml|ya?ml|proto|css|scss)$"
)
#: A host name, or a product such as `React/Next.js`.
_NO_FOLDER = re.compile(r"[^./][^/]*\.[^/]*/|[A-Z][^/]*/[A-Z][^/]*\.js$")


def is_placeholder(word: str) -> bool:
    return not _PLAIN.fullmatch(word) or bool(_PLACEHOLDER.search(word))


def gone(checkout: Checkout, word: str, folder: str, claim: Claim = "plain") -> str:
    """The problem, if any. `folder` is where the text lies."""
    word = re.sub(r"(?::\d[\d:,-]*|::.*|#.*)$", "", word)
    if is_placeholder(word):
        return ""
    path = posixpath.normpath(word)
    places = [posixpath.normpath(posixpath.join(start, path)) for start in (folder, "")]
    if places[0].startswith("..") or any(map(checkout.has, places)):
        return ""
    tail = re.sub(r"^(?:\.\./)+", "", path)
    if checkout.ending_in(tail) or any(map(checkout.may_lack, places)):
        return ""
    if _is_module(checkout, tail):
        return ""
    is_claimed = claim == "link" or (claim == "plain" and _looks_ours(checkout, word, folder))
    if is_claimed or _was_ours(checkout, word, places):
        return f"`{word}` does not exist."
    return ""


def _looks_ours(checkout: Checkout, word: str, folder: str) -> bool:
    first, _, rest = word.removeprefix("./").partition("/")
    if not rest or _NO_FOLDER.match(word):
        return False
    starts_here = any((checkout.root / start / first).is_dir() for start in (folder, ""))
    if not starts_here and checkout.has(rest):  # it starts with a name for the checkout itself
        return False
    is_file = re.search(r"\.[a-z]{1,6}$", rest)
    return bool(_SOURCE_FILE.search(rest) or (starts_here and (is_file or rest.endswith("/"))))


def _was_ours(checkout: Checkout, word: str, places: list[str]) -> bool:
    """A plain word may be a deleted folder's name by chance."""
    return ("/" in word or "." in word[1:]) and any(map(checkout.once_had, places))


def _is_module(checkout: Checkout, path: str) -> bool:
    """An import leaves out the ending, or gives the compiled one; `pkg/log.New` is a symbol."""
    stem, ending = posixpath.splitext(path)
    if ending == ".js":
        return any(checkout.ending_in(stem + other) for other in (".ts", ".tsx"))
    return not ending and any(checkout.ending_in(f"{path}.{e}") for e in ("ts", "tsx", "js", "py"))
