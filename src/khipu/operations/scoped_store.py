"""The store as seen from one folder: which memories are in scope, and where new ones go."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from khipu.errors import InvalidInput, NotFound, StorageError
from khipu.files import projects, team_folder
from khipu.files.projects import Project
from khipu.frozen import frozen
from khipu.memory import SCOPES, STATUSES, Memory, choice, fold, one_line
from khipu.operations.workspace import Workspace
from khipu.scope import hidden, merges
from khipu.scope.checkout import Checkout
from khipu.scope.location import Location, clean_namespace, locate
from khipu.search.catalog import EVERYTHING
from khipu.search.index import View

GLOBAL_NAMESPACE = "default"


@frozen
class ScopedStore:
    workspace: Workspace
    location: Location
    #: The projects that it sees. It writes to the first, which may not exist yet.
    projects: tuple[Project, ...]
    default_scope: str
    with_global: bool = True

    @property
    def own_folder(self) -> str:
        """Of the project that it writes to; empty where that is global."""
        return "" if self.default_scope == "global" else self.projects[0].folder

    #: The instruction files that the conversation's host loads; of `a|b` the first that exists.
    instruction_files: tuple[str, ...] = ()
    #: That host's shell, if it always runs the same one.
    shell: str = ""

    def view(self, *statuses: str) -> View:
        return replace(self.own_view(*statuses), team=self._team())

    def team_view(self, *statuses: str) -> View:
        return replace(self.view(*statuses), projects=(), with_global=False)

    def by_id_view(self) -> View:
        """An id finds a memory in any scope, but a team's note only in its checkout."""
        return replace(EVERYTHING, team=self._team())

    @property
    def is_of_checkout(self) -> bool:
        """False in a view of another project, which the team's notes here do not reach."""
        return self.location.is_project and any(p.is_at(self.location) for p in self.projects)

    def _team(self) -> str:
        folder = self.location.root / team_folder.NAME
        is_there = os.path.isdir(folder) and team_folder.is_usable(folder, self.workspace.root)
        if not (is_there and self.is_of_checkout):
            return ""
        self.workspace.live_index.teams.follow(folder)
        return team_folder.as_project(folder)

    def own_view(self, *statuses: str) -> View:
        folders = tuple(project.folder for project in self.projects)
        return View(folders, self.location.branch, statuses or ("active",), self.with_global)

    def sees(self, memory: Memory) -> bool:
        return self.view(*STATUSES).holds(memory.project, memory.branch, memory.status)

    def own_keys(self, keys: Iterable[str]) -> set[str]:
        """Of the keys that past sessions are filed under, those that stand for this project."""
        location, folders = self.location, {project.folder for project in self.projects}
        others = [p for p in self.workspace.projects.all() if p.folder not in folders]
        ours = {location.key, location.path_key, location.former_key}
        ours.update(key for project in self.projects for key in project.keys)
        seen = [one for one in map(Checkout.of_key, ours) if one and not one.goes_by_remote]

        def is_ours(key: str) -> bool:
            if then := Checkout.of_key(key):
                # A folder may have been this repository's start, unless it was another project.
                is_taken = any(key in other.keys for other in others)
                is_here = location.is_same(then) and (then.is_repository or not is_taken)
                return is_here or any(one.is_same(then) for one in seen)
            if key.startswith("path:") and any(other.goes_by(key) for other in others):
                return any(project.is_named_after(key) for project in self.projects)
            return key in ours

        return set(filter(is_ours, set(keys)))

    def home(self, scope: str | None) -> dict[str, str]:
        """The attributes that put a memory into a scope."""
        scope = choice("The scope", scope or self.default_scope, SCOPES)
        nowhere = {"project": "", "branch": "", "commit": "", "base": ""}
        if scope == "global" or not self.projects:
            return nowhere
        if scope == "project":
            return nowhere | {"project": self.projects[0].folder}
        repository, branch = self.location.repository, self.location.branch
        if not repository or not branch:
            raise InvalidInput(
                f"{self.location.directory} is on no git branch. Use the scope project instead."
            )
        return {
            "project": self.projects[0].folder,
            "branch": branch,
            "commit": repository.commit_of(f"refs/heads/{branch}"),
            "base": merges.main_commit(repository),
        }

    def establish(self, folder: str) -> None:
        """Create the project that a memory is about to be written to."""
        for project in self.projects:
            if project.folder == folder:
                has_moved = not any(map(os.path.isdir, project.values("path")))
                place = [self.location.path_key] * (has_moved and project.is_at(self.location))
                keys = (*project.keys, *place, *self._linked_meanwhile(project))
                self.workspace.projects.save(replace(project, keys=keys))

    def _linked_meanwhile(self, planned: Project) -> list[str]:
        """The keys of a project that a link has given this place since it was planned."""
        known = self.workspace.projects.all()
        if any(project.folder == planned.folder for project in known):
            return []
        return [key for one in known if set(planned.keys) <= set(one.keys) for key in one.keys]

    def in_namespace(self, namespace: str | None) -> "ScopedStore":
        """The scope of the project with that name, or the global one. A name is never a path."""
        name = one_line(namespace or "", 200)
        if not name:
            return self
        if fold(name) in (GLOBAL_NAMESPACE, "global"):
            return replace(self, projects=(), default_scope="global")
        ours = any(_is_named(project, name) for project in self.projects)
        if ours or clean_namespace(name.partition("__")[0]) in self.location.old_namespaces():
            return replace(self, default_scope="project", with_global=False)
        named = _named(self.workspace, name)
        hidden.require_visible(named[0].folder)
        return replace(self, projects=named, default_scope="project", with_global=False)

    def find(self, name: str, *, prefixes: bool = True, kind: str | None = None) -> Memory:
        """By id in any scope, else by title here, else by the start of an id."""
        catalog = self.workspace.catalog
        name = name.strip()
        anywhere = self.by_id_view()
        if memory := catalog.get(name, anywhere) or catalog.get(name.lower(), anywhere):
            return memory
        here = self.view(*STATUSES)
        # One without a title of its own is listed by its text, and so goes by that.
        titled = catalog.titled(name, here) or [
            memory for memory in catalog.with_body(name, here) if memory.title_from
        ]
        if titled:
            return min(
                titled,
                key=lambda m: (
                    STATUSES.index(m.status),
                    m.is_teams,
                    m.kind != kind,
                    not m.branch,
                    not m.project,
                ),
            )
        starting = catalog.starting(name.lower(), view=anywhere) if name and prefixes else []
        if len(starting) > 1:
            ids = ", ".join(memory.id for memory in starting)
            raise InvalidInput(f"{name!r} starts several ids ({ids}). Type more of it.")
        if not starting:
            raise NotFound(
                f"No memory has the id or title {one_line(name, 80)!r}. List or search first."
            )
        return starting[0]


