"""The folders under `projects/`, and which places each one belongs to."""

import json
import tomllib
from pathlib import Path

from khipu.errors import InvalidInput, KhipuError, decode
from khipu.files import guarded, layout
from khipu.frozen import frozen
from khipu.memory import digest
from khipu.scope.checkout import Checkout
from khipu.scope.location import Location

PROJECT_FILE = "project.toml"


@frozen
class Project:
    folder: str
    name: str
    #: `remote:` and `path:` tie it to a place, `name:` to a namespace, and `awaits:` to the first
    #: place that another product would have given that namespace. `checkout:` says what lay at a
    #: path, and `merged:` names a folder of the store that a link has emptied.
    keys: tuple[str, ...]
    problem: str = ""

    def has(self, kind: str) -> bool:
        return bool(self.values(kind))

    def values(self, kind: str) -> list[str]:
        return [key.removeprefix(f"{kind}:") for key in self.keys if key.startswith(f"{kind}:")]

    @property
    def is_merged(self) -> bool:
        return f"merged:{self.folder}" in self.keys

    def goes_by(self, key: str) -> bool:
        """Its folder's name still tells when its file is broken."""
        return bool(key) and (key in self.keys or self.is_named_after(key))

    def is_named_after(self, key: str) -> bool:
        return self.folder.endswith(_suffix(key))

    def checkouts(self, path_key: str) -> list[Checkout]:
        """What it has been at that path."""
        found = (Checkout.of_key(key) for key in self.keys)
        return [seen for seen in found if seen and seen.path_key == path_key]

    def is_at(self, location: Location) -> bool:
        """Another repository may take over a path, so a path counts only with what lay there."""
        if self.goes_by(location.remote_key) or self.goes_by(location.former_key):
            return True
        if location.remote_key and self.has("remote"):
            return False
        repository = location.repository
        if seen := self.checkouts(location.path_key):
            repositories = [one for one in seen if one.is_repository]
            if repositories and not repository:  # only its own folder, after `.git` was deleted
                return location.checkout in seen
            return any(map(location.is_same, repositories or seen))
        if location.checkout and self.is_named_after(location.checkout.lasting_key):
            return True
        # An older store recorded only the path. A remote on either side speaks for a stranger.
        is_clone = location.remote_key and repository and repository.was_cloned()
        return self.goes_by(location.path_key) and not (is_clone or self.has("remote"))

    def was_at(self, location: Location) -> bool:
        """Whether this very checkout was once its own, perhaps under a remote that is now gone."""
        now = location.checkout
        return now is not None and now.made in (one.made for one in self.checkouts(now.path_key))

    def news_of(self, location: Location) -> list[str]:
        """The keys that it lacks, of a place where it is."""
        keys, now = [location.key], location.checkout
        if now and now.made and (self.goes_by(location.path_key) or not location.remote_key):
            seen = self.checkouts(location.path_key)
            same = [one for one in seen if one.made == now.made]
            if not seen:
                keys.append(now.key)
            elif location.repository and (same or not (location.remote_key and self.has("remote"))):
                # A project that its remote finds is not to gain a key with each fresh clone.
                holds = location.repository.holds
                is_known = any(one == now or holds(one.commit) for one in same)
                keys += [] if is_known else [now.key]
        return [key for key in keys if key not in self.keys]

    def awaits(self, location: Location) -> bool:
        if self.has("remote") or self.has("path") or not location.is_project:
            return False
        names = (location.path_key, *location.old_namespaces())
        return any(f"awaits:{name}" in self.keys for name in names)


def planned(name: str, key: str, *more_keys: str) -> Project:
    """The folder's name follows from the key, so that every device picks the same."""
    return Project(layout.slug(name, 32) + _suffix(key), name, (key, *more_keys))


def planned_at(location: Location) -> Project:
    checkout = location.checkout
    keys = dict.fromkeys((location.key, location.path_key, *([checkout.key] if checkout else [])))
    first = location.remote_key or (checkout.lasting_key if checkout else location.path_key)
    return Project(planned(location.name, first).folder, location.name, tuple(keys))


def _suffix(key: str) -> str:
    return "-" + digest(key)[:8]


class Projects:
    def __init__(self, root: Path) -> None:
        self._folder = root / layout.PROJECTS
        self._known: dict[str, tuple[bytes | None, Project]] = {}

    def all(self) -> list[Project]:
        """Of the parts of a linked project, the one that holds its notes comes first."""
        folders = sorted(path.name for path in self._folder.glob("[!.]*") if path.is_dir())
        return sorted(map(self.get, folders), key=lambda project: project.is_merged)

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
            keys = tuple(sorted({*known.keys, *project.keys}))  # the same on every device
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
