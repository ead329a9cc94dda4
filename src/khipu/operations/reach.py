"""Which folders and projects a `khipu off` covers. In doubt it covers them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from khipu.errors import InvalidInput
from khipu.files.off_record import EVERYWHERE, Switch
from khipu.files.projects import Project, Projects
from khipu.scope import landmarks
from khipu.scope.checkout import Checkout
from khipu.scope.location import Location, locate


class Reach:
    """For one decision: it remembers what it has found on disk."""

    def __init__(self, root: Path, switches: Iterable[Switch]) -> None:
        self._root, self.switches = root, list(switches)
        self._located: dict[str, Location] = {}
        self._linked: dict[str, tuple[set[str], list[Project]]] = {}

    def over(self, location: Location, folders: Iterable[str] = ()) -> list[Switch]:
        """Those that cover the location or one of the folders, or a project around them."""
        if not self.switches:
            return []
        starts = [location, *filter(None, map(self._locate, folders))]
        places = {place.root: place for start in starts for place in self._around(start)}
        return [
            switch
            for switch in self.switches
            if switch.is_named_for(EVERYWHERE)
            or any(self.is_of(switch, place) for place in (location, *places.values()))
        ]

    def is_of(self, switch: Switch, location: Location) -> bool:
        """Whether that is the project that was switched, in any checkout and under any name."""
        keys, projects = self._joined(switch)
        has_its_path = (
            switch.is_named_for(location.path_key)
            or switch.folder == str(location.root)
            or location.path_key in keys
        )
        return (
            (has_its_path and not _is_stranger(switch, location))
            or location.remote_key in keys
            or any(project.is_at(location) or project.was_at(location) for project in projects)
            or landmarks.are_in(location.top, switch.landmarks)
        )

    def has_project(self, project: Project) -> bool:
        return any(project in self._joined(switch)[1] for switch in self.switches) or any(
            self.has_place(f"path:{path}", path) for path in project.values("path")
        )

    def has_place(self, key: str, folder: str) -> bool:
        location = self._locate(folder)
        is_known = any(key in self._joined(switch)[0] for switch in self.switches)
        return is_known or bool(location and self.over(location))

    @cached_property
    def projects(self) -> list[Project]:
        return Projects(self._root).all()

    def _joined(self, switch: Switch) -> tuple[set[str], list[Project]]:
        """Its keys as they now stand, and its projects: a remote changes, and a link adds some."""
        if switch.name not in self._linked:
            there = self._locate(switch.folder)
            keys = set(switch.keys)
            if there and str(there.root) == switch.folder and not _is_stranger(switch, there):
                keys |= {place.key for place in (there, *self._cloned_from(there))}
            projects = [
                project
                for project in self.projects
                if any(
                    key in keys or switch.is_named_for(key)
                    for key in set(project.keys) - _strangers_paths(switch, project)
                )
            ]
            keys |= {f"remote:{remote}" for one in projects for remote in one.values("remote")}
            self._linked[switch.name] = keys, projects
        return self._linked[switch.name]

    def _around(self, start: Location) -> Iterable[Location]:
        """Its project, and all that hold one of its checkouts. The home folder is no project."""
        found: dict[Path, Location] = {}
        waiting = [start]
        while waiting:
            if (place := waiting.pop()).root not in found:
                found[place.root] = place
                above = (self._locate(str(top.parent)) for top in {place.root, place.top})
                waiting += [*filter(None, above), *self._cloned_from(place)]
        return [place for place in found.values() if place.is_project]

    def _cloned_from(self, location: Location) -> Iterator[Location]:
        """The checkout on this device that is its remote, if there is one."""
        source = self._locate(location.remote_key.removeprefix("remote:"))
        if source and source.repository:
            yield source

    def _locate(self, folder: str) -> Location | None:
        if folder not in self._located and os.path.isabs(folder):
            with suppress(InvalidInput):
                self._located[folder] = locate(folder)
        return self._located.get(folder)


def _switched_in(switch: Switch) -> Checkout | None:
    return next(filter(None, map(Checkout.of_key, switch.keys)), None)


def _is_stranger(switch: Switch, location: Location) -> bool:
    """Another repository has taken the path at which the switch was made."""
    seen, now = _switched_in(switch), location.checkout
    if not (seen and now and seen.path_key == now.path_key):
        return False
    return now.is_stranger_to(seen, location.repository)


def _strangers_paths(switch: Switch, project: Project) -> set[str]:
    """The switch's path, if the project was only ever another repository there."""
    seen = _switched_in(switch)
    theirs = project.checkouts(seen.path_key) if seen else []
    is_other = seen and theirs and all(one.is_stranger_to(seen) for one in theirs)
    return {seen.path_key} if seen and is_other else set()
