"""A digest's file: JSON lines, a head and then the entries. A session that grows appends to it."""

import fnmatch
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TypeVar, get_args

from khipu.errors import disk_errors
from khipu.files import guarded, lines
from khipu.memory import digest
from khipu.past.entries import Entry, Kind
from khipu.scope.checkout import Checkout

#: Not under `.local/`, since a digest outlives its transcript. Sync and export never look here.
FOLDER = ".past"


@dataclass(frozen=True)
class Head:
    #: The host's own id.
    session: str
    host: str
    started: str
    directory: str
    #: The project's name and key as they were then, since its folder may go.
    project: str
    key: str
    #: The session that it was forked or resumed from.
    origin: str = ""
    #: What its digest goes by, where another project's session had its id first.
    alias: str = ""

    @property
    def name(self) -> str:
        return self.alias or self.session

    @property
    def place(self) -> str:
        """Its project's remote, else its path. Unlike `key`, a first commit leaves it alone."""
        return checkout.path_key if (checkout := Checkout.of_key(self.key)) else self.key


T = TypeVar("T", Head, Entry)
_RARE = ("origin", "alias")


def file_of(root: Path, name: str) -> Path:
    return root / FOLDER / f"{digest(name)}.jsonl"


def signature(file: Path | str) -> str:
    """Empty if there is no such file."""
    try:
        stat = os.stat(file)
    except FileNotFoundError:
        return ""
    return f"{stat.st_size}:{stat.st_mtime_ns}"


def all_files(root: Path) -> list[Path]:
    return [root / FOLDER / name for name in signatures(root)]


def signatures(root: Path) -> dict[str, str]:
    """Of every digest, by its file's name."""
    folder = os.path.join(root, FOLDER)
    names = os.listdir(folder) if os.path.isdir(folder) else []
    ours = sorted(fnmatch.filter(names, "[0-9a-f]" * 16 + ".jsonl"))
    return {name: signature(os.path.join(folder, name)) for name in ours}


def prepare(root: Path) -> None:
    """A person may keep the whole store in a git repository of their own."""
    if not (ignore := root / FOLDER / ".gitignore").exists():
        guarded.overwrite(ignore, b"*\n")


def head(file: Path) -> Head | None:
    return next(_read(file, Head), None)


def entries(file: Path) -> Iterator[Entry]:
    return (e for e in _read(file, Entry) if e.kind in get_args(Kind) and 0 <= e.id < 2**63)


def append(file: Path, items: Iterable[Head | Entry]) -> None:
    lines.append(file, map(_record, items))


def rewrite(file: Path, items: Iterable[Head | Entry]) -> None:
    guarded.overwrite(file, lines.encode(map(_record, items)))


def _record(item: Head | Entry) -> lines.Record:
    if isinstance(item, Head):
        return {key: value for key, value in asdict(item).items() if value or key not in _RARE}
    return {key: value for key, value in vars(item).items() if value}


def _read(file: Path, shape: type[T]) -> Iterator[T]:
    """A torn or mistyped line costs only itself."""
    types = {field.name: int if field.type is int else str for field in fields(shape)}
    with disk_errors("read", file), open(file, "rb") as stream:
        for line in stream:
            try:
                values = {key: value for key, value in json.loads(line).items() if key in types}
                if all(type(value) is types[key] for key, value in values.items()):
                    yield shape(**values)
            except (ValueError, TypeError, AttributeError, RecursionError):
                continue
