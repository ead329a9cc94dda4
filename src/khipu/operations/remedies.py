"""The memory that matches an error, when one does."""

from khipu.memory import Memory, fold
from khipu.operations import doubts
from khipu.operations.scoped_store import ScopedStore
from khipu.search.everyday import content_words
from khipu.sessions.calls import ToolCall
from khipu.sessions.shell import output


def for_failure(scoped: ScopedStore, call: ToolCall) -> Memory | None:
    """An active memory, else a lesson that has no cause to be matched by."""
    error = output.error_lines(call.output)
    steps = call.steps
    if not error or (steps and all(step.only_looks for step in steps)):
        return None
    telling = content_words("\n".join(error)) - content_words(output.GENERIC)
    searcher = scoped.workspace.searcher
    for status in ("active", "pending"):
        found = [
            hit.memory
            for hit in searcher.recall("\n".join(error), scoped.view(status), 5, by_words=True).hits
        ]
        # A short error may be all generic words; then the command that failed has to match too.
        quoting = searcher.similar(f"{call.subject[:300]}\n{error[0]}", scoped.view(status), 3)
        same = [m for m in quoting if steps and _quotes_both(m, steps[-1].text, error)]
        for memory in (*same, *(m for m in found if telling & content_words(m.text))):
            if status == "active" or (memory.is_lesson and "key" not in memory.receipt):
                return doubts.rechecked(scoped, [memory])[0]
    return None


def _quotes_both(memory: Memory, command: str, error: list[str]) -> bool:
    text = fold(memory.text)
    return fold(command) in text.replace('"', "").replace("'", "") and any(
        fold(line) in text for line in error
    )
