"""The command that syncs."""

from dataclasses import asdict

import click

from khipu.cli import output
from khipu.cli.context import Context, has_terminal, pass_context
from khipu.sync import exchange

_LISTED = 20


@click.command()
@click.argument("remote", required=False)
@click.option("--dry-run", is_flag=True, help="Only say what would move.")
@click.option("--yes", is_flag=True, help="Let the deletion of many notes travel.")
@output.json_option
@pass_context
def sync(context: Context, remote: str | None, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Exchange memories with other devices through a git remote, which is remembered."""
    if remote or yes:
        context.author.must_be_person("choose where memories are sent, or delete them there")
    report = exchange.sync(
        context.workspace, remote, dry_run=dry_run, may_ask=has_terminal(), may_delete=yes
    )
    if as_json:
        output.print_json(asdict(report))
        return
    verbs = ("Would send", "Would receive") if dry_run else ("Sent", "Received")
    for verb, paths in zip(verbs, (report.sent, report.received), strict=True):
        listed = "".join(f"\n  {path}" for path in paths[:_LISTED])
        listed += f"\n  and {len(paths) - _LISTED} more" if len(paths) > _LISTED else ""
        output.say(f"{verb} {len(paths)} changed {'note' if len(paths) == 1 else 'notes'}.{listed}")
    if report.conflicts:
        output.say(
            f"Conflicts: {len(report.conflicts)}. Both texts of each are kept: see `khipu review`."
        )
    for note in report.notes:
        output.say(note)
