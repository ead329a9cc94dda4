"""The words that name what a question is about, as against the plain words that it is put in."""

from collections.abc import Container, Iterable
from functools import cache

from khipu.search import terms
from khipu.search.everyday import is_everyday, is_filler

#: Model-written: general English, and what developers say whatever their subject is.
_PLAIN_ENGLISH = """
accept access according account across act action active actual address adjust admit advice affect
afraid afternoon age ago aim air allow alter although among amount angry annoy anybody anywhere
apart app apparently appear application apply approach area argue arrange arrive article aside
aspect assume attach attempt attention automatic avoid aware awful background balance base basic
bear beat beautiful behave behavior behaviour behind belong benefit beside besides bet beyond black
block blow blue board body book boring borrow boss bother bottom box brief broad build bunch
business busy button buy calm capital car card careful center chance character charge cheap child
choice city claim class clean clever click code cold colleague collect color colour combine
comfortable command comment common company compare complain concern condition confuse connect
consider constant contact contain content context control convert cook copy corner cost count
country couple cover crash crazy create cross curious customer cut daily damage danger dark data
date dead deal dear deep default define delay deliver depend design detect determine develop die
difference difficult dig direct direction dirty disappear discover discuss distribute divide dog
door double doubt draw dream drink drive due dumb eat edge edit effect effort eight elsewhere email
empty enable encounter enjoy ensure enter entire entry equal error escape especially essential
establish event eventually everybody everywhere exact except exist expect expensive experience extra
eye face fail failure fair fall familiar family fast fault favor favorite favour fear feature feed
field fight file fill final find fire fit flag flow fly focus folk food foot force forgot forgotten
form former free frequent frequently fresh friday friend front function funny future game gather
general generate goal grab green ground group grow guy halfway hand handle hang hardly hate head
health heavy hide high hint history hit hold home honest honestly host hot hour house huge human
hurry hurt identify ignore image imagine immediately impact implement improve include increase info
information initial input inside insist instance instruction intend internal introduce involve item
itself job join jump kick kid kill knock lack land language large launch lay lazy lead learn length
lesson letter level lie life lift light limit line link list listen live load local location lock
log logic lose loud low luck lunch machine main maintain major man manage manual mark market match
max maximum meant measure meet member mess message method middle min minimum miss mistake mix mode
model monday money month mostly music myself name natural near nearly necessary neither news nobody
noise normal note notice nowadays nowhere number obvious occur odd offer office onto open operate
opinion option order organize original otherwise ourselves output outside overall page pain pair
paper particular party pass past path pattern pause pay per percent perform period person personal
phone physical picture piece plain plan play plenty plus poor popular position power practical
practice prepare present press prevent previous price prior private process produce product program
project promise protect prove provide public pull purpose push quality quiet raise random range rare
rate reach react read realize receive recent recognize recommend record red reduce refer refresh
refuse regard regular reject relate rely remain replace reply report request require resolve respond
response responsible result return review rid ring rise risk road role roll room rough round route
rule safe sample saturday save school screen seat section select sell send separate serious serve
server service session set settle setup shape share shift ship shop shut sick side sign silly
similar simply single sit site situation size skip sleep slight slipped slow smart smooth soft
solution solve somebody somehow somewhat somewhere sort source space speak special specific speed
spend split spot spread stand standard state statement status stay stick store story straight
strange strategy street strong structure stuck study stupid style subject succeed success sudden
suit sunday supply support surprise switch system table tag target task teach team technical tend
term terrible test text theirs themselves therefore third throughout throw thursday thus tie till
tiny tip title tool top topic total touch tough toward towards town track traffic train transfer
travel treat trick trigger trip trouble true trust truth tuesday twice typical ugly unable under
understood unless unlike update upon upset urgent useful user valid value various version via view
visit voice wake walk wall warm warn waste watch water weak wear weather wednesday weekend weight
weird whenever wherever whichever white whoever wide win window wise woman word world worse worst
worth wrap write yellow young yourself
goes bigger easier faster harder higher larger longer lower newer older simpler slower smaller
"""
_PLAIN_CHINESE = """
跟讲聊问答确认定挑选择找拿取放存送发传收丢掉留走跑开关停启重换改变加减分配安排处理弄搞整设置决哪
儿边里面外内间久长短快慢高低早晚新旧老少几些每各共同样种类次回遍台条份件位谁咋当初原本实际具体正
常平均概约左右忘清楚奇按照根据靠凭往向朝于由而或及并却但则将已曾须该行成算叫住起出进入错坏满空
"""


def among(question: Iterable[str], known: Container[str]) -> set[str]:
    """`known` has the terms that some note holds."""
    return {term for term in question if _is_key(term, known)}


def _is_key(term: str, known: Container[str]) -> bool:
    if terms.is_cjk(term):
        # Most pairs straddle two words, so one counts only if a note has it too.
        if len(term) > 1:
            return term in known and not is_filler(term)
        return not is_everyday(term) and term not in _PLAIN_CHINESE
    return not (is_everyday(term) or terms.is_compound(term) or term in _plain_english())


@cache
def _plain_english() -> frozenset[str]:
    return frozenset(map(terms.stem, _PLAIN_ENGLISH.split()))
