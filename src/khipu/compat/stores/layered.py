"""The folders of dsh-layered-memory, 0.4 to 0.11. Its `index.txt` is trusted only for rules."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from khipu import clock, secrets
from khipu.compat.stores import layered_text as text
from khipu.errors import InvalidInput
from khipu.files.projects import Project
from khipu.importers import notes
from khipu.importers.source import GLOBAL, Entry, Source, json_object, modified, read_text, table
from khipu.memory import derived_id, fold, one_line
from khipu.operations.scoped_store import named_project
from khipu.reasons import Cause, Reason
from khipu.scope.location import locate

_MARKERS = (
    "facts.md",
    "index.txt",
    "memory-meta.json",
    "memory_management_sop.md",
    ".namespace.json",
)
_SIGNS = re.compile(rb"# \[Facts - L2\]|<!-- AUTO-BEGIN -->|^\[RULES\]", re.MULTILINE)
_OWN = (*_MARKERS, "rules.md", "sops", "pending", "archive")
_NOT_PROCEDURES = ("readme", "license", "index")


def namespaces(folder: Path, *, is_plugins: bool = False) -> list[Path]:
    """Anybody may have a `facts.md` or an `index.txt`, so those count only in its own folder."""
    inner = (
        path for path in sorted(folder.glob("[!.]*")) if path.is_dir() and path.name not in _OWN
    )
    likely = [path for path in (folder, *inner) if any(_is_ours(path / name) for name in _MARKERS)]
    certain = list(filter(_is_certain, likely))
    return (
        likely
        if is_plugins or folder in certain or (certain and folder.name == "memory")
        else certain
    )


def _is_certain(folder: Path) -> bool:
    for name in filter(lambda name: _is_ours(folder / name), _MARKERS):
        if name not in ("facts.md", "index.txt") or _SIGNS.search((folder / name).read_bytes()):
            return True
    return False


def own_paths(folder: Path, *, is_plugins: bool = False) -> list[Path]:
    spaces = namespaces(folder, is_plugins=is_plugins)
    own = [folder / name for name in _OWN if (folder / name).is_dir() or _is_ours(folder / name)]
    return [*(own if folder in spaces else []), *(space for space in spaces if space != folder)]


def _is_ours(path: Path) -> bool:
    """A dsh-memory entry titled "Facts" or "Rules" takes this plugin's file name."""
    if not path.is_file() or (path.suffix == ".md" and notes.header_keys(path)):
        return False
    return (
        path.name != "facts.md"
        or b"Facts" in path.read_bytes()[:200]
        or path.with_name("index.txt").exists()
    )


def read(folder: Path, *, is_plugins: bool = False) -> list[Source]:
    spaces = namespaces(folder, is_plugins=is_plugins)
    return [_Namespace(path, is_root=path == folder).read() for path in spaces]


