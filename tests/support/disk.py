"""Looking at folders, and filling stores quickly."""

import json
import shutil

from khipu.importers import discovery, importing
from khipu.operations.scoped_store import scoped_to
from khipu.operations.workspace import Workspace


def snapshot(folder, *, skip=".local"):
    files = (
        path for path in sorted(folder.rglob("*")) if path.is_file() and skip not in path.parts
    )
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def files_holding(folder, word):
    return [
        name
        for name, data in snapshot(folder, skip="").items()
        if word.encode() in data or word in name
    ]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def delete_folder(folder):
    """Git marks its objects read-only, and Windows deletes no such file."""
    for file in folder.glob("**/objects/*/*"):
        file.chmod(0o600)
    shutil.rmtree(folder)


def jsonl(path, records):
    return write(path, "".join(json.dumps(record) + "\n" for record in records))


def fill(root, directory, records):
    file = jsonl(root.parent / "filling.jsonl", records)
    with Workspace(root) as workspace:
        importing.run(scoped_to(workspace, directory), discovery.discover(file))


def upgrade(root):
    """Treat the store's files as those of format 1."""
    write(root / "khipu.toml", "format = 1\n")
    Workspace(root).close()


def as_windows_saves(data):
    return b"\xef\xbb\xbf" + data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
