"""Commands that connect Khipu to a host."""

import os
from dataclasses import asdict
from pathlib import Path

import click

from khipu import config
from khipu.cli import output, past, transfer
from khipu.cli.context import Context, has_terminal, pass_context
from khipu.compat import takeover
from khipu.compat.plugins import OldPlugin
from khipu.hosts.changes import Plan
from khipu.hosts.descriptions import HOSTS
from khipu.hosts.dsh import installer, old_plugins
from khipu.hosts.dsh.home import Home
from khipu.hosts.setup import installer as setup
from khipu.importers.importing import Tally
from khipu.search.semantic import model

_host = click.argument("host", type=click.Choice(list(HOSTS), case_sensitive=False), default="dsh")
_dry_run = click.option("--dry-run", is_flag=True, help="Only show what would change.")


@click.command()
@_host
@_dry_run
@click.option("--yes", is_flag=True, help="Take over from the old memory plugins without asking.")
@output.json_option
@pass_context
def install(context: Context, host: str, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Give a host long-term memory. It is safe to repeat, and mends a stale installation."""
    root, tallies = str(context.workspace.root), list[Tally]()
    if host == "dsh":
        store = root if context.store or os.environ.get("KHIPU_HOME") else None
        plan, tallies = _plan_dsh(context, Home(HOSTS[host].home), store, dry_run=dry_run, yes=yes)
    else:
        plan = setup.plan(HOSTS[host], setup.Launch(root))
    if not model.folder().is_dir():
        plan.notes.append(
            "Optional: `khipu model pull` adds search by meaning and across languages."
        )
    if plan.changes and not dry_run:
        plan.notes.append(
            f"Restart {HOSTS[host].product} to load it. `khipu doctor` checks the whole chain."
        )
    _carry_out(plan, HOSTS[host].home, tallies, dry_run=dry_run, as_json=as_json)
    if not (dry_run or as_json or context.agent):
        past.offer(context, may_ask=not yes)


@click.command()
@_host
@_dry_run
@click.option("--yes", is_flag=True, hidden=True)
@output.json_option
@pass_context
def uninstall(context: Context, host: str, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Take Khipu out of a host. The memories stay."""
    plan = (
        installer.plan_uninstall(Home(HOSTS[host].home))
        if host == "dsh"
        else setup.plan(HOSTS[host], None)
    )
    plan.notes.append(f"The memories stay in {config.store_path(context.store)}.")
    _carry_out(plan, HOSTS[host].home, [], dry_run=dry_run, as_json=as_json)


def _plan_dsh(
    context: Context, home: Home, store: str | None, *, dry_run: bool, yes: bool
) -> tuple[Plan, list[Tally]]:
    """The old plugins' memories are in the store before their rows are disabled."""
    plan = installer.plan_install(home, store)
    plugins = [plugin for plugin in old_plugins.find(home) if not plugin.disabled]
    if not plugins:
        return plan, []
    if not (yes or dry_run or _consents(plugins)):
        takeover.require_no_clash(plugins)
        plan.notes.append(
            f"{_names(plugins)} stays on beside it. `khipu install --yes` takes over."
        )
        return plan, []
    taken = takeover.plan(home.path, old_plugins.storage_root(home), plugins)
    plan = installer.plan_install(home, store, [plugin.row_id for plugin in plugins])
    tallies = transfer.bring_in(context, taken.sources, dry_run=dry_run)
    if not dry_run:
        taken.save_settings(context.workspace)
    plan.notes.append(f"Khipu takes over from {_names(plugins)}. `khipu uninstall` undoes that.")
    plan.notes += [f"Settings carried over: {', '.join(taken.settings)}."] if taken.settings else []
    plan.notes += [f"Not carried over: {', '.join(taken.ignored)}."] if taken.ignored else []
    return plan, tallies


def _consents(plugins: list[OldPlugin]) -> bool:
    question = (
        f"Found {_names(plugins)}. Import the memories and settings, and disable the old rows?"
    )
    return has_terminal() and click.confirm(question, default=True, err=True)


def _names(plugins: list[OldPlugin]) -> str:
    return " and ".join(plugin.package for plugin in plugins)


def _carry_out(
    plan: Plan, home: Path, tallies: list[Tally], *, dry_run: bool, as_json: bool
) -> None:
    if not dry_run:
        plan.apply(home)
    if as_json:
        changes = [change.describe() for change in plan.changes]
        imported = [asdict(tally) for tally in tallies]
        output.print_json(
            {"dry_run": dry_run, "changes": changes, "imported": imported, "notes": plan.notes}
        )
        return
    if tallies:
        transfer.print_tallies(tallies)
    for change in plan.changes:
        output.say(
            f"Would {change.describe()}"
            if dry_run
            else f"{change.verb.capitalize()}d {change.path}"
        )
        if dry_run and change.is_theirs:
            output.say(change.difference())
    for note in plan.notes if plan.changes else ["Nothing needs to change.", *plan.notes]:
        output.say(note)
