"""The value that a sentence gives for a credential, where prose is likelier than a secret."""

from khipu.secrets.names import Role, fits
from khipu.secrets.scanning import Text, Value, compiled
from khipu.secrets.shapes import (
    GENERATED,
    PLAIN_PASSWORD,
    UNLIKE_WORDS,
    UNMISTAKABLE,
    Shape,
    shape_of,
)

_SAYS = (
    r"(?: (?:is|was|are|ist|lautet|es|est|é|è|to|as|auf)(?: now| still)?:? | ?[:=—] | ?：| -> "
    r"|(?<![ -~])[:=]|(?:是|为|為|成|用|[はが]|[는은])了?[:：]? ?)"
)
#: What may stand between a name and its "is": some words of the same clause.
_ASIDE = r"(?:[^\n.,;:=!?(){}\[\]<>\"`。，；！？]|\.(?=\w)){0,60}?"
#: After these, it is about something that belongs to the secret.
_ABOUT_OTHER = (
    r"\b(?:id|name|hash|checksum|digest|fingerprint|commit|sha\d*|version|file|path|field|column"
    r"|variable|class|type|function|test|label|format|prefix|algorithm|policy|length|ticket"
    r"|branch|library|module|package|manager|reset|added|fixed|moved)\b"
    r"|名|字段|算法|文件|路径|格式|指纹|哈希|长度|提交|版本|有效期"
)
#: Another noun follows the name, as in "the password error is".
_COMPOUND = (
    r" (?!(?:for|of|on|to|in|at|from|that|we|i|you|s?he|they|has|is|was|should|will|got|now|here"
    r"|set|used|changed|f.r|vo[nm]|zum?|de[lrs]?|d[uoai]|para|pour|per)\b)[a-z]"
)
_LINK = f"({_ASIDE}){_SAYS}"
_NAMED_AFTERWARDS = r" (?:as|is) (?:the|your|my|our|its) (?:\w+ ){0,2}$"
_PLAINLY_A_PASSWORD = (
    rf"(?:[^\n.;。]|\.(?=\w)){{0,60}}?(?<![!#-&*+\--9@-Z\\^_a-z])(?={PLAIN_PASSWORD})"
)
_CLAUSE_ENDS = r"[.,;]?(?:\r?\n|$)|[.,;] |[。，；]"
#: A word of prose is seldom this long.
_LONG_WORD = 12
#: No rule looks further from a name than this, and most Chinese prose has no such character.
_REACH, _STARTS_A_VALUE = 200, r"[!-~“‘「]"


def value_of(text: Text, start: int, end: int, role: Role) -> Value | None:
    """`The password of the router is …`, `密码是 admin/…`, `use … as the password`."""
    if text.lower[start:end] in ("pass", "auth", "sig") or text.raw.endswith("/", 0, start):
        return None
    if not compiled(_STARTS_A_VALUE).search(text.raw, end, end + _REACH):
        return _before_the_name(text, start, role)
    return (
        _after_a_verb(text, start, end, role)
        or _beside_the_name(text, start, end, role)
        or _before_the_name(text, start, role)
        or _soon_after(text, end, role)
    )


def _after_a_verb(text: Text, start: int, end: int, role: Role) -> Value | None:
    name, at = text.lower[start:end], end
    for _ in range(2):  # "was changed to" has two
        link = compiled(_LINK).match(text.lower, at)
        if not link or compiled(_ABOUT_OTHER).search(link[1]):
            break
        is_next = link.end(1) == end
        if is_next and link[0].strip() in ":=" and name.isascii():
            break  # an assignment, and judged as one
        if value := _without_user(text.value(link.end())):
            shapes = _believed(text, name, value, role, is_next=is_next)
            if not is_next and compiled(_COMPOUND).match(text.lower, end):
                shapes &= Shape.RANDOM
            if fits(value, shapes, role):
                return value
        at = link.end()
    return None


def _beside_the_name(text: Text, start: int, end: int, role: Role) -> Value | None:
    """Chinese needs no word between."""
    name = text.lower[start:end]
    if name[0].isascii():
        return None
    value = _without_user(text.value(end + text.raw.startswith(" ", end)))
    if not value:
        return None
    return value if fits(value, _believed(text, name, value, role, is_next=True), role) else None


def _soon_after(text: Text, end: int, role: Role) -> Value | None:
    """In wording that no rule knows, a value that could hardly be anything but a password."""
    found = compiled(_PLAINLY_A_PASSWORD).match(text.raw, end) if role is Role.PASSWORD else None
    value = text.value(found.end()) if found else None
    return value if value and fits(value, Shape.STRONG, role) else None


def _before_the_name(text: Text, start: int, role: Role) -> Value | None:
    if not text.raw.endswith(" ", 0, start):
        return None
    before = text.before(start, 240)
    words = compiled(_NAMED_AFTERWARDS).search(before[-60:])
    if not words:
        return None
    verb = start - len(words[0])
    value = text.value(verb - len(before.removesuffix(words[0]).rpartition(" ")[2]))
    shapes = UNMISTAKABLE if role is Role.PASSWORD else Shape.RANDOM
    return value if value and fits(value, shapes, role) else None


def _without_user(value: Value | None) -> Value | None:
    """The password of `admin/password`."""
    user = value and compiled(r"(?!arn:)[a-z][a-z\d.@_-]{1,40}[/:](?=[^/]+$)").match(value.text)
    if value and user and shape_of(value.text[user.end() :]) in Shape.STRONG | Shape.MIXED:
        return Value(value.start + user.end(), value.text[user.end() :], value.quoted)
    return value


def _believed(text: Text, name: str, value: Value, role: Role, *, is_next: bool) -> Shape:
    if name == "pin":
        return Shape.NUMBER if is_next else Shape(0)
    if role is Role.KEY:
        return GENERATED if is_next else Shape.RANDOM
    if role is Role.SECRET:
        return UNMISTAKABLE
    if not value.quoted and not compiled(_CLAUSE_ENDS).match(text.raw, value.end):
        return UNLIKE_WORDS if is_next else UNMISTAKABLE
    shapes = UNLIKE_WORDS | Shape.PHRASE | (Shape.NUMBER if len(value.text) >= 6 else Shape(0))
    is_telling = len(value.text) >= _LONG_WORD or (value.quoted and is_next)
    is_telling |= not name[0].isascii() and len(value.text) >= 9  # amid another script
    return shapes | Shape.WORD if is_telling and value.text.islower() else shapes
