"""The command that lists lessons."""

import click

from khipu.cli import output
from khipu.cli.context import Context, pass_context
from khipu.operations import lessons


@click.command("lessons")
@output.json_option
@pass_context
def list_lessons(context: Context, as_json: bool) -> None:
    """List what failed commands have taught, here and about this machine, the likeliest first."""
    found = lessons.ranked(context.scoped)
    shared = context.workspace.catalog.shared_lessons(context.scoped.team_view(), 1)
    if as_json:
        output.print_json([x.memory.as_json() | {"sessions": x.sessions} for x in found])
    elif found:
        rows = [(x.memory.id, x.memory.scope, x.sessions, x.memory.body) for x in found]
        output.table(("Id", "Scope", "Sessions", "Lesson"), rows)
        output.say("They need no review. `khipu discard ID` bans one.", aside=True)
    elif not shared:
        output.say("No lessons yet. They come from commands that fail in a session.", aside=True)
    if shared and not as_json:
        output.say("The team shares lessons in .khipu/, which `khipu list` shows.", aside=True)
    output.mention_a_move(context.scoped)
