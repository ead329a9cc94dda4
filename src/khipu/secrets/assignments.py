"""The value that a structure gives a credential's name: in code, settings, a header or a form.

The surer the name and the structure are, the plainer the value may look.
"""

from khipu.secrets.names import SURE, Name, Role, fits, without_user
from khipu.secrets.scanning import Text, Value, compiled
from khipu.secrets.shapes import (
    GENERATED,
    LITERAL,
    NOT_WORDS,
    UNLIKE_WORDS,
    UNMISTAKABLE,
    Shape,
    is_stand_in,
    shape_of,
)

_QUOTE = r"""\\?["']"""
#: `name = `, `"name": `, `name: type = `, `**name:** `, `["name"] = `, and YAML's `name: |`.
_ASSIGNS = (
    rf"(?:{_QUOTE}|`|\*\*|%5d)?\]?[ \t]{{0,40}}"
    r"(?:: ?&?(?:str|string) ?=|:=|=>|(?:\?\??|\|\|)=|=(?![=~])|:(?!:)|：)"
    r"(?:\*\*(?= ))?[ \t]{0,40}(?:[|>][-+]?\r?\n[ \t]{1,40})?"
)
#: `<name>…</`, and a part of a multipart form.
_ENCLOSES = rf">(?=[^<\n]{{1,300}}</)|{_QUOTE}(?:\r?\n|\\r\\n){{2}}(?=\S{{1,300}}(?:\s|\\r\\n)+--)"
#: `setName(`, `("name", `, `name || "`, `--body`, and a table's next cell.
_HOLDS = (
    rf"""(?:\(|(?:"?\])?{_QUOTE}, ?(?:with: )?|(?:{_QUOTE}[)\]])? (?:\|\||\?\?|or) )(?={_QUOTE})"""
    r"| --(?:body|value)[ =]|`? {1,40}\| {1,40}"
)
_LINK = rf"(?P<sign>{_ASSIGNS})|(?P<enclosed>{_ENCLOSES})|{_HOLDS}|(?P<space>[ \t]{{1,40}})"
#: What a variable falls back on: `${NAME:-…}`, and Spring's `${name:…}`.
_DEFAULT = r"""["']?\$\{[\w.]{1,80}:(?![?+]|\d{1,2}[:}])[-=]?["']?([^\s"'}]{1,300})["']?\}"""

#: A pair gives the name in one field, and the value in another of the same record.
_NAME_FIELD = (
    rf"(?:(?:name|key|header|field|label|id)(?:{_QUOTE})? {{0,20}}[:= ] {{0,2}}|<(?:name|key)>)"
    rf"(?:{_QUOTE})?[\w/\[-]{{0,40}} ?$"
)
_ENDS_A_FIELD = r"""[\\"'<,\]\r\n]| --|$"""
_VALUE_FIELD = (
    rf"(?:(?<![a-z])(?:parameter|string)?val(?:ue)?(?:{_QUOTE})? {{0,20}}[:=] {{0,20}}"
    r"|--(?:value|secret-string) |<(?:value|string)>)"
)
_SAME_RECORD = (
    r"(?:(?![{}]|\n\s{0,40}(?:- |\n)|/>|<input|\b(?:name|key)\W{0,3}[:=>])[\s\S]){0,160}?"
)
#: A header of a command, a request's dump, or one whose name only a header would have.
_HEADER = r"""(?:(?:^|\s)(?:-H|--headers?)[ =]?\$?\\?["']?|^[<>] )$"""
_HEADERS_NAME = r"(?i:x-)|[A-Z][A-Za-z]*(?:-[A-Z][A-Za-z]*)+$"
#: A field of a query or a form.
_FIELD = r"""(?:[?&]|\s(?:-[dF]|--data[a-z-]*|--form)[ =]["']?)(?:\w+(?:\[|%5B))?$"""
_LINE_ENDS = r"[ \t]*(?:\r?\n|$|`| #)"

_NO_IDENTIFIER = Shape.SIGNED | GENERATED
#: The name of a setting's choice, such as `kerberos`, is seldom this long.
_LONG = 12


def value_of(text: Text, name: Name) -> Value | None:
    """The secret that the name is given, if it is given one."""
    if text.raw.endswith("${", 0, name.start) and text.raw.startswith((":", "}"), name.end):
        return _default(text, name, name.start - 2)
    return _linked(text, name) or _paired(text, name)


def _default(text: Text, name: Name, at: int) -> Value | None:
    default = compiled(_DEFAULT).match(text.raw, at)
    value = Value(default.start(1), default[1]) if default else None
    return value if value and fits(value, _as_data(name, value), name.role) else None


