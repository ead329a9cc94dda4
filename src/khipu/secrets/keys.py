"""Credentials that their own shape gives away, wherever they stand.

Most of the providers' prefixes are those that gitleaks lists (https://github.com/gitleaks/gitleaks,
MIT licence, copyright 2019 Zachary Rice). Its 222 patterns take 90 ms to compile, so they are not
run as they are.
"""

from collections.abc import Iterator

from khipu.secrets.scanning import Found, Text, compiled
from khipu.secrets.shapes import GENERATED, is_made_of_words, is_random, shape_of

_PREFIXES = tuple(
    """sk- sk_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glrt-
    glptt- glcbt- glft- gloas- glsoat- glagent- GR1348941 xoxa- xoxb- xoxe xoxp- xoxr- xoxs- xapp-
    AKID LTAI AKLT ABSK AIza GOCSPX- ya29. hf_ npm_ gsk_ pypi-AgE rubygems_ CLOJARS_ SG. xkeysib-
    AGE-SECRET-KEY-1 ops_eyJ AKCp cmVmd ATATT ATBB dapi doo_v1_ dop_v1_ dor_v1_ dp.pt. dp.st.
    dt0c01. EAAA EAAC EAAM EZAK EZTK fo1_ fm1a_ fm2_ eyJrIjoi glc_ glsa_ HRKU- hvs. hvb. ntn_ p8e-
    pplx- pscale_ PMAK- pnu_ pul- rdme_ sgp_ shpat_ shpca_ shppa_ shpss_ shippo_ sntrys_ sntryu_
    sq0atp- sq0csp- sha256~ sbp_ sqp_ squ_ sqa_ NRAK- tvly- tskey- bkua_
    lsv2_ sk.eyJ""".split()  # noqa: SIM905
)
#: Keys that more than a prefix marks: AWS, JSON web tokens, Azure, Telegram, Discord, Mailchimp,
#: Twilio, Airtable, Terraform, HubSpot, Mailgun.
_FORMS = (
    r"(?:AKIA|ASIA|ABIA|ACCA)[\dA-Z]{16}$|eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8}"
    r"|[\w~.-]{3}\dQ~[\w~.-]{31,34}$|AA[\w-]{33}$|[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,38}$"
    r"|[\da-f]{32}-us\d\d?$|SK[\da-f]{32}$|pat\w{14}\.[\da-f]{64}$"
    r"|\w{14}\.atlasv1\.|pat-\w{3}-[\da-f-]{36}$|key-[\da-f]{32}$"
)
_PREFIXED = r"((?:[A-Za-z][a-z\d]{0,11}[_-]|[A-Z]{2,8}[_-]){1,3}|[a-z]{1,3}\.)([\w-]{16,})$"
#: In the prefix of a provider that is not listed, these say what the rest is.
_SAYS_KEY = frozenset("pat api sk ak secret token tok auth live".split())  # noqa: SIM905
#: These begin the ids of records, hashes and keys that are meant to be public.
_SAYS_ID = frozenset(
    """id msg req request call toolu srvtoolu chatcmpl cmpl resp run thread asst file batch evt
    event user org team acct prj proj dpl sess session cs pi ch sub price trace job task order pk
    pub public publishable phc h1 md5 sha1 sha256 sha384 sha512 nonce tmp in pm py cus seti txn tr
    po si src card app wf ses prt""".split()  # noqa: SIM905
)
#: The ids of records are seldom this long.
_UNLISTED_KEY_CHARS = 23
#: With no prefix, it takes this many characters, after a word that says they are put to use.
_BARE_KEY = r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[\w-]{30,100}$"
_USED = r"(?:\b(?:with|using|uses?) |用 ?)[`\"']?$"
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?=(?:\s|\\[rn]){0,40}[\w+/=-]{7})"
    r"(?:(?!-----)[\s\S]){0,16000}+-----END [A-Z\d ]{0,40}-----"
    r"|(?:(?:\s|\\[rn]|\d{1,6}[\t→]|[-#>]\s){1,20}+[A-Za-z\d+/=]{16,4000}){1,400})"
)
_SHORTEST = 18
_KEY_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.~"
_OUTLINE = bytes(ord("x") if byte in _KEY_BYTES else ord(" ") for byte in range(256))


