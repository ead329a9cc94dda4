"""Whether the person asked for an operation on one particular memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from khipu.memory import Memory, fold
from khipu.search import terms
from khipu.search.everyday import content_words
from khipu.trust import language, negation, reach, speech
from khipu.trust.language import Words
from khipu.trust.speech import Exchange

#: A request is about the work at hand, so an older message no longer counts.
_MESSAGES_HEARD = 3


@dataclass(frozen=True)
class Request:
    """An operation, by the words that ask for it, on one memory among others."""

    verbs: Words
    memory: Memory
    others: Sequence[Memory]

    def was_made(self, exchanges: Sequence[Exchange]) -> bool:
        """The latest word on it decides: "no, keep that rule" takes a request back."""
        for position in reversed(range(len(exchanges))[-_MESSAGES_HEARD:]):
            exchange = exchanges[position]
            earlier = exchanges[position - 1].said if position else ""
            sentences = [s for s in speech.sentences(exchange.said) if not speech.only_wonders(s)]
            if speech.is_assent(exchange.said):
                sentences = [*exchange.questions, *sentences]
            for sentence in reversed(sentences):
                context = (exchange.said, exchange.answering, earlier)
                if self.verbs.found_in(sentence) and self._is_about_it(sentence, context):
                    around = "" if speech.is_assent(exchange.said) else earlier
                    is_limited = self._is_limited(sentence, f"{around}\n{exchange.said}")
                    return not (is_limited or self._is_forbidden(sentence))
        return False

    def _is_limited(self, sentence: str, around: str) -> bool:
        """To set a memory aside for now, or a global one here, is not to give it up."""
        if language.ONCE.found_in(sentence):
            return True
        if self.memory.project or self.verbs is language.MOVE:
            return False
        return reach.is_tied(
            sentence if language.EVERYWHERE.found_in(sentence) else f"{around}\n{sentence}"
        )

    def _is_forbidden(self, sentence: str) -> bool:
        """As in "don't delete it". In "we don't need it any more" the negation is the request."""
        for clause in negation.clauses(sentence):
            verb = self.verbs.pattern.search(clause)
            if not verb or negation.is_negator(verb[0]) or language.CHANGE.found_in(verb[0]):
                continue
            before, after = clause[: verb.start()], clause[verb.end() :]
            if negation.is_negator(before) or language.NEGATION_AFTER.found_in(after[:8]):
                return True
        return False

    def _is_about_it(self, sentence: str, context: Sequence[str]) -> bool:
        if self._is_named(sentence):
            return True
        subject = self._subject(sentence)
        shared = len(subject & content_words(self.memory.text))
        covers_it = 2 * shared >= len(content_words(self.memory.body)) and self._leads(subject)
        if language.MEMORY.found_in(sentence):
            if subject:
                return covers_it or (2 * shared >= len(subject) and self._leads(subject))
            return self._is_understood(context)
        # "Remove the card numbers from the log" is work on the code, however many words it shares.
        gives_up = language.FORGET.found_in(sentence) and self.verbs is language.ARCHIVE
        agrees = negation.is_negator(sentence) and negation.is_negator(self.memory.body)
        return gives_up and covers_it and not agrees

    def _is_understood(self, context: Sequence[str]) -> bool:
        """Whether "that rule" is this one: it was last spoken of, or there is no other."""
        for text in context:
            words = content_words(text)
            if self._is_named(text) or self._leads(words, alone=True):
                return True
            if any(words & content_words(other.text) for other in self.others):
                return False
        return not self.others

    def _is_named(self, text: str) -> bool:
        quoted = (f"{mark}{fold(self.memory.title)}" for mark in "\"'`“‘「《")
        return self.memory.id in text or any(title in fold(text) for title in quoted)

    def _subject(self, sentence: str) -> set[str]:
        for words in (self.verbs, language.MEMORY, language.POLITE, language.FILLER):
            sentence = words.removed_from(sentence)
        return {word for word in content_words(sentence) if not terms.is_compound(word)}

    def _leads(self, words: set[str], *, alone: bool = False) -> bool:
        """Whether the words fit this memory, and no other better."""
        own = len(words & content_words(self.memory.text))
        best = max((len(words & content_words(m.text)) for m in self.others), default=0)
        return own > best or (own == best > 0 and not alone)
