"""One device has this release, and the other the first that could sync."""

import io
import json
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.support.disk import files_holding, snapshot, write
from tests.sync.devices import bodies, settle

RELEASE = "0948cce"
#: One process takes all commands, which saves its start-up each time.
SERVE = """
import contextlib, io, json, sys
sys.path.insert(0, sys.argv[1])
from khipu.cli import app
assert app.__file__.startswith(sys.argv[1])
for line in sys.stdin:
    with contextlib.redirect_stdout(io.StringIO()) as out:
        status = app.run(json.loads(line))
    print(json.dumps([status, out.getvalue()]), flush=True)
"""


@pytest.fixture(scope="module")
def older_process(tmp_path_factory):
    git = ["git", "-c", "safe.directory=*", "-C", Path(__file__).parents[2]]
    if subprocess.run([*git, "cat-file", "-e", f"{RELEASE}^{{commit}}"], check=False).returncode:
        pytest.skip(f"this checkout lacks the commit {RELEASE}")
    archive = subprocess.run([*git, "archive", RELEASE, "src"], check=True, capture_output=True)
    folder = tmp_path_factory.mktemp("older")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        for member in filter(tarfile.TarInfo.isfile, files):
            write(folder / member.name, files.extractfile(member).read())
    with pytest.MonkeyPatch.context() as patched:
        for name in ("HOME", "USERPROFILE", "DSH_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
            patched.setenv(name, str(folder))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = subprocess.Popen([sys.executable, "-c", SERVE, folder / "src"], **pipes)
    with process:
        yield process


@pytest.fixture
def old(older_process, tmp_path, project, remote):
    def run(*arguments):
        words = ["-C", project, "--store", run.root, *arguments, "--json"]
        print(json.dumps(list(map(str, words))), file=older_process.stdin, flush=True)
        status, said = json.loads(older_process.stdout.readline())
        assert status == 0, arguments
        return json.loads(said)

    run.root = tmp_path / "old"
    run("sync", remote)
    return run


@pytest.fixture
def new(device):
    return device("new")


NEW_KEYS = {
    "commands": ["git push*", "make *, now"],
    "paths": ["migrations/**"],
    "hold": True,
    "until": "2099-03-02",
    "quote": "推送前先跑测试: always",
}


def test_notes_and_new_header_keys_survive_both_ways(old, new):
    header = "".join(f"{key}: {json.dumps(value)}\n" for key, value in NEW_KEYS.items())
    name = new("add", "one\n\ntwo\n\nthree", "--title", "Push", "--kind", "rule")["id"]
    old("add", "From the old one.")
    settle(new, old)

    # The old release merges an edit of its own with the arrival of keys that it does not know.
    file = Path(new("edit", name, "--body", "ONE\n\ntwo\n\nthree")["path"])
    write(file, file.read_text("utf-8").replace("kind:", header + "kind:"))
    old("edit", name, "--body", "one\n\ntwo\n\nTHREE")
    settle(new, old)
    assert {key: new("show", name)[key] for key in NEW_KEYS} == NEW_KEYS

    # It rewrites and moves the note, and this release merges.
    old("edit", name, "--tag", "old")
    old("promote", name)
    new("edit", name, "--importance", "high")
    settle(old, new)
    merged = new("show", name)
    assert {key: merged[key] for key in NEW_KEYS} == NEW_KEYS
    assert (merged["tags"], merged["importance"], merged["scope"]) == (["old"], "high", "global")
    assert bodies(old) == bodies(new) == ["From the old one.", "ONE\n\ntwo\n\nTHREE"]


@pytest.mark.parametrize("purger", ["old", "new"])
def test_a_purge_travels_and_a_note_under_the_same_name_stays(old, new, purger):
    first, second = (old, new) if purger == "old" else (new, old)
    first("add", "Call quetzalcoatl.", "--title", "Typed")
    write(first.root / "global" / "notes.md", "Ask quetzalcoatl.")
    settle(first, second)
    for device, text in ((first, "Try quetzalcoatl."), (second, "Renew the TLS cert.")):
        write(device.root / "global" / "scratch.md", text)
    for name in ("Typed", "notes", "scratch"):
        first("purge", name, "--yes")
    settle(first, second)
    write(first.root / "global" / "notes.md", "Lint with ruff.")
    for device in (first, second, first, second):
        device("sync")
    assert snapshot(old.root / "global") == snapshot(new.root / "global")
    for device in (old, new):
        assert bodies(device) == ["Lint with ruff.", "Renew the TLS cert."]
        assert files_holding(device.root, "quetzalcoatl") == []


def test_a_name_that_the_old_release_skips_is_not_deleted_by_it(old, new):
    write(new.root / "global" / "周报\u3000模板.md", "Weekly.")
    for device in (new, old):
        device("add", f"From {device.root.name}.")
        device("sync")
    new("sync")
    assert bodies(new) == ["From new.", "From old.", "Weekly."]
