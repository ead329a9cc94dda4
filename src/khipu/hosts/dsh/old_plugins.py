"""Finds the plugins that Khipu replaces, with their settings and their stores."""

from pathlib import Path

from khipu.compat.plugins import ROW_IDS, OldPlugin, package_of, package_of_id
from khipu.hosts.dsh.home import PATCH_FILE, Home, readable_patch
from khipu.hosts.dsh.patch import Row, is_literal


def find(home: Home) -> list[OldPlugin]:
    """Each once, as the host's layers leave it: bundles, the profile's patch, the home's."""
    found: dict[str, OldPlugin] = {}
    for profile in home.profiles() or [home.path / "profiles" / "none"]:
        for row, origin in _rows(home, profile):
            if package := package_of(str(row.get("name", ""))) or package_of_id(row):
                config = row["config"] if isinstance(row.get("config"), dict) else {}
                disabled = str(row.get("disabled")).lower() == "true"
                computed = tuple(key for key, value in config.items() if not is_literal(value))
                plugin = OldPlugin(package, str(row["id"]), origin, config, disabled, computed)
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
        if package := package_of(bundle):
            layers.append(patch := readable_patch(profile / "node_modules" / bundle / PATCH_FILE))
            if not patch.inserted():
                rows[ROW_IDS[package]] = {"id": ROW_IDS[package], "name": bundle}, patch.path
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
