"""A memory, its vocabulary and its limits."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import field, replace
from pathlib import Path
from typing import Any

from khipu import clock
from khipu.errors import InvalidInput
from khipu.frozen import publicly_frozen
from khipu.reasons import Reason

KINDS = ("rule", "fact", "sop")
IMPORTANCES = ("high", "medium", "low")
STATUSES = ("active", "pending", "archived")
TRUSTS = ("verified", "stated", "claimed")
SCOPES = ("global", "project", "branch")
#: The scope of the notes in a checkout, which are not in the store.
TEAM = "team"
#: The `source` of a lesson.
LESSON = "lesson"
#: The id of a lesson about this machine starts so. Nothing of it is synced or exported.
DEVICE_PREFIX = "device-"

MAX_BODY_BYTES = 256 * 1024
MAX_TITLE_CHARS = 300
MAX_TAGS = 50
MAX_TAG_CHARS = 100
MAX_ID_CHARS = 200
MAX_EVIDENCE_CHARS = 2000

_ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_DERIVED_TITLE_CHARS = 60
_PUBLIC = """id title body kind tags importance scope status trust doubted created updated path
commands paths hold until quote"""


@publicly_frozen
class Memory:
    """The attributes down to `quote` are public. The rest mirror the header: see docs/format.md."""

    id: str
    title: str
    body: str
    kind: str = "fact"
    tags: list[str] = field(default_factory=list)
    importance: str = "medium"
    scope: str = "global"
    status: str = "active"
    trust: str = "stated"
    doubted: str | None = None
    created: str = ""
    updated: str = ""
    path: Path = Path()
    #: Command patterns and path globs: the memory arrives with the first call that matches one.
    commands: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    #: That call is refused once, with the memory as the reason.
    hold: bool = False
    #: The last day on which it is served, as `2026-03-02`.
    until: str | None = None
    #: The person's own words, where it was stated in a chat.
    quote: str | None = None

    #: The project's folder in the store; empty for a global memory.
    project: str = ""
    title_from: str = ""
    #: What `doubted` says in words. Both come from this device's log, not from the note.
    doubt: Reason | None = None
    evidence: str = ""
    receipt: dict[str, str] = field(default_factory=dict)
    related: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    distinct: list[str] = field(default_factory=list)
    branch: str = ""
    commit: str = ""
    base: str = ""
    #: A `Reason`, as stored.
    waiting: str = ""
    replaces: str = ""
    #: The id of a memory of a wider scope, which is not served where this one is.
    instead_of: str = ""
    receipts: list[dict[str, str]] = field(default_factory=list)
    session: str = ""
    order: int = 0
    source: str = ""
    imported: str = ""

    @property
    def pinned(self) -> bool:
        """Always in the index. A model cannot pin a text that nothing has checked."""
        if self.kind == "rule":
            return self.trust == "stated"
        vouched = self.trust != "claimed" or self.imported == digest(self.body)
        return self.importance == "high" and vouched

    @property
    def wait_reason(self) -> Reason | None:
        return Reason.read(self.waiting) if self.waiting else None

    @property
    def is_lesson(self) -> bool:
        """It is served on its evidence, and waits for nobody."""
        return self.status == "pending" and self.source == LESSON

    @property
    def is_as_saved(self) -> bool:
        """Its receipt names this very text, so no person wrote it or has edited it."""
        return self.receipt.get("body") == digest(self.body)

    @property
    def is_banned(self) -> bool:
        """A lesson that the person has discarded. One that Khipu retired returns with its error."""
        return self.source == LESSON and self.status == "archived" and "retired" not in self.receipt

    @property
    def is_teams(self) -> bool:
        return self.scope == TEAM

    @property
    def is_shared_lesson(self) -> bool:
        return self.is_teams and self.source == LESSON

    @property
    def expired(self) -> bool:
        return self.until is not None and self.until < clock.today()

    @property
    def revision(self) -> str:
        """Changes whenever what the memory says changes."""
        said = (self.title, self.body, self.kind, self.tags, self.importance)
        when = (self.commands, self.paths, self.hold, self.until)
        return digest(repr(said + when if any(when) else said))

    @property
    def text(self) -> str:
        """Title and body, without saying twice what a derived title repeats."""
        return self.body if self.title_from else f"{self.title}\n{self.body}"

    def with_doubt(self, doubt: Reason | None) -> "Memory":
        return replace(self, doubt=doubt, doubted=str(doubt) if doubt else None)

    def overrides(self, other: "Memory") -> bool:
        """A project's own word goes before the global one. Only a rule goes before a rule, and
        only the person's word before theirs."""
        same_title = not self.title_from and fold(self.title) == fold(other.title)
        if self.is_teams or other.is_teams:
            return same_title and not self.is_teams
        if other.kind == "rule" and not (self.kind == "rule" and self.pinned):
            return False
        if other.trust == "stated" and self.trust != "stated":
            return False
        if self.instead_of == other.id and self.branch and not other.branch:
            return True
        is_named = same_title or self.instead_of == other.id
        return is_named and bool(self.project) and not other.project

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PUBLIC.split()} | {"path": str(self.path)}


