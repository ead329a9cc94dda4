"""Khipu's own records, in and out: one a memory."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from khipu.errors import InvalidInput
from khipu.files import layout, note, projects
from khipu.files.projects import Project
from khipu.importers.source import (
    GLOBAL,
    Entry,
    Record,
    Source,
)
from khipu.memory import SCOPES, choice, derived_id
from khipu.operations.scoped_store import named_project
from khipu.operations.workspace import Workspace
from khipu.privacy import guard
from khipu.search.catalog import EVERYTHING
from khipu.upgrade import migration


def read(source: Source, records: Iterable[Record]) -> None:
    for where, record in records:
        with source.reading(where):
            source.entries.append(_entry(source, where, record))


def _entry(source: Source, where: str, record: dict[str, Any]) -> Entry:
    if "body" not in record:
        raise InvalidInput("It has no `body`. Add one.")
    memory = source.memory(where, record["body"], record)
    memory = migration.of_memory(memory)
    if not memory.id:
        memory = replace(memory, id=derived_id(repr((memory.text, memory.created, memory.session))))
    scope = choice("The scope", record.get("scope") or "project", SCOPES)
    project = GLOBAL if scope == "global" else _project(record.get("project"))
    return Entry(memory, project, native="trust" in record)


def _project(given: Any) -> Project | None:
    if not isinstance(given, dict):
        return named_project(given.strip()) if isinstance(given, str) and given.strip() else None
    keys = given.get("keys") if isinstance(given.get("keys"), list) else []
    name, folder = str(given.get("name") or "project"), str(given.get("folder", ""))
    if folder and folder == layout.slug(folder, 100):  # so that it can be no path
        return Project(folder, name, tuple(map(str, keys or ())))
    return projects.planned(name, *map(str, keys)) if keys else named_project(name)


def export(workspace: Workspace) -> Iterator[str]:
    """Every memory of every scope and status, oldest first, but for those about this machine."""
    known = {project.folder: project for project in workspace.projects.all()}
    for stored in sorted(
        workspace.catalog.select(EVERYTHING), key=lambda m: (m.order, m.created, m.id)
    ):
        if stored.scope == "device":
            continue
        memory = guard.memory_for_devices(stored)
        record = memory.as_json() | {
            key: value for key in note.KEYS if (value := getattr(memory, key))
        }
        del record["path"], record["doubted"]
        if project := known.get(memory.project):
            record["project"] = {
                "folder": project.folder,
                "name": project.name,
                "keys": project.keys,
            }
        line = json.dumps(record, ensure_ascii=False)
        for breaker in "\u0085\u2028\u2029":  # some readers take these for the end of a line
            line = line.replace(breaker, f"\\u{ord(breaker):04x}")
        yield line
