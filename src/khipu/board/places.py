"""The board has no folder of its own for most projects. This finds where each one is."""

import os
from collections import Counter
from dataclasses import replace

from khipu.agent import live
from khipu.errors import NotFound
from khipu.files import layout
from khipu.files.projects import Project
from khipu.memory import STATUSES
from khipu.operations.scoped_store import ScopedStore, scoped_to
from khipu.scope.location import Location
from khipu.search.index import View

GLOBAL = "global"


def named(own: ScopedStore, name: str) -> ScopedStore:
    """`name` is `global` or a project's folder in the store."""
    if name == GLOBAL:
        return own.in_namespace(GLOBAL)
    if name == name_of(own):
        return own
    project = next((p for p in own.workspace.projects.all() if p.folder == name), None)
    if not project:
        raise NotFound(f"There is no project {name[:80]!r} any more. Choose another.")
    return _at_its_checkout(own, project)


def usual(own: ScopedStore) -> ScopedStore:
    """Where the board was started in no project, as in DSH, the one last worked in."""
    if own.own_folder:
        return own
    known = titles(own)
    for session in live.recent(own.workspace.root):
        if session.project in known:
            return named(own, session.project)
    latest = own.workspace.catalog.select(View(statuses=STATUSES, with_global=False), limit=1)
    return named(own, latest[0].project) if latest else own.in_namespace(GLOBAL)


def name_of(scoped: ScopedStore) -> str:
    return scoped.own_folder or GLOBAL


def has_checkout(scoped: ScopedStore) -> bool:
    return bool(scoped.own_folder and scoped.location.path_key)


def titles(own: ScopedStore) -> dict[str, str]:
    """By folder, with the board's own project even before it has a memory."""
    first = own.projects[:1] if own.default_scope != "global" else ()
    names = {project.folder: project.name for project in (*first, *own.workspace.projects.all())}
    shared = Counter(names.values())
    return {folder: folder if shared[name] > 1 else name for folder, name in names.items()}


def _at_its_checkout(own: ScopedStore, project: Project) -> ScopedStore:
    """As the hooks see it there. Without a checkout on this device, it is on no branch."""
    for key in reversed(project.keys):
        directory = key.removeprefix("path:")
        if key.startswith("path:") and os.path.isdir(directory):
            there = scoped_to(own.workspace, directory)
            if name_of(there) == project.folder:
                return there
    folder = own.workspace.root / layout.folder_of(project.folder)
    nowhere = Location(folder, folder, project.name, path_key="")
    return replace(own, projects=(project,), default_scope="project", location=nowhere)
