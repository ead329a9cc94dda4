"""The command group, and the one place where failures become messages."""

import errno
import importlib
import os
import stat
import sys

import click

from khipu.cli.context import Context
from khipu.errors import KhipuError, Refused
from khipu.memory import one_line
from khipu.version import VERSION

#: By module, in the order of the help. A module loads only when one of its commands runs.
COMMANDS = {
    "writing": "add edit",
    "reading": "show list search recall",
    "lifecycle": "history rollback archive restore purge promote",
    "lessons": "lessons",
    "past": "learn past learn-ended",
    "review": "review accept discard",
    "upkeep": "maintain stats doctor",
    "team": "share check instructions",
    "projects": "projects off on",
    "transfer": "import export",
    "hosts": "install uninstall",
    "model": "model",
    "journal": "journal",
    "sync": "sync",
    "servers": "serve mcp hook dsh-bridge",
    "completion": "completion",
}
#: What other tools call these commands.
_ALSO_CALLED = {
    "add": "remember save write new",
    "archive": "forget delete remove rm",
    "doctor": "status",
    "list": "ls",
    "serve": "board ui web",
    "install": "init setup",
}


class _Group(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = tuple(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except Refused as refusal:
            raise Refused(" ".join([str(refusal), *ctx.obj.advice])) from refusal

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names, typed = self.list_commands(ctx), args[0]
        if typed not in names and not ctx.resilient_parsing:
            import difflib

            meant = [name for name, others in _ALSO_CALLED.items() if typed in others.split()]
            if meant := meant or difflib.get_close_matches(typed[:40], names, 1, 0.75):
                ctx.fail(f"No such command {typed!r}. Did you mean `khipu {meant[0]}`?")
        return super().resolve_command(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return " ".join(COMMANDS.values()).split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in COMMANDS.items():
            if cmd_name in names.split():
                found = vars(importlib.import_module(f"khipu.cli.{module}")).values()
                return next(c for c in found if isinstance(c, click.Command) and c.name == cmd_name)
        return None


@click.group(cls=_Group, context_settings={"max_content_width": 100})
@click.option(
    "--store",
    metavar="DIR",
    type=click.Path(),
    help="Default: $KHIPU_HOME, else $DSH_HOME/khipu, else ~/.dsh/khipu.",
)
@click.option(
    "-C",
    "directory",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False),
    help="Act as if started in DIR, which decides the project.",
)
@click.option(
    "--agent",
    is_flag=True,
    help="A model is calling: its writes count as claimed. An agent's shell implies it.",
)
@click.version_option(VERSION, prog_name="khipu")
@click.pass_context
def khipu(ctx: click.Context, store: str | None, directory: str | None, agent: bool) -> None:
    """Long-term memory for coding agents, in plain Markdown.

    Start with `khipu install --all`. Wherever an ID is asked for, its unique start or the memory's
    title will do.
    """
    ctx.obj = Context(store, directory, agent, ctx.meta["arguments"])
    ctx.call_on_close(ctx.obj.close)


def run(arguments: list[str]) -> int:
    try:
        status = khipu.main(arguments, "khipu", standalone_mode=False, windows_expand_args=False)
        sys.stdout.flush()
        return status if isinstance(status, int) else 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "khipu"
        return _fail(f"{error.format_message()} See `{command} --help`.", 2)
    except (KhipuError, click.ClickException) as error:
        return _fail(str(error))
    except click.Abort:
        return _fail("Stopped.", 130)
    except OSError as error:
        if _is_closed_pipe(error):  # the reader, such as `head`, has all that it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        return _fail(
            f"{error.filename or 'A file'}: {error.strerror}. Check the path and the disk."
        )


def _is_closed_pipe(error: OSError) -> bool:
    if sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename:
        return stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)


def _fail(message: str, status: int = 1) -> int:
    from khipu.cli import output

    output.say(f"khipu: {one_line(message)}", aside=True)
    return status
