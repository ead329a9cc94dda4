"""What the person said behind a write. Only their own words are ever served as theirs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from khipu.memory import fold, one_line
from khipu.reasons import Cause, Reason
from khipu.search import terms
from khipu.trust import clauses, language, passages, similarity, speech, wording
from khipu.trust.passages import Passage
from khipu.trust.speech import Exchange
from khipu.trust.verdict import Force, Verdict

#: How much of a memory, or of its evidence, the person's words hold when nothing is quoted.
_LEAST_SHARE = 0.35
_MOST = 0.8
#: A yes is to something recent.
_ANSWERS_HEARD = 3
#: These bound the time of one write in a very long session.
_QUOTES_SOUGHT = 5
_CHARS_COMPARED = 60_000
_LATER_ORDERS_COMPARED = 20


@dataclass(frozen=True)
class Write:
    body: str
    evidence: str
    title: str = ""
    is_rule: bool = False


def is_cited(evidence: str, exchanges: Sequence[Exchange]) -> bool:
    """Whether the evidence reports or quotes the person. "The user table" does neither."""
    quotes, frame = passages.quotes_in(evidence), passages.without_quotes(evidence)
    if language.PERSON.found_in(frame) and (quotes or language.REPORTING.found_in(frame)):
        return True
    long_enough = [fold(quote) for quote in quotes or [evidence] if len(quote.encode()) > 11]
    messages = (fold(exchange.said) for exchange in exchanges)
    return any(quote in message for message in messages for quote in long_enough)


def judge(write: Write, exchanges: Sequence[Exchange]) -> Verdict:
    quotes = passages.quotes_in(write.evidence)[:_QUOTES_SOUGHT]
    found = [passage for quote in quotes if (passage := passages.quoted(quote, exchanges))]
    # A word or two in quotation marks may be a name.
    invented = [quote for quote in quotes if len(wording.tokens(quote)) > 2]
    if invented and not found:
        return Verdict(None, Reason(Cause.NOT_SAID, one_line(invented[0], 60)))
    answers = [passage.exchange for passage in found] or exchanges[-_ANSWERS_HEARD:]
    agreed = _agreed(write, answers)
    passage = _among_quoted(write, found)
    if not passage and not invented:
        heard = [exchange for exchange in _latest(exchanges) if not _only_points(exchange.said)]
        passage = _unquoted(write, heard)
        if passage and speech.force(passage.text, passage.exchange.said) is Force.QUESTION:
            passage = _decided(write, passage, heard)
    verdict = _stated(write, _with_last_word(passage, exchanges)) if passage else None
    if verdicts := [one for one in (verdict, agreed) if one]:
        return max(verdicts, key=lambda one: (one.rank, one.force is Force.STANDING))
    reports_a_yes = language.AGREEMENT.found_in(write.evidence) or any(map(_only_answers, quotes))
    if reports_a_yes and any(_only_answers(e.said) and not e.answering for e in answers):
        return Verdict("claimed", Reason(Cause.ONLY_AGREED))
    return Verdict(None, Reason(Cause.NOTHING_LIKE_IT))


def _only_points(message: str) -> bool:
    """A bare path or link says nothing that could be retold."""
    return re.fullmatch(r"\s*[!-~]*[/\\@][!-~]*\s*", message[:500]) is not None


def _latest(exchanges: Sequence[Exchange]) -> Sequence[Exchange]:
    totals = accumulate(len(exchange.said) for exchange in reversed(exchanges))
    return exchanges[len(exchanges) - sum(total <= _CHARS_COMPARED for total in totals) :]


def _among_quoted(write: Write, found: list[Passage]) -> Passage | None:
    """A real quote still has to be about the memory, unless it is plainly meant to last."""
    wanted = wording.subject(f"{write.title}\n{write.body}")
    about = [
        passage
        for passage in found
        if _weight(wanted, passage) >= 2
        or language.ALWAYS.found_in(passage.text)
        or (passage.subject and _in_other_language(write, passage))
    ]
    texts = list(dict.fromkeys(passages.completed(passage).text for passage in about))
    whole = [text for text in texts if not any(text in other != text for other in texts)]
    return Passage("\n".join(whole), about[-1].exchange) if about else None


def _unquoted(write: Write, exchanges: Sequence[Exchange]) -> Passage | None:
    """The evidence mostly retells what was said. But it may only name the occasion."""
    own = wording.subject(write.body) | wording.subject(write.title)
    reported = wording.subject(write.evidence)
    wanted = own | {term: weight + own.get(term, 0) for term, weight in reported.items()}
    return (
        _retold(write, wanted, exchanges)
        or _retold(write, own, exchanges)
        or _retold(write, reported, exchanges)
        or _translated(write, wanted, exchanges)
        or _just_ordered(write, wanted, exchanges)
    )


def _decided(write: Write, question: Passage, exchanges: Sequence[Exchange]) -> Passage:
    """The question, or what the person has since settled: "then put it in core" needs both."""
    since = exchanges[exchanges.index(question.exchange) + 1 :]
    if passage := _unquoted(write, since):
        return passage
    answer = passages.closest(wording.subject(f"{write.body}\n{write.evidence}"), since[:1])
    if not answer or speech.only_wonders(answer.text):
        return question
    return Passage(f"{question.text}\n{passages.completed(answer).text}", answer.exchange)


def _retold(write: Write, wanted: dict[str, int], exchanges: Sequence[Exchange]) -> Passage | None:
    """The passage closest to these words, if it holds enough of the write."""
    passage = passages.closest(wanted, exchanges)
    if not passage:
        return None
    memory, reported = wording.subject(write.body), wording.subject(write.evidence)
    passage = _with_second(passages.completed(passage), memory, exchanges)
    shared = _weight(memory, passage)
    share = wording.share(memory, passage.subject)
    if sum(reported.values()) > 4 and (shared >= 2 or _in_other_language(write, passage)):
        share = max(share, wording.share(reported, passage.subject))
    # A memory often says more than a short remark did. Then it counts how much of that is retold.
    retold = wording.share(passage.subject, wanted)
    all_retold = shared > 2 and retold >= _MOST
    in_both = min(shared, _weight(reported, passage)) >= 2 and _weight(wanted, passage) >= 6
    all_retold |= in_both and retold >= _LEAST_SHARE
    is_enough = share >= (_LEAST_SHARE if _weight(wanted, passage) > 2 else 0.5)
    return passage if all_retold or is_enough else None


def _with_second(first: Passage, memory: dict[str, int], exchanges: Sequence[Exchange]) -> Passage:
    """A memory may join two things that were said apart."""
    rest = {term: weight for term, weight in memory.items() if term not in first.subject}
    second = passages.closest(rest, [e for e in exchanges if e is not first.exchange])
    if not second or _weight(rest, second) < 4:
        return first
    if min(wording.share(passage.subject, memory) for passage in (first, second)) < 0.5:
        return first
    earlier, later = sorted((first, second), key=lambda passage: exchanges.index(passage.exchange))
    return Passage(f"{earlier.text}\n{later.text}", later.exchange)


def _weight(wanted: dict[str, int], passage: Passage) -> int:
    return sum(weight for term, weight in passage.subject.items() if term in wanted)


def _translated(
    write: Write, wanted: dict[str, int], exchanges: Sequence[Exchange]
) -> Passage | None:
    """Across languages only names can be compared."""
    foreign = [e for e in exchanges if _in_other_language(write, Passage(e.said, e))]
    names = _names(wanted)
    for heard, least in ((foreign[-_ANSWERS_HEARD:], 0.1), (foreign, 0.5)):
        if passage := passages.closest(names, heard):
            spoken, written = _names(passage.subject), _names(wording.subject(write.body))
            shared = spoken.keys() & written.keys()
            retold = not shared.isdisjoint(wording.subject(write.evidence))
            agree = wording.share(spoken, names) >= 0.5 and wording.share(written, spoken) >= least
            if terms.mostly_cjk(write.body) and len(shared) > 1:
                agree = agree or wording.share(written, spoken) > 0.6
            if agree and (len(shared) > 1 or (retold and spoken.keys() == shared)):
                return passages.completed(passage)
    return None


def _just_ordered(
    write: Write, wanted: dict[str, int], exchanges: Sequence[Exchange]
) -> Passage | None:
    """The one standing order in the last message, if it shares a word or is in another language."""
    said = exchanges[-1].said if exchanges else ""
    orders = [s for s in speech.sentences(said) if speech.force(s, said) is Force.STANDING]
    if len(orders) != 1 or not (write.is_rule or language.PERSON.found_in(write.body)):
        return None
    order = Passage(orders[0], exchanges[-1])
    is_meant = _weight(_names(wanted), order) > 0 or _in_other_language(write, order)
    return passages.completed(order) if is_meant else None


def _names(subject: dict[str, int]) -> dict[str, int]:
    return {term: weight for term, weight in subject.items() if not terms.is_cjk(term)}


def _in_other_language(write: Write, passage: Passage) -> bool:
    spoken, written = language.of(passage.text), language.of(write.body)
    if {spoken, written} == {"", "en"}:  # terse English has no small words either
        unknown = passage.text if written else write.body
        return not unknown.isascii()
    return spoken != written


def _with_last_word(passage: Passage, exchanges: Sequence[Exchange]) -> Passage:
    """If the person has since said otherwise, both are kept, and the reader judges."""
    position = max(i for i, exchange in enumerate(exchanges) if exchange is passage.exchange)
    orders = [
        Passage(sentence, later)
        for later in _latest(exchanges[position + 1 :])
        for sentence in speech.sentences(later.said)
        if speech.force(sentence, later.said) is Force.STANDING
    ]
    for order in reversed(orders[-_LATER_ORDERS_COMPARED:]):
        if similarity.clash(order.text, passage.text):
            return Passage(f"{passage.text}\n{passages.completed(order).text}", passage.exchange)
    return passage


def _stated(write: Write, passage: Passage) -> Verdict:
    words = passage.text
    force = speech.force(words, passage.exchange.said)
    if force is Force.QUESTION:
        return Verdict(None, Reason(Cause.ONLY_ASKED, one_line(words, 100)))
    if force is Force.ONCE and write.is_rule and not language.ONCE.found_in(write.body):
        return Verdict(None, Reason(Cause.ONLY_ONCE))
    said = passage.exchange
    verdict = Verdict("stated", quote=words, force=force, said_at=said.at, message=said.said)
    same = (words, speech.request_to_remember(words))
    if any(wording.says_the_same(write.body, text) for text in same if text):
        return verdict
    return replace(verdict, text=words)


def _agreed(write: Write, answers: Sequence[Exchange]) -> Verdict | None:
    """A yes or a pick cannot stand alone, so it is kept with what it answered."""
    memory = wording.subject(write.body)
    for exchange in reversed(answers):
        if not (exchange.answering and _only_answers(exchange.said)):
            continue
        if speech.is_assent(exchange.said):
            asked = " ".join(exchange.questions)
        else:
            asked = _picked_option(exchange)
        if asked and wording.share(memory, wording.subject(asked)) >= _LEAST_SHARE:
            return answered(asked, exchange)
    return None


def answered(asked: str, answer: Exchange) -> Verdict:
    said = answer.said.strip()
    lasting = (language.ALWAYS, language.MEMORY, language.REMEMBER)
    standing = any(words.found_in(f"{asked} {said}") for words in lasting)
    text = f"Asked: {asked}\nAnswered: {said}"
    force = Force.STANDING if standing and not language.ONCE.found_in(asked) else Force.TASK
    agreed = tuple(clauses.orders(asked))
    return Verdict("stated", quote=said, text=text, force=force, said_at=answer.at, agreed=agreed)


def _only_answers(message: str) -> bool:
    return speech.is_assent(message) or (len(message) < 80 and language.PICK.found_in(message))


def _picked_option(exchange: Exchange) -> str:
    """The line of the agent's answer that opens with the letter or number that was picked."""
    picked = re.search(r"(?i)(?<![a-z0-9])[a-e1-9](?![a-z0-9])", exchange.said)
    if not picked:
        return ""
    opening = re.compile(rf"(?im)^\W*(?:[^\W\d]{{2,8}} ?)?{picked[0]}[*_]*[.:：)、] *.+")
    lines = opening.findall(exchange.answering)
    return one_line(lines[-1], 400) if lines else ""
