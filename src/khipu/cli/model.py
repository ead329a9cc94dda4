"""Commands for the embedding model, which adds search by meaning."""

from pathlib import Path

import click

from khipu.cli import output
from khipu.cli.context import Context, pass_context
from khipu.operations import health
from khipu.search.semantic import model as files


@click.group()
def model() -> None:
    """Manage the model that finds memories by meaning and across languages."""


@model.command()
@click.argument(
    "folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@output.json_option
@pass_context
def pull(context: Context, folder: Path | None, as_json: bool) -> None:
    """Download the model (220 MB) from Hugging Face or $HF_ENDPOINT, or copy it from FOLDER."""
    files.pull(folder)
    with output.progress() as progress:
        context.workspace.embeddings.catch_up(progress)
    _report(context, as_json)


@model.command()
@output.json_option
@pass_context
def status(context: Context, as_json: bool) -> None:
    """Say whether search uses the model, and if not, why."""
    _report(context, as_json)


def _report(context: Context, as_json: bool) -> None:
    state = health.model_state(context.workspace)
    if as_json:
        about = {"model": files.NAME, "revision": files.REVISION, "path": str(files.folder())}
        output.print_json(about | vars(state))
    else:
        output.say(state.message)
