"""Commands that connect Khipu to a host."""

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import click

from khipu import config
from khipu.cli import output, past, transfer
from khipu.cli.context import Context, has_terminal, pass_context
from khipu.compat import takeover
from khipu.compat.plugins import OldPlugin
from khipu.errors import KhipuError, Refused
from khipu.hosts.changes import Plan
from khipu.hosts.description import Host
from khipu.hosts.descriptions import HOSTS
from khipu.hosts.dsh import installer, old_plugins
from khipu.hosts.dsh.home import Home
from khipu.hosts.setup import installer as setup
from khipu.hosts.setup.commands import Launch
from khipu.importers.importing import Tally
from khipu.search.semantic import model

_host = click.argument("host", type=click.Choice(list(HOSTS), case_sensitive=False), required=False)
_all = click.option("--all", "every", is_flag=True, help="Every host that is on this machine.")
_dry_run = click.option("--dry-run", is_flag=True, help="Only show what would change.")


@dataclass
class _Result:
    host: Host
    plan: Plan = field(default_factory=Plan)
    imported: list[Tally] = field(default_factory=list)
    #: What the host has of Khipu afterwards.
    gets: list[str] = field(default_factory=list)
    #: Why it was left alone.
    error: str = ""


@click.command()
@_host
@_all
@_dry_run
@click.option("--yes", is_flag=True, help="Take over from the old memory plugins without asking.")
@output.json_option
@pass_context
def install(
    context: Context, host: str | None, every: bool, dry_run: bool, yes: bool, as_json: bool
) -> None:
    """Give a host long-term memory; by default, DSH.

    It is safe to repeat, and mends a stale installation.
    """
    root = str(context.workspace.root)

    def planned(host: Host) -> _Result:
        if host.name == "dsh":
            store = root if context.store or os.environ.get("KHIPU_HOME") else None
            plan, imported = _plan_dsh(context, Home(host.home), store, dry_run=dry_run, yes=yes)
        else:
            plan, imported = setup.plan(host, Launch(root)), []
        return _Result(host, plan, imported, host.abilities)

    results = _carry_out(_chosen(host, every), planned, dry_run=dry_run, go_on=every)
    notes = []
    if not model.folder().is_dir():
        notes.append("Optional: `khipu model pull` adds search by meaning and across languages.")
    others = [found.product for found in _chosen(None, True) if found.name != "dsh"]
    if others and not (host or every):
        notes.append(f"That was DSH alone. `khipu install --all` adds {_listed(others)}.")
    changed = [result.host.product for result in results if result.plan.changes]
    if changed and not dry_run:
        notes.append(
            f"Restart {_listed(changed)} to load it. `khipu doctor` checks the whole chain."
        )
    _report(results, notes, every=every, dry_run=dry_run, as_json=as_json)
    if not (dry_run or as_json or context.agent):
        past.offer(context, may_ask=not yes)


@click.command()
@_host
@_all
@_dry_run
@click.option("--yes", is_flag=True, hidden=True)
@output.json_option
@pass_context
def uninstall(
    context: Context, host: str | None, every: bool, dry_run: bool, yes: bool, as_json: bool
) -> None:
    """Take Khipu out of a host; by default, DSH. The memories stay."""

    def planned(host: Host) -> _Result:
        if host.name == "dsh":
            return _Result(host, installer.plan_uninstall(Home(host.home)))
        return _Result(host, setup.plan(host, None))

    results = _carry_out(_chosen(host, every), planned, dry_run=dry_run, go_on=every)
    notes = [f"The memories stay in {config.store_path(context.store)}."]
    _report(results, notes, every=every, dry_run=dry_run, as_json=as_json)


def _chosen(name: str | None, every: bool) -> list[Host]:
    if name and every:
        raise click.UsageError("Name a host or give --all, not both.")
    if every:
        return list(filter(setup.is_present, HOSTS.values()))
    return [HOSTS[name or "dsh"]]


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
    hosts: list[Host], planned: Callable[[Host], _Result], *, dry_run: bool, go_on: bool
) -> list[_Result]:
    """With `go_on`, a host whose files cannot be edited does not hold up the others."""
    results = []
    for host in hosts:
        try:
            result = planned(host)
            if not dry_run:
                result.plan.apply(host.home)
        except KhipuError as error:
            if not go_on:
                raise
            result = _Result(host, error=str(error))
        results.append(result)
    return results


def _report(
    results: list[_Result], notes: list[str], *, every: bool, dry_run: bool, as_json: bool
) -> None:
    if not results:
        notes = [f"No host was found. Name one, even before it has run: {', '.join(HOSTS)}."]
    if as_json:
        hosts = [_as_json(result) for result in results]
        summed = {
            key: [item for host in hosts for item in host[key]]
            for key in ("changes", "imported", "notes")
        }
        summed["notes"] += notes
        output.print_json({"dry_run": dry_run, **summed, "hosts": hosts})
    else:
        for result in results:
            if every:
                output.say(_heading(result, dry_run=dry_run))
            _print(result, "  " if every else "", dry_run=dry_run)
        for note in notes:
            output.say(note)
    if failed := [result.host.product for result in results if result.error]:
        raise Refused(f"Left alone: {_listed(failed)}. Mend what is named, and run this again.")


def _as_json(result: _Result) -> dict[str, Any]:
    return {
        "host": result.host.name,
        "gets": result.gets,
        "changes": [change.describe() for change in result.plan.changes],
        "imported": [asdict(tally) for tally in result.imported],
        "notes": result.plan.notes,
        "error": result.error or None,
    }


def _heading(result: _Result, *, dry_run: bool) -> str:
    name = f"{result.host.product} ({result.host.name})"
    if not result.gets:
        return f"{name}:"
    return f"{name} {'would get' if dry_run else 'has'} {_listed(result.gets)}."


def _print(result: _Result, indent: str, *, dry_run: bool) -> None:
    if result.imported:
        transfer.print_tallies(result.imported)
    lines = []
    for change in result.plan.changes:
        done = f"{change.verb.capitalize()}d {change.path}"
        lines.append(f"Would {change.describe()}" if dry_run else done)
        if dry_run and change.is_theirs:
            lines.append(change.difference())
    for line in [*(lines or [result.error or "Nothing needs to change."]), *result.plan.notes]:
        output.say(indent + line)


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))
