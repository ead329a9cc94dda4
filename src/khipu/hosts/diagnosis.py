"""Everything that `doctor` checks: the store, then each host that is present."""

from dataclasses import replace
from pathlib import Path

from khipu import config
from khipu.compat import settings as plugin_settings
from khipu.errors import KhipuError
from khipu.hosts import last_heard
from khipu.hosts.description import Host
from khipu.hosts.descriptions import HOSTS
from khipu.hosts.dsh import checks as dsh
from khipu.hosts.dsh.home import Home
from khipu.hosts.setup import installer
from khipu.hosts.setup.commands import Launch
from khipu.operations import health
from khipu.operations.health import Finding
from khipu.operations.scoped_store import scoped_to
from khipu.operations.workspace import Workspace


def examine(store: str | None, directory: str | None = None) -> list[Finding]:
    try:
        with Workspace(store) as workspace:
            findings = [
                Finding("warning", "settings", f"{key} is ignored. Remove it.")
                for key in plugin_settings.among(workspace.settings).ignored
            ]
            findings += health.check(workspace)
            findings += health.check_project(scoped_to(workspace, directory)) if directory else []
    except KhipuError as error:
        findings = [Finding("error", "store", str(error))]
    root = config.store_path(store)
    others = [host for host in HOSTS.values() if host.files and installer.is_present(host)]
    of_dsh = dsh.check(Home(config.dsh_home()))
    if of_dsh[-1].level == "ok":
        of_dsh[-1] = replace(of_dsh[-1], message=f"{of_dsh[-1].message} {_heard(root, 'dsh')}")
    elif others and not installer.is_present(HOSTS["dsh"]):
        of_dsh = []  # whoever works in other hosts needs no warning that DSH lacks Khipu
    return [*findings, *of_dsh, *(_other_host(host, root) for host in others)]


def _other_host(host: Host, root: Path) -> Finding:
    """Installed: uninstalling would change something. Current: installing would not."""
    name, command = host.name, f"`khipu install {host.name}`"
    try:
        if not installer.plan(host, None).changes:
            return Finding(
                "ok", name, f"Found in {host.home}, without Khipu. To add it: {command}."
            )
        planned = installer.plan(host, Launch(str(root)))
    except KhipuError as error:
        return Finding("warning", name, str(error))
    if stale := planned.changes:
        problem = f"{stale[0].path} is stale, or names another Python or store. Run {command}."
        return Finding("error", name, f"{problem} {_heard(root, name)}")
    if planned.obstacles:
        return Finding("warning", name, " ".join([*planned.obstacles, _heard(root, name)]))
    return Finding("ok", name, f"Installed in {host.home}. {_heard(root, name)}")


def _heard(root: Path, host: str) -> str:
    when = last_heard.when(root, host)
    return f"Last heard from {when[:16]}Z." if when else "Not heard from yet."
