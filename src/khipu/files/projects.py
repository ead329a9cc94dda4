"""The folders under `projects/`, and which places each one belongs to."""

import json
import tomllib
from pathlib import Path

from khipu.errors import InvalidInput, KhipuError, decode
from khipu.files import guarded, layout
from khipu.frozen import frozen
from khipu.memory import digest
from khipu.scope.location import Location

PROJECT_FILE = "project.toml"


@frozen
class Project:
    folder: str
    name: str
    #: `remote:` and `path:` tie it to a place, `name:` to a namespace, and `awaits:` to the first
    #: place that dsh-layered-memory would have given that namespace.
    keys: tuple[str, ...]
    problem: str = ""

    def has(self, kind: str) -> bool:
        return bool(self.values(kind))

    def values(self, kind: str) -> list[str]:
        return [key.removeprefix(f"{kind}:") for key in self.keys if key.startswith(f"{kind}:")]

    def is_at(self, location: Location) -> bool:
        for key in filter(None, (location.key, location.former_key)):
            if self.folder.endswith(_suffix(key)) or key in self.keys:
                return True
        # Another repository may take over a path, so a path counts only until there is a remote.
        return location.path_key in self.keys and not self.has("remote")

    def awaits(self, location: Location) -> bool:
        if self.has("remote") or self.has("path") or not location.is_project:
            return False
        return any(f"awaits:{name}" in self.keys for name in location.old_namespaces())


def planned(name: str, key: str, *more_keys: str) -> Project:
    """The folder's name follows from the key, so that every device picks the same."""
    return Project(layout.slug(name, 32) + _suffix(key), name, (key, *more_keys))


def _suffix(key: str) -> str:
    return "-" + digest(key)[:8]


class Projects:
    def __init__(self, root: Path) -> None:
        self._folder = root / layout.PROJECTS
        self._known: dict[str, tuple[bytes | None, Project]] = {}

    def all(self) -> list[Project]:
        folders = sorted(path.name for path in self._folder.glob("[!.]*") if path.is_dir())
        return [self.get(folder) for folder in folders]

    def get(self, folder: str) -> Project:
        path = self._folder / folder / PROJECT_FILE
        try:
            data = guarded.read(path)
            if folder not in self._known or self._known[folder][0] != data:
                self._known[folder] = data, parse(folder, data, path)
        except KhipuError as error:
            return Project(folder, folder, (), str(error))
        return self._known[folder][1]

    def save(self, project: Project) -> None:
        """Create the project, or add its keys to those on disk. The caller holds the lock."""
        path = self._folder / project.folder / PROJECT_FILE
        old = guarded.read(path)
        known = self.get(project.folder)
        if old is None or (not known.problem and not set(project.keys) <= set(known.keys)):
            keys = tuple(dict.fromkeys([*known.keys, *project.keys]))
            guarded.write(path, render(Project(project.folder, project.name, keys)), expected=old)


def render(project: Project) -> bytes:
    name, keys = (json.dumps(value, ensure_ascii=False) for value in (project.name, project.keys))
    return f"name = {name}\nkeys = {keys}\n".encode()


def parse(folder: str, data: bytes | None, path: Path | str) -> Project:
    try:
        values = tomllib.loads(decode(data or b"", path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}. Mend that line.") from None
    values = {key.lower(): value for key, value in values.items()}
    keys = values.get("keys", [])
    listed = keys if isinstance(keys, list) else [keys]
    return Project(folder, str(values.get("name", folder)), tuple(map(str, listed)))
