"""Credentials that their place gives away: in a URL, a header, a command or a statement."""

from collections.abc import Iterator
from typing import NamedTuple

from khipu.secrets.scanning import Found, Text, Value, compiled
from khipu.secrets.shapes import (
    GENERATED,
    LITERAL,
    PLAIN_PASSWORD,
    UNLIKE_WORDS,
    UNMISTAKABLE,
    Shape,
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
    #: The cue's letter case matters.
    exact: bool = False


_ARGUMENT = r"""(?:"[^"\n]{0,80}"|'[^'\n]{0,80}'|[^\s|;&]{1,80})"""
_SAME_COMMAND = r"[^|;&]*$"
_MYSQL = rf"(?<!--name )\b(?:mysql|mariadb)[a-z-]*(?= -|$){_SAME_COMMAND}"
_NAMES_A_USER = rf"\s(?:-u|--user|--username)[ =]?\S{_SAME_COMMAND}"
_LOGS_IN = (
    r"\b(?:(?:docker|podman|registry|az|oc|cf) login|mongo[a-z]*|redis-cli|valkey-cli|ldap[a-z]+"
    rf"|sqlcmd|cqlsh|mosquitto_[ps]ub|ipmitool|zip|unzip|7z|(?:un)?rar)(?: {_SAME_COMMAND}|$)"
)
_ACCOUNT = (
    r"\b(?:log(?:ged)? ?in|sign ?in|creds|credentials|account|user)\b|账[号户]|帐号|登[录陆]|用户名"
)
_ACCESS_CUES = (
    *("log in", "logs in", "logged in", "login", "sign in", "signs in", "signed in", "/user:"),
    *("authenticat", "password", "unlock", "keystore", "smtp", "snmp", "ak/sk", "/p:"),
    *("登录", "登陆", "登入", "账号", "帐号", "密码"),
)
_LONE_WORD = r"(?<![!#-&*+\--9@-Z\\^_a-z])[A-Za-z][A-Za-z\d!@#$%&*_-]{7,80}"
_NOT_A_NUMBER = LITERAL & ~Shape.NUMBER

_RULES = (
    _Rule("password in a URL", ("://",), r"://[^\s:/@\[]{0,200}:([^\s/]{1,300})@[\w\[]", LITERAL),
    _Rule("token in a URL", ("://",), r"(?<!ssh)://([\w-]{16,300})(?::[\w-]{0,20})?@\w", GENERATED),
    _Rule(
        "webhook",
        ("hook",),
        r"hook(?:s?/|s?\.[\w.-]{1,60}/|b2/)(?:[\w@.-]{1,80}/){0,5}([\w-]{20,200})(?![\w.-]*\.\w)",
        GENERATED,
        after=r"https://(?!(?:api\.|www\.)?git(?:hub|lab)\.com)\S*$",
    ),
    _Rule("webhook", ("incomingwebhook/",), r"incomingwebhook/(\w{20,200})", GENERATED),
    _Rule("token", ("-token: ",), r"-token: (?=\w{16})", UNLIKE_WORDS, after=r"\bcurl\b"),
    _Rule("token", ("secret, ", "token, ", "key, "), r"\w+, (?=[\w-]{24,},)", Shape.RANDOM),
    _Rule("token", ("key 是", "key是", "key 为", "key为"), r"key ?. ?", GENERATED),
    _Rule("password", ("\nlogin ", " login "), r"\slogin \S+\s+password ", LITERAL),
    _Rule("token", ("?ak=", "&ak="), r".ak=", Shape.RANDOM),
    _Rule("password", (", password ",), r", password (?=[a-z]{12,40}\.?(?:\n|$))", Shape.WORD),
    _Rule("token", ("/bot",), r"/bot\d{6,12}:([\w-]{30,60})", GENERATED),
    _Rule("token", ("bearer ",), r"bearer +", GENERATED),
    _Rule("token", ("bearer ",), r"bearer +(?=[\w.-]{8})", UNLIKE_WORDS),
    _Rule(
        "token",
        ("authorization",),
        r"""authorization\\?["']?\]? ?[:=,] ?\\?["']?[a-z-]{3,20} ([\w.~+/=:-]{8,4000})""",
        UNLIKE_WORDS,
    ),
    _Rule("password", (" -p",), r" -p(?=\S)", LITERAL, after=_MYSQL, exact=True),
    _Rule("password", ("sshpass -p",), r"sshpass -p ?", LITERAL),
    _Rule("password", (" -p", " -a ", " -w "), r" -[paw] ", UNLIKE_WORDS | Shape.WORD, _LOGS_IN),
    _Rule("password", (" -p",), r" -p", Shape.STRONG, after=_LOGS_IN),
    _Rule("password", (" -p", " -w "), r" -[pw] ?", UNMISTAKABLE, after=_NAMES_A_USER),
    _Rule("password", (" -u", " --user"), r" (?:-u|--user)[ =]?[\w.@-]{1,80}[:,%]", Shape.STRONG),
    _Rule("password", ("securestring ",), r"securestring (?:-string )?(?=[\"'])", LITERAL),
    _Rule("token", ("?code=", "&code="), r".code=([\w%=-]{30,300})", Shape.RANDOM),
    _Rule("token", ("authenticat", " in with "), r"(?:\w+| in) (?:with|using) ", UNMISTAKABLE),
    _Rule(
        "password",
        (" -u", " --user", " --auth", " -a ", " --proxy-user"),
        r""" --?[a-z-]{1,10}[ =]?["']?[\w.@\\-]{0,80}[:%]([^\s"'`]{1,300})""",
        _NOT_A_NUMBER,
        after=rf"\b(?:curl|https?|xh|smbclient|rpcclient)\b{_SAME_COMMAND}",
    ),
    _Rule(
        "password",
        ("echo ", "printf "),
        r"""\w+ (?:-n )?["']?(?:\w{1,32}:)?([^\s"'|]{1,100})["']? ?\|"""
        r"[^\n|]{0,120}?(?:sudo -s\b|-stdin|chpasswd|--with-token)",
        LITERAL,
    ),
    _Rule(
        "password",
        ("htpasswd ", "add_user ", "change_password "),
        rf"(?:htpasswd -\w{{0,4}}b\w{{0,4}} {_ARGUMENT}|\w+_\w+) {_ARGUMENT} ",
        UNLIKE_WORDS,
    ),
    _Rule("password", ("identified ",), r"identified (?:with \w{1,40} )?by (?=')", LITERAL),
    _Rule("password", ("identified by ",), r"identified by ", Shape.STRONG),
    _Rule(
        "password",
        ("auth", "login(", "credential"),
        r"""[a-z]{4,20} ?(?:[=:] ?)?[(\[]["'][^"'\n]{1,80}["'], ?(?=["'])""",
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
_REACH = 200


def find(text: Text) -> Iterator[Found]:
    done = 0
    for at, cue in text.places(_CUES):
        for rule in _CUES[cue] if at >= done else ():
            value = _value(text, rule, at)
            if value and shape_of(value.text) in rule.shapes:
                found = text.found(value, rule.kind)
                done = found.end
                yield found
                break
    yield from _in_data_sources(text)
    yield from _in_cookies(text)
    yield from _near_a_login(text)


def _value(text: Text, rule: _Rule, at: int) -> Value | None:
    match = compiled(rule.pattern).match(text.lower, at)
    if not match:
        return None
    if rule.exact and not text.raw.startswith(rule.cues, at):
        return None
    if rule.after and not compiled(rule.after).search(text.before(at, _REACH).lower()):
        return None
    if match.lastindex:
        return Value(match.start(1), text.raw[match.start(1) : match.end(1)], quoted=False)
    return text.value(match.end())


def _in_data_sources(text: Text) -> Iterator[Found]:
    """Go's `user:password@tcp(host)`."""
    for at, _ in text.places(["@tcp(", "@unix("]):
        password = compiled(r"\w:(\S+)$").search(text.before(at, 100).rpartition(" ")[2])
        if password and shape_of(password[1]) in LITERAL:
            yield Found(at - len(password[1]), at, "password in a URL")


def _near_a_login(text: Text) -> Iterator[Found]:
    """Whatever the wording, a sentence about access gives away a value that is plainly a secret."""
    done = 0
    for at, _ in text.places(_ACCESS_CUES):
        if at < done:
            continue
        before = compiled(r"[;。]|\.(?!\w)").split(text.before(at, 50))[-1]
        start, done = at - len(before), at + 30
        for found in compiled(_LONE_WORD).finditer(text.raw, start, at + 120):
            same_sentence = not compiled(r"[\n;。]|\. ").search(text.raw, at, found.start())
            is_whole = not compiled(r"[A-Za-z\d/(]|\.\w").match(text.raw, found.end())
            if same_sentence and is_whole and _is_plainly_secret(found[0]):
                yield Found(*found.span(), "password")


def _is_plainly_secret(word: str) -> bool:
    if compiled(PLAIN_PASSWORD).fullmatch(word):  # not `Error4010`, nor a ticket such as AUTH-1234
        return bool(compiled(r"[a-z][A-Z][a-z]|[!@#$%&*]").search(word))
    return len(word) >= 24 and word.isalnum() and shape_of(word) is Shape.RANDOM


def _in_cookies(text: Text) -> Iterator[Found]:
    done = 0
    for at, _ in text.places(["cookie"]):
        header = compiled(r"""cookie(?:["']?:| ["']) ?["']?[^\n"']*""")
        if at >= done and (line := header.match(text.lower, at)):
            done = line.end()
            for cookie in compiled(r"=([\w%.+/:=-]{16,})").finditer(text.raw, at, done):
                if shape_of(cookie[1][:300]) in GENERATED:
                    yield Found(*cookie.span(1), "cookie")
