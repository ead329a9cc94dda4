"""Commands that serve a host or a browser."""

import os

import click

from khipu.cli.context import Context, pass_context
from khipu.config import TOOLSETS, Settings
from khipu.operations.workspace import Workspace


@click.command("dsh-bridge", hidden=True)
@pass_context
def dsh_bridge(context: Context) -> None:
    """The child process of the DSH plugin."""
    from khipu.hosts.dsh import bridge

    bridge.main(context.store)


@click.command()
@click.option(
    "--toolsets",
    metavar="A,B",
    default="",
    help=f"Some of: {', '.join(TOOLSETS)}. Default: core, and what the settings add.",
)
@pass_context
def mcp(context: Context, toolsets: str) -> None:
    """Serve the memory tools to an MCP client, over stdio."""
    chosen = Settings().overlaid({"toolsets": toolsets}, "the command line").toolsets
    from khipu.hosts import mcp as server

    server.serve(context.store, context.directory, chosen)


@click.command()
@click.option("--host", metavar="NAME", help="Whose event it is, if not Claude Code's or Codex's.")
@pass_context
def hook(context: Context, host: str | None) -> None:
    """Handle one event of a host's hook from stdin. It always exits with 0."""
    from khipu.cli.hook import main

    main(context.store, host)


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=7447,
    show_default=True,
    metavar="N",
    help="0 picks a free one.",
)
@click.option("--no-open", is_flag=True, help="Do not open a browser.")
@pass_context
def serve(context: Context, port: int, no_open: bool) -> None:
    """Open the board: see, check and mend memories in a browser. It listens on loopback only."""
    context.author.must_be_person("open the board")
    from khipu.board import standalone
    from khipu.hosts import web_board

    def ready(url: str) -> None:
        click.echo(url)
        if not no_open:
            click.launch(url)

    workspace, directory = Workspace(context.store, semantic="background"), context.directory or "."
    with workspace:
        workspace.embeddings.start()
        standalone.serve(web_board.create(workspace, os.path.abspath(directory)), port, ready)
