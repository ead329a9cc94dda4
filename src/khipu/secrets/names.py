"""The names that credentials go by, and how sure each of them is."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from khipu.secrets.scanning import MASK, Text, Value, compiled
from khipu.secrets.shapes import (
    GENERATED,
    UNLIKE_WORDS,
    UNMISTAKABLE,
    Shape,
    is_stand_in,
    shape_in_place,
    shape_of,
)


class Role(Enum):
    #: A person chooses it, so it can look like anything.
    PASSWORD = auto()
    #: A program is given it. In code the word is also used for counts, parsers and tests.
    SECRET = auto()
    #: The word also names ways to log in, files, and the secrets that a cluster stores.
    ACCESS = auto()
    #: The word mostly means something else.
    KEY = auto()


class Name(NamedTuple):
    start: int
    end: int
    text: str
    role: Role

    @property
    def kind(self) -> str:
        return "password" if self.role is Role.PASSWORD else "assigned secret"


#: What is a secret right after its name, whatever the syntax.
SURE = {
    Role.PASSWORD: UNLIKE_WORDS,
    Role.SECRET: UNMISTAKABLE,
    Role.ACCESS: UNMISTAKABLE,
    Role.KEY: GENERATED,
}

#: What the other half of a login is called.
USER = r"(?:\b(?:user(?: ?name)?|login|account|e-?mail)|用户名?|[账帐][号户])"

_SHORTEST = {Role.PASSWORD: 5, Role.SECRET: 8, Role.ACCESS: 7, Role.KEY: 8}
#: A shorter string after the word `key` is more likely an id.
_SHORTEST_GENERATED_KEY = 20
#: Fewer joined words stand in for a key that is not needed, as `not-needed` does.
_SHORTEST_NAME = 12

_PASSWORD_ABROAD = (
    *("密码", "密碼", "口令", "授权码", "パスワード", "暗証番号", "비밀번호", "пароль"),
    *("kennwort", "contraseña", "senha", "wachtwoord", "hasło"),
)
_SECRET_ABROAD = (
    *("密钥", "秘钥", "私钥", "金鑰", "令牌", "凭证", "トークン", "キー", "토큰", "токен", "ключ"),
    *("schlüssel", "clave"),
)
_ABROAD = dict.fromkeys(_PASSWORD_ABROAD, Role.PASSWORD) | dict.fromkeys(
    _SECRET_ABROAD, Role.SECRET
)
_CUES = (
    *("pass", "pw", "psk", "pin", "secret", "token", "cred", "key", "auth", "sig", "appid"),
    *("sess", "seed", "_pat", "_sk=", "jwt", "bearer", "_cookie", "_salt", "_pepper", *_ABROAD),
)
_ASCII_CUES = tuple(cue for cue in _CUES if cue.isascii())
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
_CORE = (
    r"(pass(?:w(?:or)?d|wort|phrase|code|e)?|pwd?|psk|pin|secret|token|cred(?:ential)?s?"
    r"|key(?:s(?==))?|auth(?:orization|entication)?(?:_?code)?|sig(?:nature)?|appid|sess(?:ion)?(?:[_-]?id)?|seed"
    r"|jwt|bearer|_(?:pat(?! )|sk(?==)|cookie|salt|pepper))"
)
#: The end of a name, from its cue on. These words after the cue do not change what is named.
_NAME_END = (
    rf"{_CORE}(?:[_-]?(?:base|value|data|b64|base64|hex|raw|plain|clear|text|str|string|header"
    r"|prod|production|staging|dev|test|live|old|new|current"
    r"|confirm(?:ation|ed)?|again|repeat(?:ed)?|retype|verify|verification|\d\d?)){0,2}"
    r"(?![\w/-]|\.\w)"
)
#: A variable may go on to say whose credential it holds, as `API_KEY_OPENAI` does.
_WHOSE = (
    r"(PASSW(?:OR)?D|SECRET|TOKEN|KEY)(?:_(?!(?:ID|NAME|HASH|SHA\d*|DIGEST|FINGERPRINT|VERSION"
    r"|ADDRESS|CLASS|TYPE)(?![A-Z]))[A-Z\d]{1,20}){1,3}(?=[\"']? ?[=:])"
)
#: By the words of a name, joined with spaces. The first that matches decides.
_ROLES = (
    (
        r"\b(?:pub|public|publishable|site|host|cache|idempotency|partition|primary|foreign|sort"
        r"|row|object|s3|routing|dedupe?|gpg|pgp|kms|recv|lock|page|next|continuation|sync|cursor"
        r"|cancel|cancellation|thread|public key"
        r"|eos|bos|pad|unk|sep|cls|mask|design) ?(?:keys?|token)$"
        r"|\b(?:tls|pull|existing) secret$"
        r"|(?:by|com|sur|ask|render|first|second|last) ?pass$|(?:mon|hot|tur|don|pub)keys?$",
        None,
    ),
    (
        r"pass(?:w(?:or)?d|wort|phrase|code)$|mot de passe$|\bpsk$|pwd?$"
        r"|\b(?:wi ?fi|wlan|wpa\d?) key$|(?:master|redis(?:cli)? )auth$"
        r"|(?:\b(?:db|pg|user|admin|root|smtp|mail|ssh|auth)|require|store|key) ?pass$",
        Role.PASSWORD,
    ),
    (
        r"(?:pass|token|\bpin|(?:api|access|secret|private|account|auth|encryption|signing|master"
        r"|app|license|subscription|shared) ?keys?|(?:api|app|auth|client|consumer|cookie|corp|jwt"
        r"|session|shared|signing|hook) ?secret)$",
        Role.SECRET,
    ),
    (
        r"(?:secret|creds|credentials?|(?<!\bo)auth(?:orization|entication)?(?: ?code)?"
        r"|\b(?:jwt|bearer)"
        r"|\w (?:pat|cookie|salt|pepper))$",
        Role.ACCESS,
    ),
    (
        r"key$|\b(?:sig|appid|sk)$|(?:amz|goog|\bx) signature$|\bx session(?: id)?$"
        r"|(?:jsessionid|phpsessid|(?:totp|otp|mfa) seed)$",
        Role.KEY,
    ),
)


def find(text: Text) -> Iterator[Name]:
    """From first to last."""
    for at, cue in text.places(_ASCII_CUES if text.raw.isascii() else _CUES):
        if cue in _ABROAD:
            yield Name(at, at + len(cue), cue, _ABROAD[cue])
            continue
        plain = compiled(_NAME_END).match(text.lower, at)
        ending = plain or compiled(_WHOSE).match(text.raw, at)
        if not ending or text.raw.startswith(MASK, max(0, at - 1)):
            continue
        before = text.before(at, 40)
        start = at - len(before) + len(before.rstrip(_NAME_CHARACTERS))
        if role := _role(before[-16:] + text.raw[at : ending.end(1)]):
            end = ending.end()
            yield Name(start, end, text.raw[start:end], role if plain else Role.KEY)


@lru_cache(maxsize=1000)
def _role(name: str) -> Role | None:
    words = compiled(r"[_.-]+|(?<=[a-z])(?=[A-Z])").sub(" ", name).lower()
    return next((role for pattern, role in _ROLES if compiled(pattern).search(words)), None)


def fits(value: Value, shapes: Shape, role: Role) -> bool:
    is_long_secret = role is Role.SECRET and len(value.text) >= _SHORTEST_NAME
    shape = (
        shape_in_place(value) if role is Role.PASSWORD or is_long_secret else shape_of(value.text)
    )
    shortest = 4 if shape is Shape.NUMBER else _SHORTEST[role]
    if role is Role.KEY and shape in GENERATED:
        shortest = _SHORTEST_GENERATED_KEY
    if role is Role.SECRET and shape is Shape.NAME:
        shortest = _SHORTEST_NAME
    return shape in shapes and len(value.text) >= shortest


def without_user(value: Value | None) -> Value | None:
    """The password of `admin/password` or `admin:password`."""
    user = value and compiled(r"(?![au]rn:)[a-z][a-z\d.@_-]{1,40}[/:](?=[^/]+$)").match(value.text)
    is_login = value and not is_stand_in(value.text)
    if (
        value
        and user
        and is_login
        and shape_of(value.text[user.end() :]) in Shape.STRONG | Shape.MIXED
    ):
        return Value(value.start + user.end(), value.text[user.end() :], value.quote)
    return value