@publicly_frozen
class Hit:
    memory: Memory
    score: float
    #: Why it ranks where it does, for people to read. The wording may change.
    why: str = ""


def new_id() -> str:
    return _spell_id(os.urandom(10))


def derived_id(key: str) -> str:
    """The same id for the same key, on every machine."""
    return _spell_id(hashlib.sha256(_utf8(unicodedata.normalize("NFC", key))).digest()[:10])


def _spell_id(raw: bytes) -> str:
    return "".join(_ID_ALPHABET[byte % 32] for byte in raw)


def digest(content: str | bytes) -> str:
    return hashlib.sha256(_utf8(content) if isinstance(content, str) else content).hexdigest()[:16]


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def fold(text: str) -> str:
    """Equal for texts that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(text.split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def with_lf(text: str) -> str:
    """LF for CRLF, and for the CR CR LF of text that Windows has converted twice."""
    return re.sub(r"(?<!\r)\r++\n", "\n", text)


def tidy_body(text: str) -> str:
    """LF line ends, and no blank lines around the text. The first line keeps its indent."""
    return re.sub(r"\A[\s\ufeff]*[\n\ufeff]", "", with_lf(text)).rstrip()


def title_from_body(body: str) -> str:
    lines = (line.strip() for line in body[:4000].split("\n"))
    first = next((line for line in lines if re.search(r"\w", line) and line[:3] != "```"), body)
    return one_line(re.sub(r"^#+\s+", "", first), _DERIVED_TITLE_CHARS)


def split_tags(tags: str | Iterable[str]) -> list[str]:
    """Tags from a list or a comma-separated string, in their own case, each once."""
    given = re.split(r"[,，、]", tags) if isinstance(tags, str) else tags
    unique: dict[str, str] = {}
    for tag in given:
        if line := one_line(str(tag)):
            unique.setdefault(fold(line), line)
    return list(unique.values())


def choice(name: str, value: str, allowed: tuple[str, ...]) -> str:
    word = str(value).strip().lower()
    if word not in allowed:
        raise InvalidInput(f"{name} is {str(value)[:40]!r}. Use one of: {', '.join(allowed)}.")
    return word


def checked_text(name: str, text: str) -> str:
    if not isinstance(text, str):
        raise InvalidInput(f"The {name} is {type(text).__name__}, not text. Give it as text.")
    if re.search("[\ud800-\udfff]", text):
        raise InvalidInput(f"The {name} is not valid Unicode. Give it as UTF-8 text.")
    return text


def checked_body(text: str) -> str:
    body = tidy_body(checked_text("body", text))
    if not body:
        raise InvalidInput("The body is blank. Give the text to remember.")
    if (size := len(body.encode())) > MAX_BODY_BYTES:
        raise InvalidInput(
            f"The body has {size:,} bytes, over the limit of 256 KiB. Shorten or split it."
        )
    return body


def checked_title(text: str) -> str:
    title = one_line(checked_text("title", text))
    if len(title) > MAX_TITLE_CHARS:
        raise InvalidInput(
            f"The title has {len(title):,} characters, over the limit of {MAX_TITLE_CHARS}. "
            "Move the detail into the body."
        )
    return title


def checked_tags(given: str | Iterable[str]) -> list[str]:
    tags = [checked_text("tag", tag) for tag in split_tags(given)]
    if len(tags) > MAX_TAGS:
        raise InvalidInput(f"{len(tags)} tags are over the limit of {MAX_TAGS}. Use fewer.")
    if any(len(tag) > MAX_TAG_CHARS for tag in tags):
        raise InvalidInput(f"A tag is over the limit of {MAX_TAG_CHARS} characters. Shorten it.")
    return tags


def checked_id(text: str) -> str:
    name = one_line(checked_text("id", text))
    if not name or len(name) > MAX_ID_CHARS or " | " in name or not name.isprintable():
        raise InvalidInput(
            f"{name[:40]!r} cannot be an id. "
            f"Use up to {MAX_ID_CHARS} printable characters, without ' | '."
        )
    return name
