"""Everything that `doctor` checks: the store, then each host that is present."""

from khipu import config
from khipu.compat import settings as plugin_settings
from khipu.errors import KhipuError
from khipu.hosts.descriptions import HOSTS
from khipu.hosts.dsh import checks as dsh
from khipu.hosts.dsh.home import Home
from khipu.hosts.setup import installer
from khipu.hosts.setup.installer import Launch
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
    others = (
        _other_host(name, store)
        for name, host in HOSTS.items()
        if host.files and host.home.is_dir()
    )
    return [*findings, *dsh.check(Home(config.dsh_home())), *others]


def _other_host(name: str, store: str | None) -> Finding:
    """Installed: uninstalling would change something. Current: installing would not."""
    host, remedy = HOSTS[name], f"Run `khipu install {name}`."
    try:
        if not installer.plan(host, None).changes:
            return Finding(
                "ok",
                name,
                f"Found in {host.home}, without Khipu. To add it: `khipu install {name}`.",
            )
        stale = installer.plan(host, Launch(str(config.store_path(store)))).changes
    except KhipuError as error:
        return Finding("warning", name, str(error))
    if stale:
        return Finding(
            "error", name, f"{stale[0].path} is stale, or names another Python or store. {remedy}"
        )
    return Finding("ok", name, f"Installed in {host.home}.")
