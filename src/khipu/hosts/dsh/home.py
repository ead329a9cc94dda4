"""A DSH home, as far as installing needs to know it."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from khipu.errors import KhipuError
from khipu.files import side_files
from khipu.hosts.changes import TextFile
from khipu.hosts.dsh.patch import Patch, Row

ROW_ID = "khipu"
ROW_ORIGIN = "the khipu row of cordis.patch.yml"
BUNDLE = "dsh-khipu"
PATCH_FILE = "cordis.patch.yml"
PLUGIN_SOURCE = Path(__file__).with_name("plugin")


@dataclass
class Record:
    """What `install` did. The plugin reads the first two, and `uninstall` the others."""

    python: str = ""
    store: str = ""
    created_patch: bool = False
    disabled: list[str] = field(default_factory=list)

    def encode(self) -> bytes:
        return json.dumps(asdict(self), indent=2).encode() + b"\n"


@dataclass(frozen=True)
class Home:
    path: Path

    @property
    def plugin(self) -> Path:
        return self.path / "plugins" / ROW_ID

    @property
    def row(self) -> Row:
        """Absolute, since the host's builds resolve a relative name against different folders."""
        return {"id": ROW_ID, "name": (self.plugin / "index.js").absolute().as_uri()}

    def stray_names(self, patch: Patch) -> list[str]:
        """Of rows that mean the installed plugin but miss it, as after a move of the home."""
        names = (str(row.get("name")) for row in patch.inserted() if row.get("id") == ROW_ID)
        return [
            name
            for name in names
            if name.endswith(f"/plugins/{ROW_ID}/index.js") and name != self.row["name"]
        ]

    @property
    def record_file(self) -> Path:
        return self.plugin / "installed.json"

    def record(self) -> Record:
        with suppress(TypeError):
            return Record(**side_files.read(self.record_file))
        return Record()

    def patch_file(self) -> TextFile:
        return TextFile.read(self.path / PATCH_FILE)

    def profiles(self) -> list[Path]:
        return sorted(folder for folder in self.path.glob("profiles/*") if folder.is_dir())

    def bundles(self, profile: Path) -> list[str]:
        found: Any = side_files.read(profile / "package.json")
        for key in ("dsh", "profile", "bundles"):
            found = found.get(key) if isinstance(found, dict) else None
        return [str(name) for name in found] if isinstance(found, list) else []

    def profiles_with_khipu(self) -> list[str]:
        """Those that load Khipu themselves, as a bundle or by a row of their own."""
        return [
            profile.name
            for profile in self.profiles()
            if BUNDLE in self.bundles(profile) or has_row(readable_patch(profile / PATCH_FILE))
        ]


def has_row(patch: Patch) -> bool:
    return any(row.get("id") == ROW_ID for row in patch.inserted())


def plugin_files() -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in sorted(PLUGIN_SOURCE.glob("*.js*"))}


def readable_patch(path: Path) -> Patch:
    """A patch that is only consulted. A broken one, which stops its profile, counts as empty."""
    with suppress(KhipuError):
        patch = Patch(path, TextFile.read(path).text)
        patch.entries()
        return patch
    return Patch(path, "")
