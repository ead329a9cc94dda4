"""The migration. Each step may be repeated and the format is raised last, so a kill is safe."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from khipu import secrets
from khipu.config import FORMAT_VERSION
from khipu.errors import StorageError
from khipu.files import guarded, layout, lines, note, raw_note, rewriting, settings
from khipu.files.projects import Projects
from khipu.memory import Memory, digest
from khipu.past import masking
from khipu.privacy import guard, remote_history
from khipu.scope.location import locate
from khipu.search import live_index
from khipu.upgrade import captured_fixes, fork_copies, off_spans, spellings


def run(root: Path) -> None:
    """The caller holds the store's lock."""
    off_spans.convert(root)  # first, since hooks take Khipu for off until then
    _rename_notes_named_by_secrets(root)
    for path, data in _files(root):
        upgraded, was_cleared = of_file(path, data)
        if was_cleared and (root / layout.FORMAT_FILE).exists():  # the store has been synced
            remote_history.warn(root)
        if upgraded != data:
            rewriting.replace(root, path, data, upgraded)
    _keep_bans(root)
    _record_checkouts(root)
    fork_copies.trace(root)
    masking.mask_all(root)
    live_index.delete_outdated(root)
    layout.create(root)
    settings.save(root, {"format": FORMAT_VERSION})


def of_file(path: str, data: bytes) -> tuple[bytes, bool]:
    """The file in this format, and whether it held anything that must not travel."""
    respelled = _respelled(path, data)
    cleared = guard.cleared_file(path, respelled)
    return cleared, cleared != respelled


def of_memory(memory: Memory) -> Memory:
    """A record of an export, which says nothing of its format."""
    return guard.memory_for_devices(_converted(memory))


def _converted(memory: Memory) -> Memory:
    return spellings.of_memory(captured_fixes.without_other_output(memory))


def _respelled(path: str, data: bytes) -> bytes:
    if path.startswith(layout.USAGE):
        return lines.edited(data, "reason", spellings.of_reason)
    is_memory = layout.is_note(path) or layout.is_version(path)
    return raw_note.edited(data, _converted) if is_memory else data


def _files(root: Path) -> Iterator[tuple[str, bytes]]:
    """A file that cannot be read cannot be sent either, and `doctor` names it."""
    tops = (*layout.NOTE_FOLDERS, layout.HISTORY, f"{layout.DEVICE}/{layout.HISTORY}", layout.USAGE)
    for path in [path for path, *_ in layout.walk(root, *tops) if os.path.isfile(root / path)]:
        limit = None if path.startswith(layout.USAGE) else note.MAX_FILE_BYTES
        try:
            data = guarded.read(root / path, limit)
        except StorageError:
            continue
        if data and len(data) <= (limit or len(data)):
            yield path, data


def _rename_notes_named_by_secrets(root: Path) -> None:
    """A file is named by its first title, which may have had a secret that Khipu did not know."""
    titles = {t for _, data in _files(root) for t in re.findall(rb"(?m)^title: (.*)", data)[:1]}
    names = {
        layout.slug(title): masked
        for title in (raw.decode("utf-8", "replace").strip('"\r') for raw in titles)
        if (masked := secrets.mask(title)) != title
    }
    for path, data in _files(root) if names else ():
        file = root / path
        if layout.is_note(path) and file.stem in names and re.search(rb"(?m)^id: ", data):
            name = f"{layout.slug(names[file.stem])}-{digest(path)[:6]}.md"
            guarded.move(file, file.with_name(name))


def _record_checkouts(root: Path) -> None:
    """A project had only its paths. What lies at each today is that project from now on."""
    projects = Projects(root)
    for project in projects.all():
        for location in map(locate, filter(os.path.isdir, project.values("path"))):
            if project.is_at(location):
                projects.save(replace(project, keys=(*project.keys, *project.news_of(location))))


def _keep_bans(root: Path) -> None:
    """They lay in `.local/`, which anyone may delete."""
    for mark in list((root / layout.LOCAL / "purged").glob("[!.]*")):
        guarded.overwrite(root / layout.PURGED_HERE / mark.name, b"")
        guarded.overwrite(mark, None)
    seed = guarded.read(root / layout.LOCAL / "device")
    if seed and not (root / layout.LESSON_SEED).exists():
        guarded.write(root / layout.LESSON_SEED, seed, expected=None)
