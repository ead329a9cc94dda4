"""Commands that write a memory's text."""

import os
import tempfile

import click

from khipu.cli import output
from khipu.cli.context import TAKES_TEXT, Context, has_terminal, id_argument, pass_context, text_of
from khipu.errors import InvalidInput, KhipuError, decode
from khipu.memory import IMPORTANCES, KINDS, SCOPES, Memory
from khipu.operations import saving
from khipu.operations.drafts import Draft, Saved

_title = click.option("--title", help="A title that exists in the scope updates that memory.")
_kind = click.option(
    "--kind", type=click.Choice(KINDS, case_sensitive=False), help="A new memory is a fact."
)
_tags = click.option("--tag", "tags", multiple=True, help="May be repeated.")
_importance = click.option(
    "--importance",
    type=click.Choice(IMPORTANCES, case_sensitive=False),
    help="high: shown in every session. A new memory is medium.",
)


@click.command(context_settings=TAKES_TEXT)
@click.argument("text", nargs=-1, required=True)
@_title
@_kind
@_tags
@click.option(
    "--scope",
    type=click.Choice(SCOPES, case_sensitive=False),
    help="Default: project; in the home folder, global.",
)
@_importance
@click.option("--supersedes", metavar="ID", help="Archive that memory, which this one replaces.")
@output.json_option
@pass_context
def add(
    context: Context,
    /,
    text: tuple[str, ...],
    tags: tuple[str, ...],
    supersedes: str | None,
    as_json: bool,
    **given: str | None,
) -> None:
    """Save a memory. `-` reads the text from stdin."""
    old = context.place.find(supersedes) if supersedes else None
    draft = Draft(text_of(text), tags=tags or None, supersedes=old, **given)
    _report(saving.save(context.place, draft, context.author), as_json)


@click.command()
@id_argument
@click.option("--body", metavar="TEXT|-", help="The new text.")
@click.option("--title", help="A new title.")
@_kind
@click.option("--tag", "tags", multiple=True, help="Replaces the tags. May be repeated.")
@_importance
@output.json_option
@pass_context
def edit(
    context: Context,
    /,
    name: str,
    body: str | None,
    tags: tuple[str, ...],
    as_json: bool,
    **given: str | None,
) -> None:
    """Change a memory. Without an option, its text opens in $EDITOR."""
    memory = context.place.find(name)
    draft = Draft(body and text_of(body), tags=tags or None, **given)  # type: ignore[arg-type]
    if draft == Draft():
        _report(_in_editor(context, memory), as_json)
    else:
        _report(saving.save(context.place, draft, context.author, target=memory), as_json)


def _in_editor(context: Context, memory: Memory) -> Saved:
    """The file with the typed text is removed only once that text is in the store."""
    if not has_terminal() and not (os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise InvalidInput("There is no terminal for an editor. Give the text with --body.")
    descriptor, path = tempfile.mkstemp(".md", "khipu-")
    with open(descriptor, "wb") as file:
        file.write(f"{memory.body}\n".encode())
    click.edit(filename=path)
    try:
        with open(path, "rb") as edited:
            draft = Draft(decode(edited.read(), path))
        saved = saving.save(
            context.place, draft, context.author, target=memory, if_revision=memory.revision
        )
    except KhipuError as error:
        raise type(error)(f"{error} Your text is in {path}.") from error
    os.unlink(path)
    return saved


def _report(saved: Saved, as_json: bool) -> None:
    verb = "Queued for review" if saved.action == "pending" else saved.action.capitalize()
    output.done(verb, saved.memory, as_json, saved.notes)
