"""Credentials that their place gives away: in a URL, a header, a command or a statement."""

import binascii
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from khipu.secrets.names import USER
from khipu.secrets.scanning import Found, Text, Value, compiled
from khipu.secrets.shapes import (
    GENERATED,
    LITERAL,
    NOT_WORDS,
    UNLIKE_WORDS,
    UNMISTAKABLE,
    Shape,
    shape_in_place,
    shape_of,
)


class _Rule(NamedTuple):
    kind: str
    cues: tuple[str, ...]
    #: Matched at a cue, in lower case. The value is its group, or else what follows it.
    pattern: str
    shapes: Shape
    #: What the line must hold before the cue, in lower case.
    after: str = ""
    #: How the cue must be spelled, where its letter case matters.
    exact: str = ""
    #: Those of its shapes that may as well be a name or an id there.
    likely: Shape = Shape.ORDINARY


_ARGUMENT = r"""(?:"[^"\n]{0,80}"|'[^'\n]{0,80}'|[^\s|;&]{1,80})"""
_SAME_COMMAND = r"[^|;&]*$"
#: The option by which programs take a password. The same letter means other things to others.
_PASSWORD_OPTIONS = {
    " -p ": r"(?:docker|podman|buildah|skopeo|registry|az|oc|cf) login|mongo[a-z]*|cqlsh",
    " -P ": r"sqlcmd|bcp|mosquitto_[ps]ub|ipmitool|zip|unzip",
    " -a ": r"(?:redis|valkey)-cli",
    " -w ": r"ldap[a-z]+",
    " -p": r"(?:mysql|mariadb)[a-z-]*(?=(?:\.exe)?(?: +-| *$))|7z[az]?|(?:un)?rar",
}
#: Before a program that is run. After an option, or as a path's end, its name is an argument,
#: unless a user or a host follows.
_RUNS = (
    r"""(?:(?:^|[`"'(|;&$>]|[^\0-\x7f]) *(?:\S*[/\\])?"""
    r"|(?<!\S)(?!--?\w|find )\S+ +(?:\S*bin/)?|\b(?=\w+ +-[uh](?!ser )))"
)
#: Right after a user's name, with at most a host between.
_NAMES_A_USER = r"\s(?:-u|--user|--username)[ =]?\S+(?: (?:-h|--host)[ =]?\S+)?$"
_ACCOUNT = (
    r"(?:\b(?:(?:(?:log(?:ged|s)? ?in|sign ?in)\b[^.;]{0,40} (?:as|with))|login|creds|credentials"
    r"|account|user)(?: is| are)?:? |(?:账[号户]|帐号|登[录陆]|用户名)[是为用:： ]{0,2})"
    r"`?(?:[a-z][\w.@-]{0,40}`?)?$"
)
_LOGS_IN = r"\b(?:log(?:ged|s)?|sign(?:ed|s)?) ?in\b[^.;]{0,60}"
_STORES = r"secrets? (?:set|put|create)"
_NOT_A_NUMBER = (LITERAL | Shape.CODE) & ~Shape.NUMBER
#: From a URL's user to the end of the URL.
_AFTER_A_USER = r"""://([^\s:/\[?#"'`]{0,200}):((?:(?!://)[^\s"'`<>]){1,400})"""
#: Elsewhere `host:80/a@b` is a port and a path.
_NO_AT_IN_PATHS = r"(?:postgres(?:ql)?|mysql|mariadb|mssql|mongodb|rediss?|amqps?)(?:\+\w+)?$"
_HOST = r"@(?!sha256:)(?<!/@)(?:[\w-]+|\[|\$)"
_PLAINLY_A_HOST = r"@(?:[\w-]+(?:(?:\.[\w-]+)+|:\d+)|localhost)(?:[/?#:,]|\W*$)"

