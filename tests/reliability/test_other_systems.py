"""What Windows and macOS do, as far as it can be simulated on any system."""

import io
import json
import os
import shutil
import stat
import sys
import tomllib
import unicodedata
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from khipu import StorageError
from khipu.files import guarded, layout
from khipu.hosts.descriptions import HOSTS
from khipu.hosts.setup import installer
from tests.support.disk import snapshot, write
from tests.support.repositories import git
from tests.support.shells import run_line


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


@pytest.mark.skipif(os.name == "nt", reason="makes a folder that Windows cannot have")
def test_a_project_folder_that_windows_forbids_is_named_and_stays(
    khipu, root, tmp_path, monkeypatch
):
    git(tmp_path, "init", "-q", "--bare", "-b", "main", remote := tmp_path / "remote.git")
    write(tmp_path / "linux" / "projects" / "c:c++" / "build.md", "Use Ninja.")
    khipu("--store", tmp_path / "linux", "sync", remote)
    before = set(git(remote, "ls-tree", "-r", "main").split("\n"))
    monkeypatch.setattr(layout, "_ON_WINDOWS", True)
    khipu("add", "Of Windows.")
    assert "Windows forbids the name 'c:c++'" in khipu.text("sync", remote)
    khipu("sync")
    assert not any(":" in name for name in snapshot(root))
    assert before < set(git(remote, "ls-tree", "-r", "main").split("\n"))


@pytest.mark.skipif(os.name == "nt", reason="a symbolic link stands in for the junction")
def test_a_junction_to_a_drive_that_is_away_deletes_nothing(khipu, root, tmp_path, monkeypatch):
    git(tmp_path, "init", "-q", "--bare", "-b", "main", remote := tmp_path / "remote.git")
    khipu("add", "Use tabs.", "--scope", "global")
    khipu("sync", remote)
    (root / "global").rename(tmp_path / "away")
    (root / "global").symlink_to(tmp_path / "drive")
    junction, lstat = SimpleNamespace(st_mode=stat.S_IFDIR, st_reparse_tag=0xA0000003), os.lstat
    with monkeypatch.context() as patched:
        patched.setattr(os, "lstat", lambda at: junction if at == root / "global" else lstat(at))
        assert "which is not there" in khipu.fails("sync")


@pytest.fixture
def blind_to_case(monkeypatch):
    """Finds a file whatever the letter case of its name, as macOS and Windows do."""

    def as_on_disk(path):
        if isinstance(path, int) or not os.fspath(path).endswith(".md"):
            return path
        folder, name = os.path.split(path)
        names = os.listdir(folder) if os.path.isdir(folder) else []
        return os.path.join(folder, next((n for n in names if n.lower() == name.lower()), name))

    def blind(real):
        return lambda path, *more, **options: real(as_on_disk(path), *more, **options)

    for owner, name in ((os, "stat"), (os, "lstat"), (os, "unlink"), (io, "open")):
        monkeypatch.setattr(owner, name, blind(getattr(owner, name)))


def test_names_that_differ_only_in_case_lose_no_note(khipu, tmp_path, blind_to_case):
    git(tmp_path, "init", "-q", "--bare", "-b", "main", remote := tmp_path / "remote.git")
    linux, mac = tmp_path / "linux", tmp_path / "mac"
    write(linux / "global" / "notes.md", "Without a header.")
    khipu("--store", linux, "add", "With one.", "--title", "ports", "--scope", "global")
    for device in (linux, mac):
        khipu("--store", device, "sync", remote)
    for name in ("notes.md", "ports.md"):
        os.rename(linux / "global" / name, linux / "global" / name.capitalize())
    if "Notes.md" not in os.listdir(linux / "global"):
        pytest.skip("Wine 8 ignores a rename that changes only letter case")
    write(linux / "global" / "TODO.md", "Of Linux.")
    write(mac / "global" / "todo.md", "Of the Mac.")
    for device in (linux, mac, linux):
        khipu("--store", device, "sync")
    for device in (linux, mac):
        assert {"Notes.md", "Ports.md"} < set(os.listdir(device / "global"))
        bodies = sorted(memory["body"] for memory in khipu("--store", device, "list"))
        assert bodies == ["Of Linux.", "Of the Mac.", "With one.", "Without a header."]


@pytest.mark.parametrize(("in_bulk", "flushes"), [(False, 6), (True, 1)])
def test_on_macos_the_drives_cache_is_emptied(tmp_path, monkeypatch, in_bulk, flushes):
    """For each file and then its folder, or once at the end of many."""
    fcntl, calls = pytest.importorskip("fcntl"), []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: calls.append(command))
    with guarded.in_bulk() if in_bulk else nullcontext():
        for name in "abc":
            guarded.write(tmp_path / name, b"text", expected=None)
    assert calls == [51] * flushes


@pytest.mark.parametrize(
    ("shell", "host"), [(None, "claude"), ("pwsh", "codex"), ("pwsh", "qwen"), ("cmd", "kimi")]
)
def test_a_hook_command_survives_the_shell_that_windows_runs_it_in(
    khipu, home, shell, host, monkeypatch
):
    if shell and not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    store = home / "it's $HOME & 100% ‘mine’"
    khipu("--store", store, "add", "Staging 端口 is 8443.", "--scope", "global")
    monkeypatch.setattr(installer, "ON_WINDOWS", True)
    khipu("--store", store, "install", host)
    assert khipu("--store", store, "install", host)["changes"] == []
    text = (HOSTS[host].home / HOSTS[host].files[0].name).read_text("utf-8")
    if host == "kimi":
        command = tomllib.loads(text)["hooks"][0]["command"]
    else:
        entry = json.loads(text)["hooks"]["UserPromptSubmit"][0]["hooks"][0]
        command = entry["command"] if shell else [entry["command"], *entry["args"]]
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(home)}
    event["prompt"] = "staging 的端口是多少？"
    done = run_line(shell, command, json.dumps(event, ensure_ascii=False).encode())
    assert done.returncode == 0, done.stderr
    assert "端口 is 8443" in str(json.loads(done.stdout))
