"""What Windows and macOS do, as far as it can be simulated on any system."""

import json
import os
import shutil
import subprocess
import unicodedata

import pytest

from khipu import StorageError
from khipu.files import guarded, layout
from khipu.hosts.setup import installer
from tests.support.disk import snapshot, write
from tests.support.repositories import git


@pytest.mark.parametrize("refusals", [2, 99])
def test_a_file_that_another_program_holds_open_is_waited_for(store, monkeypatch, refusals):
    store.add("old", "T")
    left, replace = iter(range(refusals)), os.replace

    def replace_unless_open(source, target):
        if next(left, None) is not None:
            raise PermissionError(13, "The file is in use")
        replace(source, target)

    monkeypatch.setattr(guarded, "_PAUSES", (0, 0, 0))
    monkeypatch.setattr(os, "replace", replace_unless_open)
    if refusals > 3:
        with pytest.raises(StorageError, match="in use"):
            store.add("new", "T")
    else:
        store.add("new", "T")
    assert store.get("T").body == ("old" if refusals > 3 else "new")


def test_file_names_suit_every_system(store):
    titles = ["CON", "nul", "com1", 'a:b*?"<>|', "end. ", "C++ build", "c# Build", "长" * 300]
    names = [store.add(f"text {at}", title).path.name for at, title in enumerate(titles)]
    assert names[:5] == ["con-note.md", "nul-note.md", "com1-note.md", "a-b.md", "end.md"]
    assert len({name.casefold() for name in names}) == len(titles)
    assert max(len(name.encode()) for name in names) < 255


def test_both_normal_forms_are_one_title_one_word_and_one_id(store, root):
    composed, apart = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))
    assert store.add("one", composed).id == store.add("two", apart).id
    file = write(root / "global" / f"{apart}.md", f"{apart} menu")
    before = store.search(f"{composed} menu")[0].memory.id
    file.rename(file.with_name(f"{composed}.md"))
    store.close()
    assert store.search(f"{apart} menu")[0].memory.id == before


@pytest.mark.skipif(os.name == "nt", reason="makes files that Windows cannot have")
def test_a_synced_name_that_windows_forbids_is_changed(khipu, tmp_path, monkeypatch):
    git(tmp_path, "init", "-q", "--bare", "-b", "main", remote := tmp_path / "remote.git")
    linux, windows = tmp_path / "linux", tmp_path / "windows"
    for name in ("Why: DNS?", "aux"):
        write(linux / "global" / f"{name}.md", f"About {name}")
    khipu("--store", linux, "sync", remote)
    before = {m["id"]: m["title"] for m in khipu("--store", linux, "list")}
    with monkeypatch.context() as patched:
        patched.setattr(layout, "_ON_WINDOWS", True)
        khipu("--store", windows, "sync", remote)
    khipu("--store", linux, "sync")
    for device in (linux, windows):
        assert set(snapshot(device / "global")) == {"why-dns.md", "aux-note.md"}
        assert {m["id"]: m["title"] for m in khipu("--store", device, "list")} == before


@pytest.mark.parametrize("shell", ["bash", "pwsh"])
def test_a_hook_command_survives_the_shell_that_windows_runs_it_in(khipu, home, shell, monkeypatch):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    store = home / "it's $HOME & 100% ‘mine’"
    host, file = ("codex", "hooks.json") if shell == "pwsh" else ("claude", "settings.json")
    khipu("--store", store, "add", "Staging is on 8443.", "--scope", "global")
    monkeypatch.setattr(installer, "_ON_WINDOWS", True)
    khipu("--store", store, "install", host)
    assert khipu("--store", store, "install", host)["changes"] == []
    (group,) = json.loads((home / f".{host}" / file).read_bytes())["hooks"]["SessionStart"]
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(home)}
    offline = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    done = subprocess.run(
        [shutil.which(shell), "-c", group["hooks"][0]["command"]],
        input=json.dumps(event).encode(),
        env=os.environ | offline,
        capture_output=True,
        check=True,
    )
    assert b"8443" in done.stdout
