"""What a decision changes, for a terminal."""

from collections.abc import Iterable

from khipu.cli import output
from khipu.operations.differences import Effect, spelled_out


def in_words(effects: Iterable[Effect]) -> str:
    lines = []
    for effect in effects:
        memory = effect.before or effect.after
        verb = "Archives" if effect.archives else "Changes" if effect.before else "Adds"
        lines.append(f"{verb} {memory.id} ({output.where(memory)}): {memory.title}")
        shown = Effect(None, memory) if effect.archives else effect
        for difference in shown.differences:
            lines.append(f"  {difference.label}")
            signed = difference.lines(context=len(difference.new))
            lines += [f"    {'-' if effect.archives else sign} {line}" for sign, line in signed]
    return spelled_out("\n".join(lines))


def as_json(effects: Iterable[Effect]) -> list[dict[str, str]]:
    return [
        {"id": effect.after.id, "field": found.label, "old": found.old, "new": found.new}
        for effect in effects
        for found in effect.differences
    ]
