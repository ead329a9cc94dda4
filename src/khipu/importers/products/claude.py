"""Claude Code's memory: a folder of notes for each project, and an index of them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from khipu.files import lines
from khipu.files.projects import Project
from khipu.importers import notes
from khipu.importers.source import GLOBAL, Source, is_one_of, table
from khipu.operations.scoped_store import named_project
from khipu.scope.location import hyphenated, locate

INDEX = "MEMORY.md"
_ROOT = re.compile(r"(?:([A-Za-z])-)?-")
_BEGINNING_BYTES = 256 * 1024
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
    """A project's folder is named after its whole path, with hyphens for the separators."""
    if folder.name != "memory" or folder.parent.parent.name != "projects":
        return False
    homes = (os.environ.get("CLAUDE_CONFIG_DIR"), "~/.claude")
    return bool(_ROOT.match(folder.parent.name)) or is_one_of(folder.parents[2], homes)


def _project(source: Source, folder: Path) -> Project:
    """That name spells `a-b`, `a/b` and any two Chinese names of one length alike."""
    name, root = folder.name, _ROOT.match(folder.name)
    places = {place for place in _recorded_places(folder) if hyphenated(place) == name}
    if root and not places:
        places = set(_places_below(Path(f"{root[1]}:/" if root[1] else "/"), name[root.end() :]))
    keys = {locate(place).path_key for place in places}
    if len(keys) == 1:
        return named_project(name, f"awaits:{keys.pop()}")
    if root and not keys and "---" not in name:
        return named_project(name, f"awaits:{name}")
    project = named_project(name)
    source.problems.append(
        f"{folder} does not say which folder it is about, so its notes are kept apart. "
        f"Run `khipu projects link {project.folder}` there."
    )
    return project


def _recorded_places(folder: Path) -> Iterator[str]:
    """Where the sessions beside the memory began."""
    for transcript in folder.glob("*.jsonl"):
        with suppress(OSError), open(transcript, "rb") as file:
            places = (record.get("cwd") for record in lines.decode(file.read(_BEGINNING_BYTES)))
            yield from (place for place in places if isinstance(place, str) and "\0" not in place)


def _places_below(folder: Path, rest: str) -> Iterator[str]:
    with suppress(OSError):
        for inner in folder.iterdir():
            if (name := hyphenated(inner.name)) == rest and inner.is_dir():
                yield str(inner)
            elif rest.startswith(f"{name}-"):
                yield from _places_below(inner, rest[len(name) + 1 :])


def read(folder: Path, files: list[Path]) -> Source:
    """Anybody may keep such notes, so those in another place go where the person imports them."""
    source = Source("Claude Code", folder)
    name = folder.parent.name
    project = _project(source, folder.parent) if _is_in_place(folder) else None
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
            entry.project = GLOBAL if project and values["tags"] == "user" else project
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