def find(text: Text) -> Iterator[Found]:
    for at, _ in text.places(["-----begin "]):
        if block := compiled(_PRIVATE_KEY).match(text.raw, at):
            yield Found(*block.span(), "private key")
    for start, word in _long_words(text.raw):
        if _is_listed(word):
            yield Found(start, _end_of_key(text.raw, start + len(word)), "provider key")
        elif _is_unlisted(word) and not text.raw.endswith(("/", "+", "\\"), 0, start):
            yield Found(start, start + len(word), "provider key")
        elif _is_bare(word) and compiled(_USED).search(text.before(start, 10)):
            yield Found(start, _end_of_key(text.raw, start + len(word)), "token", is_sure=False)


def _long_words(raw: str) -> Iterator[tuple[int, str]]:
    """A search of the text's outline is many times quicker than a pattern."""
    outline = raw.encode("ascii", "replace").translate(_OUTLINE) + b" "
    end = 0
    while (start := outline.find(b"x" * _SHORTEST, end)) >= 0:
        end = outline.find(b" ", start)
        if raw[start - 1 : start + 1] in ("\\n", "\\t"):
            start += 1
        yield start, raw[start:end].rstrip(".")


def _end_of_key(raw: str, at: int) -> int:
    """Some keys go on in base64."""
    rest = compiled(r"[+/][A-Za-z\d+/]{16,}={0,2}|={1,2}(?!\w)").match(raw, at)
    return rest.end() if rest else at


def _is_listed(word: str) -> bool:
    if not word.startswith(_PREFIXES):
        return bool(compiled(_FORMS).match(word)) and not _is_sample(word)
    prefix = next(prefix for prefix in _PREFIXES if word.startswith(prefix))
    rest = word[len(prefix) : 300]
    if _is_sample(rest):
        return False
    # Not `npm_config_cache_folder`, and not a style's `sk-fading-circle-2`.
    runs = compiled(r"[A-Za-z\d]{9,}").findall(rest)
    unlike_words = (compiled(r"\d.*\D|\D.*\d\d|^\d+$").search(run) for run in runs)
    return any(unlike_words) or is_random(rest) or shape_of(rest) in GENERATED


def _is_bare(word: str) -> bool:
    if len(word) < 30 or not compiled(_BARE_KEY).match(word[:101]):
        return False
    return not compiled(_PREFIXED).match(word) and _is_one_random_string(word)


def _is_sample(word: str) -> bool:
    return bool(compiled(r"(?i)x{6}|example|your[_-]").search(word))


def _is_unlisted(word: str) -> bool:
    """Providers keep coming, and follow one custom: a short prefix, then a long random string."""
    if word.replace("_", "").replace("-", "").isalpha() and word.islower():
        return False
    parts = compiled(_PREFIXED).match(word[:300])
    if not parts:
        return False
    prefix, rest = compiled("[_.-]").split(parts[1].lower()), parts[2]
    if not _SAYS_ID.isdisjoint(prefix) or not compiled(r"[A-Za-z\d]{16}").search(rest):
        return False
    if rest.startswith("01"):  # an id that begins with its time
        return False
    if not _SAYS_KEY.isdisjoint(prefix):
        return len(rest) >= 20 and shape_of(rest) in GENERATED
    return len(rest) >= _UNLISTED_KEY_CHARS and _is_one_random_string(rest)


def _is_one_random_string(rest: str) -> bool:
    """Not a hash, and not some words that an id follows."""
    runs = compiled(r"[A-Za-z\d]+").findall(compiled(r"[\da-fA-F]{16,}").sub("", rest))
    longest = max(runs, key=len, default="")
    both_cases = longest not in (longest.lower(), longest.upper())
    is_long = len(longest) >= (16 if both_cases else 28)
    return is_long and is_random(longest) and not is_made_of_words(longest)