def scoped_to(workspace: Workspace, directory: str | os.PathLike[str] | None = None) -> ScopedStore:
    return scoped_at(workspace, locate(os.getcwd() if directory is None else directory))


def scoped_at(workspace: Workspace, location: Location) -> ScopedStore:
    settings = workspace.settings
    found = [p for p in workspace.projects.all() if p.is_at(location) or p.awaits(location)]
    found.sort(key=lambda project: project.has("name"))
    for project in found:
        if not project.problem and (news := project.news_of(location)):
            # It gained a remote or a commit, or an imported namespace has met its project.
            with suppress(StorageError), workspace.writing():
                workspace.projects.save(replace(project, keys=(*project.keys, *news)))
    here = tuple(found) or (projects.planned_at(location),)
    scoped = ScopedStore(workspace, location, here, _default_scope(workspace, location))
    if not settings.default_namespace:
        return scoped
    chosen = scoped.in_namespace(settings.default_namespace)
    both = tuple(dict.fromkeys((*chosen.projects, *here)))
    return replace(scoped, projects=both, default_scope=chosen.default_scope)


def named_project(name: str, *more_keys: str) -> Project:
    return projects.planned(name, f"name:{fold(name)}", *more_keys)


def _named(workspace: Workspace, name: str) -> tuple[Project, ...]:
    found = [project for project in workspace.projects.all() if _is_named(project, name)]
    # Two repositories may share a name, and one name must not join them.
    return tuple(sorted(found, key=lambda p: not p.has("name"))[:1]) or (named_project(name),)


def _is_named(project: Project, name: str) -> bool:
    if fold(name) in (fold(project.name), project.folder):
        return True
    return name.isascii() and f"name:{clean_namespace(name)}" in project.keys


def _default_scope(workspace: Workspace, location: Location) -> str:
    if not location.is_project or not workspace.settings.auto_namespace:
        return "global"
    if workspace.settings.isolate_branches and location.repository and location.branch:
        main = location.repository.main_branch()
        return "branch" if main and location.branch != main else "project"
    return "project"
