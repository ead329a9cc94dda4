"""Credentials in text. Every pattern is anchored and bounded, so masking takes linear time."""

import re
from typing import NamedTuple

MASK = "[secret]"

_PROVIDER_KEYS = (
    r"sk-(?=[\w-]{0,60}\d|[\w-]{0,60}[A-Z])[\w-]{20,400}",
    r"[sr]k_(?:live|test)_\w{16,200}",
    r"whsec_\w{20,200}",
    r"gh[pousr]_\w{20,255}",
    r"github_pat_\w{22,255}",
    r"glpat-[\w-]{20,100}",
    r"xox[abeprs]-[\w-]{10,250}",
    r"(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    r"AKID[0-9A-Za-z]{28,40}",
    r"LTAI[0-9A-Za-z]{12,30}",
    r"AIza[\w-]{30,60}",
    r"ya29\.[\w.-]{20,2000}",
    r"(?:hf|npm|gsk)_[A-Za-z0-9]{30,100}",
    r"pypi-AgE[\w-]{40,1000}",
    r"SG\.[\w-]{16,40}\.[\w-]{16,64}",
    r"eyJ[\w-]{8,2000}\.eyJ[\w-]{8,8000}\.[\w-]{8,2000}",
)
_NAME = (
    r"(?:password|passwd|passphrase|[_.-]pass|[_.-]pwd|secret|credentials?"
    r"|token(?![\"']? ?[=:] ?\d{1,7}\b(?![-.:]\w))"  # a count or a lifetime
    r"|(?:api|access|secret|private|account|auth|encryption|signing)[_ -]?key(?:_base)?)"
)
_VALUE = r"""(?:"(?P<a>[^"\n]{3,500})"|'(?P<b>[^'\n]{3,500})'|`(?P<c>[^`\s]{3,500})`|(?P<d>%s))"""
_BARE = r"[!#-&(-+\--:<-_a-~]{3,500}"  # printable ASCII but quotes, commas and semicolons

_NAME_HINTS = "pass pwd secret token credential key"


class _Rule(NamedTuple):
    kind: str
    #: A text that holds none of these, in lower case, cannot match. Most hold none.
    hints: str
    pattern: str
    #: Ordinary words can stand in the value's place.
    loose: bool = False


_RULES = (
    _Rule(
        "private key",
        "-----begin",
        r"(?P<a>-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----)[\s\S]){0,16000}+-----END [A-Z ]{0,40}-----"
        r"|(?:(?:\s|\\n){1,20}[A-Za-z0-9+/=]{16,200}){1,400}))",
    ),
    _Rule(
        "provider key",
        "_ sk- glpat- xox akia asia akid ltai aiza ya29 pypi- sg. eyj",
        rf"(?<![\w-])(?P<a>{'|'.join(_PROVIDER_KEYS)})",
    ),
    _Rule("webhook", "slack", r"hooks\.slack\.com/services/(?P<a>[\w/]{20,200})"),
    _Rule("password in a URL", "://", r"://[^\s:/@\[]{0,200}:(?P<a>[^\s/]{1,300})@(?=[\w\[])"),
    _Rule("password", "mysql", r"\bmysql\w{0,8} [^\n|;&]{0,200}?(?<= )-p(?P<a>[^\s'\"`]{4,200})"),
    _Rule(
        "password",
        "curl",
        r"\bcurl [^\n|;&]{0,300}?(?:-u|--user) ['\"]?[\w.@-]{1,80}:(?P<a>[^\s'\"`]+)",
    ),
    _Rule(
        "token",
        "bearer authorization",
        r"(?i:\b(?:bearer|authorization: ?(?:basic|token))) (?P<a>[\w.~+/=-]{12,4000})",
        loose=True,
    ),
    _Rule(
        "password",
        "passw",
        r"(?i:\bpassw(?:or)?d (?!argon|sha-?\d|pbkdf|base\d|md5|aes|utf|oauth))"
        rf"(?=\S{{0,60}}\d)(?=\S{{0,60}}[A-Za-z])(?P<d>(?=\S{{8}}){_BARE})",
        loose=True,
    ),
    _Rule("assigned secret", _NAME_HINTS, rf"(?i:{_NAME})[\"']?=(?!=)" + _VALUE % _BARE),
    _Rule(
        "assigned secret",
        f"{_NAME_HINTS} 密 令",
        rf"(?:(?i:{_NAME})[\"'`*]{{0,2}}(?: {{0,8}}(?::=|=>|[:=：])| is| was)"
        r"|--(?:password|token|api-key|secret)(?= )"
        r"|(?:密码|口令|密钥|令牌) ?(?:[:：=]|是|为|改成|改为)?) {0,8}" + _VALUE % _BARE,
        loose=True,
    ),
)
_NOT_A_VALUE = (
    r"(?i)\[secret|[$%<{(]|\*+$|x{3,}$|\.\.\.|your[_-]|(?:~|\.{1,2})?/[\w.-]+(?:/|$)|[a-z]:\\"
    r"|(?:true|false|none|null|nil|undefined|required|string|str|include|same-origin)\W*$"
    r"|[a-z_][\w.]*[(\[]|(?:os|process|self|this|env|config|settings|args|secrets)\.\w"
    r"|https?://|-{1,2}[a-z]"
)


def mask(text: str) -> str:
    """The text with each secret replaced by `MASK`. Masking twice changes nothing more."""
    return _scan(text)[0]


def kinds_found(text: str) -> list[str]:
    return _scan(text)[1]


def _scan(text: str) -> tuple[str, list[str]]:
    kinds: list[str] = []
    lower = text.lower()
    for kind, hints, pattern, loose in _RULES:
        if not any(hint in lower for hint in hints.split()):
            continue
        pieces, done = [], 0
        for match in re.finditer(pattern, text, re.ASCII):
            group = match.lastgroup or "a"
            value = match[group].rstrip(".)]}") if group == "d" else match[group]
            if kind == "private key" or _is_secret(value, loose, quoted=group in "ab"):
                pieces += [text[done : match.start(group)], MASK]
                done = match.start(group) + len(value)
        if pieces:
            text = "".join(pieces) + text[done:]
            kinds += [] if kind in kinds else [kind]
    return text, kinds


def _is_secret(value: str, loose: bool, *, quoted: bool) -> bool:
    if not value or re.match(_NOT_A_VALUE, value):
        return False
    if not loose:
        return True
    # After "password:" or "token is" comes prose, a type or a variable's name as often as a secret.
    if re.fullmatch(r"[A-Z]+(?:_[A-Z0-9]+)+|[\w-]+\.[a-z]{2,4}|1Password", value) or " " in value:
        return False
    if len(value) < 6:
        return False
    mixed = re.search(r"[\d!@#%^&*+]", value) or (len(value) >= 20 and not value.islower())
    return bool(mixed) or (quoted and value.isalpha())
