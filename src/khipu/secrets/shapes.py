"""What a value looks like, whatever stands around it."""

from enum import Flag, auto
from functools import lru_cache

from khipu.secrets.scanning import Value, compiled


class Shape(Flag):
    #: A placeholder, an expression, a path, a quantity, a standard's name, or prose.
    ORDINARY = auto()
    #: Letters alone: `lantern`.
    WORD = auto()
    #: Words joined as in code or in a resource's name: `dbLogin`, `wildcard-cert`.
    NAME = auto()
    #: Such a name with a number in it: `wildcard-cert-2025`.
    NUMBERED = auto()
    #: With a digit, but spelled as a member, a constant or a path is: `Winter.sky9`, `AB_12`.
    CODE = auto()
    #: Several words, none of them grammar.
    PHRASE = auto()
    NUMBER = auto()
    #: Letters with a digit or a sign: `hunter2`.
    MIXED = auto()
    #: Both cases and several digits, as password rules demand and as a class may be named.
    CASED = auto()
    #: As password rules demand, with a sign that no name holds.
    SIGNED = auto()
    STRONG = CASED | SIGNED
    #: Generated, but so are hashes and ids: hexadecimal, or a UUID.
    HEX = auto()
    RANDOM = auto()


GENERATED = Shape.HEX | Shape.RANDOM
UNMISTAKABLE = Shape.STRONG | GENERATED
UNLIKE_WORDS = Shape.MIXED | UNMISTAKABLE
NOT_WORDS = UNLIKE_WORDS | Shape.NUMBERED
LITERAL = ~(Shape.ORDINARY | Shape.CODE)

