"""Which memories a model is sent, within the budgets."""

from dataclasses import dataclass, field, replace

from khipu.agent import frames
from khipu.agent.frames import Visible
from khipu.memory import Memory
from khipu.operations import doubts, left_behind, lessons, repeats, switch
from khipu.operations.scoped_store import ScopedStore
from khipu.search.catalog import Filter, recency

#: A memory is not cut to fewer bytes than this, beyond its heading.
_LEAST_WORTH_SENDING = 120
NO_LIMIT = 10**9
_FRAME_BYTES = 200
_MAX_COMMAND_BYTES = 500
_SHARED_LESSONS = 40
_NO_LESSONS = Filter(without_lessons=True)
_LEFT_OUT = "{} more not listed: memory_search finds them."


@dataclass
class Block:
    """A frame that is being filled."""

    kind: str
    at: float
    room: int
    entries: list[str] = field(default_factory=list)
    footnotes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.room -= frames.size(frames.frame(self.kind, self.at, []))

    def add(self, entry: str) -> bool:
        fits = frames.size(entry) < self.room
        if fits:
            self.entries.append(entry)
            self.room -= frames.size(entry) + 1
        return fits

    def add_cut(self, memory: Memory, room: int, query: str = "") -> bool:
        least = frames.size(frames.title_entry(memory)) + _LEAST_WORTH_SENDING
        return self.add(frames.entry(memory, max(least, room - 1), query))

    @property
    def text(self) -> str:
        filled = self.entries or self.footnotes
        return frames.frame(self.kind, self.at, self.entries, self.footnotes) if filled else ""


