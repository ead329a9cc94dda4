"""Commands that move a memory through its life."""

import click

from khipu.cli import output
from khipu.cli.context import Context, has_terminal, id_argument, pass_context
from khipu.errors import InvalidInput
from khipu.memory import one_line
from khipu.operations import lifecycle, saving
from khipu.operations import purge as purging


@click.command()
@id_argument
@output.json_option
@pass_context
def history(context: Context, name: str, as_json: bool) -> None:
    """List a memory's versions, oldest first."""
    memory = lifecycle.find_even_if_deleted(context.scoped, name)
    versions = lifecycle.versions(context.workspace, memory)
    if as_json:
        same = {"id": memory.id, "path": str(memory.path)}
        output.print_json(
            [v.memory.as_json() | same | {"version": v.number, "saved": v.saved} for v in versions]
        )
        return
    rows = [
        (
            v.number,
            v.saved[:16].replace("T", " "),
            v.memory.status,
            v.memory.trust,
            one_line(v.memory.body[:1000], 200),
        )
        for v in versions
    ]
    output.table(("Version", "Saved (UTC)", "Status", "Trust", "Text"), rows)


@click.command()
@id_argument
@click.option("--to", type=int, metavar="VERSION", help="Default: the text before this one.")
@output.json_option
@pass_context
def rollback(context: Context, name: str, to: int | None, as_json: bool) -> None:
    """Return to an earlier version, or undo a `promote`. No version is lost."""
    memory = lifecycle.find_even_if_deleted(context.scoped, name)
    output.done(
        "Rolled back", lifecycle.rollback(context.workspace, memory, context.author, to), as_json
    )


@click.command()
@id_argument
@output.json_option
@pass_context
def archive(context: Context, name: str, as_json: bool) -> None:
    """Take a memory out of use. `restore` brings it back."""
    memory = lifecycle.archive(context.workspace, context.scoped.find(name), context.author)
    copies = saving.outdated_copies(context.scoped, [memory])
    output.done("Archived", memory, as_json, [copy.sentence for copy in copies])


@click.command()
@id_argument
@output.json_option
@pass_context
def restore(context: Context, name: str, as_json: bool) -> None:
    """Bring back an archived memory, or one whose file was deleted."""
    memory = lifecycle.restore(
        context.workspace, lifecycle.find_even_if_deleted(context.scoped, name), context.author
    )
    output.done("Restored", memory, as_json, output.warnings(memory))


@click.command()
@id_argument
@click.option("--yes", is_flag=True, help="Do not ask.")
@output.json_option
@pass_context
def purge(context: Context, name: str, yes: bool, as_json: bool) -> None:
    """Destroy a memory for good, with its history and receipts."""
    context.author.must_be_person("purge a memory")
    memory = lifecycle.find_even_if_deleted(context.scoped, name)
    if not yes:
        goes = " ".join(purging.plan(context.workspace, memory).sentences())
        if not has_terminal():
            raise InvalidInput(
                f"Purging {memory.id} cannot be undone. {goes} Add --yes, or archive it instead."
            )
        output.say(goes, aside=True)
        click.confirm(f"Destroy {memory.id} ({memory.title!r}) for good?", abort=True, err=True)
    notes = purging.purge_memory(context.workspace, memory, context.author, context.scoped)
    output.done("Purged", memory, as_json, notes)


@click.command()
@id_argument
@output.json_option
@pass_context
def promote(context: Context, name: str, as_json: bool) -> None:
    """Widen a memory's scope: branch to project, project to global."""
    memory = lifecycle.promote(context.scoped, context.scoped.find(name), context.author)
    output.done("Promoted", memory, as_json, output.warnings(memory))