_RULES = (
    _Rule("token in a URL", ("://",), r"(?<!ssh)://([\w-]{16,300})(?::[\w-]{0,20})?@\w", GENERATED),
    _Rule(
        "webhook",
        ("hook",),
        r"hook(?:s?/|s?\.[\w.-]{1,60}/|b2/)(?:[\w@.-]{1,80}/){0,5}([\w-]{20,200})(?![\w.-]*\.\w)",
        GENERATED,
        after=r"https://(?!(?:api\.|www\.)?git(?:hub|lab)\.com)\S*$",
    ),
    _Rule("webhook", ("incomingwebhook/",), r"incomingwebhook/(\w{20,200})", GENERATED),
    _Rule("password", ("\nlogin ", " login "), r"\slogin \S+\s+password ", LITERAL),
    _Rule("token", ("?ak=", "&ak="), r".ak=", Shape.RANDOM),
    _Rule("password", (", password ",), r", password (?=[a-z]{12,40}\.?(?:\n|$))", Shape.WORD),
    _Rule("token", ("/bot",), r"/bot\d{6,12}:([\w-]{30,60})", GENERATED),
    _Rule("token", ("bearer ",), r"bearer +", GENERATED),
    _Rule("token", ("bearer ",), r"bearer +(?=[\w.-]{8})", NOT_WORDS),
    _Rule(
        "token",
        ("authorization",),
        r"""authorization\\?["']?\]? ?[:=,] ?\\?["']?[a-z-]{3,20} ([\w.~+/=:-]{8,4000})""",
        NOT_WORDS,
    ),
    _Rule(
        "token",
        ("authorization",),
        r"""authorization: (?:bearer|basic|token) ([\w.~+/=-]{8,300})["']""",
        _NOT_A_NUMBER,
    ),
    *(
        _Rule(
            "password",
            (option.lower(),),
            # A number that could be a port is taken for one.
            rf"{option.lower()}(?!\s|\d{{1,5}}(?![\w!@#$%&*]))",
            shapes,
            after=rf"{place}(?:{programs})(?:\.exe)?(?: {_SAME_COMMAND}|$)",
            exact=option,
        )
        for option, programs in _PASSWORD_OPTIONS.items()
        for place, shapes in ((r"\b", UNMISTAKABLE), (_RUNS, LITERAL | Shape.CODE))
    ),
    _Rule("password", ("sshpass -p",), r"sshpass -p ?", LITERAL | Shape.CODE),
    _Rule("password", (" -p",), r" -p ?", Shape.STRONG | Shape.RANDOM, after=_NAMES_A_USER),
    _Rule("password", (" -u", " --user"), r" (?:-u|--user)[ =]?[\w.@-]{1,80}[:,%]", Shape.STRONG),
    _Rule("password", ("securestring ",), r"securestring (?:-string )?(?=[\"'])", LITERAL),
    _Rule("token", ("?code=", "&code="), r".code=([\w%=-]{30,300})", Shape.RANDOM),
    _Rule(
        "token",
        ("authenticat",),
        r"\w+ (?:with|using) ",
        Shape.SIGNED | GENERATED,
        likely=Shape.HEX,
    ),
    _Rule(
        "password",
        (" with ",),
        r" with ",
        Shape.SIGNED | GENERATED,
        after=f"{_LOGS_IN}$",
        likely=Shape.HEX,
    ),
    _Rule("password", (" with ",), r" with ", UNMISTAKABLE, after=rf"{_LOGS_IN} as \S+$"),
    _Rule("password", (" and ",), r" and ", Shape.STRONG, after=rf"{_LOGS_IN} (?:admin|root)$"),
    _Rule("password", ("用",), r"用 ?(?=[!-~]{8,80} ?登[录陆入])", Shape.SIGNED),
    _Rule(
        "password",
        (" -u", " --user", " --auth", " -a ", " --proxy-user"),
        r""" (?:-[ua] ?|--(?:proxy-)?(?:user|auth)[ =])["']?[\w.@\\-]{0,80}[:%]([^\s"'`]{1,300})""",
        _NOT_A_NUMBER,
        after=rf"\b(?:curl|https?|xh|smbclient|rpcclient)\b(?!:){_SAME_COMMAND}",
    ),
    _Rule(
        "password",
        ("echo ", "printf "),
        r"""\w+ (?:-n )?["']?(?:\w{1,32}:)?([^\s"'|]{1,100})["']? ?\|"""
        r"[^\n|]{0,120}?(?:sudo -s\b|(?:passw(?:or)?d|token|key)[ -]+stdin|chpasswd|--with-token"
        rf"|{_STORES})",
        LITERAL,
    ),
    _Rule(
        "password",
        ("htpasswd ", "add_user ", "change_password "),
        rf"(?:htpasswd -\w{{0,4}}b\w{{0,4}} {_ARGUMENT}|\w+_\w+) {_ARGUMENT} ",
        UNLIKE_WORDS,
    ),
    _Rule(
        "assigned secret",
        ("secret ", "secrets "),
        rf"{_STORES} (?:[^\n|;&]{{1,200}}? (?:(?:-b|--body|--value)[ =]|<<< ?)|{_ARGUMENT} +)",
        UNLIKE_WORDS,
        likely=UNLIKE_WORDS,
    ),
    _Rule(
        "password",
        ("pass", "pwd", "密码", "口令"),
        r"(?:pass(?:word)?|pwd|密码|口令)(?: is| are|[是为]|\*\*)?[:： *]{0,4}"
        r"`?[\w.@-]{1,60}`? ?/ ?",
        NOT_WORDS | Shape.NUMBER | Shape.WORD,
        likely=Shape.WORD,
        after=rf"{USER} ?(?:[/&和、]|and)? ?$",
    ),
    _Rule(
        "password",
        (".fill(", ".type(", ".send_keys(", ".sendkeys(", ".setvalue("),
        r"""\.\w+\((?=(?:"[^"\n]{1,100}"|'[^'\n]{1,100}')\))""",
        LITERAL | Shape.CODE,
        after=r"(?:password|pwd|密码)[^;.]{0,40}(?:\.\w+\(\))*$",
        likely=Shape.WORD | Shape.NAME | Shape.PHRASE,
    ),
    _Rule("password", ("identified ",), r"identified (?:with \w{1,40} )?by (?=')", LITERAL),
    _Rule("password", ("identified by ",), r"identified by ", Shape.STRONG),
    _Rule(
        "password",
        ("auth", "login(", "credential"),
        r"""(?!author)[a-z]{4,20} ?(?:[=:] ?)?[(\[]["'][^"'\n]{1,80}["'], ?(?=["'])""",
        UNLIKE_WORDS,
    ),
    _Rule("password", (":5432:",), r":5432:[\w*-]{1,63}:[\w*-]{1,63}:", _NOT_A_NUMBER),
    _Rule(
        "password",
        ("sqlplus ", "expdp ", "impdp ", ":thin:"),
        r":?\w+[ :](?:-s )?\w{1,30}/([^\s@]{1,100})",
        LITERAL,
    ),
    _Rule(
        "password",
        (" / ", "admin/", "root/"),
        r"[a-z]* ?/ ?",
        Shape.STRONG,
        after=_ACCOUNT,
    ),
)
_CUES = {cue: [rule for rule in _RULES if cue in rule.cues] for rule in _RULES for cue in rule.cues}
_REACH = 300


