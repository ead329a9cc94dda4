"""The four plugins, and how a row of DSH's configuration is known to be one of them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

LAYERED, MARKDOWN, VAULT, BOARD = (
    "dsh-layered-memory",
    "dsh-memory",
    "dsh-memory-vault",
    "dsh-memory-board",
)
#: `dsh-memory` is one's package and another's row, so a row is known by its package.
ROW_IDS = {
    LAYERED: "dsh-layered-memory",
    MARKDOWN: "memory",
    VAULT: "dsh-memory",
    BOARD: "memory-panel",
}


@dataclass
class OldPlugin:
    package: str
    row_id: str
    #: The file that gave it its settings.
    origin: Path
    config: dict[str, Any] = field(default_factory=dict)
    disabled: bool = False
    #: The keys whose values are code, which only the host can evaluate.
    computed: tuple[str, ...] = ()


def package_of(name: str) -> str:
    """From a package's name, or from a path or URL that leads into it."""
    parts = re.split(r"[/\\]", name)
    return next((part for part in reversed(parts) if part in ROW_IDS), "")


def package_of_id(row: Mapping[str, Any]) -> str:
    """For a copy in a folder of another name. Anyone may call a row `memory`."""
    is_file = re.search(r"\.[cm]?js$", str(row.get("name", "")))
    known = (package for package, row_id in ROW_IDS.items() if row_id == row["id"] != "memory")
    return next(known, "") if is_file else ""
