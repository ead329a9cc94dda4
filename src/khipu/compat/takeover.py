"""What taking over from the old plugins means: their memories, their settings and their tools."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from khipu.compat import stores
from khipu.compat.plugins import BOARD, LAYERED, MARKDOWN, VAULT, OldPlugin
from khipu.compat.settings import PluginSettings
from khipu.compat.stores import vault
from khipu.config import Settings, fold_key
from khipu.errors import Refused
from khipu.files import settings as settings_file
from khipu.importers.source import Source
from khipu.operations.workspace import Workspace

_SAME_NAME = {
    LAYERED: "maxIndexLines progressive maintainEveryTurns defaultNamespace autoNamespace",
    MARKDOWN: "searchDefaultLimit summarizeProvider summarizeModel summarizeMaxInputBytes "
    "summarizeMaxOutputTokens summarizeTimeoutMs",
    VAULT: "recallLimit",
    BOARD: "root readOnly templatesDir device",
}
_RENAMED = {
    (LAYERED, "recallLimit"): "autoRecallLimit",
    (LAYERED, "autoPending"): "capture",
    (MARKDOWN, "maxInjectedBytes"): "maxIndexBytes",
    (VAULT, "injectLimit"): "maxIndexLines",
}
_LOCATIONS = ("memoryDir", "dshHome")
#: Any toolset that is named also turns on the older result fields. `progressive` decides when the
#: rest of the layered plugin's tools appear.
_TOOLSETS = {LAYERED: "core", MARKDOWN: "markdown", VAULT: "vault"}
#: The tools that it shares with those that Khipu always has.
CLASHES = {LAYERED: "memory_search, memory_read, memory_write and more", MARKDOWN: "memory_search"}


@dataclass
class Takeover:
    sources: list[Source] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    toolsets: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)

    def save_settings(self, workspace: Workspace) -> None:
        """What the store already sets stays."""
        with workspace.writing():
            settings_file.save(workspace.root, self.settings, overwrite=False)
            if self.toolsets:
                toolsets = sorted({*workspace.settings.toolsets, *self.toolsets})
                settings_file.save(workspace.root, {"toolsets": toolsets})


def require_no_clash(plugins: list[OldPlugin]) -> None:
    for plugin in plugins:
        if shared := CLASHES.get(plugin.package):
            raise Refused(
                f"Nothing was changed: the tool names of {plugin.package} clash with Khipu's "
                f"({shared}), and two plugins cannot register one name. `khipu install --yes` "
                "imports its memories and disables it; `khipu uninstall` brings it back."
            )


def plan(home: Path, storage_root: Path, plugins: list[OldPlugin]) -> Takeover:
    """Raises `InvalidInput`, before anything has changed, for a setting of the wrong type."""
    takeover = Takeover()
    for plugin in plugins:
        settings, ignored = map_settings(plugin)
        takeover.settings = settings | takeover.settings
        takeover.ignored += ignored
        if plugin.package in _TOOLSETS:
            takeover.toolsets.append(_TOOLSETS[plugin.package])
    folders = dict.fromkeys(folder for plugin in plugins for folder in _folders(home, plugin))
    takeover.sources = [source for folder in folders for source in stores.plugin_folder(folder)]
    file = storage_root / vault.FILE
    if file.is_file() and any(plugin.package == VAULT for plugin in plugins):
        takeover.sources.append(vault.read(file))
    return takeover


def map_settings(plugin: OldPlugin) -> tuple[dict[str, Any], list[str]]:
    """The settings under Khipu's names, and the keys that have no counterpart."""
    settings, ignored = {}, []
    for key, given in plugin.config.items():
        name = (
            key
            if key in _SAME_NAME[plugin.package].split()
            else _RENAMED.get((plugin.package, key))
        )
        if key in _LOCATIONS and key not in plugin.computed:
            continue
        if not name or key in plugin.computed:
            ignored.append(f"{key} of {plugin.package}")
            continue
        if name == "capture":
            value = "fixes" if _checked("progressive", given, key, plugin) else "off"
        else:
            value = _checked(name, given, key, plugin)
        settings[name] = value == "true" if name == "readOnly" else value
    return settings, ignored


def _checked(name: str, value: object, key: str, plugin: OldPlugin) -> Any:
    tables = (
        table.overlaid({name: value}, plugin.origin, called=key)
        for table in (Settings(), PluginSettings())
    )
    checked = next(table for table in tables if not table.unread)
    return {fold_key(field): value for field, value in vars(checked).items()}[fold_key(name)]


def _folders(home: Path, plugin: OldPlugin) -> list[Path]:
    """Each by its plugin's own rule."""
    given = {
        key: str(value)
        for key, value in plugin.config.items()
        if value and key not in plugin.computed
    }
    if plugin.package == LAYERED:
        if "memoryDir" in given:
            return [Path(given["memoryDir"]).expanduser()]
        return [Path.home() / ".dsh" / "memory", home / "memory"]
    if plugin.package == MARKDOWN:
        base = Path(given.get("dshHome", home)).expanduser()
        return [base / given.get("memoryDir", "memory").lstrip("/\\")]
    return []
