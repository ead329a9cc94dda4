"""The group of commands for a journal archive."""

import click

from khipu.cli.journal import reading, writing
from khipu.cli.journal.shared import Journal


@click.group(
    commands=[
        *(reading.show, reading.diary, reading.state, reading.events, reading.search),
        *(writing.growth, writing.append, writing.edit, writing.delete, writing.backups),
        *(writing.merge, writing.adopt, writing.init),
    ]
)
@click.option("--root", metavar="DIR", help="Default: the adopted archive.")
@click.pass_context
def journal(ctx: click.Context, root: str | None) -> None:
    """Read and write a journal archive in place: diary, status, growth log and events."""
    ctx.obj = Journal(ctx.obj, root)
