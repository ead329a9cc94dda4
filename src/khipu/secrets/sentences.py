"""The value that a sentence or a label gives for a credential, where prose is likelier than one.

`AuthService1234` looks as a password does, so nearness proves nothing: the words must say that the
credential itself *is* this value.
"""

from khipu.secrets.names import Name, Role, fits, without_user
from khipu.secrets.scanning import Found, Text, Value, compiled
from khipu.secrets.shapes import (
    GENERATED,
    UNLIKE_WORDS,
    UNMISTAKABLE,
    Shape,
    shape_in_place,
    shape_of,
)

_WORDS = r"(?:[^\n.,;:=!?(){}\[\]<>\"`。，；！？]|\.(?=\w)){0,60}?"
_PREPOSITION = (
    r"(?:for|of|on|to|in|at|from|that|we|i|you|s?he|they|used|f.r|vo[nm]|zum?|de[lrs]?|d[uoai]"
    r"|para|pour|per|от|для|к|на)"
)
#: What may follow the name and leave it the subject: whose it is, or an adverb.
_ASIDE = (
    rf"(?: {_PREPOSITION} {_WORDS}| ?[(（][^\n()（）]{{1,30}}[)）]"
    rf"|, {_WORDS},"
    r"| (?:here|now|still|should|will)"
    r"| ?(?:先|[设用]置?的|已经?|现在|現在|目前|都|还|就|也"
    r"|默认|預設|统一|一律|暂时|被|我|应该){1,3})?"
)
_IS = (
    r"(?: (?:(?:is|was|be|has been|got) )?(?:now )?(?:re)?(?:set|changed|updated|rotated) to:? "
    r"|(?: (?:is|was|are|be|ist|lautet|auf|es|est|é|è)|['’]s)(?: now| still| just)?:? "
    r"| ?(?!://)[:=—：] ?"
    r"| ?(?:是|[为為]|(?:[修更]?改|[设設][置定]?|重置|更新|[换換])[为為成]"
    r"|用|[はが]|[는은])了?[:：]? ?)"
)
#: "Set the password to …". After another verb, `to` says where it goes.
_SETS = r"\b(?:(?:re)?set(?:s|ting)?|chang\w+|updat\w+|rotat\w+) (?:[\w'’-]+ ){0,4}[\w.-]*$"
#: The name is the object of something else, as in "the class that checks the password is …".
_GOVERNED = (
    r"(?:\b(?:(?:that|which|who) \w+s|\w+ing|of|for|behind|about) (?:the|an?|your|each) (?:\w+ )?"
    r")$"
)
#: After these, it is about something that belongs to the secret.
_ABOUT_OTHER = (
    r"\b(?:id|name|hash|checksum|digest|fingerprint|commit|sha\d*|version|file|path|field|column"
    r"|variable|class|type|function|label|format|prefix|algorithm|policy|length|ticket"
    r"|branch|library|module|package|manager|added|fixed|moved)\b"
    r"|名|字段|算法|文件|路径|格式|指纹|哈希|长度|提交|版本|有效期"
)
_NAMED_AFTERWARDS = r" (?:as|is) (?:the|your|my|our|its) (?:\w+ ){0,2}$"
#: A word follows that neither ends the phrase nor begins another.
_GOES_ON = (
    rf" (?!(?:{_PREPOSITION}|and|or|but|with|when|until|if|then|before|after"
    r"|since|as|so|by|because|unless|while|which|now|again|too|there|here|everywhere|today"
    r"|yesterday|und|et|y|e)\b)[a-z]"
    r"| ?(?![就即和再登请别吧了])[\u4e00-\u9fff]"
)
_NAMES_A_USER = r"\b(?:user|login|account|admin|root)|账[号户]|帐号|用户"
_CLAUSE_ENDS = r"[.,;]?(?:\r?\n|$)|[.,;] |[。，；]"
#: From a label's name to the next line that holds anything.
_LABEL_ENDS = (
    rf"{_ASIDE}(?: is| below|是|为|如下)?[*`]{{0,2}} ?([:：])?\*{{0,2}}[ \t]{{0,8}}\r?\n"
    r"(?:[ \t]{0,40}(?:```\w{0,12})?\r?\n){0,3}[ \t]{0,40}(?:[->] )?"
)
_ALONE = r"""["'`”’」]?[ \t]{0,40}(?:\r?\n|$)"""
#: A word of prose is seldom this long.
_LONG_WORD = 12
_COMMIT_CHARS = 40
#: No rule looks further from a name than this, and most Chinese prose has no such character.
_REACH, _STARTS_A_VALUE = 200, r"[!-~“‘「]"
_GENERATED = r"(?<![\w+/=-])[\w+/=-]{20}"
_LOOSELY = (
    rf"({_WORDS})(?:[,，]? ?[(（]?|:? )(?<![\w/=.+-])(?=[`\"'“]?(?=\S{{0,40}}\d)[\w+/=-]{{20}})"
)
#: In prose these mean something else than a credential.
_NO_NOUNS = ("pass", "auth", "authentication", "authorization", "sig", "jwt", "bearer")
#: Alone, these are also the words for a stored secret's name, a coin and a piece of text.
_AMBIGUOUS = r"(?<!api.)(?<!app.)(?<!client.)(?<!access.)(?:secret|token|cred\w+|凭证|令牌)$"
_GROUPS = rf"({_ASIDE}{_IS}| )[\"'`]?((?:[a-z\d]{{4}} ){{3,5}}[a-z\d]{{4}})(?! ?\w)"
#: What follows makes the value an owner or a maker: "… is AuthService1234's", "是 … 签发的".
_OWNS = r"['’]s\b| ?[\u4e00-\u9fff]{0,4}的"


