"""Which slow modules each kind of start may load. Time itself is measured in bench/."""

import json
import os
import subprocess
import sys

import pytest

from khipu.files import incidents, layout
from khipu.frozen import frozen

SLOW = {
    "click",
    "dateutil",
    "filelock",
    "jinja2",
    "mcp",
    "numpy",
    "pathspec",
    "pydantic",
    "rich",
    "sqlite3",
    "starlette",
    "subprocess",
    "tomlkit",
    "tree_sitter",
    "watchfiles",
    "yaml",
    "khipu.agent.tools",
    "khipu.compat",
    "khipu.hosts.descriptions.gemini",
    "khipu.hosts.setup",
    "khipu.journal",
    "khipu.operations.learning",
    "khipu.operations.saving",
    "khipu.past.index",
    "khipu.search.searcher",
    "khipu.sessions.shell.syntax",
    "khipu.sessions.transcripts",
}
SHELL = {"tool_name": "Bash", "tool_input": {"command": "make test 2>&1 | tail"}}
READ = {"tool_name": "Read", "tool_input": {"file_path": "a.py"}}
PARSER = {"tree_sitter", "khipu.sessions.shell.syntax"}
#: Reporting each import is slow, and a hook that met its deadline would end half loaded.
UNHURRIED = """
from khipu.cli import hook
hook._DEADLINE_SECONDS = 120
from khipu import __main__
"""


def loaded(error_output):
    return {line.rpartition("|")[2].strip() for line in error_output.splitlines()}


@pytest.fixture
def slow_in(store, root):
    store.add("Staging is on port 8443.")
    layout.device_id(root)  # the first use of a store names the device, under a lock

    def run(*arguments, stdin=b""):
        command = [sys.executable, "-X", "importtime", "-c", UNHURRIED, *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, check=True)
        modules = loaded(done.stderr.decode())
        assert "khipu.cli" in modules
        return modules & SLOW

    return run


@pytest.mark.parametrize(
    ("name", "fields", "expected"),
    [
        ("Notification", {}, set()),
        ("PreToolUse", SHELL | {"cursor_version": "2"}, set()),
        ("SessionStart", {}, {"sqlite3"}),
        ("UserPromptSubmit", {"prompt": "Where is the log?"}, {"sqlite3", "khipu.search.searcher"}),
        ("PreToolUse", READ, {"sqlite3"}),
        ("PreToolUse", SHELL, {"sqlite3", *PARSER}),
        ("PostToolUse", SHELL | {"tool_response": {"stdout": "ok"}}, {"sqlite3", *PARSER}),
        ("SessionEnd", {}, {"sqlite3"}),
    ],
)
def test_a_hook_alone(slow_in, project, root, name, fields, expected):
    event = {"hook_event_name": name, "session_id": "s", "cwd": str(project), **fields}
    assert slow_in("hook", stdin=json.dumps(event).encode()) == expected
    assert not incidents.recent(root)


def test_recall(slow_in):
    assert slow_in("recall", "Where is the log?") == {"click", "sqlite3", "khipu.search.searcher"}


def test_a_hook_that_may_find_a_server_adds_nothing_slow_to_pythons_own_start():
    def modules(code):
        command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
        return set(subprocess.check_output(command, text=True).split())

    added = modules("import khipu.cli.hook") - modules("pass")
    assert {name for name in added if "khipu" not in name} <= {"_socket", "atexit", "gc"}


def test_a_quickly_defined_class_compares_hashes_and_shows_as_a_dataclass_does():
    @frozen
    class Point:
        x: int
        y: int = 0

    @frozen
    class Place(Point):
        pass

    assert Point(1) == Point(1, 0) != Point(1, 2) and Point(1) != Place(1)
    assert len({Point(1), Point(1), Point(2)}) == 2
    assert repr(Place(1)).endswith("Place(x=1, y=0)")


@pytest.mark.skipif(sys.platform == "win32", reason="runs the line in a POSIX shell")
def test_the_installed_line_is_quick_and_replaces_the_first_releases(khipu, home, project):
    khipu("add", "Staging is on port 8443.")
    khipu("install", "claude")
    settings = home / ".claude" / "settings.json"
    current = settings.read_text("utf-8")
    settings.write_text(current.replace("-c 'from khipu import __main__'", "-m khipu"), "utf-8")
    assert "khipu install claude" in khipu.run("doctor").out
    khipu("install", "claude")
    assert settings.read_text("utf-8") == current

    (group,) = json.loads(current)["hooks"]["SessionStart"]
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(project)}
    done = subprocess.run(
        ["sh", "-c", group["hooks"][0]["command"]],
        input=json.dumps(event),
        env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "8443" in done.stdout and "runpy" not in loaded(done.stderr)
