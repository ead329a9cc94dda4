"""Where the store is, and its settings: `khipu.toml`, then a host's own, which win."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import Field, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from khipu import homes
from khipu.errors import InvalidInput, StorageError, decode, disk_errors
from khipu.frozen import frozen

FORMAT_VERSION = 2
SETTINGS_FILE = "khipu.toml"
MAX_REQUEST_BYTES = 8 * 1024 * 1024
_MAX_SETTINGS_BYTES = 1024 * 1024
TOOLSETS = ("core", "manage", "vault", "markdown", "journal")


def dsh_home() -> Path:
    return Path(homes.dsh_home())


def store_path(given: str | os.PathLike[str] | None = None) -> Path:
    return Path(homes.store(given))


def setting(default: Any, meaning: str, allowed: range | tuple[str, ...] | None = None) -> Any:
    return field(default=default, metadata={"meaning": meaning, "allowed": allowed})


class Unread(NamedTuple):
    key: str
    value: object
    origin: str


@frozen
class SettingsTable:
    """Files spell the keys in camel case; letter case, `_` and `-` make no difference there."""

    #: The keys that are not this table's.
    unread: tuple[Unread, ...] = ()

    @property
    def ignored(self) -> list[str]:
        return [f"{unread.key} in {unread.origin}" for unread in self.unread]

    def overlaid(self, values: Mapping[str, object], origin: Path | str, called: str = "") -> Self:
        """`called` is the key's name in `origin`, where that differs."""
        known = {fold_key(each.name): each for each in fields(self) if each.metadata}
        changes: dict[str, Any] = {"unread": self.unread}
        for key, value in values.items():
            if found := known.get(fold_key(key)):
                changes[found.name] = _checked(found, value, f"{called or key} in {origin}")
            else:
                changes["unread"] += (Unread(key, value, str(origin)),)
        return replace(self, **changes)


@frozen
class Settings(SettingsTable):
    #: The store's format; 0 where its file names none.
    format: int = 0
    max_index_lines: int = setting(30, "Most memories in the index.", range(1001))
    max_index_bytes: int = setting(4000, "Most bytes in the index.", range(512, 262_145))
    max_lesson_bytes: int = setting(3000, "Most bytes of lessons in the opening.", range(262_145))
    auto_recall_limit: int = setting(3, "Most memories added to one prompt.", range(51))
    auto_recall_bytes: int = setting(3000, "Most bytes added to one prompt.", range(512, 262_145))
    search_default_limit: int = setting(8, "Results of a search without a limit.", range(1, 51))
    isolate_branches: bool = setting(False, "Off the main branch, save to the branch by default.")
    progressive: bool = setting(True, "Hide the `manage` tools until the model asks for them.")
    capture: str = setting(
        "fixes", "What is kept unasked; `off`: no lessons.", ("fixes", "all", "off")
    )
    maintain_every_turns: int = setting(20, "Turns between maintenance; 0: never.", range(100_001))
    subagent_writes: bool = setting(False, "Let subagents change memories.")
    default_namespace: str = setting("", "Save to this named project, wherever a session opens.")
    auto_namespace: bool = setting(True, "Save to the folder's project; false: to `global`.")
    toolsets: tuple[str, ...] = setting((), "Further tools to offer.", TOOLSETS)
    root: str = setting("", "The journal archive's folder.")
    #: Unset is not the same as true: see docs/journal.md.
    read_only: str = setting("", "Whether the journal may be written.", ("true", "false"))
    templates_dir: str = setting("", "Templates for a new journal archive.")
    device: str = setting("", "This device's label in journal entries.")
    journal_recall: bool = setting(False, "Let diary entries take part in automatic recall.")
    sync_remote: str = setting("", "The git remote, which `khipu sync REMOTE` sets.")
    auto_sync: bool = setting(False, "Sync in the background as conversations start and end.")


def load_settings(root: Path) -> Settings:
    """Read the store's settings. A store of a newer format is refused before anything else."""
    path = root / SETTINGS_FILE
    if not path.exists():
        return Settings()
    with disk_errors("read", path):
        if path.stat().st_size > _MAX_SETTINGS_BYTES:
            raise InvalidInput(f"{path} is over the limit of 1 MiB. Shorten it.")
        text = decode(path.read_bytes(), path)
    try:
        values = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}. Mend that line.") from None
    version = next((values.pop(key) for key in list(values) if fold_key(key) == "format"), None)
    if version is None:
        return Settings().overlaid(values, path)
    if not re.fullmatch(r"[1-9]\d{0,8}", str(version)):
        raise InvalidInput(f"format in {path} is {version!r}. Set it to {FORMAT_VERSION}.")
    if int(version) > FORMAT_VERSION:
        raise StorageError(
            f"The store {root} has format {version}, newer than this Khipu reads "
            f"({FORMAT_VERSION}). Upgrade Khipu; the store was not touched."
        )
    return Settings(format=int(version)).overlaid(values, path)


def fold_key(key: str) -> str:
    return re.sub(r"[_-]", "", str(key)).lower()


def _checked(setting: Field[Any], value: object, where: str) -> object:
    allowed = setting.metadata["allowed"]
    word = str(value).strip().lower()
    if isinstance(setting.default, bool):
        if word in ("true", "false"):
            return word == "true"
        expected = "true or false"
    elif isinstance(allowed, range):
        if re.fullmatch(r"\d{1,9}", word) and int(word) in allowed:
            return int(word)
        expected = f"a whole number from {allowed[0]} to {allowed[-1]}"
    elif isinstance(setting.default, tuple):
        listed = value if isinstance(value, list | tuple) else word.replace(",", " ").split()
        if (words := {str(item).strip().lower() for item in listed}) <= set(allowed):
            return tuple(name for name in allowed if name in words)
        expected = "a list of some of " + ", ".join(allowed)
    elif allowed:
        if word in allowed:
            return word
        expected = "one of " + ", ".join(allowed)
    else:
        if isinstance(value, str):
            return value.strip()
        expected = "text in quotes"
    raise InvalidInput(f"{where} is {value!r}. Set it to {expected}.")
