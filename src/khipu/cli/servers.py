"""Commands that hosts start, and that run until the host is done with them."""

import click

from khipu.cli.context import Context, pass_context


@click.command("dsh-bridge", hidden=True)
@pass_context
def dsh_bridge(context: Context) -> None:
    """The child process of the DSH plugin."""
    from khipu.hosts.dsh import bridge

    bridge.main(context.store)
