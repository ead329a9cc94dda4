"""What only Windows does. `make test-windows` runs these under Wine."""

import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from khipu.files import lines
from tests.support.command import PROGRAM, spawn
from tests.support.disk import files_holding, fill, snapshot, write
from tests.support.hooks import Hooked
from tests.support.repositories import git, new_repository

pytestmark = pytest.mark.skipif(os.name != "nt", reason="needs Windows")

APPENDER = """
import pathlib, sys
from khipu.files import lines
print(flush=True)
sys.stdin.read()
for number in range(500):
    lines.append(pathlib.Path(sys.argv[1]), [{"by": sys.argv[2], "number": number}])
"""


def test_processes_that_append_to_one_log_overwrite_nothing(tmp_path):
    """There an append is a seek and then a write."""
    log, pipes = tmp_path / "log", {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", APPENDER, log, n], **pipes) for n in "abcd"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait(120) for writer in writers] == [0] * 4
    assert len(lines.decode(log.read_bytes())) == 2000


def test_read_only_files_are_changed_and_purged_as_elsewhere(khipu, store, root):
    note = store.add("Staging is on 8443.", "Port").path
    note.chmod(stat.S_IREAD)
    store.add("Staging is on 9443.", "Port")
    assert b"9443" in note.read_bytes() and not note.stat().st_mode & stat.S_IWRITE
    for version in root.glob(".history/*/*"):
        version.chmod(stat.S_IREAD)
    khipu("purge", "Port", "--yes")
    assert files_holding(root, "Staging") == []


def test_a_git_that_lies_in_the_project_is_not_run(khipu, project, tmp_path, monkeypatch):
    """Windows looks for a program in the current folder first."""
    git(tmp_path, "init", "-q", "--bare", "-b", "main", remote := tmp_path / "remote.git")
    khipu("add", "Staging is on 8443.")
    shutil.copy(shutil.which("hostname"), project / "git.exe")
    with monkeypatch.context() as patched:
        patched.chdir(project)
        khipu("sync", remote)
    assert "8443" in git(remote, "grep", "Staging", "main")


def test_a_pipe_gets_utf8_with_plain_line_ends(khipu):
    khipu("add", "端口是 8443。\n第二行", "--title", "端口", "--scope", "global")
    assert "端口是 8443。\n第二行\n" in spawn("show", "端口").out


def test_a_reader_that_leaves_early_is_no_error(root, project):
    fill(root, project, [{"title": "T", "body": "long " * 40_000, "scope": "global"}])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, "show", "T"], **pipes) as showing:
        showing.stdout.close()
        assert (showing.stderr.read(), showing.wait(60)) == (b"", 0)


@pytest.mark.parametrize(
    "line",
    [
        "rm {bash}/db/1.sql",
        "cd {bash} && rm db/1.sql",
        "cd {bash}/db && rm 1.sql",
        "cd web && rm {forward}/db/1.sql",
        "cd web && rm '{native}\\db\\1.sql'",
        "cd web && cd '{native}\\db' && rm 1.sql",
        "cat '{lower}\\DB\\1.sql'",
        "cat 'db\\schema'",
    ],
)
def test_a_rule_holds_however_its_path_is_spelled(store, project, line):
    store.add("Ask first.", paths=["db/**"], hold=True)
    spellings = {"native": project, "forward": project.as_posix(), "lower": str(project).lower()}
    line = line.format(bash=in_git_bash(project), **spellings)
    assert Hooked(project).request(line).get("permissionDecision") == "deny"


def test_a_receipt_watches_a_file_that_git_bash_named(talk, store, project):
    write(project / "conf" / "app.ini", "port = 8443\n")
    talk.ran(f"cd {in_git_bash(project)}/conf && cat app.ini", "port = 8443")
    talk.write("Port", "The app's port is 8443.", "cat app.ini")
    assert store.get("Port").receipt["files"] == "conf/app.ini"


def test_a_bazel_label_is_not_looked_for_on_the_network(store, project, monkeypatch):
    store.add("Ask first.", paths=["db/**"])
    asked = []
    monkeypatch.setattr(os.path, "realpath", lambda path, **_: asked.append(path) or str(path))
    Hooked(project).ran("bazel build //src/app:main db/BUILD")
    looked_up = {Path(path) for path in asked}
    assert project / "db/BUILD" in looked_up
    assert {path.drive for path in looked_up} == {project.drive}


def test_names_that_windows_forbids_arrive_and_foreign_ones_stay(khipu, root, tmp_path):
    remote = new_repository(tmp_path / "remote")
    git(remote, "config", "core.protectNTFS", "false")
    git(remote, "config", "receive.denyCurrentBranch", "ignore")
    names = ["global/Why: DNS?.md", "global/aux.md", "global/nul/x.md"]
    names += ["docs/con.txt", "projects/a:b/y.md"]
    for number, name in enumerate(names):
        blob = git(remote, "hash-object", "-w", write(tmp_path / "text", f"Text {number}."))
        git(remote, "update-index", "--add", "--cacheinfo", f"100644,{blob},{name}")
    git(remote, "commit", "-q", "-m", "From Linux")
    khipu("sync", remote)
    assert {memory["title"] for memory in khipu("list")} == {"Why: DNS?", "aux", "x"}
    assert set(snapshot(root / "global")) == {"why-dns.md", "aux-note.md", "x.md"}
    assert git(remote, "show", "main:docs/con.txt") == "Text 3."
    assert git(remote, "show", "main:projects/a:b/y.md") == "Text 4."


def test_a_note_from_before_1970_is_read(store, root):
    os.utime(write(root / "global" / "old.md", "Unpacked."), (-86400 * 365, -86400 * 365))
    assert store.get("old").created.startswith("1969-01-01")


def in_git_bash(path):
    return f"/{path.drive[0].lower()}{path.as_posix()[2:]}"
