"""Commands that write a memory's text."""

import os
import tempfile
from collections.abc import Callable
from typing import Any

import click

from khipu.cli import output
from khipu.cli.context import TAKES_TEXT, Context, has_terminal, id_argument, pass_context, text_of
from khipu.errors import InvalidInput, KhipuError, decode
from khipu.memory import IMPORTANCES, KINDS, SCOPES, TEAM, Memory
from khipu.operations import saving
from khipu.operations.drafts import Draft, Saved

_ORDER_CHARS = 300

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
_WHEN_SERVED = (
    click.option(
        "--on-command",
        "commands",
        multiple=True,
        metavar="PATTERN",
        help="Serve it at the first such command, as in 'git push*'. May be repeated.",
    ),
    click.option(
        "--on-path",
        "paths",
        multiple=True,
        metavar="GLOB",
        help="Serve it at the first such file, as in 'migrations/**'. May be repeated.",
    ),
    click.option(
        "--hold/--no-hold",
        default=None,
        help="Refuse the first matching call of a session, with this rule as the reason.",
    ),
    click.option("--until", metavar="DATE", help="The last day on which it is served."),
)


def _when_served(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_WHEN_SERVED):
        command = option(command)
    return command


def _options(given: dict[str, Any]) -> dict[str, Any]:
    """An option that may be repeated and was not given leaves its attribute as it is."""
    return {name: None if value == () else value for name, value in given.items()}


@click.command(context_settings=TAKES_TEXT)
@click.argument("text", nargs=-1, required=True)
@_title
@_kind
@_tags
@click.option(
    "--scope",
    type=click.Choice((*SCOPES, TEAM), case_sensitive=False),
    help="Default: project; in the home folder, global. team: a file in .khipu/, which you commit.",
)
@_importance
@_when_served
@click.option("--supersedes", metavar="ID", help="Archive that memory, which this one replaces.")
@output.json_option
@pass_context
def add(
    context: Context,
    /,
    text: tuple[str, ...],
    supersedes: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Save a memory. `-` reads the text from stdin."""
    old = context.scoped.find(supersedes) if supersedes else None
    draft = Draft(text_of(text), supersedes=old, **_options(given))
    saved = saving.save(context.scoped, draft, context.author)
    _report(context, saved, as_json)
    if not (as_json or context.agent or draft.kind) and _is_an_unpinned_order(saved):
        advice = f"To show it in every session: `khipu edit {saved.memory.id} --kind rule`."
        output.say(f"It is a fact, so it may wait for a prompt about it. {advice}", aside=True)


def _is_an_unpinned_order(saved: Saved) -> bool:
    from khipu.trust import speech
    from khipu.trust.verdict import Force

    memory = saved.memory
    if saved.action != "created" or memory.pinned or memory.commands or memory.paths:
        return False
    is_short = len(memory.body) <= _ORDER_CHARS
    return is_short and speech.force(memory.body, memory.body) is Force.STANDING


@click.command()
@id_argument
@click.option("--body", metavar="TEXT|-", help="The new text.")
@click.option("--title", help="A new title.")
@_kind
@click.option("--tag", "tags", multiple=True, help="Replaces the tags. May be repeated.")
@_importance
@_when_served
@output.json_option
@pass_context
def edit(
    context: Context,
    /,
    name: str,
    body: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Change a memory. Without an option, its text opens in $EDITOR.

    An empty --on-command, --on-path or --until clears it.
    """
    memory = context.scoped.find(name)
    draft = Draft(body and text_of(body), **_options(given))
    if draft == Draft():
        _report(context, _in_editor(context, memory), as_json)
    else:
        saved = saving.save(context.scoped, draft, context.author, target=memory)
        _report(context, saved, as_json)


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
            context.scoped, draft, context.author, target=memory, if_revision=memory.revision
        )
    except KhipuError as error:
        raise KhipuError(f"{error} Your text is in {path}.") from error
    os.unlink(path)
    return saved


def _report(context: Context, saved: Saved, as_json: bool) -> None:
    verb = "Queued for review" if saved.action == "pending" else saved.action.capitalize()
    memory, notes = saved.memory, saved.notes
    if memory.expired:
        notes.append(f"{memory.until} is past, so it is not served.")
    elif memory.until:
        notes.append(f"It is served through {memory.until}.")
    output.done(verb, memory, as_json, [*notes, *context.advice])
