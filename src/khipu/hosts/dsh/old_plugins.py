"""Finds the plugins that Khipu replaces, with their settings and their stores."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from khipu.hosts.dsh.home import PATCH_FILE, Home, readable_patch
from khipu.hosts.dsh.patch import Row

LAYERED, MARKDOWN, VAULT, BOARD = (
    "dsh-layered-memory",
    "dsh-memory",
    "dsh-memory-vault",
    "dsh-memory-board",
)
#: `dsh-memory` is one's package and another's row, so a row is known by its package.
_ROW_IDS = {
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


def find(home: Home) -> list[OldPlugin]:
    """Each once, as the host's layers leave it: bundles, the profile's patch, the home's."""
    found: dict[str, OldPlugin] = {}
    for profile in home.profiles() or [home.path / "profiles" / "none"]:
        for row, origin in _rows(home, profile):
            if package := _package(str(row.get("name", ""))) or _package_of_id(row):
                config = row["config"] if isinstance(row.get("config"), dict) else {}
                disabled = str(row.get("disabled")).lower() == "true"
                plugin = OldPlugin(package, str(row["id"]), origin, config, disabled)
                known = found.get(plugin.row_id)
                if not known or (not disabled, bool(config)) > (
                    not known.disabled,
                    bool(known.config),
                ):
                    found[plugin.row_id] = plugin
    return list(found.values())


def storage_root(home: Home) -> Path:
    """Where the host keeps the vault's file."""
    for profile in home.profiles() or [home.path]:
        for path in (home.path / PATCH_FILE, profile / PATCH_FILE):
            for row in reversed(readable_patch(path).entries()):
                config = row.get("config") if row.get("id") == "storage-json" else None
                if isinstance(config, dict) and not str(config.get("root", "!")).startswith("!"):
                    return home.path / Path(config["root"]).expanduser()
    return home.path / "storages"


def _rows(home: Home, profile: Path) -> list[tuple[Row, Path]]:
    rows: dict[str, tuple[Row, Path]] = {}
    layers = []
    for bundle in home.bundles(profile):
        if package := _package(bundle):
            layers.append(patch := readable_patch(profile / "node_modules" / bundle / PATCH_FILE))
            if not patch.inserted():
                rows[_ROW_IDS[package]] = {"id": _ROW_IDS[package], "name": bundle}, patch.path
    for patch in (
        *layers,
        readable_patch(profile / PATCH_FILE),
        readable_patch(home.path / PATCH_FILE),
    ):
        rows |= {str(row["id"]): (row, patch.path) for row in patch.inserted() if "id" in row}
        for override in patch.entries():
            if (name := str(override.get("id"))) in rows:
                row, origin = rows[name]
                rows[name] = row | override, patch.path if "config" in override else origin
    return list(rows.values())


def _package(name: str) -> str:
    """From a package's name, or from a path or URL that leads into it."""
    parts = re.split(r"[/\\]", name)
    return next((part for part in reversed(parts) if part in _ROW_IDS), "")


def _package_of_id(row: Row) -> str:
    """For a copy in a folder of another name. Anyone may call a row `memory`."""
    is_file = re.search(r"\.[cm]?js$", str(row.get("name", "")))
    known = (package for package, row_id in _ROW_IDS.items() if row_id == row["id"] != "memory")
    return next(known, "") if is_file else ""
