"""Stores of one Markdown file a note: any folder of notes, and Khipu itself."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from khipu import config
from khipu.errors import InvalidInput
from khipu.files import header, layout, note
from khipu.files.projects import Projects
from khipu.importers.source import (
    GLOBAL,
    Entry,
    Source,
    as_lines,
    modified,
    read_bytes,
    read_text,
)
from khipu.memory import IMPORTANCES, derived_id


@dataclass(frozen=True)
class MarkdownFile:
    path: Path
    values: dict[str, Any]
    body: str

    def pick(self, *keys: str) -> dict[str, Any]:
        """Other products give keys such as `status` and `kind` meanings of their own."""
        return {key: self.values.get(key) for key in keys}

    def described(self) -> str:
        """The body, after the header's `description` unless it says that already."""
        about = as_lines(self.pick("description")).removeprefix("description: ").strip()
        return self.body if about in self.body else f"{about}\n\n{self.body.strip()}"

    def entry(self, source: Source, body: str, values: dict[str, Any], prefix: str = "") -> Entry:
        """It is known by its path in the source, and titled by its heading or its file."""
        defaults = {
            "id": derived_id(prefix + self.path.relative_to(source.path).as_posix()),
            "title": note.heading(self.body) or self.path.stem,
            "updated": modified(self.path),
        }
        return Entry(source.memory(self.path, body, values, **defaults), named=True)


def inside(folder: Path, names: tuple[str, str]) -> Path | None:
    """The folder, this or one above, that has the second name and lies in one with the first."""
    return next((each for each in (folder, *folder.parents) if each.parts[-2:] == names), None)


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
            is_a_models = "permalink" in file.values  # basic-memory's mark
            source.entries.append(entry_of(source, file, "claimed" if is_a_models else "stated"))
    return source


def entry_of(source: Source, file: MarkdownFile, trust: str) -> Entry:
    """Properties that mean nothing to Khipu follow the text, where search finds them."""
    others = dict(file.values)

    def take(*keys: str) -> Any:
        return next((others.pop(key) for key in keys if others.get(key)), None)

    values = {"title": take("title"), "created": take("created", "date")}
    values["updated"] = take("updated", "modified") or values["created"]
    tags = take("tags", "tag")
    values["tags"] = [_bare(tag) for tag in tags] if isinstance(tags, list) else _bare(tags)
    if str(others.get("importance")).lower() in IMPORTANCES:
        values["importance"] = take("importance")
    body = f"{file.body.rstrip()}\n\n{as_lines(others)}"
    return file.entry(source, body, values | {"trust": trust})


def _bare(tags: Any) -> Any:
    """Obsidian takes `#a #b` for `a, b`."""
    return re.sub(r"(?:^|\s)#", ",", tags).strip(",") if isinstance(tags, str) else tags


def read_store(root: Path) -> Source:
    source = Source("Khipu", root)
    config.load_settings(root)  # refuses a newer format
    known = Projects(root)
    for relative, _ in sorted(layout.scan(root)):
        if relative.startswith(f"{layout.DEVICE}/"):  # true only of the machine that it lies on
            continue
        with source.reading(path := root / relative):
            memory = note.parse(read_bytes(path), root, relative, path.stat().st_mtime).memory
            project = known.get(memory.project) if memory.project else GLOBAL
            source.entries.append(Entry(memory, project, native=True))
    return source


def read_files(
    source: Source, files: list[Path], *, is_yaml: bool = True
) -> Iterator[MarkdownFile]:
    """Unless `is_yaml`, a header that has to be read line by line is as its product writes it."""
    for path in files:
        with source.reading(path):
            if path.stat().st_size > note.MAX_FILE_BYTES:
                raise InvalidInput("It is over the limit of 256 KiB for a body. Split it.")
            parts = header.split(read_text(path))
            values, problem = header.read(parts)
            if problem and (is_yaml or not values):
                source.problems.append(f"{path}: {problem}.")
            yield MarkdownFile(path, values, parts.body)
