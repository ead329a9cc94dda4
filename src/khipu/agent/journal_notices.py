"""What a journal archive adds to a turn."""

import re
from contextlib import suppress

from khipu import clock, secrets
from khipu.agent.frames import JOURNAL_PREFIX
from khipu.config import Settings
from khipu.errors import InvalidInput
from khipu.journal import resume, roots, searching
from khipu.journal.archive import Archive
from khipu.memory import Memory, digest
from khipu.search import questions

_COVERAGE = 0.6
_REMINDER = (
    "【压缩提醒】This conversation was just compacted. If it holds something worth keeping, write "
    "a diary entry with journal_append now."
)


def resumed_tasks() -> list[str]:
    tasks = resume.take()
    return (
        [secrets.mask("【续跑任务】\n" + "\n".join(f"- {task}" for task in tasks))] if tasks else []
    )


def after_compaction(settings: Settings) -> list[str]:
    return [_REMINDER] if settings.read_only == "false" and roots.find(settings) else []


def recalled(settings: Settings, prompt: str) -> list[Memory]:
    """The one entry that the prompt's question is about, in the shape of a memory."""
    found, asked = roots.find(settings), questions.worth_embedding(questions.in_prompt(prompt))
    hits = (
        searching.search(Archive(found.path), asked[0].text, 1, with_events=False)
        if found and asked
        else []
    )
    memories = []
    for hit in (hit for hit in hits if hit.coverage >= _COVERAGE):
        day = clock.now()
        with suppress(InvalidInput, TypeError):
            day = clock.parse(re.search(r"\d{4}-\d\d-\d\d", f"{hit.title} {hit.ref}")[0])  # type: ignore[index]
        title, text = (
            secrets.mask(f"{hit.kind} {hit.title}".replace("|", "｜")),
            secrets.mask(hit.text),
        )
        memories.append(
            Memory(JOURNAL_PREFIX + digest(hit.text)[:8], title, text, trust="claimed", updated=day)
        )
    return memories
