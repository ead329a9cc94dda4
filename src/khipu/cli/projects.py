"""Commands about projects as a whole."""

from dataclasses import asdict

import click

from khipu.cli import output
from khipu.cli.context import Context, has_terminal, pass_context
from khipu.hosts.descriptions import transcript_sources
from khipu.operations import projects as operations
from khipu.operations import switch
from khipu.operations.projects import Summary
from khipu.operations.switch import Off


@click.group(invoke_without_command=True)
@output.json_option
@pass_context
def projects(context: Context, as_json: bool) -> None:
    """List the projects that have memories."""
    if click.get_current_context().invoked_subcommand:
        return
    found = operations.listing(context.scoped)
    if as_json:
        output.print_json([asdict(summary) for summary in found])
    elif found:
        rows = [(s.key, s.name, s.memories, s.lessons, _where(s)) for s in found]
        output.table(("Key", "Name", "Memories", "Lessons", "Where"), rows)
    else:
        output.say("No project has memories yet.", aside=True)


def _where(summary: Summary) -> str:
    state = ["(here)"] * summary.here + ["(folder not found)"] * summary.stranded
    return " ".join([*summary.remotes[-1:], *summary.paths[-1:], *state])


@projects.command()
@click.argument("key")
@click.option("--yes", is_flag=True, help="Merge without asking.")
@output.json_option
@pass_context
def link(context: Context, key: str, yes: bool, as_json: bool) -> None:
    """Make that project this folder's, and merge what both hold."""
    merge = operations.planned_link(context.scoped, key, context.author)
    asks = bool(merge.staying) and has_terminal() and not yes
    if merge.staying:
        both = f"{_named(merge.leaving)} goes into {_named(merge.staying)}."
        output.say(f"{both} This cannot be undone.", aside=True)
    if asks:
        click.confirm("Merge them?", abort=True, err=True)
    joined = operations.link(context.scoped, key, context.author, merge.revision if asks else None)
    if as_json:
        output.print_json(asdict(joined))
    else:
        output.say(f"Linked {merge.leaving.key} to this folder, which now has {_named(joined)}.")


def _named(summary: Summary) -> str:
    return f"{summary.name} (memories: {summary.memories}, lessons: {summary.lessons})"


_everywhere = click.option("--everywhere", is_flag=True, help="In every project on this device.")


@click.command()
@_everywhere
@pass_context
def off(context: Context, everywhere: bool) -> None:
    """Serve, log and learn nothing in this project. Its memories are kept."""
    context.author.must_be_person("switch Khipu off")
    location = None if everywhere else context.scoped.location
    switch.turn_off(context.workspace.root, location, transcript_sources())
    output.say((Off.EVERYWHERE if everywhere else Off.PROJECT).value)


@click.command()
@_everywhere
@pass_context
def on(context: Context, everywhere: bool) -> None:
    """Undo `khipu off`. What happened meanwhile is never learned."""
    context.author.must_be_person("switch Khipu on")
    root, location = context.workspace.root, context.scoped.location
    switch.turn_on(root, None if everywhere else location, transcript_sources())
    still = switch.state(root, location)
    output.say(still.value if still else "Khipu is on.")
