"""Terms for scripts whose words no space marks off, or whose words carry their grammar along."""

import re

#: Chinese, Japanese and Korean, as the inside of a character class.
CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
HANGUL = "\uac00-\ud7af"
#: Thai, Lao, Burmese and Khmer, less their digits and full stops.
SOUTHEAST_ASIAN = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3"
#: Accents and vowel signs, which are part of a word though they are no letters.
MARKS = "\u0300-\u036f\u05b0-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\u0900-\u0963\u0966-\u0df3"
#: Ends a Korean word of one syllable, to tell it from that syllable inside another word.
WHOLE_WORD = "#"

_LETTER_WITH_SIGNS = (
    ".[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb4-\u0ebc\u0ec8-\u0ece\u102b-\u103e\u17b4-\u17d3]*"
)
_THAI_GRAMMAR = "ที่ไหน|อย่างไร|ยังไง|เมื่อไ(?:ห)?ร่?|เท่าไ(?:ห)?ร่?|อะไร|ครับ|ค่ะ|ไหม|อยู่|หรือ|และ|ขอบคุณ"
_KOREAN_ENDING = (
    "(?:[했됐]?(?:습니다|습니까)|[합됩입]니[다까]|[하되인]?(?:나요|세요|는지|가요)|[했됐]?어요|[이해]에?요|예요"
    "|[한된했됐이]다|(?:에서|에게|으로|부터|까지|에)[는도의]?|한테|처럼|보다|[은는을를이가의도만과와로])$"
)
_KOREAN_GRAMMAR = frozenset(
    """어디 어디서 언제 누구 누가 무엇 뭐 뭐야 왜 어떻게 어떤 어느 얼마나
    우리 저희 나 저 내 제 이 그 것 거 수 좀 또 더 안 못 네 예 응
    있 있다 없 없다 하 하다 해 되 해줘 주 다시 그리고 하지만""".split()  # noqa: SIM905
)


def is_southeast_asian(term: str) -> bool:
    first = term[0]
    return "\u0e00" <= first <= "\u0eff" or "\u1000" <= first <= "\u109f" or "ក" <= first <= "៓"


def is_hangul(term: str) -> bool:
    return "\uac00" <= term[0] <= "\ud7af"


def pairs(units: str | list[str]) -> list[str]:
    return [units[at] + units[at + 1] for at in range(len(units) - 1)]


def southeast_asian_terms(run: str) -> list[str]:
    """Pairs of letters. One letter alone says too little, unless it is the whole word."""
    found: list[str] = []
    for part in re.split(_THAI_GRAMMAR, run):
        letters = re.findall(_LETTER_WITH_SIGNS, part)
        found += pairs(letters) or letters
    return found


def korean_terms(word: str) -> list[str]:
    """The syllables and pairs of a word without its particle or ending."""
    ending = re.compile(_KOREAN_ENDING).search(word, max(1, len(word) - 5))
    stem = word[: ending.start()] if ending else word
    is_particle = re.fullmatch(_KOREAN_ENDING, word)  # after a word in another script
    if is_particle or stem in _KOREAN_GRAMMAR or word in _KOREAN_GRAMMAR:
        return []
    # A particle of one syllable may be the word's own last one, as in 사과 and 속도.
    paired = word if len(word) == len(stem) + 1 and word[-1] not in "은는을를에" else stem
    return [*pairs(paired), *stem, *([stem + WHOLE_WORD] if len(stem) == 1 else [])]
