"""Stores of one Markdown file a note: Claude Code, any folder, Khipu itself."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from khipu import config
from khipu.errors import InvalidInput
from khipu.files import header, layout, note
from khipu.files.projects import Projects
from khipu.importers.source import GLOBAL, Entry, Source, modified, read_bytes, read_text, table
from khipu.memory import IMPORTANCES, derived_id
from khipu.operations.scoped_store import named_project

CLAUDE_INDEX = "MEMORY.md"


@dataclass(frozen=True)
class MarkdownFile:
    path: Path
    values: dict[str, Any]
    body: str

    def pick(self, *keys: str) -> dict[str, Any]:
        """Other products give keys such as `status` and `kind` meanings of their own."""
        return {key: self.values.get(key) for key in keys}


def markdown_files(folder: Path, *, skip: Iterable[Path] = ()) -> list[Path]:
    found, skipped = [], set(skip)
    for parent, folders, names in os.walk(folder):
        visible = (name for name in folders if name[0] != "." and name != "node_modules")
        folders[:] = [name for name in visible if Path(parent, name) not in skipped]
        found += [Path(parent, n) for n in names if n.lower().endswith(".md") and n[0] != "."]
    return sorted(path for path in found if path not in skipped and path.is_file())


def header_keys(path: Path) -> set[str]:
    """Empty for a file without a header, or one that cannot be read."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return set(header.read(header.split(file.read(header.MAX_HEADER_CHARS)))[0])
    except OSError:
        return set()


def read_folder(folder: Path, files: list[Path]) -> Source:
    """An Obsidian vault, basic-memory's notes, or any other."""
    source = Source("Markdown", folder)
    for file in read_files(source, files):
        with source.reading(file.path):
            values = file.pick("title", "tags")
            values["created"] = file.values.get("created") or file.values.get("date")
            values["updated"] = (
                file.values.get("updated") or file.values.get("modified") or values["created"]
            )
            if str(file.values.get("importance")).lower() in IMPORTANCES:
                values |= file.pick("importance")
            defaults = {
                "id": derived_id(file.path.relative_to(folder).as_posix()),
                "title": note.heading(file.body) or file.path.stem,
                "updated": modified(file.path),
                "trust": "claimed" if "permalink" in file.values else "stated",  # a model's, there
            }
            source.entries.append(Entry(source.memory(file.path, file.body, values, **defaults)))
    return source


def read_claude(folder: Path) -> Source:
    source = Source("Claude Code", folder)
    name = folder.parent.name
    project = (
        named_project(name, f"awaits:{name}") if folder.parent.parent.name == "projects" else None
    )
    index = folder / CLAUDE_INDEX
    for file in read_files(source, markdown_files(folder)):
        if file.path == index and all(_is_index_line(line) for line in file.body.split("\n")):
            continue
        with source.reading(file.path):
            kind = str(
                file.values.get("type") or table(file.values, "metadata").get("type") or ""
            ).lower()
            about = str(file.values.get("description") or "").strip()
            body = file.body if about in file.body else f"{about}\n\n{file.body.strip()}"
            values = {"title": file.values.get("name"), "tags": kind}
            defaults = {
                "id": derived_id(f"{name}/{file.path.relative_to(folder).as_posix()}"),
                "title": note.heading(file.body) or file.path.stem,
                "updated": modified(file.path),
            }
            memory = source.memory(file.path, body, values, **defaults)
            source.entries.append(Entry(memory, GLOBAL if kind == "user" else project))
    return source


def read_store(root: Path) -> Source:
    source = Source("Khipu", root)
    config.load_settings(root)  # refuses a newer format
    known = Projects(root)
    for relative, _ in sorted(layout.scan(root)):
        with source.reading(path := root / relative):
            memory = note.parse(read_bytes(path), root, relative, path.stat().st_mtime).memory
            project = known.get(memory.project) if memory.project else GLOBAL
            source.entries.append(Entry(memory, project, native=True))
    return source


def _is_index_line(line: str) -> bool:
    return not line.strip() or line.startswith("#") or ".md" in line


def read_files(source: Source, files: list[Path]) -> Iterator[MarkdownFile]:
    for path in files:
        with source.reading(path):
            if path.stat().st_size > note.MAX_FILE_BYTES:
                raise InvalidInput("It is over the limit of 256 KiB for a body. Split it.")
            parts = header.split(read_text(path))
            values, problem = header.read(parts)
            source.problems += [f"{path}: {problem}."] if problem else []
            yield MarkdownFile(path, values, parts.body)