def opening(scoped: ScopedStore, max_bytes: int = NO_LIMIT) -> tuple[str, list[Memory]]:
    """The index, the likeliest lessons and the project's commands; and which lessons those are."""
    settings = scoped.workspace.settings
    block = _index(scoped, min(settings.max_index_bytes, max_bytes * 2 // 3))
    block.room = min(settings.max_lesson_bytes, max_bytes - frames.size(block.text) - _FRAME_BYTES)
    commands = _commands_footnote(
        repeats.commands_left_out(scoped, lessons.project_commands(scoped)),
        min(_MAX_COMMAND_BYTES, block.room),
    )
    moved = left_behind.advice(scoped)
    for footnote in filter(None, (commands, moved and f"Tell the user once: {moved}")):
        if (size := frames.size(f"\n§§ {footnote}")) <= block.room:
            block.footnotes.append(footnote)
            block.room -= size
    served = [m for m, sessions in _lessons(scoped) if block.add(frames.lesson_entry(m, sessions))]
    return block.text, [memory for memory in served if not memory.is_teams]


def _lessons(scoped: ScopedStore) -> list[tuple[Memory, int]]:
    """Each with its sessions. The team's count as just met once, so idle ones go behind them."""
    own = lessons.ranked(scoped, repeats.left_out(scoped, lessons.all_of(scoped)))
    shared = scoped.workspace.catalog.shared_lessons(scoped.team_view(), _SHARED_LESSONS)
    found = [
        *((lesson.memory, lesson.sessions) for lesson in own if lesson.likelihood >= 1),
        *((memory, 1) for memory in repeats.left_out(scoped, shared)),
        *((lesson.memory, lesson.sessions) for lesson in own if lesson.likelihood < 1),
    ]
    return [entry for entry in found if lessons.holds_in(entry[0], scoped.shell)]


def _commands_footnote(commands: list[str], room: int) -> str:
    while commands:
        text = "Commands that worked here: " + ", ".join(f"`{command}`" for command in commands)
        if frames.size(f"\n§§ {text}") <= room:
            return text
        commands = commands[:-1]
    return ""


def index(scoped: ScopedStore) -> str:
    if switch.state(scoped.workspace.root, scoped.location):
        return ""
    return _index(scoped, scoped.workspace.settings.max_index_bytes).text


def _index(scoped: ScopedStore, room: int) -> Block:
    """The person's own, then the team's, whose rules may claim a third of the lines and bytes."""
    catalog, lines = scoped.workspace.catalog, scoped.workspace.settings.max_index_lines
    team = scoped.team_view()
    rules = catalog.select(team, Filter(kind="rule", without_lessons=True), limit=lines)
    rules = repeats.left_out(scoped, rules)[: lines // 3]
    reserved = min(room // 3, sum(frames.size(frames.entry(rule)) + 2 for rule in rules))
    block = Block("index", catalog.last_change(), room - reserved - len(_LEFT_OUT) - 16)
    own = doubts.rechecked(scoped, _foremost(scoped, lines - len(rules)))
    left_out = _fill(scoped, block, own, catalog.count(scoped.own_view()))
    block.room += reserved
    notes = _unique(*rules, *catalog.select(team, _NO_LESSONS, limit=lines))
    notes = notes[: lines - len(block.entries)]
    if left_out := left_out + _fill(scoped, block, notes, catalog.count(team, _NO_LESSONS)):
        block.footnotes.append(_LEFT_OUT.format(left_out))
    return block


def _fill(scoped: ScopedStore, block: Block, foremost: list[Memory], total: int) -> int:
    """Everything while it fits; else the pinned in full, then titles. Say how many are left out."""
    memories = [m for m in foremost if not any(other.overrides(m) for other in foremost)]
    memories = repeats.left_out(scoped, memories)
    size = sum(frames.size(frames.entry(memory)) + 1 for memory in memories)
    all_fit, before = len(foremost) == total and size <= block.room, len(block.entries)
    titles = [m for m in memories if not ((all_fit or _leads(m)) and block.add(frames.entry(m)))]
    for memory in titles:
        block.add(frames.title_entry(memory))
    return total - len(foremost) + len(memories) - (len(block.entries) - before)


def _leads(memory: Memory) -> bool:
    return memory.pinned or (memory.is_teams and memory.kind == "rule")


def _foremost(scoped: ScopedStore, limit: int) -> list[Memory]:
    """The rules, newest first; other pinned ones; the project's own for half of the lines; any."""
    catalog, view = scoped.workspace.catalog, scoped.own_view()
    hottest = catalog.hottest(view, limit)
    own = catalog.hottest(replace(view, with_global=False), limit // 2)
    pinned = [memory for memory in hottest if memory.pinned]
    rules = sorted((memory for memory in pinned if memory.kind == "rule"), key=recency)
    return _unique(*reversed(rules), *pinned, *own, *hottest)[:limit]


def _unique(*memories: Memory) -> list[Memory]:
    return list({memory.id: memory for memory in memories}.values())


def for_prompt(
    scoped: ScopedStore,
    prompt: str,
    visible: Visible,
    own: dict[str, str],
    max_bytes: int = NO_LIMIT,
) -> tuple[str, list[Memory]]:
    """The block for one prompt, and the memories that the prompt recalled.

    Corrections come first, then what the prompt recalls, then what is new. `own` has the
    revisions that the model wrote itself, and so knows.
    """
    from khipu.operations import reading  # only a prompt loads the search

    catalog, settings = scoped.workspace.catalog, scoped.workspace.settings
    block = Block("recall", catalog.last_change(), min(settings.auto_recall_bytes, max_bytes))

    def is_news(memory: Memory) -> bool:
        return own.get(memory.id) != memory.revision or bool(memory.doubted)

    shown = catalog.get_all(list(visible.entries), scoped.by_id_view())
    live = [
        m for m in shown.values() if m.status != "archived" and not m.expired and scoped.sees(m)
    ]
    ours = {name for name in visible.entries if not name.startswith(frames.JOURNAL_PREFIX)}
    ours -= {name for name, memory in shown.items() if "retired" in memory.receipt}  # it saw why
    for gone in sorted(ours - {memory.id for memory in live})[:10]:
        block.add(frames.withdrawal(gone))
    changed = [
        m for m in doubts.rechecked(scoped, live) if not (m.is_lesson or visible.is_current(m))
    ]
    recalled = [hit.memory for hit in reading.recall(scoped, prompt).hits]
    if settings.journal_recall:
        from khipu.agent import journal_notices

        recalled += journal_notices.recalled(settings, prompt)
    new = catalog.changed_since(visible.at, scoped.view(), 10) if visible.has_index else []
    new = repeats.left_out(scoped, sorted(new, key=lambda memory: memory.is_teams))
    wanted = [
        *changed,
        *(memory for memory in recalled if not visible.has_text(memory, prompt)),
        *(memory for memory in new if memory.id not in visible.entries),
    ]
    chosen = list({m.id: m for m in wanted if is_news(m)}.values())[: settings.auto_recall_limit]
    small = catalog.count(scoped.view()) <= settings.max_index_lines if new else True
    for position, memory in enumerate(chosen):
        if _leads(memory) or small or memory in recalled or memory in changed:
            rest = (frames.size(frames.entry(later)) + 1 for later in chosen[position + 1 :])
            share = block.room // (len(chosen) - position)
            block.add_cut(memory, block.room - sum(min(need, share) for need in rest), prompt)
        else:
            block.add(frames.title_entry(memory))
    return block.text, [memory for memory in chosen if memory in recalled]


def about_call(
    scoped: ScopedStore,
    kind: str,
    memories: list[Memory],
    visible: Visible,
    max_bytes: int,
    query: str = "",
) -> str:
    block = Block(kind, visible.at, min(scoped.workspace.settings.auto_recall_bytes, max_bytes))
    for position, memory in enumerate(memories):
        if memory.is_lesson or memory.is_shared_lesson:
            block.add(frames.lesson_entry(memory, len(lessons.sessions_of(memory)) or 1))
        else:
            block.add_cut(memory, block.room // (len(memories) - position), query)
    return block.text


def request_to_save(visible: Visible) -> str:
    text = (
        "The user's previous message was a correction or a thing to remember, and nothing was "
        "saved. If it will hold again, memory_write it."
    )
    return frames.frame("recall", visible.at, [], [text])
