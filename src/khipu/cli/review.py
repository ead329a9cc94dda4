"""Commands that settle candidates, conflicts and doubts."""

import click

from khipu.cli import effects, output
from khipu.cli.context import Context, has_terminal, id_argument, pass_context
from khipu.errors import KhipuError
from khipu.memory import one_line
from khipu.operations import review as reviewing
from khipu.operations.differences import Effect, particulars, spelled_out
from khipu.operations.review import Item
from khipu.search.index import View

_KEYS = {
    "candidate": {"a": "accept", "d": "discard"},
    "conflict": {"n": "newer", "o": "older", "b": "both"},
    "doubt": {"k": "keep", "r": "archive"},
}
_QUESTIONS = {
    "candidate": "[a]ccept, [d]iscard",
    "conflict": "Keep the [n]ewer, the [o]lder or [b]oth",
    "doubt": "[k]eep it, a[r]chive it",
}


@click.command()
@click.option("--all-scopes", is_flag=True, help="Include every project and branch.")
@output.json_option
@pass_context
def review(context: Context, all_scopes: bool, as_json: bool) -> None:
    """Walk through candidates, conflicts and doubts, one key each. In a pipe, list them."""
    items, _ = reviewing.first(context.scoped, View() if all_scopes else context.scoped.view())
    if as_json:
        output.print_json(
            [
                i.memory.as_json()
                | {"review": i.kind, "other": i.other and i.other.as_json()}
                | {"changes": effects.as_json(_of_accepting(context, i))}
                for i in items
            ]
        )
    elif not items:
        output.say("Nothing waits for review.")
    elif has_terminal() and not context.agent:
        _walk(context, items)
    else:
        rows = [
            (
                i.kind,
                i.memory.id,
                output.where(i.memory),
                _listed(context, i),
                "; ".join(output.warnings(i.memory)),
            )
            for i in items
        ]
        output.table(("What", "Id", "Scope", "Memory", "Why"), rows)
        output.say("Settle each with `khipu accept ID` or `khipu discard ID`.", aside=True)


def _listed(context: Context, item: Item) -> str:
    """What accepting it changes, where that is more than adding its text."""
    if item.kind == "candidate" and (item.other or particulars(item.memory)):
        return effects.in_words(_of_accepting(context, item))
    limit = None if item.kind == "candidate" else 200
    return "\n".join(spelled_out(one_line(m.text, limit)) for m in (item.memory, item.other) if m)


def _of_accepting(context: Context, item: Item) -> list[Effect]:
    return reviewing.effects(context.workspace, item.memory) if item.kind == "candidate" else []


def _walk(context: Context, items: list[Item]) -> None:
    for number, listed in enumerate(items, 1):
        item = reviewing.refreshed(context.workspace, listed)
        if not item:
            continue
        click.secho(f"\n── {number} of {len(items)}: {item.kind} ──", bold=True)
        output.say(output.in_full(item.memory))
        if item.kind == "candidate":
            click.secho("\nAccepting it:", bold=True)
            output.say(effects.in_words(_of_accepting(context, item)))
        elif item.other:
            click.secho("\nThe older:", bold=True)
            output.say(output.in_full(item.other))
        click.secho(f"\n{_QUESTIONS[item.kind]}, [s]kip, [q]uit: ", bold=True, nl=False)
        while (key := click.getchar().lower()) not in (*_KEYS[item.kind], "s", "q"):
            pass
        click.echo(key)
        if key == "q":
            return
        try:
            if key != "s":
                reviewing.decide(context.scoped, item, _KEYS[item.kind][key])
        except KhipuError as error:
            output.say(str(error), aside=True)


@click.command()
@id_argument
@output.json_option
@pass_context
def accept(context: Context, name: str, as_json: bool) -> None:
    """Make a candidate active, keep this side of a conflict, or vouch for a doubted memory."""
    context.author.must_be_person("accept a memory")
    waiting = context.scoped.find(name)
    changes = effects.in_words(reviewing.effects(context.workspace, waiting))
    memory = reviewing.settle(context.scoped, waiting, context.author, keep=True)
    output.done("Accepted", memory, as_json, filter(None, (changes, *output.warnings(memory))))


@click.command()
@id_argument
@output.json_option
@pass_context
def discard(context: Context, name: str, as_json: bool) -> None:
    """Archive a candidate, one side of a conflict, or a doubted memory."""
    memory = reviewing.settle(context.scoped, context.scoped.find(name), context.author, keep=False)
    output.done("Discarded", memory, as_json)
