"""The projects of a store as a person sees them, and joining a stranded one to a folder."""

import os
from dataclasses import dataclass, replace

from khipu.errors import EditConflict, InvalidInput, NotFound
from khipu.files import projects
from khipu.files.projects import Project
from khipu.memory import STATUSES, digest, fold, one_line
from khipu.operations import lifecycle
from khipu.operations.drafts import Author
from khipu.operations.scoped_store import ScopedStore, scoped_to
from khipu.operations.workspace import Workspace
from khipu.scope.location import locate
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


@dataclass(frozen=True)
class Merge:
    """What a link would do, for the person to see first."""

    leaving: Summary
    #: The project that the folder has now, whose name and key stay. None: no other is there.
    staying: Summary | None

    @property
    def revision(self) -> str:
        shown = (s for s in (self.leaving, self.staying) if s)
        return digest(repr([(s.key, s.memories, s.lessons) for s in shown]))


def listing(scoped: ScopedStore) -> list[Summary]:
    """This folder's project first."""
    found = [_summary(scoped, parts) for parts in _joined(scoped.workspace.projects.all())]
    return sorted(found, key=lambda summary: (not summary.here, fold(summary.name)))


def planned_link(scoped: ScopedStore, key: str, author: Author) -> Merge:
    author.must_be_person("link projects")
    location = scoped.location
    if not location.is_project:
        raise InvalidInput(f"{location.directory} is no project. Run this in the project's folder.")
    theirs = _find(scoped.workspace, key)
    here = _here(scoped)
    ours = [part for part in here if part not in theirs]
    if ours and here[0] in theirs:  # the key is this folder's own, and others are here too
        theirs, ours = ours, theirs
    return Merge(_summary(scoped, theirs), _summary(scoped, ours) if ours else None)


def link(scoped: ScopedStore, key: str, author: Author, seen: str | None = None) -> Summary:
    """Make one project of that one and this folder's. Two texts under one title both stay.

    `seen` is the revision of the plan that the person agreed to. Each part gets the keys of all
    before a note moves. So a link that is cut short hides nothing, and neither does a note that
    another device later sends to an emptied part.
    """
    workspace, location = scoped.workspace, scoped.location
    planned_link(scoped, key, author)  # before the lock, which would create the store
    with workspace.writing():
        if seen is not None and planned_link(scoped, key, author).revision != seen:
            raise EditConflict("One of the two projects has changed meanwhile. Look again.")
        here, theirs = projects.planned_at(location), _find(workspace, key)
        saved = [part for part in theirs if part in workspace.projects.all()]
        first, *rest = parts = list(dict.fromkeys([*_here(scoped), *saved])) or [here]
        if problems := [part.problem for part in parts if part.problem]:
            raise InvalidInput(problems[0])
        others = tuple(part.folder for part in rest)
        keys = [key for part in (*parts, *theirs, here) for key in part.keys]
        keys += [f"merged:{folder}" for folder in others]
        for part in reversed(parts):
            workspace.projects.save(replace(part, keys=tuple(keys)))
        for memory in workspace.catalog.select(View(others, None, STATUSES, False)):
            if memory.project in others:
                moved = replace(memory, project=first.folder)
                rivals = lifecycle.namesakes(workspace, moved, memory.conflicts)
                conflicts = [*memory.conflicts, *rivals]
                workspace.change(memory, project=first.folder, conflicts=conflicts)
    return next(s for s in listing(scoped_to(workspace, location.directory)) if s.here)


def _here(scoped: ScopedStore) -> list[Project]:
    """In the order in which `scoped_at` has them, so the first is the one that is written to."""
    found = [p for p in scoped.workspace.projects.all() if p.is_at(scoped.location)]
    return sorted(found, key=lambda project: project.has("name"))


def _joined(known: list[Project]) -> list[list[Project]]:
    """Folders of the store that have the same keys are parts of one project."""
    groups: dict[object, list[Project]] = {}
    for project in known:
        groups.setdefault(frozenset(project.keys) or project.folder, []).append(project)
    return list(groups.values())


def _summary(scoped: ScopedStore, parts: list[Project]) -> Summary:
    folders, first = tuple(part.folder for part in parts), parts[0]
    here = any(project.folder in folders for project in scoped.projects)
    paths = sorted(first.values("path"), key=lambda path: _presence(first, path))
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


def _presence(project: Project, path: str) -> tuple[bool, bool]:
    return (exists := os.path.isdir(path)), exists and project.is_at(locate(path))


def _find(workspace: Workspace, key: str) -> list[Project]:
    groups, wanted = _joined(workspace.projects.all()), fold(key)
    found = [parts for parts in groups if any(fold(part.folder) == wanted for part in parts)]
    found = found or [parts for parts in groups if any(wanted in _names(part) for part in parts)]
    found = found or [[one] for one in _with_only_sessions(workspace) if wanted in _names(one)]
    if not found:
        raise NotFound(f"No project has the key {one_line(key, 80)!r}. See `khipu projects`.")
    if len(found) > 1:
        keys = ", ".join(parts[0].folder for parts in found)
        raise InvalidInput(f"{one_line(key, 80)!r} names several projects ({keys}). Give one key.")
    return found[0]


def _with_only_sessions(workspace: Workspace) -> list[Project]:
    """They have no folder in the store, as a deleted worktree that taught no lesson."""
    from khipu.past.archive import Archive

    with Archive(workspace.root) as archive:
        sessions = archive.read(lambda index: index.sessions())
    places: dict[tuple[str, str], dict[str, None]] = {}
    for session in sessions:
        places.setdefault((session.project, session.place), {})[session.key] = None
    return [projects.planned(*place, *keys) for place, keys in places.items()]


def _names(project: Project) -> set[str]:
    places = [*project.values("remote"), *project.values("path")]
    return set(map(fold, [project.name, project.folder, *project.keys, *places]))
