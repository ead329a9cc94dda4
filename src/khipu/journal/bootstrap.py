"""A new archive, in an empty folder only."""

import json
import os
import re
from pathlib import Path

from khipu.config import Settings, dsh_home
from khipu.errors import decode, disk_errors
from khipu.files import guarded
from khipu.journal import backups, names, roots
from khipu.journal.errors import JournalError
from khipu.journal.writer import require_writable
from khipu.memory import one_line

BUNDLED = Path(__file__).with_name("templates")
#: ASCII names, which every tool that handles a package gets right.
_BUNDLED_NAMES = dict(
    zip(
        names.FILES,
        ("identity.md", "opening.md", "diary.md", "state.md", "growth.md", "events.jsonl"),
        strict=True,
    )
)


def create(
    given: str, settings: Settings, device: str = "", *, consent: bool = False
) -> dict[str, Path]:
    """Create and adopt it. Returns the template that each file came from."""
    require_writable(settings, consent=consent)
    root = roots.safe(given)
    _require_empty(root)
    label = f"【{one_line(device or settings.device or '新设备', 80).strip('【】')}】"
    folders = (
        settings.templates_dir,
        os.environ.get("DSH_MEMORY_TEMPLATES"),
        str(dsh_home() / "memory-templates"),
    )
    own = next(
        (
            path
            for path in map(roots.absolute, filter(None, folders))
            if (path / names.IDENTITY).is_file()
        ),
        BUNDLED,
    )
    used = {
        name: own / name if (own / name).is_file() else BUNDLED / _BUNDLED_NAMES[name]
        for name in names.FILES
    }
    texts = {name: decode(guarded.read(path) or b"", path) for name, path in used.items()}
    with disk_errors("create", root):
        for folder in names.FOLDERS:
            guarded.make_folder(root / folder)
    for name, text in texts.items():
        spelled = json.dumps(label, ensure_ascii=False)[1:-1] if name == names.EVENTS else label
        filled = text.replace("【设备】", spelled).replace(
            "【时间】", f"{backups.local_now():%Y-%m-%d %H:%M}"
        )
        guarded.write(root / name, re.sub(r"\r?\n", "\r\n", filled).encode(), expected=None)
    roots.adopt(str(root), label)
    return used


def _require_empty(root: Path) -> None:
    kind = roots.kind_of(root)
    if kind == "archive":
        raise JournalError("already-archive", f"{root} is an archive already. Adopt it instead.")
    if any(os.path.lexists(root / name) for name in names.FILES):
        raise JournalError(
            "file-exists", f"{root} holds part of an archive. Choose an empty folder."
        )
    if root.is_file():
        raise JournalError("not-a-directory", f"{root} is a file. Choose an empty folder.")
    if kind != "empty":
        raise JournalError("dir-not-empty", f"{root} is not empty. Choose an empty folder.")
