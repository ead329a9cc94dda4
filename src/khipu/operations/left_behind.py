"""A project that has moved, or got another remote, and so has lost sight of its memories."""

import os

from khipu.files.projects import Project
from khipu.memory import fold
from khipu.operations.scoped_store import ScopedStore
from khipu.search.index import View


def advice(scoped: ScopedStore) -> str:
    """For a project without memories of its own. Only a person can tell, so nothing is linked."""
    if not scoped.is_of_checkout:
        return ""
    others = [p for p in scoped.workspace.projects.all() if p not in scoped.projects]
    likely = [project for project in others if _may_be_here(scoped, project)]
    if not likely or _count(scoped, scoped.projects, "active"):
        return ""
    former = next((p for p in likely if _count(scoped, (p,), "active", "pending")), None)
    if not former:
        return ""
    return (
        f"If this project was in {former.values('path')[-1]} or had another remote, "
        f"`khipu projects link {former.folder}` brings its memories back."
    )


def _may_be_here(scoped: ScopedStore, project: Project) -> bool:
    """It was in this very folder, or has this name and no folder any more."""
    if scoped.location.path_key in project.keys:
        return True
    paths = project.values("path") if fold(project.name) == fold(scoped.location.name) else []
    return bool(paths) and not any(map(os.path.isdir, paths))


def _count(scoped: ScopedStore, projects: tuple[Project, ...], *statuses: str) -> int:
    folders = tuple(project.folder for project in projects)
    return scoped.workspace.catalog.count(View(folders, None, statuses, with_global=False))
