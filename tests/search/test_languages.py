import pytest

from khipu import Store
from khipu.search import questions, terms
from tests.support.disk import fill

NOTES = {
    "russian": "Ключи лежат у охранника.",
    "german": "Alle Lieferungen kommen montags.",
    "compound": "Der Serverraumschlüssel hängt am Empfang.",
    "parts": "Den Vertrag für die Miete hat Jonas.",
    "spanish": "Los informes se publican el viernes.",
    "french": "Nous déployons les correctifs le mardi.",
    "thai": "ลูกค้าชอบกาแฟเย็นมาก",
    "korean": "키는 경비실에 있다.",
    "fruit": "사과를 냉장고에 넣었습니다.",
    "hindi": "दाल रसोई में रखी है।",
    "other hindi": "दिल्ली का दल कल दिल से खेला।",
    "tamil": "சாவிகள் அலுவலகத்தில் உள்ளன.",
    "cluster": "Kubernetes runs the staging cluster.",
    "folder": "Screenshots go in the assets folder after each deployment.",
    "nginx": "Nginx balances by least connections here.",
}
FILLERS = [f"Service {n} writes its log to volume {n % 7}." for n in range(120)]


@pytest.fixture
def ask(store: Store, root, project):
    fill(root, project, [{"body": body} for body in (*FILLERS, *NOTES.values())])
    names = {body: name for name, body in NOTES.items()}

    def names_found(way, texts):
        find = getattr(store, way)
        return {text: [names.get(hit.memory.body) for hit in find(text)] for text in texts}

    return names_found


def test_a_word_is_found_in_its_other_forms(ask):
    wanted = {
        "охранник": ["russian"],
        "Lieferung": ["german"],
        "Lieferung Montag": ["german"],
        "Schlüssel": ["compound"],
        "Mietvertrag": ["parts"],
        "publicar": ["spanish"],
        "กาแฟ": ["thai"],
        "경비실": ["korean"],
        "사과": ["fruit"],
        "दाल": ["hindi"],
        "சாவி": ["tamil"],
    }
    assert ask("search", wanted) == wanted


def test_a_question_in_another_language_recalls_and_its_small_talk_does_not(ask):
    wanted = {
        "키를 어디서 받나요?": ["korean"],
        "Где найти ключ охранника?": ["russian"],
        "Wann kommt die Lieferung?": ["german"],
        "Wo hängt der Schlüssel?": ["compound"],
        "¿Cuándo se publica el informe?": ["spanish"],
        "ลูกค้าชอบกาแฟอะไรครับ": ["thai"],
        "दाल कहाँ है?": ["hindi"],
        "Ist das für die alle?": [],
        "Wo ist der Bahnhof?": [],
        "¿Dónde está el museo?": [],
        "오늘 날씨가 어때요?": [],
        "네, 다시 해줘": [],
        "วันนี้อากาศดีไหม": [],
        "यह क्या है?": [],
    }
    assert ask("recall", wanted) == wanted


def test_the_last_word_of_a_search_may_be_unfinished(ask):
    words = {"kubernetes": "cluster", "staging": "cluster", "deployment": "folder"}
    words |= {"folder": "folder", "охранника": "russian", "Lieferungen": "german"}
    wanted = {word[:end]: name for word, name in words.items() for end in range(3, len(word) + 1)}
    assert [
        typed for typed, found in ask("search", wanted).items() if wanted[typed] not in found
    ] == []
    assert ask("search", ["kub zebra", "zebra kub"]) == {"kub zebra": [], "zebra kub": ["cluster"]}
    assert ask("recall", ["kub"]) == {"kub": []}


@pytest.mark.parametrize("text", ["can we deploy in staging", "es 集群在哪", "a → b, no?"])
def test_a_word_that_another_language_has_too_is_not_taken_for_its_grammar(text):
    assert questions.read(text).terms == set(terms.analyse(text))
    assert questions.read(text).language is None


def test_a_korean_particle_after_a_latin_word_is_no_term():
    assert terms.analyse("API를") == ["api"]


def test_a_whole_word_outranks_a_longer_one_that_begins_with_it(store):
    store.add(whole := "The port is 8443.")
    store.add(longer := "The portal is down.")
    assert [hit.memory.body for hit in store.search("port")] == [whole, longer]
