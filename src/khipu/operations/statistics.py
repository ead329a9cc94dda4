"""The store in numbers."""

from typing import Any

from khipu.memory import KINDS, SCOPES, STATUSES, TRUSTS
from khipu.operations import lessons, switch
from khipu.operations.scoped_store import ScopedStore
from khipu.search.catalog import EVERYTHING, Filter


def gather(scoped: ScopedStore) -> dict[str, Any]:
    """Counts of what this project sees, and the size of the whole store."""
    workspace, view = scoped.workspace, scoped.view()
    catalog = workspace.catalog
    kinds, trusts = catalog.tally(view, "kind"), catalog.tally(view, "trust")
    off = switch.state(workspace.root, scoped.location)
    return {
        "store": str(workspace.root),
        "project": scoped.projects[0].name if scoped.projects else None,
        "branch": scoped.location.branch or None,
        "off": off.name.lower() if off else None,
        "status": {status: catalog.count(scoped.view(status)) for status in STATUSES},
        "scope": {scope: catalog.count(view, Filter(scope=scope)) for scope in SCOPES},
        "team": catalog.count(scoped.team_view()),
        "kind": {kind: kinds.get(kind, 0) for kind in KINDS},
        "trust": {trust: trusts.get(trust, 0) for trust in TRUSTS},
        "doubted": catalog.count(view, Filter(doubted=True)),
        "lessons": lessons.totals(scoped),
        "bytes": catalog.size(view),
        "all_scopes": {
            "memories": catalog.count(EVERYTHING),
            "projects": len(workspace.projects.all()),
        },
    }