def _linked(text: Text, name: Name) -> Value | None:
    link = compiled(_LINK).match(text.lower, name.end)
    value = text.value(link.end()) if link else None
    if not link or not value or (text.raw.endswith("/", 0, name.start) and "=" not in link[0]):
        return None
    if default := _default(text, name, link.end()):
        return default
    if link[0] == "=" and value.quote == "'" and _is_a_shells_literal(name, value):
        return value
    if is_stand_in(value.text) or _is_a_checksum(text, value):
        return None
    if name.role is Role.ACCESS and link["sign"] and (password := _of_a_login(value)):
        return password
    if link["space"]:
        shapes = _after_a_space(text, name, value)
    elif link["sign"]:
        shapes = _after_a_sign(text, name, link["sign"], value)
    elif link["enclosed"]:
        shapes = _as_data(name, value)
    elif "," in link[0] and text.raw.endswith(('("', "('"), 0, name.start):  # `set("name", …)`
        shapes = SURE[name.role] | (NOT_WORDS if name.role is Role.SECRET else Shape(0))
    elif text.raw.endswith(('["', "['", ', "', ", '"), 0, name.start) and name.text[0] != "-":
        shapes = SURE[name.role] & UNMISTAKABLE  # it may be a list of names
    else:
        shapes = SURE[name.role]
    return value if fits(value, shapes, name.role) else None


def _is_a_shells_literal(name: Name, value: Value) -> bool:
    """Between single quotes no sign has a meaning, so only a placeholder is no secret."""
    is_named = name.role in (Role.PASSWORD, Role.SECRET) or name.text.endswith("SECRET")
    has_a_sign = compiled(r"(?=.*\w)(?=-|.*[^\w ./:\x80-\U0010ffff-]).{6}").match(value.text)
    is_no_variable = compiled(r"(?!(?i:.*(?:pass|pw|secret|token|key)))[$%](?=.*[a-z])[^\W_]+$")
    is_itself = is_no_variable.match(value.text) or not is_stand_in(value.text)
    return bool(is_named and name.text.isupper() and has_a_sign and is_itself)


def _is_a_checksum(text: Text, value: Value) -> bool:
    """A lock file lists them by package, below a heading that says so."""
    is_hash = compiled(r"[\da-f]{40}$").match(value.text)
    above = text.lower[max(0, value.start - 8000) : value.start] if is_hash else ""
    return "checksums:" in above.rpartition("\n\n")[2]


def _paired(text: Text, name: Name) -> Value | None:
    if not compiled(_ENDS_A_FIELD).match(text.raw, name.end):
        return None
    around = text.lower[max(0, name.start - 220) : name.start]
    field = compiled(_NAME_FIELD).search(around[-60:])
    if not field:
        return None
    closed = name.end + 6 * text.lower.startswith(("</name", "</key>"), name.end)
    if after := compiled(_SAME_RECORD + _VALUE_FIELD).match(text.lower, closed):
        value = text.value(after.end())
    elif before := compiled(f"{_VALUE_FIELD}(?={_SAME_RECORD}\\Z)").search(
        around.removesuffix(field[0])
    ):
        value = text.value(name.start - len(around) + before.end())
    else:
        return None
    return value if value and fits(value, _as_data(name, value), name.role) else None


def _of_a_login(value: Value) -> Value | None:
    """`user:password`, or `user/password`."""
    user = compiled(r"(?![au]rn:)[a-z][\w.@-]{1,40}:(?=[^/:]{5,}$)").match(value.text)
    if user and shape_of(value.text[user.end() :]) in NOT_WORDS | Shape.WORD | Shape.NAME:
        return Value(value.start + user.end(), value.text[user.end() :], value.quote)
    password = without_user(value)
    return password if password != value else None


def _as_data(name: Name, value: Value) -> Shape:
    """What is a secret where no variable and no prose can stand."""
    lower, is_long = name.text.lower(), len(value.text) >= _LONG
    if name.role is Role.KEY:
        return GENERATED if lower == "key" else UNMISTAKABLE
    if name.role is Role.ACCESS:
        is_secret = lower.endswith("secret") and (name.text.isupper() or lower == "secret")
        if lower.endswith("secret") and not is_secret:  # it may name one that a cluster stores
            return UNLIKE_WORDS
        return NOT_WORDS | Shape.WORD if is_secret or is_long else NOT_WORDS
    if name.role is Role.PASSWORD or lower.endswith(("pass", "pin")):
        return LITERAL | Shape.CODE
    shapes = NOT_WORDS | Shape.NAME | Shape.CODE  # a number is a count of tokens
    return shapes if name.text == "token" and not is_long else shapes | Shape.WORD