class _Namespace:
    def __init__(self, folder: Path, *, is_root: bool) -> None:
        self.folder = folder
        self.source = Source("dsh-layered-memory", folder)
        self.meta = self._json("memory-meta.json")
        self.reads = self._json("file_access_stats.json")
        about = self._json(".namespace.json")
        recorded = (
            table(m).get("namespace") for kind in self.meta for m in table(self.meta, kind).values()
        )
        self.name = (
            str(about.get("namespace") or next(filter(None, recorded), "default"))
            if is_root
            else folder.name
        )
        self.project = (
            GLOBAL if self.name == "default" else _project(self.name, about.get("workspace"))
        )
        self.snapshots = self._snapshots()

    def read(self) -> Source:
        self._sections("fact", self.folder / "facts.md")
        if _is_ours(self.folder / "rules.md"):
            self._sections("rule", self.folder / "rules.md")
        elif (index := self.folder / "index.txt").is_file():
            with self.source.reading(index):
                for rule in text.rules_in_index(read_text(index)):
                    self._add("rule", rule, "", rule, index)
        for path in sorted(self.folder.glob("sops/*.md")):
            with self.source.reading(path):
                if path.stem.lower() not in _NOT_PROCEDURES or path.stem in table(
                    self.meta, "sops"
                ):
                    title, rest = text.titled(read_text(path))
                    self._add("sop", path.stem, title or path.stem, rest, path)
        for path in sorted(self.folder.glob("pending/*.md")):
            with self.source.reading(path):
                self._candidate(path)
        return self.source

    def _sections(self, kind: str, path: Path) -> None:
        with self.source.reading(path):
            known = set(table(self.meta, f"{kind}s"))
            sections = text.sections(read_text(path), known) if _is_ours(path) else []
            # A heading that was retyped in another case or spacing keeps its metadata.
            retyped = {fold(key): key for key in sorted(known - dict(sections).keys())}
            for title, rest in sections:
                key = title if title in known else retyped.pop(fold(title), title)
                self._add(kind, key, title, rest, path)

    def _add(self, kind: str, key: str, title: str, rest: str, path: Path) -> None:
        with self.source.reading(where := f"{path}, {one_line(key, 40)}"):
            meta = table(self.meta, f"{kind}s", key)
            body, evidence = text.content(rest)
            related = meta["related"] if isinstance(meta.get("related"), list) else []
            values = {
                "id": derived_id(f"layered {self.name} {kind} {key}"),
                "title": title,
                "kind": kind,
                "status": "archived" if meta.get("archived") is True else "active",
                "trust": "stated" if kind == "rule" else "claimed",
                "evidence": evidence or meta.get("evidence"),
                "receipt": _provenance(meta),
                "related": [table(item).get("key", item) for item in related],
                "created": meta.get("createdAt"),
                "updated": meta.get("updatedAt"),
            }
            memory = self.source.memory(where, body or title, values, updated=modified(path))
            earlier = sorted({*self.snapshots[kind, fold(title)], *self.snapshots[kind, fold(key)]})
            entry = Entry(memory, self.project, [(body, at) for at, body in earlier])
            reads = self.reads.get(f"{kind}:{key}")
            count = table(reads).get("count", reads)
            entry.reads = min(count, 10**6) if isinstance(count, int) else 0
            entry.last_read = _time(table(reads).get("lastAt")) or memory.updated
            self.source.entries.append(entry)

    def _candidate(self, path: Path) -> None:
        body, fields = text.candidate(read_text(path))
        values = {
            "id": path.name,
            "status": "pending",
            "waiting": Reason(Cause.IMPORTED_CANDIDATE, "dsh-layered-memory").stored,
            "receipt": _provenance(fields),
            "updated": fields.get("capturedAt"),
        }
        memory = self.source.memory(path, body, values, updated=modified(path))
        self.source.entries.append(Entry(memory, self.project))

    def _snapshots(self) -> dict[tuple[str, str], list[tuple[str, str]]]:
        """Time and body, by kind and title. File names are cut, so they tell nothing."""
        found = defaultdict(list)
        for path in sorted(self.folder.glob(".history/*")):
            with self.source.reading(path):
                if named := re.fullmatch(r"(fact|sop|rule)-.*-(\d{13})\.md", path.name):
                    kind, at, (title, rest) = (
                        named[1],
                        _time(named[2]),
                        text.titled(read_text(path)),
                    )
                elif re.fullmatch(r"[0-9a-f-]{36}\.json", path.name):
                    saved = json_object(read_text(path), path)
                    kind, at = str(saved.get("kind")), _time(saved.get("createdAt"))
                    title, rest = str(saved.get("key")), text.titled(str(saved.get("raw", "")))[1]
                else:
                    continue
                body = text.content(rest.replace("<!-- memory-rule -->", "", 1))[0]
                found[kind, fold(title)].append((at or modified(path), secrets.mask(body)))
        return found

    def _json(self, name: str) -> dict[str, Any]:
        with self.source.reading(path := self.folder / name):
            if path.is_file():
                return json_object(read_text(path), path)
        return {}


def _project(name: str, workspace: object) -> Project:
    if isinstance(workspace, str) and Path(workspace).is_absolute() and Path(workspace).is_dir():
        return named_project(name, locate(workspace).key)
    return named_project(name, f"awaits:{name.rpartition('__')[0] or name}")


def _provenance(meta: dict[str, Any]) -> dict[str, str]:
    session, seqs = meta.get("sourceSession"), re.findall(r"\d+", str(meta.get("sourceSeqs")))
    return {"session": str(session), "seqs": " ".join(seqs[:50])} if session and seqs else {}


def _time(value: object) -> str:
    with suppress(InvalidInput):
        return clock.parse(str(value)) if value else ""
    return ""
