"""What is wrong with a store, and how to mend it."""

import tempfile
from dataclasses import dataclass
from typing import Literal

from khipu.errors import KhipuError
from khipu.files import incidents, layout, policy
from khipu.operations import projects, switch, team_notes
from khipu.operations.scoped_store import ScopedStore
from khipu.operations.workspace import Workspace
from khipu.privacy import remote_history
from khipu.search.catalog import CANDIDATES, EVERYTHING
from khipu.search.index import View
from khipu.search.semantic import model

Level = Literal["ok", "warning", "error"]


@dataclass(frozen=True)
class Finding:
    level: Level
    subject: str
    #: For a fault: the cause, then the remedy.
    message: str


@dataclass(frozen=True)
class ModelState:
    active: bool
    message: str
    missing: int | None = None


def check(workspace: Workspace) -> list[Finding]:
    root = workspace.root
    findings: list[Finding] = []
    if layout.exists(root):
        workspace.live_index.verify()
        total = workspace.catalog.count(EVERYTHING)
        pending = View(statuses=("pending",))
        waiting = workspace.catalog.count(pending, CANDIDATES)
        learned = workspace.catalog.count(pending) - waiting
        message = f"The store is {root}. Memories: {total - learned}. Lessons: {learned}."
        message += f" Candidates for `khipu review --all-scopes`: {waiting}." * bool(waiting)
        findings.append(Finding("ok", "store", message))
    else:
        findings.append(Finding("ok", "store", f"{root} will be created by the first write."))
    existing = next(folder for folder in (root, *root.parents) if folder.exists())
    try:
        with tempfile.TemporaryFile(dir=existing, buffering=0) as probe:
            probe.write(b"\n")
    except OSError as error:
        message = f"Cannot write to {existing}: {error.strerror}. Make room, or make it writable."
        findings.append(Finding("error", "store", message))
    try:
        policy.read(root)
    except KhipuError as error:
        findings.append(Finding("warning", "policy", f"{error} The default stands in."))
    problems = [*workspace.catalog.problems(), *(p.problem for p in workspace.projects.all())]
    problems += layout.unread(root)
    findings += [Finding("warning", "notes", problem) for problem in problems if problem]
    if warning := remote_history.warning(root):
        findings.append(Finding("warning", "sync", warning))
    state = model_state(workspace)
    level: Level = "warning" if model.is_wanted() and not state.active else "ok"
    findings.append(Finding(level, "search", state.message))
    return findings + [Finding("warning", *incident) for incident in incidents.recent(root)]


def check_project(scoped: ScopedStore) -> list[Finding]:
    """Another repository may take over a folder, so only the person can tell what has moved."""
    location, known = scoped.location, projects.listing(scoped)
    findings = [
        Finding(
            "warning",
            "project",
            f"The memories of {project.name} belong to another remote or repository than this "
            f'folder has now ("{location.key}"). If it is the same project: '
            f"`khipu projects link {project.key}`.",
        )
        for project in known
        if location.path_key.removeprefix("path:") in project.paths and not project.here
    ]
    if off := switch.state(scoped.workspace.root, location):
        findings.append(Finding("warning", "off", off.value))
    findings += [Finding("warning", "team", problem) for problem in team_notes.problems(scoped)]
    is_empty = location.is_project and not any(p.here and p.memories for p in known)
    # One with a remote is found in any clone, unless that remote has changed as well.
    lost = [project for project in known if is_empty or not project.remotes]
    if stranded := [project for project in lost if project.stranded and project.memories]:
        names = ", ".join(f"{project.key} (was {project.paths[-1]})" for project in stranded[:10])
        message = (
            f"No folder on this device has the memories of {names}. If one has moved here: "
            "`khipu projects link KEY`. `khipu projects` lists all."
        )
        level: Level = "warning" if is_empty else "ok"
        findings.append(Finding(level, "project", message))
    return findings


def model_state(workspace: Workspace) -> ModelState:
    embeddings = workspace.embeddings
    reason = model.obstacle(thorough=True) or ("" if embeddings.load() else embeddings.fault)
    if reason:
        return ModelState(False, f"Search is lexical. {reason}")
    missing = embeddings.missing()
    return ModelState(
        True, f"Search uses {model.NAME}; {missing} texts wait to be embedded.", missing
    )
