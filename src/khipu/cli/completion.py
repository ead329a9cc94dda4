"""Tab completion."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands and ids. Use: eval "$(khipu completion bash)"."""
    script = get_completion_class(shell)
    assert script
    click.echo(script(ctx.find_root().command, {}, "khipu", "_KHIPU_COMPLETE").source())
