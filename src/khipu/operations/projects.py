"""The projects of a store as a person sees them, and joining a stranded one to a folder."""

import os
from dataclasses import dataclass, replace

from khipu.errors import InvalidInput, NotFound
from khipu.files.projects import Project
from khipu.memory import STATUSES, fold, one_line
from khipu.operations import lifecycle
from khipu.operations.drafts import Author
from khipu.operations.scoped_store import ScopedStore, scoped_to
from khipu.operations.workspace import Workspace
from khipu.search.catalog import CANDIDATES
from khipu.search.index import View


@dataclass(frozen=True)
class Summary:
    #: The name of its folder in the store.
    key: str
    name: str
    #: The active ones, on any branch.
    memories: int
    here: bool
    #: None of the folders where it was seen exists on this device.
    stranded: bool
    remotes: list[str]
    #: Those that exist on this device come last.
    paths: list[str]
    lessons: int


def listing(scoped: ScopedStore) -> list[Summary]:
    """This folder's project first."""
    found = [_summary(scoped, parts) for parts in _joined(scoped.workspace.projects.all())]
    return sorted(found, key=lambda summary: (not summary.here, fold(summary.name)))


def link(scoped: ScopedStore, key: str, author: Author) -> Summary:
    """Make one project of that one and this folder's. Two texts under one title both stay.

    Each part gets the keys of all before a note moves. So a link that is cut short hides nothing,
    and neither does a note that another device later sends to an emptied part.
    """
    author.must_be_person("link projects")
    workspace, location = scoped.workspace, scoped.location
    if not location.is_project:
        raise InvalidInput(f"{location.directory} is no project. Run this in the project's folder.")
    _find(workspace, key)  # before the lock, which would create the store
    with workspace.writing():
        ours = [project for project in workspace.projects.all() if project.is_at(location)]
        parts = list(dict.fromkeys([*ours, *_find(workspace, key)]))
        if problems := [part.problem for part in parts if part.problem]:
            raise InvalidInput(problems[0])
        keys = (*(key for part in parts for key in part.keys), location.key, location.path_key)
        for part in parts:
            workspace.projects.save(replace(part, keys=keys))
        first, *others = sorted(part.folder for part in parts)
        for memory in workspace.catalog.select(View(tuple(others), None, STATUSES, False)):
            if memory.project in others:
                moved = replace(memory, project=first)
                rivals = lifecycle.namesakes(workspace, moved, memory.conflicts)
                workspace.change(memory, project=first, conflicts=[*memory.conflicts, *rivals])
    return next(s for s in listing(scoped_to(workspace, location.directory)) if s.here)


def _joined(projects: list[Project]) -> list[list[Project]]:
    """Folders of the store that have the same keys are parts of one project."""
    groups: dict[object, list[Project]] = {}
    for project in projects:
        groups.setdefault(frozenset(project.keys) or project.folder, []).append(project)
    return list(groups.values())


def _summary(scoped: ScopedStore, parts: list[Project]) -> Summary:
    folders, first = tuple(part.folder for part in parts), parts[0]
    here = any(project.folder in folders for project in scoped.projects)
    paths = sorted(first.values("path"), key=os.path.isdir)
    catalog, own = scoped.workspace.catalog, View(folders, None, with_global=False)
    pending = replace(own, statuses=("pending",))
    return Summary(
        key=first.folder,
        name=first.name,
        memories=catalog.count(own),
        here=here,
        stranded=bool(paths) and not here and not any(map(os.path.isdir, paths)),
        remotes=first.values("remote"),
        paths=paths,
        lessons=catalog.count(pending) - catalog.count(pending, CANDIDATES),
    )


def _find(workspace: Workspace, key: str) -> list[Project]:
    groups, wanted = _joined(workspace.projects.all()), fold(key)
    found = [parts for parts in groups if any(fold(part.folder) == wanted for part in parts)]
    found = found or [parts for parts in groups if any(wanted in _names(part) for part in parts)]
    if not found:
        raise NotFound(f"No project has the key {one_line(key, 80)!r}. See `khipu projects`.")
    if len(found) > 1:
        keys = ", ".join(parts[0].folder for parts in found)
        raise InvalidInput(f"{one_line(key, 80)!r} names several projects ({keys}). Give one key.")
    return found[0]


def _names(project: Project) -> set[str]:
    places = [*project.values("remote"), *project.values("path")]
    return set(map(fold, [project.name, *project.keys, *places]))
