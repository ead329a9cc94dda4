"""Changes `khipu.toml`, keeping its comments. The caller holds the store's lock."""

from collections.abc import Mapping
from pathlib import Path

import tomlkit

from khipu.config import SETTINGS_FILE, fold_key
from khipu.errors import decode
from khipu.files import guarded


def save(root: Path, values: Mapping[str, object], *, overwrite: bool = True) -> None:
    path = root / SETTINGS_FILE
    old = guarded.read(path)
    document = tomlkit.parse(decode(old or b"", path))
    spelled = {fold_key(key): key for key in document}
    for key, value in values.items():
        if overwrite or fold_key(key) not in spelled:
            document[spelled.get(fold_key(key), key)] = value
    text = tomlkit.dumps(document)
    if old and b"\r\n" in old:
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    guarded.write(path, text.encode(), expected=old)