def find(text: Text) -> Iterator[Found]:
    done = 0
    for at, cue in text.places(_CUES):
        for rule in _CUES[cue] if at >= done else ():
            value = _value(text, rule, at)
            if value and (shape := shape_in_place(value)) in rule.shapes:
                found = text.found(value, rule.kind, is_sure=shape not in rule.likely)
                done = found.end
                yield found
                break
    yield from _in_urls(text)
    yield from _in_base64(text)
    yield from _in_data_sources(text)
    yield from _in_cookies(text)


def _value(text: Text, rule: _Rule, at: int) -> Value | None:
    match = compiled(rule.pattern).match(text.lower, at)
    if not match:
        return None
    if not text.raw.startswith(rule.exact, at):
        return None
    if rule.after and not compiled(rule.after).search(text.before(at, _REACH).lower()):
        return None
    if match.lastindex:
        start, end = match.span(1)
        return Value(start, text.raw[start:end], "'" * text.raw.startswith("'", end))
    return text.value(match.end())


def _in_data_sources(text: Text) -> Iterator[Found]:
    """Go's `user:password@tcp(host)`."""
    for at, _ in text.places(["@tcp(", "@unix("]):
        password = compiled(r"\w:(\S+)$").search(text.before(at, 100).rpartition(" ")[2])
        if password and shape_of(password[1]) in LITERAL:
            yield Found(at - len(password[1]), at, "password in a URL")


def _in_urls(text: Text) -> Iterator[Found]:
    """A password may hold `@` and `/` as they are, and so may the path after the host."""
    for at, _ in text.places(["://"]):
        url = compiled(_AFTER_A_USER).match(text.raw, at)
        if not url or "@" not in url[2]:
            continue
        has_port = compiled(r"(?i)(?:\d{1,5}|port)[/?#]").match(url[2])
        if has_port and not compiled(_NO_AT_IN_PATHS).search(text.before(at, 20).lower()):
            continue
        rest = compiled(r"\?\w+=").split(url[2], 1)[0]
        hosts = [found.start() for found in compiled(_HOST).finditer(rest)]
        plain = (host for host in hosts if compiled(_PLAINLY_A_HOST).match(rest, host))
        password = rest[: next(plain, max(hosts, default=0))]
        if "@" in url[1] and "/" in password:  # `git@host:team/repository@tag`
            continue
        has_a_sign = compiled(r"(?![$%*]|.*(?:\$\{|\{\{))[^{]*[/@]").match(password)
        if has_a_sign or shape_of(password) is not Shape.ORDINARY:
            yield Found(url.start(2), url.start(2) + len(password), "password in a URL")


def _in_base64(text: Text) -> Iterator[Found]:
    """`Basic`, and then what decodes to `user:password`."""
    for at, cue in text.places(["basic "]):
        if word := compiled(r"[A-Za-z\d+/]{8,400}={0,2}").match(text.raw, at + len(cue)):
            with suppress(binascii.Error):
                if compiled(r"[\w.@-]+:[!-~]{3,}").fullmatch(
                    binascii.a2b_base64(word[0]).decode("latin-1")
                ):
                    yield Found(*word.span(), "password")


def _in_cookies(text: Text) -> Iterator[Found]:
    done = 0
    for at, _ in text.places(["cookie", " -b '", ' -b "']):
        header = compiled(r"""(?:cookie(?:["']?:| ["']) ?| -b )["']?[^\n"']*""")
        if at >= done and (line := header.match(text.lower, at)):
            done = line.end()
            for cookie in compiled(r"=([\w%.+/:=-]{8,})").finditer(text.raw, at, done):
                name = text.before(cookie.start(), 20).lower()
                is_login = compiled(r"(?:sess(?:ion)?_?(?:id)?|sid|auth|token|jwt)$").search(name)
                if shape_of(cookie[1][:300]) in (NOT_WORDS if is_login else GENERATED):
                    yield Found(*cookie.span(1), "cookie")
