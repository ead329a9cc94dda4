"""Commands that only read a journal archive."""

import json
from dataclasses import asdict
from typing import Any

import click

from khipu.cli import output
from khipu.cli.context import TAKES_TEXT, text_of
from khipu.cli.journal.shared import Journal, entry_number, print_rows
from khipu.journal import searching
from khipu.memory import one_line

_limit = click.option("--limit", type=click.IntRange(1), default=30, metavar="N", show_default=True)


@click.command()
@output.json_option
@click.pass_obj
def show(journal: Journal, as_json: bool) -> None:
    """Count what the archive holds, and name what cannot be read."""
    overview = journal.archive().overview()
    if as_json:
        output.print_json(overview)
        return
    hidden = ("meta", "bytes", "mtime", "fingerprint", "limit", "warn")
    parts = {name: part for name, part in overview.items() if isinstance(part, dict)}
    rows = [
        (
            name,
            ", ".join(
                f"{k}: {json.dumps(v, ensure_ascii=False)}"
                for k, v in part.items()
                if k not in hidden
            ),
        )
        for name, part in parts.items()
    ]
    output.table(
        ("Part", "Holds"),
        [("root", overview["root"]), *rows, *(("problem", p) for p in overview["problems"])],
    )


@click.command()
@click.argument("number", required=False)
@output.json_option
@click.pass_obj
def diary(journal: Journal, number: str | None, as_json: bool) -> None:
    """List the diary's entries, or show one."""
    found = journal.archive().diary
    _items(
        [found.entry(entry_number(number))] if number else found.entries,
        whole=bool(number),
        as_json=as_json,
    )


@click.command()
@click.argument("title", required=False)
@output.json_option
@click.pass_obj
def state(journal: Journal, title: str | None, as_json: bool) -> None:
    """List the status file's sections, or show one."""
    found = journal.archive().state
    _items([found.section(title)] if title else found.sections, whole=bool(title), as_json=as_json)


@click.command()
@_limit
@output.json_option
@click.pass_obj
def events(journal: Journal, limit: int, as_json: bool) -> None:
    """List the latest events, newest first."""
    print_rows([event.brief(160) for event in reversed(journal.archive().events[-limit:])], as_json)


@click.command(context_settings=TAKES_TEXT)
@click.argument("query", nargs=-1, required=True)
@_limit
@output.json_option
@click.pass_obj
def search(journal: Journal, query: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Search all four files, best first."""
    hits = searching.search(journal.archive(), text_of(query), limit)
    print_rows(
        [{"kind": h.kind, "ref": h.ref, "score": h.score, "excerpt": h.excerpt()} for h in hits],
        as_json,
    )


def _items(items: list[Any], *, whole: bool, as_json: bool) -> None:
    values = [
        {key: value for key, value in asdict(item).items() if key != "span"} for item in items
    ]
    if as_json:
        output.print_json(values[0] if whole else values)
    elif whole:
        output.say(f"{items[0].title}\n\n{items[0].body}")
    else:
        print_rows(
            [
                {"title": item.title.lstrip("# "), "text": one_line(item.body, 100)}
                for item in items
            ],
            False,
        )
