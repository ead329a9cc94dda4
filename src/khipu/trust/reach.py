"""Where the person means their words to hold: in the project at hand, or in every one."""

import re

from khipu.trust import language, negation, speech
from khipu.trust.speech import Exchange


def is_tied(words: str, message: str = "", project: str = "") -> bool:
    """Whether the words, or the message that they are from, keep them to this project."""
    own = _exclusive(words)
    if language.HERE.found_in(own) or (project and _naming(project).search(own)):
        return True
    is_for_all = language.EVERYWHERE.found_in(words)
    return not is_for_all and language.THIS_PROJECT.found_in(_exclusive(message))


def is_agreed_for_all(last: Exchange) -> bool:
    """A yes to a question about every project."""
    words = " ".join([*last.questions[-1:], last.said])
    is_for_all = language.EVERYWHERE.found_in(words) and not is_tied(words)
    return is_for_all and speech.is_assent(last.said)


def without_place(words: str, project: str) -> str:
    words = language.EVERYWHERE.removed_from(language.HERE.removed_from(words))
    return _naming(project).sub(" ", words) if project else words


def _exclusive(text: str) -> str:
    """Without a clause such as "including this repo"."""
    return ", ".join(c for c in negation.clauses(text) if not language.INCLUDING.found_in(c))


def _naming(project: str) -> re.Pattern[str]:
    name = re.escape(project)
    return re.compile(
        rf"(?i)(?:\b(?:in|for|on) (?:the )?|在 ?)`?{name}(?![a-z0-9-])|{name}`? ?(?:repo|项目|仓库)"
    )
