"""Languages other than English that put spaces between words: their grammar words and stems."""

import re
import threading
from functools import cache

import Stemmer

#: By Snowball's name for the language. With its lightest verbs, they say which language a
#: question is in, and nothing about its subject.
_GRAMMAR = {
    "german": """aber alle am an auch auf aus bei bin bitte da danke das dass dem den der des die du
        ein eine einem einen einer es für gibt hat haben ich ihr im in ist ja kann kannst man mir
        mit nach nein nicht noch oder sich sie sind und uns unser unsere vom von wann war warum was
        welche welcher welches wer werden wie wir wird wo zu zum zur
        finde geht kommt läuft liegt macht muss nochmal sagen soll steht""",
    "spanish": """al como cómo con cual cuál cuando cuándo de del donde dónde el en es esta está
        están gracias hay la las lo los me mi no nuestra nuestro para por puedes que qué quién se
        sí son su un una y decir encuentro hace puedo tengo tiene""",
    "french": """au aux avec ce cette comment dans de des du elle en est et il je la le les merci ne
        nos notre nous où oui pas pour pourquoi quand que quel quelle qui se sont sur un une
        vous""",
    "portuguese": """ao as com como da das de do dos em está estão fica na não no nossa nosso o
        obrigado onde os para por qual quando que quem são se um uma é""",
    "italian": """che chi come con da del della di dove gli grazie il in la le nel non nostro per
        perché quale quando si sono un una è""",
    "dutch": """de dat een en het hoe ik in is je met naar niet onze op van voor waar waarom wanneer
        wat we welke wie wordt zijn""",
    "russian": """а был бы в вы где да для до за и из или к как какая какие какой когда кто ли мне
        можно мы на нас наш наши не нет но о от по пожалуйста почему при с спасибо то ты у что это
        я найти находится нужно напомни скажи""",
    "hindi": """और कब कहाँ कहां का कि की के कैसे को कौन क्या क्यों था थी धन्यवाद नहीं ने पर में मैं यह वह से
        हम हमारा हमारी हाँ है हैं""",
}
#: Their words look alike, so the index holds them as they are and a query looks for their forms.
LATIN = ("german", "spanish", "french", "portuguese", "italian", "dutch")
#: These join words into one, with the main word last.
COMPOUNDING = ("german", "dutch")
#: A script that settles the stemmer: its first and last character.
_BY_SCRIPT = (
    ("\u0370", "\u03ff", "greek"),
    ("\u0400", "\u04ff", "russian"),
    ("\u0530", "\u058f", "armenian"),
    ("\u0600", "\u06ff", "arabic"),
    ("\u0900", "\u097f", "hindi"),
    ("\u0b80", "\u0bff", "tamil"),
)
_ENGLISH = frozenset(
    "the are of to and how what which where does you with for it".split()  # noqa: SIM905
)
#: English has these too, so they say nothing about the language.
_SHARED = frozenset(
    "am an as come do in is man me no on os per was we".split()  # noqa: SIM905
)

_lock = threading.Lock()


def stem(word: str, language: str) -> str:
    with _lock:
        return str(_stemmer(language).stemWord(word))


def by_script(word: str) -> str | None:
    return next((name for first, last, name in _BY_SCRIPT if first <= word[0] <= last), None)


def of(text: str) -> str | None:
    """The language whose grammar the text uses, if that is not English."""
    words = set(re.split(r"[\s,.?!¿¡:;।'’]+", text[:400].lower()))
    languages = _languages_by_word()
    votes = [name for word in (words - _SHARED) & languages.keys() for name in languages[word]]
    if not votes:
        return None
    likeliest = max(_GRAMMAR, key=votes.count)
    has_foreign_letters = any("À" <= char < "\u0e00" for char in text[:400])
    evidence = votes.count(likeliest) + has_foreign_letters - len(words & _ENGLISH)
    return likeliest if evidence >= 2 else None


def grammar(language: str) -> str:
    return _GRAMMAR[language]


@cache
def _languages_by_word() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for language, words in _GRAMMAR.items():
        for word in words.split():
            found.setdefault(word, []).append(language)
    return found


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(language, 0)
