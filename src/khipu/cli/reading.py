"""Commands that only read."""

from dataclasses import replace

import click

from khipu.cli import output
from khipu.cli.context import TAKES_TEXT, Context, id_argument, pass_context, text_of
from khipu.memory import STATUSES, Hit
from khipu.operations import reading, switch
from khipu.search.catalog import Filter
from khipu.search.index import View

_all_scopes = click.option("--all-scopes", is_flag=True, help="Include every project and branch.")
_explain = click.option("--explain", is_flag=True, help="Say why each hit stands where it does.")


@click.command()
@id_argument
@output.json_option
@pass_context
def show(context: Context, name: str, as_json: bool) -> None:
    """Show one memory in full, with its receipt."""
    memory = reading.get(context.scoped, name)
    if context.agent:
        context.workspace.record_use("read", [memory])
    if as_json:
        output.print_json(memory.as_json())
    else:
        output.say(output.in_full(memory))


@click.command("list")
@_all_scopes
@click.option(
    "--status",
    type=click.Choice([*STATUSES, "any"], case_sensitive=False),
    default="active",
    show_default=True,
)
@click.option("--tag", help="Only those with this tag.")
@output.json_option
@pass_context
def list_memories(
    context: Context, all_scopes: bool, status: str, tag: str | None, as_json: bool
) -> None:
    """List memories, newest first."""
    statuses = STATUSES if status == "any" else (status,)
    view = context.scoped.view(*statuses)
    view = View(statuses=statuses, team=view.team) if all_scopes else view
    memories = reading.listing(context.scoped, replace(view, with_expired=True), Filter(tag=tag))
    if context.scoped.view().team:
        from khipu.operations import team_notes

        for problem in team_notes.problems(context.scoped):
            output.say(problem, aside=True)
    if as_json:
        output.print_json([memory.as_json() for memory in memories])
    elif memories:
        output.memory_table(memories, all_scopes=all_scopes)
    else:
        output.say(
            "No such memories here. `khipu add` saves one; --all-scopes looks further.", aside=True
        )
    output.mention_a_move(context.scoped)


@click.command(context_settings=TAKES_TEXT)
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--limit", type=click.IntRange(1, 100_000), help="Default: searchDefaultLimit (8).", metavar="N"
)
@_all_scopes
@_explain
@output.json_option
@pass_context
def search(
    context: Context,
    query: tuple[str, ...],
    limit: int | None,
    all_scopes: bool,
    explain: bool,
    as_json: bool,
) -> None:
    """Find the best matches for words or a question."""
    text = text_of(query)
    view = View(team=context.scoped.view().team) if all_scopes else None
    hits = reading.search(context.scoped, text, limit, view)
    _print_hits(hits, text, "No memory matches.", explain=explain, as_json=as_json)
    output.mention_a_move(context.scoped)


@click.command(context_settings=TAKES_TEXT)
@click.argument("prompt", nargs=-1, required=True)
@_explain
@output.json_option
@pass_context
def recall(context: Context, prompt: tuple[str, ...], explain: bool, as_json: bool) -> None:
    """Show what a prompt would recall: often nothing. `-` reads it from stdin."""
    text = text_of(prompt, may_cut=True)
    found = reading.recall(context.scoped, text, explain=explain)
    off = switch.state(context.workspace.root, context.scoped.location)
    if_none = off.value if off else "Nothing passes the relevance gate."
    _print_hits(found.hits, text, if_none, explain=explain, as_json=as_json)
    output.mention_a_move(context.scoped)
    for hit in found.held_back:
        output.say(f"Not recalled: {hit.memory.id} {hit.memory.title} ({hit.why})", aside=as_json)


def _print_hits(hits: list[Hit], query: str, if_none: str, *, explain: bool, as_json: bool) -> None:
    if as_json:
        extras = [{"score": hit.score} | ({"why": hit.why} if explain else {}) for hit in hits]
        output.print_json(
            [hit.memory.as_json() | extra for hit, extra in zip(hits, extras, strict=True)]
        )
    elif hits:
        whys = [f"{hit.score:.2f}: {hit.why}" for hit in hits if explain]
        output.memory_table([hit.memory for hit in hits], whys, query=query)
    else:
        output.say(if_none, aside=True)