def value_of(text: Text, name: Name) -> Value | None:
    """`The password of the router is …`, `密码是 admin/…`, `use … as the password`."""
    if not _is_a_noun(text, name):
        return None
    if not compiled(_STARTS_A_VALUE).search(text.raw, name.end, name.end + _REACH):
        return _before_the_name(text, name)
    return (
        _after_a_verb(text, name)
        or _beside_the_name(text, name)
        or _below_the_name(text, name)
        or _before_the_name(text, name)
    )


def likely_value_of(text: Text, name: Name) -> Value | None:
    """A generated string in the name's clause or below it, which may also be a hash or an id."""
    is_near = compiled(_GENERATED).search(text.raw, name.end, name.end + _REACH)
    if not is_near or not _is_a_noun(text, name) or name.text.lower() == "pin":
        return None
    if link := compiled(_LOOSELY).match(text.lower, name.end):
        value = text.value(link.end())
        if value and not compiled(_ABOUT_OTHER).search(link[1]):
            is_next = not link[1].strip(" is是为")
            if fits(value, GENERATED if is_next else Shape.RANDOM, Role.KEY):
                return value
    value, _ = _below(text, name) or (None, False)
    may_be_a_hash = name.role is Role.KEY or (value and len(value.text) == _COMMIT_CHARS)
    shapes = Shape.RANDOM if may_be_a_hash else GENERATED
    return value if value and fits(value, shapes, Role.KEY) else None


def is_sure(text: Text, name: Name, value: Value) -> bool:
    """Whether words alone prove it. A `key` may be a map's, and a value that could be a name in
    code may begin a longer phrase: "the password is Jasypt3 encrypted"."""
    between, before = text.raw[name.end : value.start], text.before(name.end, 60).lower()
    if "\n" in between:  # a label, and no sentence
        return True
    if name.role is Role.KEY:
        return False
    if shape_in_place(value) in Shape.SIGNED | GENERATED:
        return True
    if between.strip() in ("", "用") and compiled(_NAMES_A_USER).search(before):
        return True
    if between.strip() == "用":  # "重置密码用 …" may name the means
        return False
    goes_on = compiled(f"`?(?:{_GOES_ON})").match(text.lower, value.end)
    return not goes_on and not compiled(_AMBIGUOUS).search(before)


def in_groups(text: Text, name: Name) -> Found | None:
    """An app password, which is handed out in groups of four. Short words can look the same."""
    groups = name.role is Role.PASSWORD and compiled(_GROUPS).match(text.lower, name.end)
    if not groups or shape_of(compiled(r"\d").sub("z", groups[2])) is not Shape.PHRASE:
        return None
    is_sure = "=" in groups[1] or len(compiled(r"\b[^aeiouy ]{4}").findall(groups[2])) > 1
    is_labelled = compiled(r"(?i)\bapp|:|[^ -~]").search(text.before(groups.start(2), 30))
    return Found(*groups.span(2), "password", is_sure) if is_sure or is_labelled else None


def _is_a_noun(text: Text, name: Name) -> bool:
    return name.text.lower() not in _NO_NOUNS and not text.raw.endswith("/", 0, name.start)


def _after_a_verb(text: Text, name: Name) -> Value | None:
    link = compiled(f"({_ASIDE}){_IS}").match(text.lower, name.end)
    if not link and compiled(_SETS).search(text.before(name.end, 80).lower()):
        link = compiled(f"({_ASIDE}) to ").match(text.lower, name.end)
    value = without_user(text.value(link.end())) if link else None
    if not link or not value or compiled(_ABOUT_OTHER).search(link[1]):
        return None
    is_next = not link[1]
    if is_next and link[0].strip() in ":=" and name.text.isascii():
        return None  # an assignment, and judged as one
    shapes = _believed(text, name, value, is_next=is_next)
    is_means = "用" in link[0] and not _ends_a_clause(text, value)  # "密码用 … 加密"
    is_governed = compiled(_GOVERNED).search(text.before(name.start, 60).lower())
    if is_means or is_governed or compiled(_OWNS).match(text.raw, value.end):
        shapes &= Shape.SIGNED | Shape.RANDOM
    return value if fits(value, shapes, name.role) else None