#: These stand for something else even between quotes.
_STAND_IN = (
    r"(?:\$(?:env:)?[a-z_]+\d?)+$|\$\d$|%[a-z_]+%?$|%\(\w+\)s$|\$\([\w./]+(?: |\)$)"  # a variable
    r"|.*(?:\$\{.*\}|\{\{.*\}\})|[#@]?\{.*\}$|<.*>$|[(\[]+[\w .:/-]*[)\]]+$"  # a slot
    r"|.*\[secret\]|enc[(\[]|[a-z_]+\(\d{1,3}\)$|#[a-z_-]+$"  # a mask, a cipher, a type, an id
    r"|.*(?:\.\.\.|\*\*\*|xxxx)|(.)\1*$"  # blanked out
    r"|(?:.*[_-])?(?:your|example|placeholder|redacted|change_?-?me|replace|dummy)(?![a-z\d])"
    r"|(?:~|\.\.?|\$\w+)?/[\w.-]{1,24}(?:/[\w./*@~ -]*)?$|[a-z]:[\\/][\w\\/. -]*$"  # a path
    r"|[a-z+]{2,20}://|[au]rn:|projects/|0x[\da-f]{40}$"  # an address, also of a contract
    r"|(?!base64)[a-z]+\d{0,3}:[\da-f-]{16,}$"  # a digest, or a record's key
    r"|[a-z_]{3,}(?:[:=][\w,.]+)?(?:[|,][a-z_]{3,}(?:[:=][^|]+)?)+$|(?:min|max)\w*[:=]\d+$"  # rules
    r"|/?\^.*[\[(\\].*\$/?$|.*\{\d+,\d*\}|\[.*-.*\][+*]$"  # a pattern
)
#: Without quotes a value ends at a space or a comma, so its start must tell.
_STARTS_AS_CODE = (
    r"\$(?:[{(]|[a-z_][a-z_:\d]*$)|[<{(\[\\]|[#@]\{|.*(?:\$\{|\{\{)"
    r"|![a-z_]+$|[&*]+[a-z_.]+$"  # a YAML tag or alias
    r"|--?[a-z]|@(?:[\w-]+[./]|[a-z_]+$)"  # the next flag, a file, a package or a decorator
    r"|(?:~|\.\.?)?/[\w.-]{1,24}/|[a-z]:(?:$|[\\/])"  # a path
)
#: What a manifest or a lock file gives a package: a version, a range, a tag or a source.
_VERSION = (
    r"[\[(]?(?:(?:[~^<>=]{1,3}|!=) ?v?\d{1,4}(?:\.[\dx*]+)*|(?:v|\d!)?\d{1,4}(?:\.[\dx*]+)+)"
    r"(?:[a-z]{1,5}\d*)?(?:[-+._@=(,| ][\w.,|+@=()\]<>~^*/! -]*)?$"
    r"|(?:latest|next|canary|beta|alpha|stable|nightly|dev-[a-z/-]+)$"
    r"|(?:npm|jsr|workspace|catalog|file|link|portal|patch):|git(?:hub|lab):[\w.-]+/"
    r"|[a-z][\w.-]*(?:/[\w.-]+#(?:v\d[\d.]*|[\da-f]{7,40}|main|master)$|[:@][~^]?\d+\.\d+\.\d)"
)
_EXPRESSION = (
    r"[a-z_$][\w$]*(?:(?:[?!]?\.|::|->)[a-z_$][\w$]*)*(?:!?[(\[{].*|[!?])$"  # a call or an index
    r"|[a-z_$][\w$-]*(?:(?:[?!]?\.|::|->)[a-z_$*][\w$-]*)+(?::\d+)*$"  # a member, or a file
    r"|[a-z_][\w.-]*=(?:[^=]|$)"  # the next assignment
)
_QUANTITY = (
    r"v?\d+(?:[-.:/x]\d+)+(?:t[\d:.]+z?|/tcp|/udp)?$"  # a version, a date, ports
    r"|0x[\da-f]{1,8}$|[#~+-]\d+$"
    r"|\d[\d.-]{0,5}\+?(?:[a-z]{1,2}|-[a-z-]+|bits?|bytes?|chars?|days?|hours?|min|sec)?$(?<!\d)"
    r"|[~$]?\d[\d.]{0,8}[kmg]?(?:[-/+~](?:[a-z]+|\d[\d.]*[kmgsh]?))+$"  # a rate, or a range
)
#: Algorithms, protocols and types with a number in their name.
_STANDARD = (
    r"(?:sha|md|aes|rsa|des|sm|hs|rs|es|ps|ed|x|p|secp|curve|chacha|poly|pbkdf|argon|blake|base|utf"
    r"|oauth|pkcs|rfc|iso|fips|tls|ssl|wpa|ipv|u?int|u|i|bytes|uuid|ntlm|http|fido|bip|log|s|ec|k)"
    r"[-_#.v]{0,2}\d{1,5}(?:id|url|[a-z]\d?|array|string)?(?:(?:private|public)key)?"
    r"(?![a-z\d])(?=(?:[-_./+:=]+[a-z]*\d*[a-z]?)*+(?:$|[(\[]))"
    r"|1password|2fa"
)
#: Those that are part of many a name in code, such as `CachedX509Token`.
_STANDARD_WITHIN = (
    r"(?:x509|pkcs\d\d?|sha(?:256|384|512)|base(?:32|64)|ed25519|oauth2|utf(?:8|16)|argon2"
    r"|int(?:32|64)|aes(?:128|256))(?!\d)"
)
#: Of what is spelled as code is, that which holds a digit and is no call, number or standard.
_MAY_BE_CHOSEN = (
    rf"(?!{_QUANTITY}|(?:[a-z]+[-_])?(?:{_STANDARD})|.*\.[a-z]{{2,4}}$)(?=.*\d)[\w.@!?/-]+$"
)
_ABOUT_SECRETS = r"pass(?:w[a-z]*|phrase|e?\b)|pwd|secret|token|(?<!mon)key\b|credential|hash"
_VOCABULARY = frozenset(
    """true false none null nil undefined yes off str string text bytes int integer number bool
    boolean any object unknown varchar value name user username admin test foo bar todo empty blank
    same auto default env file input prompt hidden plain plaintext write read inherit include omit
    bearer basic digest bcrypt scrypt argon vault keychain keyring reset change wrong incorrect
    invalid unset mandatory manager policy field here await new the not and for from with that
    this too must should will are was has have you enter please lowercase uppercase
    alphanumeric password passphrase secret token key is to of in or be at on it de la""".split()  # noqa: SIM905
)
_INFLECTED = r"(?:ed|ing|ions?|ly|[ai]ble|al|ive|ment|ity|ness|less|ous|ent|ory|ary|ance|ence)$"
#: A sign that no name holds, with a digit or with capitals where no word has them.
_SIGNED_TEXT = (
    r"(?=.*[^\w./:-])(?=.*[A-Za-z].*\d|.*\d.*[A-Za-z]|(?=.*[a-z])(?:.*?[A-Z]){3})[!-~]{6,}$"
)
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"


@lru_cache(maxsize=1024)
def shape_of(value: str) -> Shape:
    lower = value.lower()
    if _is_scrambled(value):
        return Shape.SIGNED
    if len(value) < 4 or not value.isascii() or _stands_for_another(value, lower):
        return Shape.ORDINARY
    if " " in value:
        return _shape_of_words(value.split())
    if value.isdigit():
        return Shape.NUMBER
    if compiled(r"(?:0x)?[\da-f]{16,}$|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$").match(lower):
        return Shape.HEX
    if is_random(value) and not compiled(r"[(\[{]|P(?:rivate|ublic)Key").search(value):
        return Shape.RANDOM
    if _is_technical(value, lower):
        return Shape.CODE if compiled(_MAY_BE_CHOSEN).match(lower) else Shape.ORDINARY
    return _shape_of_chosen(value, lower)


def shape_in_place(value: Value) -> Shape:
    """Quotes hold no code, so there a sign among letters and digits is a password's."""
    shape = shape_of(value.text)
    is_text = value.quote not in ("", "`") and shape in Shape.ORDINARY | Shape.NAME
    is_signed = is_text and compiled(_SIGNED_TEXT).match(value.text)
    return Shape.SIGNED if is_signed and not is_stand_in(value.text) else shape


