"""Cursor's project rules. One that always applies is a rule; globs become path triggers."""

import re
from pathlib import Path
from typing import Any

from khipu import triggers
from khipu.errors import InvalidInput
from khipu.importers import notes
from khipu.importers.source import Source, listed

FOLDER = (".cursor", "rules")
#: The one file of releases before `.cursor/rules`, which always applies.
SINGLE_FILE = ".cursorrules"


def is_rule(path: Path) -> bool:
    return path.suffix.lower() == ".mdc" or path.name == SINGLE_FILE


def root_of(folder: Path) -> Path | None:
    return notes.inside(folder, FOLDER)


def read(folder: Path, files: list[Path]) -> Source:
    source = Source("Cursor", folder)
    for file in notes.read_files(source, files, is_yaml=False):
        with source.reading(file.path):
            applies = str(file.values.get("alwaysapply")).lower()
            always = file.path.name == SINGLE_FILE or applies in ("true", "yes")
            values = {
                "kind": "rule" if always else "fact",
                "trust": "stated",
                "paths": _globs(source, file.path, file.values.get("globs")),
            }
            source.entries.append(file.entry(source, file.described(), values))
    return source


def _globs(source: Source, path: Path, given: Any) -> list[str]:
    """Cursor does not quote them, so they come as they were typed wherever YAML refuses that."""
    globs = []
    for item in listed(given):
        typed = re.sub(r"\s#.*", "", str(item)).strip()
        typed = typed[1:-1] if re.fullmatch(r"\[[^\[]*\]", typed) else typed
        for glob in triggers.split_paths(typed):
            try:
                globs += triggers.checked_paths([glob.strip().strip("\"'")])
            except InvalidInput as error:
                source.problems.append(f"{path}: {error} It was imported without.")
    return globs
