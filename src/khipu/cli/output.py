"""How results look: JSON for programs, tables on a terminal, tab-separated lines in a pipe."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

from khipu import clock
from khipu.memory import Memory, one_line
from khipu.operations import left_behind
from khipu.operations.scoped_store import ScopedStore
from khipu.search import passages
from khipu.search.indexer import Progress

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")


def print_json(value: object) -> None:
    print_encoded(json.dumps(value, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None))


def print_encoded(json_text: str) -> None:
    """JSON leaves DEL and the C1 controls as they are, and a terminal obeys them."""
    click.echo(re.sub("[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", json_text))


def say(text: str, *, aside: bool = False) -> None:
    """Stored text cannot drive the terminal, not even through a pipe. Asides go to stderr."""
    click.echo(_harmless(text), err=aside)


def _harmless(text: str) -> str:
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text.replace("\r\n", "\n"))


def done(verb: str, memory: Memory, as_json: bool, notes: Iterable[str] = ()) -> None:
    if as_json:
        print_json(memory.as_json())
    else:
        say(f"{verb} {memory.id} ({memory.scope}, {memory.trust}): {memory.title}")
    for note in notes:
        say(note, aside=True)


def mention_a_move(scoped: ScopedStore) -> None:
    if advice := left_behind.advice(scoped):
        say(advice, aside=True)


def table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if not sys.stdout.isatty():
        for row in rows:
            say("\t".join(one_line(str(cell).replace("\n", " · ")) for cell in row))
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for position, column in enumerate(columns):
        is_short = all(len(str(row[position])) <= 16 for row in rows)
        drawn.add_column(column, no_wrap=is_short, overflow="fold")
    for row in rows:
        drawn.add_row(*(Text(_harmless(str(cell))) for cell in row))
    Console().print(drawn)


def memory_table(
    memories: Sequence[Memory],
    notes: Sequence[str] = (),
    *,
    all_scopes: bool = False,
    query: str = "",
) -> None:
    """`notes` has a line to put under each. A long one shows the passage that matches `query`."""
    rows = []
    for position, memory in enumerate(memories):
        body = passages.excerpt(memory.body, query, 158) if query else memory.body
        lines = [one_line(body, 200) if memory.title_from else memory.title]
        lines += [] if memory.title_from else [f"  {one_line(body[:1000], 160)}"]
        last_day = [f"until {memory.until}"] if memory.until and not memory.expired else []
        marks = (*last_day, *warnings(memory), *notes[position : position + 1])
        lines += [f"  ({mark})" for mark in marks]
        state = memory.trust if memory.status == "active" else memory.status
        scope = where(memory) if all_scopes else memory.scope
        rows.append((memory.id, scope, state, clock.age(memory.updated), "\n".join(lines)))
    table(("Id", "Scope", "Trust", "Age", "Memory"), rows)


def where(memory: Memory) -> str:
    if memory.is_teams:
        return memory.scope
    return "@".join(filter(None, (memory.project, memory.branch))) or "global"


def warnings(memory: Memory) -> list[str]:
    return [
        *([f"expired after {memory.until}"] if memory.expired else []),
        *([f"doubted: {memory.doubted}"] if memory.doubted else []),
        *([f"conflicts with {', '.join(memory.conflicts)}"] if memory.conflicts else []),
        *(
            [f"waiting: {memory.wait_reason}"]
            if memory.status == "pending" and memory.waiting
            else []
        ),
    ]


def in_full(memory: Memory) -> str:
    receipt = {key: value for key, value in memory.receipt.items() if key not in ("body", "place")}
    in_project = memory.project and not memory.is_teams
    facts = {
        "id": memory.id,
        "about": ", ".join(
            (
                memory.kind,
                f"{memory.scope} {where(memory)}" if in_project else memory.scope,
                memory.status,
                memory.trust,
                f"{memory.importance} importance",
            )
        ),
        "branch": memory.branch,
        "tags": ", ".join(memory.tags),
        "commands": ", ".join(memory.commands),
        "paths": ", ".join(memory.paths),
        "hold": "the first matching call of a session" * memory.hold,
        "until": memory.until,
        "quote": one_line(memory.quote or ""),
        "related": ", ".join(memory.related),
        "evidence": one_line(memory.evidence),
        "receipt": one_line(", ".join(f"{key}: {value}" for key, value in receipt.items())),
        "note": "; ".join(warnings(memory)),
        "updated": memory.updated,
        "file": str(memory.path),
    }
    lines = [f"{name:>9}  {value}" for name, value in facts.items() if value]
    return "\n".join([memory.title, *lines, "", memory.body])


@contextmanager
def progress() -> Iterator[Progress]:
    """Shown on stderr once the work proves long: a bar on a terminal, else a line now and then."""
    last_line = clock.seconds()

    def in_lines(stage: str, finished: int, total: int) -> None:
        nonlocal last_line
        if clock.seconds() - last_line > 3:
            last_line = clock.seconds()
            say(f"{stage}: {finished:,} of {total:,}", aside=True)

    if not sys.stderr.isatty():
        yield in_lines
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", visible=False)
        yield lambda stage, finished, total: bar.update(
            task, description=stage, completed=finished, total=total, visible=True
        )