def is_stand_in(value: str) -> bool:
    found = compiled(f"{_STAND_IN}|{_VERSION}").match(value.lower())
    return bool(found) and not _is_scrambled(value)


def _is_scrambled(value: str) -> bool:
    """A generated password may begin or end with a sign, as a variable does, but holds no words."""
    if not compiled(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\W)(?!.*\*\*\*)[A-Za-z\d!@#$%^&*]{12,}$").match(
        value
    ):
        return False
    return len(value) < 3 * len(compiled(_PIECE).findall(value)) and not is_made_of_words(value)


def is_made_of_words(value: str) -> bool:
    """As a long name in code is, however many numbers it holds."""
    words = filter(_is_pronounceable, map(str.lower, compiled("[A-Z][a-z]+").findall(value)))
    return sum(map(len, words)) > 0.72 * sum(map(str.isalpha, value))


def is_random(value: str) -> bool:
    """Words come in long runs of one kind of character; generated text changes kind often."""
    runs = compiled(r"[A-Za-z\d]{5,}").findall(compiled(r"\d{9,}").sub("0", value))
    letters = "".join(runs)
    if len(letters) < 16 or 2 * len(letters) < len(value):
        return False
    pieces = compiled(_PIECE).findall(" ".join(runs))
    numbers = sum(map(str.isdigit, pieces))
    if len(letters) < 3 * len(pieces) or numbers >= len(runs) + 2:
        return True
    words = [piece for piece in pieces if _is_pronounceable(piece.lower())]
    return 2 * sum(map(len, words)) < len(letters)


def _is_pronounceable(piece: str) -> bool:
    vowels = sum(map(piece.count, "aeiouy"))
    return 5 * vowels >= len(piece) > 2 and not compiled("[^aeiouy]{5}").search(piece)


def _stands_for_another(value: str, lower: str) -> bool:
    if value[0] == "$" and compiled(r"\$[A-Z][a-z]+\w*\d\d").match(value):
        return False
    return is_stand_in(value) or bool(compiled(_STARTS_AS_CODE).match(lower))


def _is_technical(value: str, lower: str) -> bool:
    if compiled(r"[A-Z][a-z]\w*\d\d!$|[A-Z]\w*\.\w*\d\d$|(?=.*\d).*[(\[{].*[#%^@]").match(value):
        return False  # a password with a sign that code uses too
    return bool(
        compiled(f"{_EXPRESSION}|{_QUANTITY}|(?:[a-z]+[-_])?(?:{_STANDARD})").match(lower)
        or compiled(r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$|[A-Z]{2,8}-\d{1,5}$").match(value)
        or compiled(r"[a-z][\w.-]*(?:/[a-z][a-z\d._-]*)+/?$|[\w.+-]+@[\w-]+\.[a-z.]+$").match(value)
        or compiled(r"(?:[a-z][a-z\d_-]+/){2,}[\w.-]+$").match(value)
        or not compiled(r"[a-z\d]").search(lower)
    )


def _shape_of_words(words: list[str]) -> Shape:
    if words and words[0].lower() not in _VOCABULARY and shape_of(words[0]) in Shape.STRONG:
        return Shape.PHRASE
    plain = all(word.isalpha() and word.islower() and len(word) > 1 for word in words)
    is_phrase = len(words) >= 3 and plain and _VOCABULARY.isdisjoint(words)
    return Shape.PHRASE if is_phrase else Shape.ORDINARY


def _is_named_after_a_secret(value: str, lower: str) -> bool:
    """Such as `db_password` and `mytoken`, but not `supersecret`."""
    rest = compiled(_ABOUT_SECRETS).sub("", lower)
    return rest != lower and (len(rest) < 5 or not value.isalpha() or value != lower)


def _shape_of_chosen(value: str, lower: str) -> Shape:
    """A value that a person made up: a password, or the name of something."""
    digits = sum(map(str.isdigit, compiled(_STANDARD_WITHIN).sub("", lower)))
    has_sign = bool(compiled(r"[!@#$%^&*+?~]").search(value))
    both_cases = value not in (lower, value.upper())
    if digits < 2 and not has_sign and _is_named_after_a_secret(value, lower):
        return Shape.CODE if digits else Shape.ORDINARY
    if compiled("[A-Za-z][a-z]+$|[A-Z]+$").match(value):
        is_prose = lower in _VOCABULARY or compiled(_INFLECTED).search(lower)
        return Shape.ORDINARY if is_prose else Shape.WORD
    if not has_sign and (not digits or (not both_cases and not value.isalnum())):
        return Shape.NUMBERED if digits else Shape.NAME
    if len(value) >= 8 and digits + has_sign >= 2 and (both_cases or has_sign):
        return Shape.SIGNED if has_sign else Shape.CASED
    return Shape.MIXED
