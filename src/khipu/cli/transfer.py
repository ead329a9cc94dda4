"""Commands that bring memories in and take them out."""

import os
from dataclasses import asdict
from pathlib import Path

import click

from khipu.cli import output
from khipu.cli.context import Context, pass_context
from khipu.compat import stores
from khipu.errors import InvalidInput
from khipu.importers import importing, jsonl
from khipu.importers.importing import Tally
from khipu.importers.source import Source

_PROBLEMS_SHOWN = 50


@click.command("import")
@click.argument("path", type=click.Path())
@click.option("--dry-run", is_flag=True, help="Only say what would be imported.")
@output.json_option
@pass_context
def import_memories(context: Context, path: str, dry_run: bool, as_json: bool) -> None:
    """Import a DSH home, another tool's memories or rules, Markdown notes or JSON records.

    PATH is never changed.
    """
    context.author.must_be_person("import memories")
    sources = stores.discover(
        Path(os.path.abspath(os.path.expanduser(path))), context.scoped.location
    )
    problems = [problem for source in sources for problem in source.problems]
    if problems and not any(source.entries for source in sources):
        raise InvalidInput(f"Nothing was imported. {problems[0]}")
    tallies = bring_in(context, sources, dry_run=dry_run)
    if as_json:
        output.print_json([asdict(tally) for tally in tallies])
    else:
        print_tallies(tallies)
    if dry_run:
        output.say("This was a dry run: nothing has changed.", aside=True)


def bring_in(context: Context, sources: list[Source], *, dry_run: bool) -> list[Tally]:
    with output.progress() as progress:
        tallies = importing.run(context.scoped, sources, dry_run=dry_run, progress=progress)
        if not dry_run:
            context.workspace.embeddings.catch_up(progress)
    problems = [problem for tally in tallies for problem in tally.problems]
    for problem in problems[:_PROBLEMS_SHOWN]:
        output.say(problem, aside=True)
    if len(problems) > _PROBLEMS_SHOWN:
        output.say(
            f"{len(problems) - _PROBLEMS_SHOWN} more problems: --json lists all.", aside=True
        )
    return tallies


def print_tallies(tallies: list[Tally]) -> None:
    rows = [
        (
            t.source,
            t.path,
            ", ".join(t.scopes[:5]),
            f"{t.new} new, {t.updated} updated, {t.known} known",
        )
        for t in tallies
    ]
    output.table(("Source", "Path", "Scope", "Memories"), rows)


@click.command()
@output.json_option
@pass_context
def export(context: Context, as_json: bool) -> None:
    """Print every memory as JSON Lines, which `import` restores. --json makes it one list."""
    lines = jsonl.export(context.workspace)
    for line in [f"[{', '.join(lines)}]"] if as_json else lines:
        output.print_encoded(line)
