"""Which transcripts a `learn` would read, and whose. Of the hosts' folders it lists only files."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

from khipu.errors import InvalidInput, StorageError, disk_errors
from khipu.files.projects import Project
from khipu.operations.scoped_store import ScopedStore, scoped_at
from khipu.operations.workspace import Workspace
from khipu.past import consent
from khipu.past.archive import Archive
from khipu.past.entries import Skimming
from khipu.scope.checkout import Checkout
from khipu.scope.location import Location
from khipu.sessions.transcripts.reader import Transcript
from khipu.sessions.transcripts.source import Source

_NEVER_TRANSCRIPTS = (".git", "node_modules")


@dataclass(frozen=True)
class Found:
    source: Source
    #: The host's folder, or the path that was named.
    under: Path
    unread: Transcript
    size: int
    modified: float

    @property
    def extent(self) -> str:
        return f"{self.size}:{self.modified}"

    def opened(self) -> Transcript:
        """A transcript can be read only once, so this is a copy."""
        return deepcopy(self.unread, {id(self.unread.dialect): self.unread.dialect})


@dataclass(frozen=True)
class Place:
    host: str
    product: str
    path: str
    transcripts: int
    bytes: int


@dataclass
class Plan:
    #: The transcripts that are new, or have changed since they were read.
    found: list[Found] = field(default_factory=list)
    unchanged: int = 0
    problems: list[str] = field(default_factory=list)

    def places(self) -> list[Place]:
        groups: dict[tuple[str, str, str], list[int]] = {}
        for item in self.found:
            key = item.source.host, item.source.product, str(item.under)
            groups.setdefault(key, []).append(item.size)
        return [Place(*key, len(sizes), sum(sizes)) for key, sizes in groups.items()]


def plan(workspace: Workspace, sources: Sequence[Source], paths: Sequence[Path] = ()) -> Plan:
    """Of every host, or of what lies under `paths`."""
    sources = [replace(s, dialect=Skimming.of(s.dialect)) for s in sources]
    finder = _Finder(workspace.root)
    for source in [] if paths else sources:
        for file in source.files():
            finder.add(file, source.folder, [source], is_certain=True)
    for path in (Path(os.path.realpath(os.path.expanduser(path))) for path in paths):
        if not path.exists():
            raise InvalidInput(f"{path} does not exist. Name a transcript, or a folder of them.")
        for file in _files_under(path, workspace.root):
            likely = [source for source in sources if source.may_have_written(file)]
            finder.add(file, path, likely, is_certain=False)
    if paths and not (finder.plan.found or finder.plan.unchanged):
        hosts = ", ".join(source.product for source in sources)
        raise InvalidInput(
            finder.plan.problems[0]
            if finder.plan.problems
            else f"No transcript lies under {paths[0]}. Khipu reads those of {hosts}, as they "
            "wrote them: check the path."
        )
    return finder.plan


def since_consent(
    workspace: Workspace, sources: Sequence[Source], host: str, transcript: Path | None = None
) -> Plan:
    """The transcript that a host has named, and what it has written since the first `learn`."""
    if (since := consent.since(workspace.root)) is None:
        return Plan()
    # Some hosts' events look alike, so the folder says best whose they are.
    owners = [s for s in sources if transcript and transcript.is_relative_to(s.folder)]
    found = plan(workspace, owners or [s for s in sources if s.host == host]).found
    recent = [item for item in found if item.modified >= since]
    with suppress(InvalidInput):  # a session in which nothing was said leaves no transcript
        if transcript and transcript.is_file():
            recent += plan(workspace, sources, [transcript]).found
    return Plan(list({item.unread.address: item for item in recent}.values()))


def as_it_was(scoped: ScopedStore, found: Found) -> ScopedStore:
    """The project that had the path then, where the folder is gone or newer than the transcript."""
    now, workspace = scoped.location, scoped.workspace
    there = now.checkout if now.checkout and now.checkout.made else None
    if there and there.seconds <= found.modified:
        return scoped
    earlier: dict[float, dict[Project, Checkout | None]] = defaultdict(dict)
    for project in workspace.projects.all():
        if project.goes_by(now.path_key) and not project.is_merged:
            for seen in project.checkouts(now.path_key) or (None,):
                earlier[seen.seconds if seen else 0][project] = seen
    latest = earlier[max((made for made in earlier if made <= found.modified), default=-1)]
    if len(latest) != 1:
        return scoped
    ((project, seen),) = latest.items()
    if there and project.is_at(now):
        return scoped
    remote = next((key for key in project.keys if key.startswith("remote:")), "")
    then = Location(now.directory, now.root, project.name, now.path_key, remote, checkout=seen)
    return scoped_at(workspace, then)


class _Finder:
    def __init__(self, root: Path) -> None:
        self.plan, self._seen = Plan(), set[str]()
        with Archive(root) as archive:
            self._extent_when_read = archive.extents()

    def add(self, file: Path, under: Path, sources: Iterable[Source], *, is_certain: bool) -> None:
        """Unless it is certain whose the file is, it is the first host's that can read it."""
        real = os.path.realpath(file)
        if real in self._seen or not os.path.isfile(real):
            return
        self._seen.add(real)
        for source in sources:
            try:
                with disk_errors("read", real):
                    transcripts = source.transcripts(Path(real))
                    found = [Found(source, under, one, *one.extent()) for one in transcripts]
                new = [f for f in found if self._extent_when_read(f.unread.address) != f.extent]
                if is_certain or len(new) < len(found) or any(f.opened().beginning() for f in new):
                    self.plan.found += new
                    self.plan.unchanged += len(found) - len(new)
                    return
            except StorageError as error:
                self.plan.problems.append(str(error))
                return


def _files_under(path: Path, store: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, below, names in os.walk(path):
        below[:] = sorted(
            name for name in below if name not in _NEVER_TRANSCRIPTS and Path(folder, name) != store
        )
        yield from (Path(folder, name) for name in sorted(names))
