"""Claude Code's memory: a folder of notes for each project, and an index of them."""

import re
from pathlib import Path
from urllib.parse import unquote

from khipu.importers import notes
from khipu.importers.source import GLOBAL, Source, table
from khipu.operations.scoped_store import named_project

INDEX = "MEMORY.md"
#: A line that opens with a link to a note, or with its file's name, and then may describe it.
_POINTER = re.compile(
    r"\s*(?:[-*+]\s+)?(?:\[[^\]]*\]\(([^)]+\.md)\)|`?(\S+\.md)`?)\s*(?:[-–—:：].*)?", re.IGNORECASE
)


def in_home(home: Path) -> list[Source]:
    """The rest of `~/.claude`, of its `projects` and of each of those is no memory."""
    places = (home / "memory", *home.glob("*/memory"), *home.glob("projects/*/memory"))
    folders = sorted(folder for folder in places if folder.is_dir() and _is_in_place(folder))
    return [read(folder, sorted(folder.rglob("[!.]*.md"))) for folder in folders]


def root_of(folder: Path) -> Path | None:
    return next(filter(_is_in_place, (folder, *folder.parents)), None)


def _is_in_place(folder: Path) -> bool:
    """A project's folder is named after its path, with hyphens for the separators."""
    is_memory = folder.name == "memory" and folder.parent.parent.name == "projects"
    return is_memory and ("-" in folder.parent.name[:3] or (folder / INDEX).is_file())


def read(folder: Path, files: list[Path]) -> Source:
    source = Source("Claude Code", folder)
    name = folder.parent.name
    project = named_project(name, f"awaits:{name}") if _is_in_place(folder) else None
    for file in notes.read_files(source, files):
        if file.path == folder / INDEX and _only_points(folder, file.body):
            source.problems.append(f"Skipped: {file.path} only lists the other notes.")
            continue
        with source.reading(file.path):
            about = table(file.values, "metadata") | file.values
            values = {
                "title": file.values.get("name"),
                "tags": str(about.get("type") or "").lower(),
                "updated": about.get("modified"),
            }
            entry = file.entry(source, file.described(), values, prefix=f"{name}/")
            entry.project = GLOBAL if values["tags"] == "user" else project
            source.entries.append(entry)
    return source


def _only_points(folder: Path, index: str) -> bool:
    """A line about a note that is gone may be all that is left of it."""
    there = {path.relative_to(folder).as_posix() for path in folder.rglob("*.md")}
    for line in index.split("\n"):
        if line.strip() and not line.startswith("#"):
            found = _POINTER.fullmatch(line)
            if not found or unquote(found[1] or found[2]).removeprefix("./") not in there:
                return False
    return True
