"""What every importer produces: entries as plain data, and the problems that it met."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from khipu import clock
from khipu import memory as model
from khipu.errors import InvalidInput, KhipuError, decode, disk_errors
from khipu.files import note
from khipu.files.projects import Project
from khipu.memory import Memory, with_lf

MAX_FILE_BYTES = 256 * 1024 * 1024
GLOBAL = Project("", "", ())

#: Where a JSON object stands, and its values by lower-case key.
Record = tuple[str, dict[str, Any]]


@dataclass
class Entry:
    memory: Memory
    #: None: where `khipu add` would put it.
    project: Project | None = None
    #: Its earlier bodies, oldest first, each with the time at which it was replaced.
    earlier: list[tuple[str, str]] = field(default_factory=list)
    reads: int = 0
    last_read: str = ""
    #: It comes from Khipu, and is restored as it is.
    native: bool = False
    #: It has no id of its own. The one that it carries stands for its name in the source.
    named: bool = False


@dataclass
class Source:
    product: str
    path: Path
    entries: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    #: An id means the same entry in every file of this product.
    has_unique_ids: bool = False

    @contextmanager
    def reading(self, where: object) -> Iterator[None]:
        """A fault in one file or record is noted, and the import goes on."""
        try:
            yield
        except KhipuError as error:
            named = str(error) if str(where) in str(error) else f"{where}: {error}"
            self.problems.append(f"Skipped: {named}")

    def memory(
        self, where: object, body: Any, values: Mapping[str, Any], **defaults: Any
    ) -> Memory:
        """A memory from header-like values, checked and masked. An unreadable value is named."""
        fields, problems = note.read_fields({str(key).lower(): v for key, v in values.items()})
        self.problems += [f"{where}: {problem}. It was imported without." for problem in problems]
        fields = note.masked({"trust": "claimed", **defaults, **fields})
        body = note.masked(model.checked_body(body))
        title = fields.get("title", "")
        if len(title) > model.MAX_TITLE_CHARS:
            self.problems.append(f"{where}: the title was shortened; the body has it whole.")
            body = model.checked_body(f"{title}\n\n{body}")
            fields["title"] = model.one_line(title, model.MAX_TITLE_CHARS)
        if not title:
            fields |= {"title": model.title_from_body(body), "title_from": "body"}
        fields["tags"] = model.checked_tags(fields.get("tags", []))
        fields["evidence"] = fields.get("evidence", "")[: model.MAX_EVIDENCE_CHARS]
        fields["created"] = fields.get("created") or fields.get("updated", "")
        return Memory(**{"id": "", "updated": fields["created"]} | fields, body=body)


@dataclass
class Found:
    """What was recognised at a path."""

    sources: list[Source] = field(default_factory=list)
    #: The files and folders that those account for, so that nothing reads them again.
    taken: list[Path] = field(default_factory=list)


def is_one_of(folder: Path, places: Iterable[str | None]) -> bool:
    """A product's own home is known by where it is, since any folder may have its name."""
    real = (os.path.realpath(os.path.expanduser(place)) for place in places if place)
    return os.path.normcase(os.path.realpath(folder)) in map(os.path.normcase, real)


def read_bytes(path: Path) -> bytes:
    with disk_errors("read", path):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InvalidInput(f"{path} is over the limit of 256 MiB. Split it.")
        return path.read_bytes()


def read_text(path: Path) -> str:
    return with_lf(decode(read_bytes(path), path)).replace("\r", "\n")


def json_value(text: str, where: object) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(
            f"{where} is not valid JSON ({error}). Mend it and import again."
        ) from None


def json_object(text: str, where: object) -> dict[str, Any]:
    value = json_value(text, where)
    if not isinstance(value, dict):
        raise InvalidInput(f"{where} is not a JSON object. Mend it and import again.")
    return value


def table(value: Any, *keys: str) -> dict[str, Any]:
    """The object that lies under these keys; empty where there is none."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    """A list as it is, anything else as its only item, and nothing as none."""
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def as_lines(values: Mapping[str, Any]) -> str:
    """`key: value` for each that has a value."""
    spelled = ((key, _spelled(value)) for key, value in values.items())
    return "\n".join(f"{key}: {text}" for key, text in spelled if text)


def _spelled(value: Any) -> str:
    items = listed(value)
    return ", ".join(i if isinstance(i, str) else json.dumps(i, ensure_ascii=False) for i in items)


def modified(path: Path) -> str:
    with disk_errors("read", path):
        return clock.stamp(path.stat().st_mtime)
