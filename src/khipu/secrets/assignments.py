"""The value after a credential's name in code or settings.

The surer the name and the syntax are, the plainer the value may look.
"""

from khipu.secrets.names import SURE, Role, fits
from khipu.secrets.scanning import Text, Value, compiled
from khipu.secrets.shapes import GENERATED, LITERAL, UNLIKE_WORDS, UNMISTAKABLE, Shape, shape_of

_QUOTE = r"""\\?["']"""
#: `name = `, `"name": `, `name: type = `, `**name:** `, `["name"] = `, `setName(`, `("name", `,
#: `<name>`, `name" value=`, a table's next cell, and `value:` on the next line.
_ASSIGNS = (
    rf"(?:{_QUOTE}|`|\*\*)?\]?[ \t]{{0,40}}(?:: ?&?(?:str|string) ?=|:=|=>|\?=|=(?![=~])|:(?!:)|：)"
    rf"(?:\*\*(?= ))?[ \t]{{0,40}}"
)
_HOLDS = (
    rf"""\((?={_QUOTE})|{_QUOTE}, ?(?={_QUOTE})|>(?=[^<\n]{{1,300}}</)"""
    rf"""|{_QUOTE} value=| --(?:body|value)[ =]| {{1,40}}\| {{1,40}}"""
    rf"""|{_QUOTE}?,?\r?\n[ \t]{{0,40}}"?value"?: """
)
_LINK = rf"({_ASSIGNS})|{_HOLDS}|([ \t]{{1,40}})"


def value_of(text: Text, start: int, end: int, role: Role) -> Value | None:
    """The secret that the name between `start` and `end` is given, if it is given one."""
    name = text.raw[start:end]
    link = compiled(_LINK).match(text.lower, end)
    value = text.value(link.end()) if link else None
    if not link or not value or (text.raw.endswith("/", 0, start) and "=" not in link[0]):
        return None
    if shape_of(value.text) is Shape.ORDINARY:
        return None
    if link[2]:
        shapes = _after_a_space(text, start, name, value, role)
    elif link[1]:
        shapes = _after_a_sign(text, name, link[1], value, role)
    else:
        is_element = link[0] == ">" or "value" in link[0]
        shapes = LITERAL if is_element and role is Role.PASSWORD else SURE[role]
    return value if fits(value, shapes, role) else None


def _after_a_sign(text: Text, name: str, sign: str, value: Value, role: Role) -> Shape:
    if role is Role.KEY:
        # The `key` of a map or a list is often a hash, but not that of a URL.
        is_bare = name.lower() == "key" and sign != "="
        return Shape.RANDOM if is_bare else GENERATED
    if name == "PASS" and ":" in sign:  # a test's verdict
        return Shape(0)
    is_variable = name.isupper() and sign == "="
    if name.lower() == "pin":
        return Shape.NUMBER
    is_password = name.endswith("PASS") if is_variable else name == "pass" and len(value.text) > 11
    if role is Role.SECRET and not is_password:
        if is_variable:
            return UNLIKE_WORDS | Shape.WORD
        return UNLIKE_WORDS if value.quoted or sign == "=" else UNMISTAKABLE
    if is_variable or name.startswith("--") or (value.quoted and not value.text.istitle()):
        return LITERAL
    # In code a bare word is a variable, and punctuation follows it.
    is_setting = sign != ":" and compiled(r"[ \t]*(?:\r?\n|$|`| #)").match(text.raw, value.end)
    shapes = UNLIKE_WORDS | Shape.NUMBER
    if is_setting and value.text.islower() and len(value.text) >= (9 if " =" in sign else 6):
        shapes |= Shape.WORD
    if compiled(r"-.*\d|\d.*-|-.*-").search(value.text):  # no variable is spelled so
        shapes |= Shape.NAME
    return shapes


def _after_a_space(text: Text, start: int, name: str, value: Value, role: Role) -> Shape:
    if role is Role.PASSWORD:
        is_netrc = compiled(r"\b(?:machine|default)\b.* login \S+ $").search(
            text.before(start, 200)
        )
        if is_netrc or (value.quoted and name.isupper()):
            return LITERAL
        if name.startswith("-") or name == "requirepass":
            is_verb = value.text.isalpha() and value.text.endswith("s")  # "--password takes"
            return Shape(0) if is_verb else UNLIKE_WORDS | Shape.NUMBER | Shape.WORD
        return UNLIKE_WORDS if len(value.text) >= 7 else Shape(0)
    if name.startswith("-"):
        return SURE[role]
    if name.lower() == "key":
        return Shape.RANDOM
    return GENERATED if role is Role.KEY or name.lower() != "pass" else Shape.STRONG