def _in_a_header(name: Name, value: Value) -> Shape:
    is_sure = name.role is Role.SECRET or name.text.lower().endswith("secret")
    return _as_data(name, value) | (LITERAL if is_sure else NOT_WORDS)


def _after_a_sign(text: Text, name: Name, sign: str, value: Value) -> Shape:
    lower, before = name.text.lower(), text.before(name.start, 40)
    if name.text == "PASS" and ":" in sign:  # a test's verdict
        return Shape(0)
    if lower == "pin":
        return Shape.NUMBER
    is_line = ":" in sign and _stands_alone(text, value)
    if is_line and (compiled(_HEADER).search(before) or compiled(_HEADERS_NAME).match(name.text)):
        return _in_a_header(name, value)
    is_variable = name.text.isupper() and (sign == "=" or is_line)
    is_field = sign.lstrip("]%5d") == "=" and compiled(_FIELD).search(before)
    if is_variable or is_field or name.text.startswith("--"):
        return _as_data(name, value)
    if name.role is Role.KEY:
        # The `key` of a map or a list is often a hash.
        return Shape.RANDOM if lower == "key" and sign != "=" else GENERATED
    if name.role is Role.PASSWORD or (lower == "pass" and len(value.text) >= _LONG):
        return _password_in_code(text, sign, value)
    return _secret_in_code(text, name, sign, value)


def _secret_in_code(text: Text, name: Name, sign: str, value: Value) -> Shape:
    lower, is_long = name.text.lower(), len(value.text) >= _LONG
    is_literal = value.quote or sign == "="
    if name.role is Role.ACCESS and lower != "secret":
        is_setting = "auth" not in lower and sign != " = " and _stands_alone(text, value)
        return UNLIKE_WORDS if is_literal else UNMISTAKABLE if is_setting else _NO_IDENTIFIER
    is_plainly_named = lower not in ("token", "secret", "pass")
    if value.quote:
        shapes = NOT_WORDS if is_long or is_plainly_named else UNLIKE_WORDS
        return shapes | Shape.WORD if is_long and "key" in lower else shapes
    if compiled(r"[,;)}]").match(text.raw, value.end):  # as after a variable
        return UNLIKE_WORDS if is_literal else UNMISTAKABLE
    shapes = UNLIKE_WORDS if is_literal or (is_plainly_named and ":" in sign) else UNMISTAKABLE
    return shapes | Shape.NUMBERED if is_long else shapes


def _password_in_code(text: Text, sign: str, value: Value) -> Shape:
    """A password where a bare word may be a variable, which punctuation then follows."""
    if value.quote and not (value.text.istitle() and value.text.isalpha()):
        return LITERAL | Shape.CODE
    is_setting = sign != ":" and compiled(_LINE_ENDS).match(text.raw, value.end)
    shapes = UNLIKE_WORDS | Shape.NUMBER
    if is_setting and value.text.islower() and len(value.text) >= (9 if " =" in sign else 6):
        shapes |= Shape.WORD
    if is_setting or compiled(r"-|\d\d").search(value.text):
        shapes |= Shape.NUMBERED
    return shapes | Shape.NAME if value.text.count("-") > 1 else shapes


def _stands_alone(text: Text, value: Value) -> bool:
    """No sentence and no expression goes on after it."""
    return bool(
        value.quote
        or compiled(rf"""{_LINE_ENDS}|\\?["']| (?:-|https?:)""").match(text.raw, value.end)
    )


def _after_a_space(text: Text, name: Name, value: Value) -> Shape:
    if name.role is Role.PASSWORD:
        is_netrc = compiled(r"\b(?:machine|default)\b.* login \S+ $").search(
            text.before(name.start, 200)
        )
        if is_netrc or (value.quote and (name.text.isupper() or name.text.startswith("--"))):
            return LITERAL
        if name.text.startswith("-") or name.text == "requirepass":
            is_verb = value.text.isalpha() and value.text.endswith("s")  # "--password takes"
            return Shape(0) if is_verb else NOT_WORDS | Shape.NUMBER | Shape.WORD
        return UNLIKE_WORDS if len(value.text) >= 7 else Shape(0)
    if name.text.startswith("-"):
        return NOT_WORDS if name.role is Role.SECRET else SURE[name.role]
    if name.text.lower() == "key":
        return Shape.RANDOM
    if name.text.lower() != "pass":
        return GENERATED
    has_user = compiled(r"\b(?:user|login)\w*:? \S+ $").search(text.before(name.start, 60))
    return Shape.STRONG if has_user else Shape.SIGNED
