"""Everything that `doctor` checks: the store, then each host that is present."""

from khipu import config
from khipu.errors import KhipuError
from khipu.hosts.dsh import checks as dsh
from khipu.hosts.dsh.home import Home
from khipu.operations import health
from khipu.operations.health import Finding
from khipu.operations.workspace import Workspace


def examine(store: str | None) -> list[Finding]:
    try:
        with Workspace(store) as workspace:
            findings = health.check(workspace)
    except KhipuError as error:
        findings = [Finding("error", "store", str(error))]
    return [*findings, *dsh.check(Home(config.dsh_home()))]
