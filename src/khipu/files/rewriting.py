"""Replaces a file of the store without saving a version of it."""

import re
from pathlib import Path

from khipu.files import guarded, layout
from khipu.memory import digest


def path_for(path: str, data: bytes) -> str:
    """A version's name has the fingerprint of its text, by which devices know it."""
    if not layout.is_version(path):
        return path
    return re.sub(r"(/\d+-\d+-)[0-9a-f]+(?=[^/]*$)", rf"\g<1>{digest(data)[:8]}", path)


def replace(root: Path, path: str, old: bytes, new: bytes) -> None:
    """After a kill between its two steps both versions are there, and a second try ends that."""
    if (target := path_for(path, new)) == path:
        guarded.write(root / path, new, expected=old)
    else:
        guarded.overwrite(root / target, new)
        guarded.remove(root / path, expected=old)
