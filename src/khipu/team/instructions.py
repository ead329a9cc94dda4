"""The team's rules, lessons and commands as a block in `AGENTS.md`, for those without Khipu."""

import os
import re
from pathlib import Path

from khipu.errors import InvalidInput, decode
from khipu.files import guarded, team_folder
from khipu.memory import Memory
from khipu.operations import lessons
from khipu.operations.drafts import Author
from khipu.operations.permissions import Action
from khipu.operations.scoped_store import ScopedStore
from khipu.privacy import guard

FILE = "AGENTS.md"
_BEGIN = "<!-- khipu:begin -->"
_END = "<!-- khipu:end -->"
_NOTICE = "<!-- From .khipu/, by `khipu instructions --write`. Edit the notes, not this block. -->"
_MAX_FILE_BYTES = 1024 * 1024


def block(scoped: ScopedStore) -> str:
    """Empty if the team has nothing to say. The same notes give the same text in every clone."""
    notes = sorted(scoped.workspace.catalog.select(scoped.team_view()), key=lambda m: m.path.parts)
    sections: dict[str, list[str]] = {"Rules": [], "Lessons": [], "Commands": []}
    for note in notes:
        if note.kind == "rule":
            sections["Rules"].append(_item(note))
        elif note.is_shared_lesson:
            sections["Lessons"].append(_item(note))
        elif note.kind == "sop" or note.commands:
            sections["Commands"].append(_item(note))
    sections["Commands"] += [f"- `{command}`" for command in _commands(scoped)]
    parts = [f"### {name}\n\n" + "\n".join(items) for name, items in sections.items() if items]
    return _framed(["## Team notes", *parts]) if parts else ""


def write(scoped: ScopedStore, author: Author) -> bool:
    """Keep the block current, and every other byte as it is. Say whether the file changed."""
    author.require(scoped.workspace, Action.SHARE)
    with scoped.workspace.writing():
        scoped.workspace.live_index.expire()
        return _write(scoped.location.root / FILE, block(scoped))


def _write(file: Path, new: str) -> bool:
    old = _read(file)
    text = (old or b"").decode()
    newline = "\r\n" if "\r\n" in text else "\n"
    if span := _span(text, file):
        before, after = text[: span[0]], text[span[1] :]
    elif new:
        gap = newline * (1 if text.endswith("\n") else 2) if text.strip("\ufeff") else ""
        before, after = text + gap, newline
    else:
        return False
    data = (before + (new or _framed([])).replace("\n", newline) + after).encode()
    if len(data) > _MAX_FILE_BYTES:
        raise InvalidInput(f"{file} would be over the limit of 1 MiB. Delete some team notes.")
    return team_folder.write(file, data, expected=old)


def _framed(parts: list[str]) -> str:
    return "\n\n".join([f"{_BEGIN}\n{_NOTICE}", *parts, _END])


def _item(note: Memory) -> str:
    is_named = not (note.title_from or note.is_shared_lesson or note.body.startswith("# "))
    lines = [f"**{note.title}**"] * is_named + note.body.split("\n")
    lines += [f"(Until {note.until}.)"] if note.until else []
    text = "\n".join(f"  {line}".rstrip() for line in lines)
    return "- " + text[2:].replace("<!--", "&lt;!--")  # no note can end the block


def _commands(scoped: ScopedStore) -> list[str]:
    """Those that worked on this device. Where none is known, the block keeps what it has."""
    root = scoped.location.root
    if known := guard.commands_for_team(lessons.project_commands(scoped), root):
        return sorted(known)
    text = (_read(root / FILE) or b"").decode()
    start, end = _span(text, root / FILE) or (0, 0)
    listed = text[start:end].partition("\n### Commands")[2]
    return guard.commands_for_team(re.findall(r"(?m)^- `([^`\n]+)`\r?$", listed), root)


def _read(file: Path) -> bytes | None:
    if not Path(os.path.realpath(file)).is_relative_to(file.parent):
        raise InvalidInput(f"{file} links to a file outside the checkout. Make it a plain file.")
    data = guarded.read(file, _MAX_FILE_BYTES)
    if data and len(data) > _MAX_FILE_BYTES:
        raise InvalidInput(f"{file} is over the limit of 1 MiB. Shorten it.")
    decode(data or b"", file)
    return data


def _span(text: str, file: Path) -> tuple[int, int] | None:
    marks = list(
        re.finditer(rf"(?m)(?:^|(?<=[\r\ufeff]))(?:{_BEGIN}|{_END})(?=[ \t]*(?:\r|$))", text)
    )
    if not marks:
        return None
    if [mark[0] for mark in marks] != [_BEGIN, _END]:
        raise InvalidInput(f"{file} needs one `{_BEGIN}`, then one `{_END}`. Mend or remove them.")
    return marks[0].start(), marks[1].end()
