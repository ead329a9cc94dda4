"""`/memory`, which a person types in a host's chat."""

from khipu.agent.conversation import Conversation
from khipu.errors import KhipuError, NotFound
from khipu.language import ENGLISH, Words
from khipu.memory import Memory, one_line
from khipu.operations import lifecycle, reading, saving
from khipu.operations.drafts import PERSON, Draft
from khipu.operations.scoped_store import ScopedStore
from khipu.search.catalog import CANDIDATES

_LISTED = 50
#: `rm 3` may mean the third of a list, so fewer characters start no id.
_SHORTEST_START = 4
_ARCHIVING = ("rm", "delete", "archive")


def run(conversation: Conversation, typed: str, t: Words = ENGLISH) -> str:
    scoped = conversation.scoped
    verb, rest = [*typed.split(maxsplit=1), "", ""][:2]
    verb, rest = verb.lower(), rest.strip()
    try:
        if verb in ("off", "on") and not rest:
            return t.message(conversation.switch(off=verb == "off"))
        if verb in ("", "list") and not rest:
            state = [t.message(conversation.off.value)] if conversation.off else []
            return "\n".join([*state, _list(scoped, t)])
        if verb in ("help", "add", "show", "search", *_ARCHIVING) and not rest:
            return _help(t)
        if verb == "add":
            return _add(scoped, rest, t)
        if verb == "show":
            memory = reading.get(scoped, _named(scoped, rest).id)
            return f"{_line(memory, t, preview=False)}\n\n{memory.body}"
        if verb in _ARCHIVING:
            memory = lifecycle.archive(scoped.workspace, _named(scoped, rest), PERSON)
            return t("Archived {0}: {1}. `khipu restore {0}` undoes it.", memory.id, memory.title)
        hits = reading.search(scoped, rest if verb == "search" else typed, 10)
    except KhipuError as error:
        return t.message(error)
    return "\n".join(_line(hit.memory, t) for hit in hits) or t("No memory matches.")


def _help(t: Words) -> str:
    lines = (
        t("/memory: list the memories of this project, and the global ones"),
        t("/memory WORDS: search them"),
        t("/memory add TEXT: remember that here"),
        t("/memory show ID: show one in full"),
        t("/memory rm ID: archive one (also `delete` and `archive`)"),
        t("/memory off, /memory on: serve, log and learn nothing in this conversation, or go on"),
    )
    return "\n".join(lines)


def _named(scoped: ScopedStore, name: str) -> Memory:
    """Another project's memory is not listed here, so only its whole id names it."""
    memory = scoped.find(name, prefixes=len(name) >= _SHORTEST_START)
    if not scoped.sees(memory) and memory.id.lower() != name.lower():
        raise NotFound(f"No memory has the id or title {name[:80]!r}. List or search first.")
    return memory


def _add(scoped: ScopedStore, text: str, t: Words) -> str:
    saved = saving.save(scoped, Draft(text), PERSON)
    place = scoped.projects[0].name if saved.memory.project else t("Global")
    notes = [t("Note: {}.", t.reason(remark)) for remark in saved.remarks]
    return " ".join([t("Remembered in {}, as {}.", place, saved.memory.id), *notes])


def _list(scoped: ScopedStore, t: Words) -> str:
    catalog = scoped.workspace.catalog
    total, waiting = catalog.count(scoped.view()), catalog.count(scoped.view("pending"), CANDIDATES)
    lines = [t.count(total, "{} memory here.", "{} memories here.")]
    if waiting:
        lines[0] += " " + t("{} more wait for `khipu review`.", waiting)
    lines += [_line(memory, t) for memory in reading.listing(scoped, scoped.view(), limit=_LISTED)]
    if total > _LISTED:
        lines.append(t("These are the newest {}. `/memory WORDS` searches all.", _LISTED))
    return "\n".join(lines)


def _line(memory: Memory, t: Words, *, preview: bool = True) -> str:
    marks = [t(memory.scope), t(memory.trust), t.ago(memory.updated), *memory.tags]
    marks += [t(memory.status)] * (memory.status != "active")
    marks += [t("doubted: {}", t.reason(memory.doubt))] if memory.doubt else []
    text = one_line(memory.text.replace("\n", ": ", not memory.title_from), 160)
    return f"- {memory.id}  {text if preview else memory.title}  ({', '.join(marks)})"
