"""Commands for what a team shares through its repository."""

from dataclasses import asdict

import click

from khipu.cli import output
from khipu.cli.context import Context, id_argument, pass_context


@click.command()
@id_argument
@output.json_option
@pass_context
def share(context: Context, name: str, as_json: bool) -> None:
    """Copy a memory or a lesson to .khipu/, for the team. You commit it."""
    from khipu.team import sharing

    memory = context.scoped.find(name)
    saved = sharing.share(context.scoped, memory, context.author)
    notes = [] if saved.action == "unchanged" else [f"Read {saved.memory.path}, then commit it."]
    notes += [f"The team's copy says: {saved.memory.body}"] * (saved.memory.body != memory.body)
    notes += ["The hold stays yours: teammates get the rule, and no call is refused."] * memory.hold
    output.done(
        "Unchanged" if saved.action == "unchanged" else "Shared", saved.memory, as_json, notes
    )


@click.command()
@output.json_option
@pass_context
def check(context: Context, as_json: bool) -> None:
    """Find what is no longer true in team notes, AGENTS.md and the like. Exits 1 if anything is."""
    from khipu.team.check import checking, failures

    findings = checking.check(context.scoped.location, failures.seen(context.scoped))
    if as_json:
        output.print_json([asdict(finding) for finding in findings])
    elif findings:
        output.say("\n".join(f"{f.file}:{f.line}: {f.problem}" for f in findings))
    else:
        output.say("Nothing stale was found.", aside=True)
    click.get_current_context().exit(1 if findings else 0)


@click.command()
@click.option("--write", is_flag=True, help="Keep the block in AGENTS.md current.")
@pass_context
def instructions(context: Context, write: bool) -> None:
    """Print the team's rules, lessons and commands as a block for AGENTS.md."""
    from khipu.team import instructions as team

    if write and team.write(context.scoped, context.author):
        file = context.scoped.location.root / team.FILE
        output.say(
            f"{team.block(context.scoped)}\n\nUpdated {file}. Read it, then commit it.".lstrip()
        )
    elif not (block := team.block(context.scoped)):
        output.say("The team has no rules or lessons yet. `khipu share ID` adds one.", aside=True)
    else:
        output.say(f"{team.FILE} is current." if write else block)