def _beside_the_name(text: Text, name: Name) -> Value | None:
    """Chinese needs no word between, and English sets a value off with commas or brackets."""
    if name.text[0].isascii():
        link = compiled(r"""(?:, | \()(?=\S{8,300}(?:[,.)]|$))| (?=[`"'“])""").match(
            text.raw, name.end
        )
        value = text.value(link.end()) if link and name.role is not Role.KEY else None
        shapes = Shape.SIGNED | (GENERATED if value and value.quote else Shape.RANDOM)
        return value if value and fits(value, shapes, name.role) else None
    value = without_user(text.value(name.end + text.raw.startswith((" ", "（"), name.end)))
    if not value:
        return None
    return value if fits(value, _believed(text, name, value, is_next=True), name.role) else None


def _below(text: Text, name: Name) -> tuple[Value, bool] | None:
    """The value that has the next line to itself, and whether a colon leads to it."""
    link = compiled(_LABEL_ENDS).match(text.lower, name.end)
    value = text.value(link.end()) if link else None
    if not link or not value or not compiled(_ALONE).match(text.raw, value.end):
        return None
    return None if compiled(_ABOUT_OTHER).search(link[0]) else (value, bool(link[1]))


def _below_the_name(text: Text, name: Name) -> Value | None:
    if not (below := _below(text, name)):
        return None
    value, has_colon = below
    # Without a colon, a sentence that happens to end with the name is no label.
    words = text.before(name.start, 80).strip("#*-> \t").split()
    is_label = has_colon or len(words) < 2 or not name.text.islower()
    is_password, size = name.role is Role.PASSWORD, len(value.text)
    if name.role is Role.KEY:
        shapes = GENERATED if has_colon else Shape.RANDOM if is_label and words else Shape(0)
    elif not is_label:
        shapes = Shape.RANDOM | (Shape.STRONG if is_password else Shape.SIGNED)
    else:
        is_long = size >= (7 if is_password else _LONG_WORD)
        shapes = UNLIKE_WORDS | Shape.NUMBERED if is_long else UNMISTAKABLE
    if is_password and has_colon and size >= 6:
        is_telling = size >= _LONG_WORD and value.text.islower()
        shapes |= Shape.WORD if is_telling else Shape.NUMBER
    return value if fits(value, shapes, name.role) else None


def _before_the_name(text: Text, name: Name) -> Value | None:
    if not text.raw.endswith(" ", 0, name.start):
        return None
    before = text.before(name.start, 240)
    words = compiled(_NAMED_AFTERWARDS).search(before[-60:])
    if not words or compiled(_GOES_ON).match(text.lower, name.end):  # "… is the password store"
        return None
    verb = name.start - len(words[0])
    value = text.value(verb - len(before.removesuffix(words[0]).rpartition(" ")[2]))
    shapes = UNMISTAKABLE if name.role is Role.PASSWORD else Shape.RANDOM
    return value if value and fits(value, shapes, name.role) else None


def _ends_a_clause(text: Text, value: Value) -> bool:
    return bool(compiled(f"[`\"'”’」]?(?:{_CLAUSE_ENDS})").match(text.raw, value.end))


def _believed(text: Text, name: Name, value: Value, *, is_next: bool) -> Shape:
    if name.text.lower() == "pin":
        return Shape.NUMBER if is_next else Shape(0)
    if name.role is Role.KEY:
        return GENERATED if is_next else Shape.RANDOM
    is_set_off = value.quote or _ends_a_clause(text, value)
    if name.role is not Role.PASSWORD:
        is_long = len(value.text) >= _LONG_WORD and name.role is Role.SECRET
        return UNMISTAKABLE | Shape.NUMBERED if is_long and is_set_off else UNMISTAKABLE
    if not is_set_off:
        return UNLIKE_WORDS if is_next else UNMISTAKABLE
    shapes = UNLIKE_WORDS | Shape.PHRASE | Shape.NUMBERED
    shapes |= Shape.NUMBER if len(value.text) >= 6 else shapes
    is_telling = len(value.text) >= _LONG_WORD or bool(value.quote and is_next)
    is_telling |= not name.text[0].isascii() and len(value.text) >= 9  # amid another script
    return shapes | Shape.WORD if is_telling and value.text.islower() else shapes
