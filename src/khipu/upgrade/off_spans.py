"""The record of off, which format 1 kept as one list of spans and as marks of plain text."""

from pathlib import Path
from typing import Any

from khipu.files import guarded, lines, off_record, side_files
from khipu.files.off_record import EVERYWHERE, Mark, Switch
from khipu.memory import digest
from khipu.scope import landmarks

_TYPES = {"keys": [str], "since": str, "until": str}


def convert(root: Path) -> None:
    """A span that cannot be read becomes off everywhere."""
    for file in off_record.mark_files(root):
        if (data := guarded.read(file)) in (b"", b"off\n"):
            off_record.save_mark(file, Mark(is_off=bool(data), was_off=True))
    if not (old := root / off_record.UNCONVERTED).exists():
        return
    spans = side_files.read(old).get("spans")
    for number, given in enumerate(spans if isinstance(spans, list) else [{}]):
        is_whole = lines.fits(given, _TYPES) and given.get("keys")
        span: dict[str, Any] = given if is_whole else {"keys": [EVERYWHERE]}
        keys = sorted(span["keys"])
        folder = keys[0].removeprefix("path:") if keys[0].startswith("path:") else ""
        since, until = span.get("since", ""), span.get("until", "")
        name = f"{digest(keys[0])}-{number:08x}"
        marks = landmarks.of(Path(folder)) if folder else {}
        off_record.save(root, Switch(name, keys, folder, marks, since, until))
    guarded.overwrite(old, None)
