"""The names that credentials go by, and how sure each of them is."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

from khipu.secrets.scanning import MASK, Text, Value, compiled
from khipu.secrets.shapes import GENERATED, UNLIKE_WORDS, UNMISTAKABLE, Shape, shape_of


class Role(Enum):
    #: A person chooses it, so it can look like anything.
    PASSWORD = auto()
    #: The word is also used for counts, parsers, tests and the names of stored secrets.
    SECRET = auto()
    #: The word mostly means something else.
    KEY = auto()


#: What is a secret right after its name, whatever the syntax.
SURE = {Role.PASSWORD: UNLIKE_WORDS, Role.SECRET: UNMISTAKABLE, Role.KEY: GENERATED}

_SHORTEST = {Role.PASSWORD: 5, Role.SECRET: 8, Role.KEY: 20}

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
    *("sessid", "sessionid", "seed", *_ABROAD),
)
_ASCII_CUES = tuple(cue for cue in _CUES if cue.isascii())
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
#: The end of a name, from its cue on. What may follow the cue does not change what is named.
_NAME_END = (
    r"(pass(?:w(?:or)?d|wort|phrase|code|e)?|pwd?|psk|pin|secret|token|cred(?:ential)?s?|key"
    r"|auth(?:orization)?|sig(?:nature)?|appid|sess(?:ion)?id|seed)"
    r"(?:[_-]?(?:base|value|data|b64|hex|prod|production|staging|dev|test|live|old|new|\d))?"
    r"(?![\w/-]|\.\w)"
)
#: By the words of a name, joined with spaces. The first that matches decides.
_ROLES = (
    (
        r"\b(?:pub|public|publishable|site|host|cache|idempotency|partition|primary|foreign|sort"
        r"|row|object|s3|routing|dedupe?|gpg|pgp|kms|recv|lock|page|next|continuation|sync|cursor"
        r"|cancel|cancellation|thread|public key) ?(?:key|token)$"
        r"|(?:by|com|sur)pass$|(?:mon|hot|tur|don|pub)key$",
        None,
    ),
    (
        r"pass(?:w(?:or)?d|wort|phrase|code)$|mot de passe$|\b(?:(?:bind|root)?pw|psk)$|pwd$"
        r"|\b(?:wi ?fi|wlan|wpa\d?) key$",
        Role.PASSWORD,
    ),
    (r"(?:\b(?:db|user|admin|root|smtp|mail|ssh|auth)|require|store|key) ?pass$", Role.PASSWORD),
    (r"(?:pass|secret|token|creds|credentials?|masterauth)$|\bpin$", Role.SECRET),
    (
        r"(?:api|access|secret|private|account|auth|encryption|signing|master|app|license"
        r"|subscription|shared) ?key$",
        Role.SECRET,
    ),
    (r"key$|\b(?:auth|authorization|sig|appid)$|(?:amz|goog) signature$", Role.KEY),
    (r"(?:jsessionid|phpsessid|(?:totp|otp|mfa) seed)$", Role.KEY),
)


def find(text: Text) -> Iterator[tuple[int, int, Role]]:
    """Where each name starts and ends, from first to last."""
    for at, cue in text.places(_ASCII_CUES if text.raw.isascii() else _CUES):
        if cue in _ABROAD:
            yield at, at + len(cue), _ABROAD[cue]
        elif ending := compiled(_NAME_END).match(text.lower, at):
            before = text.before(at, 40)
            start = at - len(before) + len(before.rstrip(_NAME_CHARACTERS))
            is_mask = text.raw.startswith(MASK, max(0, at - 1))
            if not is_mask and (role := _role(before[-16:] + text.raw[at : ending.end(1)])):
                yield start, ending.end(), role


@lru_cache(maxsize=1000)
def _role(name: str) -> Role | None:
    words = compiled(r"[_.-]+|(?<=[a-z])(?=[A-Z])").sub(" ", name).lower()
    return next((role for pattern, role in _ROLES if compiled(pattern).search(words)), None)


def fits(value: Value, shapes: Shape, role: Role) -> bool:
    shape = shape_of(value.text)
    shortest = 4 if shape is Shape.NUMBER else _SHORTEST[role]
    return shape in shapes and len(value.text) >= shortest
